package engine

import (
	"cmp"
	"context"
	"encoding/hex"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/internal/rules"
	"github.com/playerkeep/playerkeep/store"
)

// maxClockSkew is how far in the future an entry may claim to have been earned.
const maxClockSkew = 24 * time.Hour

// letter is an inbox entry with its address. Repeats of an entry are separate letters with one hash.
type letter struct {
	entry  *journal.Entry
	hash   store.Hash
	record store.Record
	// bytes is about the memory that it holds.
	bytes int
}

func (l *letter) id() string { return hex.EncodeToString(l.hash[:]) }

// fingerprint leaves out the time, which a sender that retries may not keep.
func (l *letter) fingerprint() journal.Fingerprint {
	identity := make(api.Identity, 0, 128).Amounts(l.entry.Give).Text(string(l.entry.Body))
	for _, xp := range l.entry.XP {
		identity = identity.Text(xp.Track, cmp.Or(xp.Subject, config.DefaultSubject)).Number(xp.Amount)
	}
	return journal.FingerprintOf(identity)
}

// lastArrival keeps a process's letters in order, even within a microsecond or when its clock steps back.
var lastArrival atomic.Int64

func nextArrival() time.Time {
	for {
		last := lastArrival.Load()
		if next := max(last+1, time.Now().UnixMicro()); lastArrival.CompareAndSwap(last, next) {
			return time.UnixMicro(next)
		}
	}
}

func (e *Engine) newLetter(player string, entry *journal.Entry) (*letter, error) {
	data, err := journal.Encode(0, entry)
	record := store.Record{Shelf: entry.Shelf(), Owner: e.namespace.player(player), ID: store.QueueID(nextArrival(), rand.Uint64()), Data: data}
	return letterOf(entry, record), err
}

func letterOf(entry *journal.Entry, record store.Record) *letter {
	return &letter{entry: entry, hash: entry.Hash(), record: record, bytes: 512 + len(record.Data)}
}

// readLetters returns a page of an inbox shelf, and the id to go on from if the page was full. A letter
// that cannot be read is reported and left where it is.
func (e *Engine) readLetters(shelf store.Shelf, log, after string, limit int) (letters []*letter, next string, err error) {
	records, err := e.list(shelf, log, after, limit)
	for _, record := range records {
		entry := &journal.Entry{}
		if err := journal.Decode(0, record.Data, entry); err != nil {
			e.warn(log, err)
			continue
		}
		read := letterOf(entry, record)
		read.record.Data = nil
		letters = append(letters, read)
	}
	if len(records) == limit {
		next = records[limit-1].ID
	}
	return letters, next, err
}

func isPlainMessage(request *api.Append) bool { return len(request.XP) == 0 && len(request.Give) == 0 }

// acceptLetter checks an append against the config. Only a plain message or a refusal costs a read.
func (e *Engine) acceptLetter(ctx context.Context, job *Job, request *api.Append) (*letter, error) {
	if err := checkEntry(e.Config(), request); err != nil && !e.hasCounted(ctx, job, request.Key) {
		return nil, err
	}
	now := e.Now()
	earned := now
	if !request.At.IsZero() {
		if earned = request.At; earned.Sub(later(now, time.Now())) > maxClockSkew {
			return nil, problem.Invalid.At("/at", "is more than a day in the future")
		}
	}
	accepted, err := e.newLetter(job.Player, &journal.Entry{
		Scope: journal.InboxKeys, Key: request.Key, AtMS: max(earned.UnixMilli(), 1), Cause: "inbox", Reason: request.Reason,
		Reward: config.Reward{Give: request.Give, XP: request.XP}, Body: request.Body,
	})
	if err == nil && isPlainMessage(request) {
		_, err = e.runFor(ctx, job, &task{run: func(s *step) (any, error) { return nil, s.checkRoomFor(accepted) }})
	}
	if err == nil {
		e.Diagnostics.LatenessSeconds.Observe(max(now.Sub(earned), 0).Seconds())
	}
	return accepted, err
}

func checkEntry(cfg *config.Config, request *api.Append) error {
	for i, xp := range request.XP {
		if err := rules.CheckXP(cfg, xp); err != nil {
			return problem.Within("/xp/"+strconv.Itoa(i), err)
		}
	}
	return rules.CheckGive(cfg, request.Give)
}

// hasCounted lets the repeat of an entry succeed, as it first did, though the config would now refuse it.
func (e *Engine) hasCounted(ctx context.Context, job *Job, key string) bool {
	counted, _ := e.runFor(ctx, job, &task{needsTail: true, run: func(s *step) (any, error) {
		s.careful = true
		use, err := s.findKey(journal.InboxKeys.Hash(key))
		return use.Seq != 0, err
	}})
	return counted == true
}

// post stores letters, and lets their players know. Urgent ones are folded in even for offline players.
func (e *Engine) post(letters []*letter, urgent bool) error {
	posted := make(chan error, 1)
	e.startPost(letters, urgent, func(err error) { posted <- err })
	return <-posted
}

func (e *Engine) startPost(letters []*letter, urgent bool, done func(error)) {
	records := make([]store.Record, len(letters))
	for i, l := range letters {
		records[i] = l.record
	}
	router := e.routes()
	e.puts.Add(records, recordBytes(records), func(err error) {
		e.Workers.Go(func() {
			for i, l := range letters {
				if l.record.Data = nil; err != nil {
					// It may be stored all the same, which only the store can tell.
					e.prod(l.record.Owner, &task{run: (*step).forgetInbox})
				} else if router == nil || !router.Notify(l.record.Owner, noticeOf(records[i], urgent)) {
					e.hand(l, urgent)
				}
			}
			done(err)
		})
	})
}

// hand gives a stored letter to its player on this node.
func (e *Engine) hand(l *letter, urgent bool) {
	if e.cache.deliver(l, urgent) {
		e.prod(l.record.Owner, &task{run: doNothing, needsTail: urgent})
	}
}

func (s *step) forgetInbox() (any, error) {
	s.turn.player.tailKnown, s.turn.player.mailbox = false, mailbox{}
	s.turn.tailRead, s.turn.mailRead = false, false
	return nil, nil
}

// receive takes the letters that arrived since the last turn.
func (p *player) receive(arrived []*letter) (hasMail bool) {
	for _, l := range arrived {
		if l.record.Shelf == store.Mail {
			p.mailbox.add(l)
			hasMail = true
		} else {
			p.tail = append(p.tail, l)
		}
	}
	return hasMail
}

// discard throws a letter away once the turn is durable, as its key is used by then.
func (s *step) discard(l *letter, use journal.KeyUse) {
	differs := use.Request != l.fingerprint()
	s.onceDurable(func() {
		s.turn.trash.add(l.record)
		if differs {
			s.turn.warnOf(l, "it repeats the key of commit "+strconv.FormatUint(use.Seq, 10)+" with other content, and was not counted")
		}
	})
}

func (e *Engine) warnOf(l *letter, why string) {
	e.Diagnostics.Record(diagnostics.Event{
		Kind: diagnostics.InboxWarning, Player: e.playerOf(l.record.Owner), Call: "inbox", Detail: "entry " + l.id() + ": " + why,
	})
}

func hashesOf(letters []*letter) []store.Hash {
	hashes := make([]store.Hash, len(letters))
	for i, l := range letters {
		hashes[i] = l.hash
	}
	return hashes
}
