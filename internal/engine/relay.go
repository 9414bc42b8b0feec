package engine

import (
	"slices"
	"time"

	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/rules"
	"github.com/playerkeep/playerkeep/store"
)

const relayPage = 256

// markOutbox adds a marker to the turn's append, so that its outbox entries are found after a crash with
// no player online. A tombstone's scrub is found the same way. The marker names the append's first commit.
func (t *turn) markOutbox() {
	if len(t.pending.Records) == 0 {
		id := store.QueueID(time.Now(), t.pending.After+1)
		t.pending.Records = []store.Record{{Shelf: store.Due, Owner: t.player.log, ID: id, Data: []byte{journal.Format}}}
	}
}

// tendOutbox runs at the end of each turn, so whatever loads a player also restarts their outbox.
func (e *Engine) tendOutbox(p *player) {
	outbox, deliveries := rules.Backlog(p.Doc)
	log, inherited := p.log, p.inherited
	if outbox && !p.relaying {
		p.relaying = e.enlist(&e.relays, func() { e.relay(log, inherited) })
	}
	if deliveries && !p.delivering && p.parkedUnder != e.live.Load().revision && e.owns(log) {
		p.delivering = e.enlist(&e.deliverers, func() { e.deliver(log, inherited) })
	}
	if unscrubbed := e.tendTombstone(p); outbox || deliveries || unscrubbed {
		return
	}
	p.inherited = false
	p.markers = slices.DeleteFunc(p.markers, func(marker store.Record) bool {
		// A marker can be stored before its commit, which may yet land.
		landed := store.QueueNumber(marker.ID) <= p.Seq
		if landed {
			e.trash.add(marker)
		}
		return landed
	})
}

// relay moves a log's outbox entries to their recipients' inboxes until none is left. An entry that is
// posted twice has one key, and counts once.
func (e *Engine) relay(log string, recovering bool) {
	var posted []string
	for {
		var next []rules.Queued[journal.Outgoing]
		failed, running := e.persist(func() error {
			return e.work(log, &task{run: func(s *step) (_ any, err error) {
				if next, err = settleThen(s, posted, s.Outbox, relayPage); err == nil && len(next) == 0 {
					s.onceDurable(func() { s.turn.player.relaying = false })
				}
				return nil, err
			}})
		})
		if !running || len(next) == 0 {
			return
		}
		posted = nil
		entries := make([]journal.Outgoing, len(next))
		for i, queued := range next {
			posted, entries[i] = append(posted, queued.ID), queued.Value
		}
		if !e.postAll(entries, recovering || failed) {
			return
		}
	}
}

// settleThen commits that entries have been taken, and reads the ones that remain.
func settleThen[T any](s *step, taken []string, read func(int) ([]T, error), limit int) ([]T, error) {
	for _, id := range taken {
		if err := s.Settle(id); err != nil {
			return nil, err
		}
	}
	remaining, err := read(limit)
	if err == nil && s.Savepoint() != s.start {
		_, err = s.seal("outbox")
	}
	return remaining, err
}

// postAll reports false if the engine stopped first.
func (e *Engine) postAll(entries []journal.Outgoing, recovering bool) bool {
	failed, running := e.persist(func() (err error) {
		letters := make([]*letter, len(entries))
		for i := range entries {
			if letters[i], err = e.newLetter(entries[i].To, &entries[i].Entry); err != nil {
				return err
			}
		}
		return e.post(letters, true)
	})
	for i := 0; i < len(entries) && running && (recovering || failed); i++ {
		e.Diagnostics.Record(diagnostics.Event{
			Kind: diagnostics.DeliveryRecovered, Player: entries[i].To, Call: "outbox", Transaction: entries[i].Entry.Transaction,
		})
	}
	return running
}

// persist tries until it succeeds or the engine stops.
func (e *Engine) persist(try func() error) (failedFirst, running bool) {
	for attempt := 1; try() != nil; attempt++ {
		if failedFirst = true; !e.sleep(min(retryPause(attempt), 10*time.Second)) {
			return true, false
		}
	}
	return failedFirst, true
}
