package server

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/sync/semaphore"

	"github.com/playerkeep/playerkeep/internal/engine"
	"github.com/playerkeep/playerkeep/internal/problem"
)

// maxPlayerSockets keeps one token from using up the server's sockets.
const maxPlayerSockets = 16

// sockets counts the open WebSockets.
type sockets struct {
	limit int

	mu        sync.Mutex
	open      map[*socket]struct{}
	accepting int
	byPlayer  map[string]int
	closed    bool
}

// accept returns nil if the request has been answered or, with an error, if it must be.
func (h *Handler) accept(w http.ResponseWriter, r *http.Request, busy bool) (*socket, error) {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return nil, problem.Invalid.With("this route is a WebSocket")
	}
	if err := h.sockets.reserve(); err != nil {
		return nil, err
	}
	upgrade := &hijacker{ResponseWriter: w, busy: busy}
	// The origin has been checked.
	conn, err := websocket.Accept(upgrade, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	var s *socket
	if err == nil {
		s = &socket{handler: h, conn: conn, wire: upgrade.wire, inFlight: semaphore.NewWeighted(inFlightBytes)}
		s.ctx, s.cancel = context.WithCancel(context.Background())
	}
	h.sockets.add(s)
	return s, nil
}

func (all *sockets) reserve() error {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.closed {
		return engine.ErrShuttingDown
	}
	if len(all.open)+all.accepting >= all.limit {
		return problem.RateLimited.With("the server has its limit of %d sockets open", all.limit).After(5 * time.Second)
	}
	all.accepting++
	return nil
}

// add ends a reservation, with a socket or with nil.
func (all *sockets) add(s *socket) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.accepting--; s == nil {
		return
	}
	if all.open == nil {
		all.open, all.byPlayer = map[*socket]struct{}{}, map[string]int{}
	}
	if all.open[s] = struct{}{}; all.closed {
		_ = s.wire.Close()
	}
}

func (all *sockets) identify(s *socket, player string) error {
	if player == "" {
		return nil
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byPlayer[player] >= maxPlayerSockets {
		return problem.RateLimited.With("the player has their limit of %d sockets open", maxPlayerSockets).After(5 * time.Second)
	}
	s.player = player
	all.byPlayer[player]++
	return nil
}

func (all *sockets) remove(s *socket) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.open, s)
	if all.byPlayer[s.player]--; all.byPlayer[s.player] <= 0 {
		delete(all.byPlayer, s.player)
	}
}

func (all *sockets) closeAll(ctx context.Context) {
	all.mu.Lock()
	all.closed = true
	open := slices.Collect(maps.Keys(all.open))
	all.mu.Unlock()
	var closing sync.WaitGroup
	for _, s := range open {
		closing.Go(func() { s.drain(ctx) })
	}
	closing.Wait()
}
