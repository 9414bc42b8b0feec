package server

import (
	"context"
	"sync"

	"github.com/playerkeep/playerkeep/internal/engine"
)

// lanes runs calls in order for each player, and different players at once.
type lanes struct {
	handler *Handler
	ctx     context.Context
	// answer must not block.
	answer func([]*exchange)

	mu sync.Mutex
	// waiting has an entry, even an empty one, for each player whose lane is running.
	waiting map[string][]*exchange
}

func (l *lanes) submit(exchanges ...*exchange) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting == nil {
		l.waiting = make(map[string][]*exchange, len(exchanges))
	}
	for _, x := range exchanges {
		if x.Player == "" {
			l.handler.engine.Workers.Go(func() { l.run("", []*exchange{x}) })
			continue
		}
		queue, running := l.waiting[x.Player]
		if l.waiting[x.Player] = append(queue, x); !running {
			l.drive(x.Player)
		}
	}
}

// drive has a worker take the calls that wait for a player by then.
func (l *lanes) drive(player string) {
	l.handler.engine.Workers.Go(func() {
		l.mu.Lock()
		queue := l.waiting[player]
		l.waiting[player] = nil
		l.mu.Unlock()
		l.run(player, queue)
	})
}

func (l *lanes) run(player string, exchanges []*exchange) {
	jobs := make([]*engine.Job, 0, len(exchanges))
	for _, x := range exchanges {
		if x.Err == nil {
			jobs = append(jobs, &x.Job)
		}
	}
	l.handler.engine.Start(l.ctx, func() {
		for _, x := range exchanges {
			x.leave()
		}
		l.answer(exchanges)
		l.mu.Lock()
		defer l.mu.Unlock()
		if len(l.waiting[player]) > 0 {
			l.drive(player)
		} else {
			delete(l.waiting, player)
		}
	}, jobs...)
}
