package engine

import (
	"context"
	"slices"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/store"
)

// Router sends work to the node that usually does it, so that one hot copy serves a player. It is only
// ever a matter of speed: whatever it declines is done here.
type Router interface {
	// Owns reports whether this is the usual node of a log or of a holder's feed.
	Owns(name string) bool
	// Forward runs jobs on the usual node of name, and reports false if they should run here.
	Forward(ctx context.Context, name string, jobs []*Job) bool
	// Follow starts a replica that stays with the player's usual node.
	Follow(ctx context.Context, caller Caller, player string, after *uint64, wake func()) (Replica, error)
	// Notify passes a notice on without waiting, and reports false if it is for this node, or cannot go.
	Notify(name string, notice Notice) bool
}

// Replica is the server's end of a client's live copy. See [Follower].
type Replica interface {
	Next(ctx context.Context) ([]api.Update, error)
	Close()
}

// Notice is an event for a holder's feed, or an inbox entry that has just been stored.
type Notice struct {
	Holder string        `json:"holder,omitzero"`
	Event  *api.Event    `json:"event,omitzero"`
	Letter *storedLetter `json:"letter,omitzero"`
	Urgent bool          `json:"urgent,omitzero"`
}

// storedLetter is a [store.Record] whose id, which is not text, survives JSON.
type storedLetter struct {
	Shelf    store.Shelf
	Owner    string
	ID, Data []byte
}

func noticeOf(record store.Record, urgent bool) Notice {
	return Notice{Letter: &storedLetter{record.Shelf, record.Owner, []byte(record.ID), record.Data}, Urgent: urgent}
}

// Route makes the engine one node of several.
func (e *Engine) Route(router Router) { e.router.Store(&router) }

func (e *Engine) routes() Router {
	if router := e.router.Load(); router != nil {
		return *router
	}
	return nil
}

func (e *Engine) owns(name string) bool {
	router := e.routes()
	return router == nil || router.Owns(name)
}

// Store returns the store, and the name under which this generation's nodes list themselves in it.
func (e *Engine) Store() (s store.Store, nodes string) { return e.store, string(e.namespace) + "nodes" }

// LogOf returns the name by which a player is routed.
func (e *Engine) LogOf(player string) string { return e.namespace.player(player) }

// Run makes calls for one player, or one call for no player, in order and each on its own.
func (e *Engine) Run(ctx context.Context, jobs ...*Job) {
	if !e.forward(ctx, jobs) {
		e.RunHere(ctx, jobs...)
	}
}

// Start is [Engine.Run] that does not wait for the last sync. It calls done, which must not block, once
// every job has its outcome.
func (e *Engine) Start(ctx context.Context, done func(), jobs ...*Job) {
	if e.forward(ctx, jobs) {
		done()
		return
	}
	run := e.newPipeline(ctx, jobs)
	run.send(func() {
		run.conclude()
		done()
	})
}

// RunHere is [Engine.Run] on this node.
func (e *Engine) RunHere(ctx context.Context, jobs ...*Job) {
	run := e.newPipeline(ctx, jobs)
	run.flush()
	run.conclude()
}

// forward reports whether another node has made the calls.
func (e *Engine) forward(ctx context.Context, jobs []*Job) bool {
	router := e.routes()
	if router == nil {
		return false
	}
	name := e.routeOf(jobs)
	if name == "" {
		return false
	}
	// [Engine.Drain] ends the calls that wait on another node, as it does those that wait here.
	if slices.ContainsFunc(jobs, mayWait) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(e.draining, cancel)()
	}
	return router.Forward(ctx, name, jobs)
}

func mayWait(job *Job) bool {
	switch job.Request.(type) {
	case *api.Poll, *api.Open:
		return true
	}
	return false
}

// routeOf is empty for jobs that any node does as well as another.
func (e *Engine) routeOf(jobs []*Job) string {
	for _, job := range jobs {
		holder := ""
		switch request := job.Request.(type) {
		case *api.Poll:
			holder = request.Holder
		case *api.IssueToken:
		case *api.Append:
			// XP must get in when the player's node, or their whole data centre, cannot be reached.
			if isPlainMessage(request) {
				return e.LogOf(job.Player)
			}
		default:
			if job.Player != "" {
				return e.LogOf(job.Player)
			}
		}
		if holder != "" && holder != e.holder {
			return e.namespace.holder(holder)
		}
	}
	return ""
}

// Follow starts a replica from a snapshot, or from the commit after a given one. wake is called, and must
// not block, whenever Next has something new. The first updates are ready at once.
func (e *Engine) Follow(ctx context.Context, caller Caller, player string, after *uint64, wake func()) (Replica, error) {
	if router := e.routes(); router != nil {
		return router.Follow(ctx, caller, player, after, wake)
	}
	return e.FollowHere(ctx, caller, player, after, wake)
}

// Receive takes a notice from another node.
func (e *Engine) Receive(notice Notice) {
	if notice.Event != nil {
		e.holders.tell(notice.Holder, *notice.Event)
	}
	if stored, entry := notice.Letter, new(journal.Entry); stored != nil && journal.Decode(0, stored.Data, entry) == nil {
		arrived := letterOf(entry, store.Record{Shelf: stored.Shelf, Owner: stored.Owner, ID: string(stored.ID), Data: stored.Data})
		arrived.record.Data = nil
		e.hand(arrived, notice.Urgent)
	}
}

// Rerouted tells the engine that the nodes have changed. A holder whose feed has moved is sent to look again.
func (e *Engine) Rerouted() {
	e.holders.reset(func(holder string) bool { return holder != e.holder && !e.owns(e.namespace.holder(holder)) })
}
