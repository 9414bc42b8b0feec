// Package batch lets concurrent callers share one round trip or one sync.
package batch

import (
	"runtime"
	"slices"
	"sync"
	"time"
)

// Limits bound a [Group].
type Limits struct {
	// Workers is how many batches may run at once.
	Workers int
	// Weight is the total weight at which a batch stops taking more items.
	Weight int
	// Worth is how many items pay for a batch beside one that is running. Fewer wait for that one to end,
	// but for no longer than [patience].
	Worth int
}

const (
	patience = 2 * time.Millisecond
	// maxReusedItems bounds the memory that an idle group keeps.
	maxReusedItems = 4096
)

// Group runs items in batches. It never waits to fill one: a batch is whatever gathered while the
// earlier ones ran.
type Group[Item, Result any] struct {
	limits Limits
	run    func([]Item) []Result

	mu      sync.Mutex
	waiting []*gathering[Item, Result]
	workers int
	// spent is the last batch that ran, whose memory the next one uses.
	spent gathering[Item, Result]
}

type gathering[Item, Result any] struct {
	items   []Item
	waiters []func(Result)
	weight  int
	overdue bool
	timer   *time.Timer
}

// New returns a group that passes its batches to run, which returns one result for each item and does not keep the slice.
func New[Item, Result any](limits Limits, run func([]Item) []Result) *Group[Item, Result] {
	return &Group[Item, Result]{limits: limits, run: run}
}

// Add puts an item in the next batch. then takes its result, and must not block.
func (g *Group[Item, Result]) Add(item Item, weight int, then func(Result)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.waiting) == 0 || g.waiting[len(g.waiting)-1].weight >= g.limits.Weight {
		g.waiting, g.spent = append(g.waiting, new(g.spent)), gathering[Item, Result]{}
	}
	next := g.waiting[len(g.waiting)-1]
	next.items, next.waiters, next.weight = append(next.items, item), append(next.waiters, then), next.weight+weight
	switch count := len(next.items); {
	case g.workers == 0 || count == max(g.limits.Worth, 1):
		g.addWorker()
	case count == 1:
		next.timer = time.AfterFunc(patience, func() {
			g.mu.Lock()
			defer g.mu.Unlock()
			next.overdue = true
			g.addWorker()
		})
	}
}

func (g *Group[Item, Result]) addWorker() {
	if g.workers < g.limits.Workers {
		g.workers++
		go g.work()
	}
}

// Do adds an item and waits for its result.
func (g *Group[Item, Result]) Do(item Item, weight int) Result {
	done := make(chan Result, 1)
	g.Add(item, weight, func(result Result) { done <- result })
	return <-done
}

func (g *Group[Item, Result]) work() {
	for {
		// Callers that are ready to run get to join this batch instead of paying for their own.
		runtime.Gosched()
		next := g.take()
		if next == nil {
			return
		}
		for i, result := range g.run(next.items) {
			next.waiters[i](result)
		}
		if cap(next.items) <= maxReusedItems {
			clear(next.items)
			clear(next.waiters)
			g.mu.Lock()
			g.spent.items, g.spent.waiters = next.items[:0], next.waiters[:0]
			g.mu.Unlock()
		}
	}
}

// take returns nil when the worker is to end.
func (g *Group[Item, Result]) take() *gathering[Item, Result] {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.waiting) == 0 || g.workers > 1 && len(g.waiting) == 1 && len(g.waiting[0].items) < g.limits.Worth && !g.waiting[0].overdue {
		g.workers--
		return nil
	}
	next := g.waiting[0]
	g.waiting = slices.Delete(g.waiting, 0, 1)
	if next.timer != nil {
		next.timer.Stop()
	}
	return next
}
