// Package memory is the simulator's database: a whole store under one lock, with no waits and no faults.
package memory

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/playerkeep/playerkeep/store"
)

// Database outlives the handles on it. The zero value is empty and ready.
type Database struct {
	// Shared is the trait that its handles report.
	Shared bool
	// OnCommit sees each commit at the instant when it becomes durable, before any reader can.
	OnCommit func(log string, commit store.Commit)

	mu      sync.Mutex
	logs    map[string]*log
	shelves map[place]map[string][]byte
}

type log struct {
	base, snapshot store.Snapshot
	// commits follow base.
	commits []store.Commit
	keys    map[store.Hash][]byte
}

func (l *log) head() uint64 { return l.base.Seq + uint64(len(l.commits)) }

func (l *log) between(first, last uint64) []store.Commit {
	var commits []store.Commit
	for seq := max(first, l.base.Seq+1); seq <= min(last, l.head()); seq++ {
		commits = append(commits, store.Commit{Seq: seq, Data: bytes.Clone(l.commits[seq-l.base.Seq-1].Data)})
	}
	return commits
}

func (l *log) add(commits []store.Commit, keys []store.Key) {
	for _, commit := range commits {
		l.commits = append(l.commits, store.Commit{Seq: commit.Seq, Data: bytes.Clone(commit.Data)})
	}
	for _, key := range keys {
		l.keys[key.Hash] = bytes.Clone(key.Value)
	}
}

func clone(s store.Snapshot) store.Snapshot {
	return store.Snapshot{Seq: s.Seq, Data: bytes.Clone(s.Data)}
}

var unwritten = &log{}

func (d *Database) read(name string) *log {
	if l := d.logs[name]; l != nil {
		return l
	}
	return unwritten
}

func (d *Database) written(name string) *log {
	if d.logs[name] == nil {
		d.logs[name] = &log{keys: map[store.Hash][]byte{}}
	}
	return d.logs[name]
}

// Store is one handle on a [Database].
type Store struct {
	db     *Database
	closed atomic.Bool
}

// Open returns a new handle.
func (d *Database) Open() *Store {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.logs == nil {
		d.logs, d.shelves = map[string]*log{}, map[place]map[string][]byte{}
	}
	return &Store{db: d}
}

var errClosed = errors.New("the store is closed")

func (s *Store) locked(work func(*Database) error) error {
	if s.closed.Load() {
		return errClosed
	}
	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	return work(s.db)
}

func (s *Store) reading(name string, look func(*log)) error {
	return s.locked(func(d *Database) error {
		look(d.read(name))
		return nil
	})
}

// Traits implements [store.Store].
func (s *Store) Traits() store.Traits { return store.Traits{Shared: s.db.Shared, Writers: 3} }

// Close implements [store.Store].
func (s *Store) Close() error {
	s.closed.Store(true)
	return nil
}

// Append implements [store.Logs]. It keeps the records of a refused append, as the contract allows.
func (s *Store) Append(_ context.Context, appends []store.Append) []error {
	results := make([]error, len(appends))
	for i := range appends {
		results[i] = s.locked(func(d *Database) error { return d.append(&appends[i]) })
	}
	return results
}

func (d *Database) append(a *store.Append) error {
	d.put(a.Records)
	l := d.read(a.Log)
	if l.head() != a.After {
		return store.ErrConflict
	}
	if slices.ContainsFunc(a.Keys, func(key store.Key) bool { return l.keys[key.Hash] != nil }) {
		return store.ErrKeyExists
	}
	l = d.written(a.Log)
	l.add(a.Commits, a.Keys)
	if a.Snapshot != nil {
		l.snapshot = clone(store.Snapshot{Seq: l.head(), Data: a.Snapshot})
	}
	for i := 0; i < len(a.Commits) && d.OnCommit != nil; i++ {
		d.OnCommit(a.Log, a.Commits[i])
	}
	return nil
}

// Head implements [store.Logs].
func (s *Store) Head(_ context.Context, name string) (head uint64, err error) {
	err = s.reading(name, func(l *log) { head = l.head() })
	return head, err
}

// Load implements [store.Logs].
func (s *Store) Load(_ context.Context, name string) (snapshot store.Snapshot, commits []store.Commit, err error) {
	err = s.reading(name, func(l *log) {
		if snapshot = l.base; l.snapshot.Seq > l.base.Seq {
			snapshot = l.snapshot
		}
		snapshot, commits = clone(snapshot), l.between(snapshot.Seq+1, l.head())
	})
	return snapshot, commits, err
}

// Keys implements [store.Logs].
func (s *Store) Keys(_ context.Context, name string, hashes []store.Hash) (values [][]byte, err error) {
	err = s.reading(name, func(l *log) {
		for _, hash := range hashes {
			values = append(values, bytes.Clone(l.keys[hash]))
		}
	})
	return values, err
}

// History implements [store.Logs].
func (s *Store) History(_ context.Context, name string, first, last uint64) (commits []store.Commit, err error) {
	err = s.reading(name, func(l *log) { commits = l.between(first, last) })
	return commits, err
}

// Base implements [store.Logs].
func (s *Store) Base(_ context.Context, name string) (base store.Snapshot, err error) {
	err = s.reading(name, func(l *log) { base = clone(l.base) })
	return base, err
}

// Trim implements [store.Logs].
func (s *Store) Trim(_ context.Context, name string, base store.Snapshot) error {
	return s.locked(func(d *Database) error {
		l := d.read(name)
		if base.Seq > l.head() {
			return errors.New("the base is beyond the head")
		}
		if base.Seq > l.base.Seq {
			l.commits, l.base = l.commits[base.Seq-l.base.Seq:], clone(base)
			if l.snapshot.Seq <= base.Seq {
				l.snapshot = store.Snapshot{}
			}
		}
		return nil
	})
}

// Names implements [store.Logs].
func (s *Store) Names(_ context.Context, prefix, after string, limit int) (names []string, err error) {
	err = s.locked(func(d *Database) error {
		for _, name := range slices.Sorted(maps.Keys(d.logs)) {
			if strings.HasPrefix(name, prefix) && name > after && len(names) < limit {
				names = append(names, name)
			}
		}
		return nil
	})
	return names, err
}
