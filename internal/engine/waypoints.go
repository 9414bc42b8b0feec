package engine

import (
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/playerkeep/playerkeep/internal/document"
)

const (
	// A waypoint's number is a multiple of waypointStride, so that it can be found without an index.
	waypointStride   = 256
	maxWaypointBytes = 32 << 20
	waypointOverhead = 512
	// waypointLife also bounds how long an erased player's past stays in memory, where nothing can reach it.
	waypointLife = 10 * time.Minute
)

type waypoint struct {
	log string
	seq uint64
}

// waypointCache holds states that recent replays of history passed through, and from which the next can
// start. A commit never changes, so they cannot go stale.
type waypointCache struct {
	mu     sync.Mutex
	states *simplelru.LRU[waypoint, document.Value]
	bytes  int
}

func newWaypointCache() *waypointCache {
	c := &waypointCache{}
	c.states, _ = simplelru.NewLRU(math.MaxInt, func(_ waypoint, state document.Value) { // The size is valid.
		c.bytes -= len(state) + waypointOverhead
	})
	return c
}

// latest returns the last state up to a point that comes after the commit from, or "".
func (c *waypointCache) latest(upTo waypoint, from uint64) (seq uint64, state document.Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for upTo.seq -= upTo.seq % waypointStride; upTo.seq > from; upTo.seq -= waypointStride {
		if state, found := c.states.Get(upTo); found {
			return upTo.seq, state
		}
	}
	return 0, ""
}

func (c *waypointCache) add(at waypoint, state document.Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.states.Contains(at) {
		return
	}
	c.states.Add(at, state)
	for c.bytes += len(state) + waypointOverhead; c.bytes > maxWaypointBytes; {
		c.states.RemoveOldest()
	}
	time.AfterFunc(waypointLife, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.states.Remove(at)
	})
}
