// Package pool runs many short functions on few goroutines. A goroutine each would spend much of their
// time on switching, and on stacks that have left the processor's cache.
package pool

import "sync"

// Pool starts functions in the order given. Any of them may block for as long as it likes: while work is
// queued, a spare goroutine is ready to take it. The zero value is ready, and an idle pool has no goroutines.
type Pool struct {
	mu sync.Mutex
	// queue[next:] is waiting.
	queue    []func()
	next     int
	hasSpare bool
}

// Go runs work concurrently.
func (p *Pool) Go(work func()) {
	p.mu.Lock()
	p.queue = append(p.queue, work)
	p.unlockWithSpare()
}

func (p *Pool) unlockWithSpare() {
	start := !p.hasSpare && p.next < len(p.queue)
	p.hasSpare = p.hasSpare || start
	p.mu.Unlock()
	if start {
		go p.serve()
	}
}

func (p *Pool) serve() {
	p.mu.Lock()
	p.hasSpare = false
	for p.next < len(p.queue) {
		work := p.take()
		p.unlockWithSpare()
		work()
		p.mu.Lock()
	}
	p.mu.Unlock()
}

func (p *Pool) take() func() {
	work := p.queue[p.next]
	p.queue[p.next] = nil
	if p.next++; p.next > len(p.queue)/2 {
		waiting := copy(p.queue, p.queue[p.next:])
		clear(p.queue[p.next:])
		p.queue, p.next = p.queue[:waiting], 0
	}
	return work
}
