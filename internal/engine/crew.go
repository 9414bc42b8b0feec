package engine

import (
	"sync/atomic"
	"time"

	"github.com/playerkeep/playerkeep/store"
)

// maxCrew is a variable so that tests can reach it with few players.
var maxCrew int64 = 10_000

// crew counts the goroutines at one kind of background work. The zero value is ready.
type crew struct {
	atomic.Int64
	// behind says that work was turned away.
	behind atomic.Bool
}

// enlist starts work if the crew has room. An outbox that finds none keeps its marker in the store, where
// [Engine.catchUp] or a sweep finds it.
func (e *Engine) enlist(c *crew, work func()) (started bool) {
	if c.Add(1) > maxCrew {
		c.Add(-1)
		c.behind.Store(true)
		return false
	}
	e.spawn(func() {
		defer c.Add(-1)
		work()
	})
	return true
}

// catchUp goes through the waiting outboxes as fast as a crew that has turned some away finds room.
func (e *Engine) catchUp(c *crew) {
	if !c.behind.Swap(false) {
		return
	}
	e.forEach(e.owners(store.Due), func(log string) {
		if !e.owns(log) {
			return
		}
		for c.Load() >= maxCrew {
			if !e.sleep(50 * time.Millisecond) {
				return
			}
		}
		e.resumeOutbox(log)
	})
}
