package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/store"
)

const maxTurnAttempts = 10

// submit queues tasks for a player's turn, and calls done, which must not block, once all are finished. An
// idle player's turn begins on the caller's goroutine, but no goroutine waits for its append.
func (e *Engine) submit(ctx context.Context, log string, done func(), tasks ...*task) {
	tasks[len(tasks)-1].done = done
	if p := e.enqueue(ctx, log, tasks); p != nil {
		e.serve(p)
	}
}

// await runs tasks in a player's turn, and returns when they are finished.
func (e *Engine) await(ctx context.Context, log string, tasks ...*task) {
	var finished sync.WaitGroup
	finished.Add(1)
	e.submit(ctx, log, finished.Done, tasks...)
	finished.Wait()
}

// prod starts a turn without waiting for it.
func (e *Engine) prod(log string, work *task) {
	work.caller = system
	if p := e.enqueue(e.life, log, []*task{work}); p != nil {
		e.Workers.Go(func() { e.serve(p) })
	}
}

// work runs one task of the engine's own.
func (e *Engine) work(log string, work *task) error {
	work.caller = system
	e.await(e.life, log, work)
	return work.err
}

// enqueue returns the player if the caller must serve their turn.
func (e *Engine) enqueue(ctx context.Context, log string, tasks []*task) *player {
	now := e.Now()
	for _, work := range tasks {
		work.ctx, work.now = ctx, now
	}
	lead, err := e.cache.enter(log, tasks)
	if err != nil {
		fail(tasks, err)
		notify(tasks)
	}
	return lead
}

func fail(tasks []*task, err error) {
	for _, work := range tasks {
		work.reply, work.err, work.outcome = nil, err, outcome{}
	}
}

func notify(finished []*task) {
	for _, work := range finished {
		if work.done != nil {
			work.done()
		}
	}
}

// serve begins the turn of a player who has tasks waiting.
func (e *Engine) serve(p *player) {
	tasks, arrived := e.cache.next(p)
	t := &turn{Engine: e, player: p, tasks: tasks, hasMail: p.receive(arrived)}
	p.newRecords = p.newRecords || t.hasMail
	if slices.ContainsFunc(tasks, func(work *task) bool { return work.run != nil }) {
		t.begin()
	} else {
		t.finished = len(tasks)
		t.end(nil)
	}
}

// begin runs the tasks, and hands their commits to the store. The turn goes on once the store has answered.
func (t *turn) begin() {
	if err := guarded(t.runTasks); err != nil {
		t.conclude(err)
	} else if len(t.commits) == 0 {
		t.conclude(guarded(t.checkHead))
	} else {
		t.appends.Add(t.pending, t.appendBytes(), func(err error) {
			t.Workers.Go(func() { t.conclude(guarded(func() error { return t.settle(err) })) })
		})
	}
}

// conclude acts on the store's answer: it lets the world see the turn, or has another go at it.
func (t *turn) conclude(err error) {
	again := func(careful bool) {
		if t.attempt+1 == maxTurnAttempts {
			t.end(problem.Unavailable.With("other writers kept changing the player; send the same request again"))
			return
		}
		(&turn{Engine: t.Engine, player: t.player, tasks: t.tasks, hasMail: t.hasMail, attempt: t.attempt + 1, careful: careful}).begin()
	}
	switch {
	case err == nil:
		t.end(guarded(t.publish))
	case errors.Is(err, store.ErrKeyExists):
		again(true)
	case errors.Is(err, store.ErrConflict):
		if len(t.commits) > 0 {
			t.warn(t.player.log, err)
		}
		t.player.hotCopy = hotCopy{}
		time.Sleep(rand.N(time.Duration(t.attempt*t.attempt)*time.Millisecond + 1))
		again(t.careful)
	default:
		t.end(err)
	}
}

// end gives up the player, and answers the tasks that are finished. An error is the answer to all.
func (t *turn) end(err error) {
	e, p := t.Engine, t.player
	t.abandonOn(err)
	t.abandonOn(guarded(t.tend))
	if more := e.cache.leave(p, t.tasks[t.finished:]); more {
		e.Workers.Go(func() { e.serve(p) })
	}
	notify(t.tasks[:t.finished])
}

func (t *turn) abandonOn(err error) {
	if err != nil {
		t.player.drop()
		t.finished = len(t.tasks)
		fail(t.tasks, err)
	}
}

// tend does what follows every turn, whatever its outcome.
func (t *turn) tend() error {
	p := t.player
	for _, work := range t.tasks[:t.finished] {
		if work.touch != nil && work.err == nil {
			work.touch(p)
		}
	}
	t.tendFollowers(p)
	t.tendWaiter(p)
	if p.Doc != nil {
		t.tendOutbox(p)
		if t.hasMail {
			t.announceMail(p)
		}
	}
	return nil
}

// guarded makes a panic the error of one turn.
func guarded(run func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = problem.Internal.Because(fmt.Errorf("panic: %v\n%s", fault, debug.Stack()))
		}
	}()
	return run()
}
