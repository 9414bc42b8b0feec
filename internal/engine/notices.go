package engine

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/rules"
	"github.com/playerkeep/playerkeep/store"
)

// noticePoll is how often a game that embeds the engine on a shared store looks for events there.
const noticePoll = 250 * time.Millisecond

// tell gets an event to a session's holder, wherever its feed is. Losing one is safe: a holder that hears
// nothing is stolen from, and finds out at its next call.
func (e *Engine) tell(p *player, session *rules.Session, event api.Event) {
	event.Player, event.Session = e.namespace.id(p.log), session.ID
	router := e.routes()
	switch {
	case session.Holder == e.holder || !e.shared:
	case session.Embedded:
		// Such a game need not be reachable by anything but the store.
		if event.Type == api.EventHandover || event.Type == api.EventLost || event.Type == api.EventMessages {
			e.enlist(&e.couriers, func() { e.leaveNotice(session.Holder, event) })
		}
		return
	case router != nil && router.Notify(e.namespace.holder(session.Holder), Notice{Holder: session.Holder, Event: &event}):
		return
	}
	e.holders.tell(session.Holder, event)
}

func (e *Engine) leaveNotice(holder string, event api.Event) {
	if data, err := journal.Encode(0, event); err == nil {
		id := store.QueueID(nextArrival(), rand.Uint64())
		_ = e.put([]store.Record{{Shelf: store.Notices, Owner: e.namespace.holder(holder), ID: id, Data: data}}) // It has warned.
	}
}

func (e *Engine) collectNotices() {
	if e.holders.lastHeard(e.holder).IsZero() {
		return
	}
	records, _ := e.list(store.Notices, e.namespace.holder(e.holder), "", api.MaxPage) // It has warned.
	for _, record := range records {
		var event api.Event
		if journal.Decode(0, record.Data, &event) == nil {
			e.holders.tell(e.holder, event)
		}
	}
	if len(records) > 0 {
		_ = e.ask("", func(ctx context.Context) error { return e.store.Delete(ctx, records) }) // A repeat is harmless.
	}
}

// dropStaleNotices clears up after games that ended without reading theirs.
func (e *Engine) dropStaleNotices() {
	for owner := range e.owners(store.Notices) {
		records, _ := e.list(store.Notices, owner, "", api.MaxPage) // It has warned.
		for _, record := range records {
			if time.Since(store.QueueTime(record.ID)) > time.Hour {
				e.trash.add(record)
			}
		}
	}
}
