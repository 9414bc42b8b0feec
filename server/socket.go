package server

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/sync/semaphore"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/engine"
	"github.com/playerkeep/playerkeep/internal/problem"
)

// closeUnauthorized tells a client to get a new token before it connects again.
const closeUnauthorized websocket.StatusCode = 4401

// socket is the writing half of a WebSocket. It has a goroutine only while it has something to write.
type socket struct {
	handler  *Handler
	conn     *websocket.Conn
	wire     *wire
	ctx      context.Context
	cancel   context.CancelFunc
	inFlight *semaphore.Weighted
	// player is the token's, and is guarded by the lock of all sockets.
	player string
	// sender is whose share the socket's messages and updates count against.
	sender atomic.Pointer[engine.Job]

	mu       sync.Mutex
	results  []*exchange
	follower engine.Replica
	// writing says that the goroutine runs, and dirty that it must look again.
	writing, dirty bool
}

func (s *socket) queueResults(done []*exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.results = append(s.results, done...)
	s.wakeLocked()
}

// follow makes a replica the socket's only one. With nil it has none.
func (s *socket) follow(follower engine.Replica) {
	s.mu.Lock()
	previous := s.follower
	s.follower = follower
	s.mu.Unlock()
	if previous != nil {
		previous.Close()
	}
}

func (s *socket) wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wakeLocked()
}

// wakeLocked shares one hold of the lock with queueing a result, or a writer about to stop could take
// that result and drop it.
func (s *socket) wakeLocked() {
	if s.dirty = true; !s.writing {
		s.writing = true
		s.handler.engine.Workers.Go(s.write)
	}
}

func (s *socket) write() {
	for {
		s.mu.Lock()
		results, follower, dirty := s.results, s.follower, s.dirty
		s.results, s.writing, s.dirty = nil, dirty, false
		s.mu.Unlock()
		if !dirty {
			return
		}
		s.wire.hold()
		// Patches first, so that a replica already shows a commit when the call that made it is answered.
		if follower != nil {
			s.writeUpdates(follower)
		}
		for _, x := range results {
			s.writeResult(x)
		}
		if s.wire.flush() != nil {
			_ = s.conn.CloseNow()
		}
		for _, x := range results {
			x.release()
			s.inFlight.Release(x.weight)
		}
	}
}

func (s *socket) writeUpdates(follower engine.Replica) {
	updates, err := follower.Next(s.ctx)
	if err != nil {
		go s.close(websocket.StatusTryAgainLater, problem.From(err).Code)
	}
	var bytes int64
	for i := range updates {
		bytes += int64(engine.UpdateBytes(updates[i]))
	}
	replies, reader := s.handler.admission.replies, s.sender.Load()
	replies.Add(reader, bytes)
	defer replies.Add(reader, -bytes)
	for i := range updates {
		if updates[i].Type == api.UpdateEvent {
			s.sendFrame(websocket.MessageBinary, updates[i].Event)
		} else {
			s.send(&updates[i])
		}
	}
}

// writeResult answers a call with a result, and any other message with an error, or with ok if it has an id.
func (s *socket) writeResult(x *exchange) {
	kind := "result"
	if !x.isCall {
		if kind = "error"; x.Err == nil {
			if kind = "ok"; len(x.id) == 0 {
				return
			}
		}
	}
	buffer := takeBuffer()
	defer returnBuffer(buffer)
	buffer.WriteString(`{"type":"` + kind + `"`)
	if len(x.id) > 0 {
		buffer.WriteString(`,"id":`)
		buffer.Write(x.id)
	}
	if kind != "ok" {
		buffer.WriteByte(',')
		writeResult(buffer, x)
	}
	buffer.WriteByte('}')
	s.sendFrame(websocket.MessageText, buffer.Bytes())
}

func (s *socket) send(message any) {
	buffer := takeBuffer()
	defer returnBuffer(buffer)
	if err := api.WriteReply(buffer, message); err != nil {
		go s.close(websocket.StatusInternalError, problem.Internal.Code)
		return
	}
	s.sendFrame(websocket.MessageText, buffer.Bytes())
}

func (s *socket) sendFrame(kind websocket.MessageType, frame []byte) {
	// The wire keeps the time limit, which a context would cost a timer for each message.
	if s.conn.Write(context.Background(), kind, frame) != nil {
		_ = s.conn.CloseNow()
	}
}

func (s *socket) close(status websocket.StatusCode, reason string) {
	_ = s.conn.Close(status, reason) // The reader sees the end, and releases the socket.
}

// drain closes the socket once its calls are answered.
func (s *socket) drain(ctx context.Context) {
	stop := context.AfterFunc(ctx, func() { _ = s.wire.Close() })
	defer stop()
	if s.inFlight.Acquire(ctx, inFlightBytes) == nil {
		s.inFlight.Release(inFlightBytes)
		// A peer that does not answer the close is not waited for.
		defer time.AfterFunc(time.Second, func() { _ = s.wire.Close() }).Stop()
		s.close(websocket.StatusServiceRestart, "the server is shutting down")
	}
}

func (s *socket) release() {
	s.cancel()
	_ = s.conn.CloseNow()
	s.follow(nil)
	s.handler.sockets.remove(s)
}
