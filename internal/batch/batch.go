// Package batch lets concurrent callers share one round trip or one sync.
package batch

import (
	"runtime"
	"sync"
)

// Limits bound a [Group].
type Limits struct {
	// Workers is how many batches may run at once.
	Workers int
	// Weight is the total weight at which a batch stops taking more items.
	Weight int
}

// Group runs items in batches. It never waits to fill one: a batch is whatever gathered while the
// earlier ones ran.
type Group[Item, Result any] struct {
	limits Limits
	run    func([]Item) []Result

	mu      sync.Mutex
	waiting []*gathering[Item, Result]
	workers int
	// lastSize is a guess at the next batch's.
	lastSize int
}

type gathering[Item, Result any] struct {
	items   []Item
	waiters []func(Result)
	weight  int
}

// New returns a group that passes its batches to run, which returns one result for each item.
func New[Item, Result any](limits Limits, run func([]Item) []Result) *Group[Item, Result] {
	return &Group[Item, Result]{limits: limits, run: run}
}

// Add puts an item in the next batch. then takes its result, and must not block.
func (g *Group[Item, Result]) Add(item Item, weight int, then func(Result)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.waiting) == 0 || g.waiting[len(g.waiting)-1].weight >= g.limits.Weight {
		size := g.lastSize + g.lastSize/4
		g.waiting = append(g.waiting, &gathering[Item, Result]{items: make([]Item, 0, size), waiters: make([]func(Result), 0, size)})
	}
	next := g.waiting[len(g.waiting)-1]
	next.items, next.waiters, next.weight = append(next.items, item), append(next.waiters, then), next.weight+weight
	if g.workers < g.limits.Workers && (len(next.items) == 1 || g.workers == 0) {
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

		g.mu.Lock()
		if len(g.waiting) == 0 {
			g.workers--
			g.mu.Unlock()
			return
		}
		next := g.waiting[0]
		g.waiting[0] = nil
		g.waiting, g.lastSize = g.waiting[1:], len(next.items)
		g.mu.Unlock()

		for i, result := range g.run(next.items) {
			next.waiters[i](result)
		}
	}
}
