package cluster

import (
	"bytes"
	"context"
	"crypto/subtle"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/engine"
	"github.com/playerkeep/playerkeep/internal/pool"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/internal/wake"
)

// guest is another node's link to this one.
type guest struct {
	pipe
	node    *Node
	workers pool.Pool
	budget  engine.Budget

	tasksMu sync.Mutex
	cancels map[uint64]func()
	runs    sync.WaitGroup
	// draining says that no run may start.
	draining bool
}

// Serve answers a node that dials [Path]. An error has not been written yet.
func (n *Node) Serve(w http.ResponseWriter, r *http.Request) error {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(n.credential(n.id))) != 1 {
		return problem.Unauthorized.With("this route is for the nodes of one store")
	}
	if n.leaving.Load() {
		return problem.Unavailable.With("the node is shutting down")
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil //nolint:nilerr // The library has answered.
	}
	g := &guest{node: n, cancels: map[uint64]func(){}}
	g.open(n.life, conn)
	n.mu.Lock()
	n.guests[g] = struct{}{}
	n.mu.Unlock()
	if n.leaving.Load() {
		g.send(&frame{Kind: kindLeaving})
	}

	g.receive(g.handle)

	n.mu.Lock()
	delete(n.guests, g)
	n.mu.Unlock()
	if n.cutOff.Load() {
		n.rebuildView()
	}
	return nil
}

func (g *guest) handle(f *frame) {
	g.tasksMu.Lock()
	defer g.tasksMu.Unlock()
	switch {
	case f.Kind == kindNotice && f.Notice != nil:
		g.node.engine.Receive(*f.Notice)
	case f.Kind == kindCancel:
		if cancel := g.cancels[f.ID]; cancel != nil {
			delete(g.cancels, f.ID)
			cancel()
		}
	case g.draining || f.Kind != kindRun && f.Kind != kindFollow:
		g.send(&frame{Kind: kindDeclined, ID: f.ID})
	default:
		ctx, cancel := context.WithCancel(g.ctx)
		if g.cancels[f.ID] = cancel; f.Kind == kindFollow {
			g.workers.Go(func() { g.follow(ctx, f) })
			return
		}
		g.runs.Add(1)
		g.workers.Go(func() { g.run(ctx, f) })
	}
}

func (g *guest) run(ctx context.Context, f *frame) {
	defer g.runs.Done()
	defer g.handle(&frame{Kind: kindCancel, ID: f.ID})
	jobs := make([]*engine.Job, len(f.Calls))
	for i, named := range f.Calls {
		_, request, err := api.Find(named.Name, f.Player != "")
		if err != nil || api.Decode(named.Body, request) != nil {
			// A newer node can know calls and fields that this one does not.
			g.send(&frame{Kind: kindDeclined, ID: f.ID})
			return
		}
		jobs[i] = &engine.Job{Caller: f.Caller, Player: f.Player, Request: request, Budget: &g.budget}
	}
	g.node.engine.RunHere(ctx, jobs...)
	answer := &frame{Kind: kindResults, ID: f.ID, Results: make([]result, len(jobs))}
	for i, job := range jobs {
		var reply bytes.Buffer
		if job.Err == nil {
			job.Err = api.WriteReply(&reply, job.Reply)
		}
		if answer.Results[i].Reply = reply.Bytes(); job.Err != nil {
			answer.Results[i] = result{Problem: problem.From(job.Err)}
		}
	}
	if !g.send(answer) {
		g.cancel()
	}
	for _, job := range jobs {
		job.Refund()
	}
}

// follow sends a replica's updates as they come. The first frame, even an empty one, says that it has begun.
func (g *guest) follow(ctx context.Context, f *frame) {
	news := make(chan struct{}, 1)
	follower, err := g.node.engine.FollowHere(ctx, f.Caller, f.Player, f.After, func() { wake.Signal(news) })
	if err == nil {
		defer follower.Close()
	}
	for first := true; err == nil; first = false {
		var updates []api.Update
		if updates, err = follower.Next(ctx); err != nil {
			break
		}
		if (first || len(updates) > 0) && !g.send(&frame{Kind: kindUpdates, ID: f.ID, Updates: updates}) {
			g.cancel()
		}
		select {
		case <-news:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	g.send(&frame{Kind: kindUpdates, ID: f.ID, Problem: problem.From(err)})
}

// leaveGrace lets the other node hear that this one is leaving before its link goes.
const leaveGrace = 200 * time.Millisecond

func (g *guest) drain(ctx context.Context) {
	g.tasksMu.Lock()
	g.draining = true
	g.tasksMu.Unlock()
	defer context.AfterFunc(ctx, g.cancel)()
	g.runs.Wait()
	time.Sleep(leaveGrace)
	g.flush(ctx)
}
