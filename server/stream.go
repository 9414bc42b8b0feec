package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/engine"
	"github.com/playerkeep/playerkeep/internal/problem"
)

const (
	// authTimeout is how long a socket may stay without valid credentials.
	authTimeout   = 10 * time.Second
	uploadTimeout = time.Minute
	// A socket's calls in flight may weigh inFlightBytes, and each weighs at least callWeight.
	inFlightBytes = 16 << 20
	callWeight    = inFlightBytes / 2048
	// tokenWeight leaves a client 32 calls in flight.
	tokenWeight = inFlightBytes / 32
)

// streamMessage is what a caller sends on the stream. Any type may carry new credentials.
type streamMessage struct {
	Type string `json:"type" enum:"auth,follow,call,feed,ping"`
	// ID comes back in the result or the error.
	ID jsontext.Value `json:"id,omitzero"`
	// Token is a player token or a server key.
	Token      string `json:"token,omitzero"`
	Generation string `json:"generation,omitzero"`
	// Player defaults to the token's.
	Player string         `json:"player,omitzero"`
	After  *uint64        `json:"after,omitzero"`
	Call   string         `json:"call,omitzero"`
	Body   jsontext.Value `json:"body,omitzero"`
	Holder string         `json:"holder,omitzero"`
	Cursor string         `json:"cursor,omitzero"`
}

// streamResult describes what [socket.writeResult] writes.
type streamResult struct {
	Type   string         `json:"type" enum:"result,error,ok"`
	ID     jsontext.Value `json:"id,omitzero"`
	Status int            `json:"status,omitzero"`
	Body   jsontext.Value `json:"body,omitzero"`
}

// streamFeed carries a holder's events.
type streamFeed struct {
	Type string `json:"type" enum:"feed"`
	*api.Feed
}

// stream is the reading half of a WebSocket. Its fields belong to the reading goroutine.
type stream struct {
	*socket
	caller   *engine.Caller
	expiry   *time.Timer
	lanes    lanes
	budget   engine.Budget
	stopFeed context.CancelFunc
}

// stranger stands for all the sockets that have no credentials yet, which share one client's allowance.
var stranger = &engine.Job{Caller: engine.Caller{Player: "\xff"}}

func (h *Handler) serveStream(w http.ResponseWriter, r *http.Request) error {
	if !h.allowsOrigin(r) {
		return problem.Forbidden.With("pages from this origin are not allowed")
	}
	var caller *engine.Caller
	if r.Header.Get("Authorization") != "" {
		known, err := h.authenticate(r)
		if err != nil {
			return err
		}
		caller = &known
	}
	opened, err := h.accept(w, r, caller != nil && !caller.IsClient())
	if opened == nil {
		return err
	}
	s := &stream{socket: opened}
	s.budget.Node = h.admission.replies
	s.sender.Store(stranger)
	s.lanes = lanes{handler: h, ctx: s.ctx, answer: s.queueResults}
	s.conn.SetReadLimit(api.MaxTokenRequestBytes)
	s.expiry = time.AfterFunc(authTimeout, func() { s.close(closeUnauthorized, "the socket has no valid credentials") })
	if caller != nil {
		if err := s.become(*caller); err != nil {
			go s.close(websocket.StatusTryAgainLater, problem.From(err).Code)
		}
	}
	// On a goroutine of its own, so that an idle socket does not keep the request and its stack.
	go s.read()
	return nil
}

func (s *stream) read() {
	for {
		kind, reader, err := s.conn.Reader(context.Background())
		if err != nil || !s.take(kind, reader) {
			s.expiry.Stop()
			s.release()
			return
		}
		if s.caller == nil || s.caller.IsClient() {
			// Clients are many and mostly idle, so they do not keep the stack that a message has grown.
			go s.read()
			return
		}
	}
}

// take reads a message and starts on it. It reports false once the socket has closed.
func (s *stream) take(kind websocket.MessageType, reader io.Reader) bool {
	buffer, x := takeBuffer(), &exchange{body: upload{share: s.handler.admission.requests, sender: s.sender.Load()}}
	if err := s.receive(&x.body, buffer, reader); err != nil {
		// Half a message has no id to answer to.
		if x.release(); errors.Is(err, problem.RateLimited) {
			s.close(websocket.StatusTryAgainLater, s.handler.engine.Reject("", "stream", err).Code)
		}
		return false
	}
	var message streamMessage
	err := api.Decode(buffer.Bytes(), &message)
	if kind != websocket.MessageText {
		err = problem.Invalid.With("a message to the server is JSON text")
	}
	x.id, x.isCall, x.weight = message.ID, message.Type == "call", max(int64(buffer.Len()), callWeight)
	returnBuffer(buffer)
	open := s.handle(&message, x, err)
	if !open {
		x.release()
	}
	return open
}

// receive gives a long message as much time to arrive as an HTTP request has.
func (s *stream) receive(body *upload, into *bytes.Buffer, from io.Reader) error {
	var limit *time.Timer
	err := body.read(into, from, func() { limit = time.AfterFunc(uploadTimeout, func() { _ = s.wire.Close() }) })
	if limit != nil {
		limit.Stop()
	}
	return err
}

// handle waits while too much is in flight, which pushes back on the caller. It reports false once the
// socket has closed.
func (s *stream) handle(message *streamMessage, x *exchange, err error) bool {
	if s.caller == nil || s.caller.IsClient() {
		x.weight = tokenWeight
	}
	if s.inFlight.Acquire(s.ctx, x.weight) != nil {
		return false
	}
	if err == nil {
		err = s.authorize(message)
	}
	if err == nil {
		x.Caller, x.Player, x.Budget = *s.caller, cmp.Or(message.Player, s.caller.Player), &s.budget
		err = s.dispatch(message, x)
	}
	if err != nil {
		s.handler.refuse(x, err)
		s.queueResults([]*exchange{x})
	}
	return true
}

func (s *stream) authorize(message *streamMessage) error {
	if s.handler.draining.Load() {
		return engine.ErrShuttingDown
	}
	if message.Token != "" {
		caller, err := s.handler.identify(message.Token, message.Generation)
		if err != nil {
			return err
		}
		return s.become(caller)
	}
	if s.caller == nil {
		return problem.Unauthorized.With("the first message needs a token")
	}
	if s.caller.IsClient() && time.Now().After(s.caller.Expires) {
		return problem.Unauthorized.With("the token has expired")
	}
	if err := s.handler.engine.Confirm(s.caller); err != nil {
		return err
	}
	return s.handler.checkGeneration(message.Generation)
}

// become takes new credentials, which can renew a token but not change who the caller is.
func (s *stream) become(caller engine.Caller) error {
	if s.caller != nil && s.caller.Player != caller.Player {
		return problem.Forbidden.With("a socket keeps its first caller; open another")
	}
	if s.caller == nil {
		if err := s.handler.sockets.identify(s.socket, caller.Player); err != nil {
			return err
		}
	}
	s.caller = &caller
	s.sender.Store(&engine.Job{Caller: caller})
	s.conn.SetReadLimit(requestLimit(caller))
	if s.expiry.Stop(); caller.IsClient() {
		s.expiry.Reset(time.Until(caller.Expires))
	}
	return nil
}

// dispatch sees to it that x is answered, unless it returns an error.
func (s *stream) dispatch(message *streamMessage, x *exchange) error {
	switch message.Type {
	case "call":
		s.handler.prepare(x, s.caller, message.Call, message.Body)
		s.lanes.submit(x)
		return nil
	case "follow":
		if err := s.handler.admission.replies.Check(&x.Job, 0); err != nil {
			return err
		}
		if err := s.handler.admission.enter(x); err != nil {
			return err
		}
		follower, err := s.handler.engine.Follow(s.ctx, x.Caller, x.Player, message.After, s.wake)
		x.leave()
		if x.Err = err; err == nil {
			s.follow(follower)
		}
	case "feed":
		if err := s.feed(message, x.Caller); err != nil {
			return err
		}
	case "auth", "ping":
	default:
		return problem.Invalid.At("/type", "must be auth, follow, call, feed or ping")
	}
	s.queueResults([]*exchange{x})
	return nil
}

// feed sends a holder's events as they come. It is no heartbeat: a frozen process keeps its socket open.
func (s *stream) feed(message *streamMessage, caller engine.Caller) error {
	if caller.IsClient() {
		return errNeedsServerKey
	}
	if err := (&api.Heartbeat{Holder: message.Holder}).Check(); err != nil {
		return err
	}
	if s.stopFeed != nil {
		s.stopFeed()
	}
	var ctx context.Context
	ctx, s.stopFeed = context.WithCancel(s.ctx)
	go func() {
		for cursor := message.Cursor; ; {
			reply, err := s.handler.engine.Do(ctx, caller, "", &api.Poll{Holder: message.Holder, Cursor: cursor, WaitMS: api.MaxFeedWaitMS, Passive: true})
			if err != nil {
				if ctx.Err() == nil && !s.handler.draining.Load() {
					s.close(websocket.StatusTryAgainLater, problem.From(err).Code)
				}
				return
			}
			feed := reply.(*api.Feed)
			if cursor = feed.Cursor; len(feed.Events) > 0 || feed.Reset {
				s.send(streamFeed{"feed", feed})
			}
		}
	}()
	return nil
}
