package engine

import (
	"container/list"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/store"
)

const (
	// maxQueuedTasks is how many calls may wait for one player.
	maxQueuedTasks = 4096
	maxTurnTasks   = 256
	// maxArrivedLetters is how many entries wait in memory before they are folded in regardless.
	maxArrivedLetters = 256
	// maxRollups bounds the players remembered for roll-up. The sweep finds any others.
	maxRollups = 1 << 20
	// maxColdBytes is about how much the turns that must load their player may hold at once. A size is not
	// known before the load, so each turn counts as the largest of late, within these bounds.
	maxColdBytes                               = 256 << 20
	minColdGuess, firstColdGuess, maxColdGuess = 32 << 10, 1 << 20, 16 << 20
)

// ErrShuttingDown refuses a call that came too late, or was only waiting.
var ErrShuttingDown = problem.Unavailable.With("the server is shutting down")

// cache finds players by log, hands out their turns, and drops the longest idle when over its budget.
type cache struct {
	mu      sync.Mutex
	players map[string]*player
	idle    list.List
	budget  int64
	used    usage
	// rollups holds the logs with background work.
	rollups map[string]bool
	closed  bool
	turns   sync.WaitGroup

	cold      *semaphore.Weighted
	coldGuess int64
	// loading holds what each cold turn has taken.
	loading map[*player]int64
}

type usage struct {
	bytes    int64
	sessions int
	rollups  int
}

func (c *cache) init(budget int64) {
	c.players, c.rollups, c.budget = map[string]*player{}, map[string]bool{}, budget
	c.cold, c.coldGuess, c.loading = semaphore.NewWeighted(maxColdBytes), firstColdGuess, map[*player]int64{}
}

// enter queues tasks. When it returns a player, the caller has their turn and must serve it.
func (c *cache) enter(log string, tasks []*task) (*player, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, ErrShuttingDown
	}
	p := c.players[log]
	if p == nil {
		p = &player{log: log}
		c.players[log] = p
	}
	if len(p.queue) >= maxQueuedTasks {
		return nil, problem.RateLimited.With("%d calls are waiting for this player", len(p.queue)).After(100 * time.Millisecond)
	}
	if p.busy {
		p.queue = append(p.queue, tasks...)
		return nil, nil
	}
	p.queue, p.busy = slices.Clip(tasks), true
	c.turns.Add(1)
	// Moving touches other players' memory, and the order matters only as the cache fills.
	if p.idleAt != nil && c.used.bytes > c.budget/2 {
		c.idle.MoveToFront(p.idleAt)
	}
	return p, nil
}

// next takes the work for one turn. If the player must be loaded, it first waits for room.
func (c *cache) next(p *player) (tasks []*task, arrived []*letter) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if guess := c.coldGuess; p.Doc == nil {
		c.loading[p] = guess
		c.mu.Unlock()
		_ = c.cold.Acquire(context.Background(), guess) // Only a context can fail it.
		c.mu.Lock()
	}
	n := min(len(p.queue), maxTurnTasks)
	tasks, arrived = p.queue[:n:n], p.arrived
	p.queue, p.arrived = p.queue[n:], nil
	return tasks, arrived
}

// leave ends a turn, and reports whether the caller must serve another.
func (c *cache) leave(p *player, unfinished []*task) (more bool) {
	now := p.summarize()
	c.mu.Lock()
	defer c.mu.Unlock()
	if taken, wasCold := c.loading[p]; wasCold {
		delete(c.loading, p)
		c.cold.Release(taken)
		c.coldGuess = min(max(now.bytes, c.coldGuess-c.coldGuess/16, minColdGuess), maxColdGuess)
	}
	c.account(p, now)
	if p.doubt != 0 {
		c.noteRollup(p.log)
	}
	if len(unfinished) > 0 {
		p.queue = slices.Concat(unfinished, p.queue)
	}
	if len(p.queue) > 0 {
		return true
	}
	p.queue, p.busy = nil, false
	if p.idleAt == nil {
		p.idleAt = c.idle.PushFront(p)
	}
	if p.Doc == nil {
		c.evict(p)
	}
	c.trim()
	c.turns.Done()
	return false
}

func (c *cache) trim() {
	for c.used.bytes > c.budget && c.idle.Len() > 0 {
		c.evict(c.idle.Back().Value.(*player))
	}
}

func (c *cache) evict(p *player) {
	c.idle.Remove(p.idleAt)
	p.idleAt = nil
	if p.busy {
		return
	}
	p.drop()
	p.arrived = nil
	if p.summary.pinned {
		c.account(p, p.summarize())
		return
	}
	c.account(p, summary{})
	delete(c.players, p.log)
}

func (c *cache) account(p *player, now summary) {
	c.used.bytes += now.bytes - p.summary.bytes
	if now.hasSession && !p.summary.hasSession {
		c.used.sessions++
	} else if !now.hasSession && p.summary.hasSession {
		c.used.sessions--
	}
	p.summary = now
}

// deliver hands a stored entry to its player, if cached, which spares reading it back. It reports
// whether a turn should start now; if not, the entry waits for the next roll-up.
func (c *cache) deliver(l *letter, urgent bool) (now bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trim() // Entries can pile up with no turn ending.
	isMail := l.record.Shelf == store.Mail
	now = urgent || isMail
	p := c.players[l.record.Owner]
	if p == nil && isMail {
		// The holder of an evicted player must still hear of it.
		p = &player{log: l.record.Owner}
		c.players[p.log] = p
	}
	if p != nil {
		p.arrived = append(p.arrived, l)
		c.used.bytes += int64(l.bytes)
		p.summary.bytes += int64(l.bytes)
		// A turn that is running may be about to bring the player online.
		now = now || p.summary.online || p.busy || len(p.arrived) >= maxArrivedLetters
		now = now && (len(p.queue) == 0 || p.queue[len(p.queue)-1].run == nil)
	}
	if !isMail {
		c.noteRollup(l.record.Owner)
	}
	return now
}

func (c *cache) noteRollup(log string) {
	if len(c.rollups) < maxRollups {
		c.rollups[log] = true
	}
}

func (c *cache) takeRollups() map[string]bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.rollups
	c.rollups = map[string]bool{}
	return taken
}

func (c *cache) usage() usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used.rollups = len(c.rollups)
	return c.used
}

func (c *cache) close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.turns.Wait()
}
