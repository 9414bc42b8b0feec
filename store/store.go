// Package store defines what Playerkeep needs from a database: numbered logs with a conditional
// append, and plain records beside them. Stores move bytes and know no game rules.
//
// Names, owners and ids are arbitrary non-empty byte strings of at most [MaxNameBytes], ordered
// bytewise. A store never keeps or changes the slices it is given, and the caller owns the slices it
// gets back. Nothing is returned or acknowledged before it is durable.
package store

import (
	"context"
	"encoding/binary"
	"errors"
	"time"
)

// MaxNameBytes bounds the name of a log, the owner of a record and its id.
const MaxNameBytes = 512

var (
	// ErrConflict says that the log's head was not the expected one. Nothing was appended.
	ErrConflict = errors.New("the log has moved on")
	// ErrKeyExists says that the log already holds one of the keys. Nothing was appended.
	ErrKeyExists = errors.New("the log already holds the key")
	// ErrFull says that the store has no room. The write will not show while the store stays open.
	ErrFull = errors.New("the store is out of space")
	// ErrDamaged says that stored bytes are missing or fail their checks.
	ErrDamaged = errors.New("the stored record is damaged")
	// ErrNewerFormat says that a later release wrote the store. It was left untouched.
	ErrNewerFormat = errors.New("the store was written by a newer release of Playerkeep")
)

// Store is a database that Playerkeep can run on. Its methods are safe for concurrent use.
type Store interface {
	Logs
	Shelves
	Mover

	// Traits describes the store. The answer never changes.
	Traits() Traits
	// Close releases the store. Later calls fail.
	Close() error
}

// Traits tell the engine how to use a store well.
type Traits struct {
	// Shared is true when other processes may write the store too, so cached copies can go stale.
	Shared bool
	// Writers is how many calls to Append are worth running at once.
	Writers int
	// GroupSize is how many appends are worth a call of their own while another is running. 0 means any.
	GroupSize int
}

// Logs hold the commits, snapshots and idempotency keys of players.
type Logs interface {
	// Append tries each append on its own and returns one error for each, nil once it is durable.
	// ErrConflict wins over ErrKeyExists. After any error but those two and ErrFull the outcome is
	// unknown, and the append may still land later, whole.
	Append(ctx context.Context, appends []Append) []error
	// Head returns the number of the log's last commit, or 0. It is linearizable with Append, and
	// trimming never lowers it.
	Head(ctx context.Context, log string) (uint64, error)
	// Load returns the newest snapshot or base, and every commit after it. It is linearizable with
	// Append. A log that was never written gives zero values.
	Load(ctx context.Context, log string) (Snapshot, []Commit, error)
	// Keys returns the value of each key, nil where it is absent. It sees the keys of every commit
	// that Append, Head or Load has reported.
	Keys(ctx context.Context, log string, hashes []Hash) ([][]byte, error)
	// History returns the retained commits numbered from first to last, both included, in order.
	History(ctx context.Context, log string, first, last uint64) ([]Commit, error)
	// Base returns the state that the retained commits start from; Seq is 0 if nothing was trimmed.
	Base(ctx context.Context, log string) (Snapshot, error)
	// Trim replaces the commits and any snapshot up to base.Seq, which is at most the head, with base.
	// Keys stay. A base no newer than the stored one is not saved.
	Trim(ctx context.Context, log string, base Snapshot) error
	// Names lists up to limit logs that start with prefix and sort after the name after.
	Names(ctx context.Context, prefix, after string, limit int) ([]string, error)
}

// Append adds commits to one log, all or nothing, if its head is After and it holds none of Keys.
type Append struct {
	Log   string
	After uint64
	// Commits is not empty, and is numbered from After+1 without gaps.
	Commits []Commit
	// Keys are distinct, and last as long as the log.
	Keys []Key
	// Snapshot, if not nil, is the state after the last of Commits.
	Snapshot []byte
	// Records are durable no later than the commits. They may be stored even if the append fails.
	Records []Record
}

// Commit is one entry of a log.
type Commit struct {
	Seq  uint64
	Data []byte
}

// Snapshot is a log's state after commit Seq.
type Snapshot struct {
	Seq  uint64
	Data []byte
}

// Hash identifies an idempotency key within a log.
type Hash [16]byte

// Key is a used idempotency key. Value is not empty.
type Key struct {
	Hash  Hash
	Value []byte
}

// Shelves hold records that are written with no read and no condition, from any data centre.
type Shelves interface {
	// Put stores the records; of two with one address the later wins. After an error, any of them may
	// have been stored.
	Put(ctx context.Context, records []Record) error
	// Delete removes the records at the given addresses, if they are there. Data is ignored.
	Delete(ctx context.Context, records []Record) error
	// List returns up to limit of an owner's records whose ids sort after the id after, in order.
	List(ctx context.Context, shelf Shelf, owner, after string, limit int) ([]Record, error)
	// Owners calls visit for each owner that starts with prefix and has records on a queue shelf, until
	// visit returns false. It may repeat an owner, or name one whose records were just deleted. Its cost
	// follows the records that are waiting, not the players that exist. visit may call the store.
	Owners(ctx context.Context, shelf Shelf, prefix string, visit func(owner string) bool) error
}

// Record is a value on a shelf, addressed by Shelf, Owner and ID.
type Record struct {
	Shelf Shelf
	Owner string
	ID    string
	Data  []byte
}

// Shelf is a kind of record. The numbers are stored.
type Shelf uint8

// On the queue shelves a record is never changed, is soon deleted, and has an id made by [QueueID].
// A record can arrive behind ids that were listed or deleted long ago.
const (
	// Tail holds the inbox entries that are folded in automatically.
	Tail Shelf = 1
	// Mail holds the inbox entries that wait to be consumed.
	Mail Shelf = 2
	// Due marks the logs whose outbox needs work.
	Due Shelf = 3
	// Notices holds events for a holder that can be reached through the store alone. They last for moments.
	Notices Shelf = 4
)

// On the value shelves a record is overwritten in place.
const (
	// Preferences holds one record for each preference of a player.
	Preferences Shelf = 16
	// Presence holds the heartbeats of session holders and nodes.
	Presence Shelf = 17
)

// IsQueue reports whether the shelf is a queue shelf.
func (s Shelf) IsQueue() bool { return s < Preferences }

// Mover copies a whole store.
type Mover interface {
	// Export emits everything in the store, though it may leave out Notices, in parts of modest size. An unshared store exports one
	// instant even while it is written; a shared one must be at rest. A log's parts are consecutive:
	// the first carries Base and Snapshot, and commits come in order.
	Export(ctx context.Context, emit func(Part) error) error
	// Import writes exported parts, given in their order, to a store that nothing else is using.
	Import(ctx context.Context, parts []Part) error
}

// Part is a piece of one log, or, when Log is empty, some records.
type Part struct {
	Log string
	// Head is the log's head, repeated in each of its parts.
	Head     uint64
	Base     Snapshot
	Snapshot Snapshot
	Commits  []Commit
	Keys     []Key
	Records  []Record
}

// QueueID makes the id of a queue record, which sorts by the time of writing and then by unique.
func QueueID(written time.Time, unique uint64) string {
	id := binary.BigEndian.AppendUint64(make([]byte, 0, 16), uint64(written.UnixMicro()))
	return string(binary.BigEndian.AppendUint64(id, unique))
}

// QueueTime returns the time of writing of an id made by [QueueID].
func QueueTime(id string) time.Time {
	return time.UnixMicro(int64(binary.BigEndian.Uint64([]byte(id))))
}

// QueueNumber returns the unique part of an id made by [QueueID].
func QueueNumber(id string) uint64 { return binary.BigEndian.Uint64([]byte(id[8:])) }
