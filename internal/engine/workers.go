package engine

import (
	"context"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/playerkeep/playerkeep/store"
)

const (
	// backgroundTurns is how many players background work has in their turn at once; enough to share syncs.
	backgroundTurns = 64
	// markerPatience is how long a marker waits for its commit before that commit is fenced off.
	markerPatience = time.Minute
)

func (e *Engine) startWorkers() {
	e.spawn(func() {
		for e.Sweep(); e.sleep(e.options.SweepEvery); {
			e.Sweep()
		}
	})
	e.every(e.options.RollupEvery, e.rollUp)
	e.every(100*time.Millisecond, e.emptyTrash)
	e.every(time.Second, func() { e.catchUp(&e.relays) })
	e.every(time.Second, func() { e.catchUp(&e.deliverers) })
	e.every(time.Minute, e.limiter.forgetFull)
	e.every(time.Minute, e.forgetHolders)
	e.spawn(func() {
		for wait := 10 * time.Minute; e.sleep(wait); wait = 24 * time.Hour {
			_ = e.TrimHistory() // It has reported its own faults.
		}
	})
	if e.shared {
		e.every(time.Second, func() { _ = e.ask("", e.refreshConfig) })
		e.every(2*time.Second, e.checkFollowed)
		e.every(noticePoll, e.collectNotices)
		e.every(time.Hour, e.dropStaleNotices)
	}
}

func (e *Engine) every(interval time.Duration, work func()) {
	e.spawn(func() {
		for e.sleep(interval) {
			work()
		}
	})
}

// forEach visits logs a few at a time, until the engine stops.
func (e *Engine) forEach(logs iter.Seq[string], visit func(log string)) {
	var visitors sync.WaitGroup
	queue := make(chan string)
	started := 0
	for log := range logs {
		if e.life.Err() != nil {
			break
		}
		if started < backgroundTurns {
			started++
			visitors.Go(func() {
				for log := range queue {
					visit(log)
				}
			})
		}
		queue <- log
	}
	close(queue)
	visitors.Wait()
}

// rollUp folds in the entries of the players who were not online to have it done at once.
func (e *Engine) rollUp() {
	e.forEach(maps.Keys(e.cache.takeRollups()), func(log string) { e.foldInbox(log, false) })
}

// foldInbox leaves what it fails at to the next sweep. With reread, it trusts the store over memory.
func (e *Engine) foldInbox(log string, reread bool) {
	tasks := []*task{{run: doNothing, needsTail: true, caller: system}}
	if reread {
		tasks = slices.Insert(tasks, 0, &task{run: (*step).forgetInbox, caller: system})
	}
	e.await(e.life, log, tasks...)
}

// Sweep finds the inbox entries and outboxes that a crash or another node left. Its cost follows the
// work that is waiting, not the number of players.
func (e *Engine) Sweep() {
	var parked atomic.Int64
	e.forEach(e.owners(store.Due), func(log string) {
		if e.owns(log) && e.resumeOutbox(log) {
			parked.Add(1)
		}
	})
	e.webhook.parked.Store(parked.Load())
	e.sweepTails(e.owns)
}

// sweepTails returns once it has tried to fold in every entry that the store held for the logs chosen.
func (e *Engine) sweepTails(chosen func(log string) bool) {
	e.forEach(e.owners(store.Tail), func(log string) {
		if chosen(log) {
			e.foldInbox(log, true)
		}
	})
}

func (e *Engine) owners(shelf store.Shelf) iter.Seq[string] {
	return func(yield func(string) bool) {
		if err := e.store.Owners(e.life, shelf, string(e.namespace), yield); err != nil && e.life.Err() == nil {
			e.warn("", err)
		}
	}
}

// resumeOutbox loads a log, which is all it takes to restart its outbox, and hands it its markers.
func (e *Engine) resumeOutbox(log string) (parked bool) {
	markers, err := e.list(store.Due, log, "", relayPage)
	if err != nil || len(markers) == 0 {
		return false
	}
	_ = e.work(log, &task{run: func(s *step) (any, error) { // The next sweep tries again.
		s.onceDurable(func() { s.turn.player.markers = markers })
		first, err := s.Deliveries(1)
		parked = len(first) > 0 && first[0].Value.Parked != ""
		if err == nil && slices.ContainsFunc(markers, func(marker store.Record) bool {
			return store.QueueNumber(marker.ID) >= s.Seq && time.Since(store.QueueTime(marker.ID)) > markerPatience
		}) {
			return s.seal("fence")
		}
		return nil, err
	}})
	return parked
}

// checkFollowed brings replicas the commits of nodes that told this one nothing.
func (e *Engine) checkFollowed() {
	followed := map[string]uint64{}
	e.followers.each(func(f *Follower) {
		f.mu.Lock()
		defer f.mu.Unlock()
		followed[f.log] = f.seq
	})
	e.forEach(maps.Keys(followed), func(log string) {
		var head uint64
		err := e.ask(log, func(ctx context.Context) (err error) {
			head, err = e.store.Head(ctx, log)
			return err
		})
		if err == nil && head != followed[log] {
			_ = e.work(log, &task{run: doNothing}) // The next check tries again.
		}
	})
}
