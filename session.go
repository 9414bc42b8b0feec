package playerkeep

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/problem"
)

// Session is this process's lock on one player's profile. It is safe for concurrent use. When another
// server asks for the player, the session releases itself.
type Session[T any] struct {
	keep    *Keep
	player  string
	id      string
	options SessionOptions[T]

	// life ends with the session.
	life context.Context
	end  context.CancelFunc
	// releasing lets one release run at a time.
	releasing sync.Mutex
	mail      chan struct{}
}

// SessionOptions are the optional parts of [OpenSession].
type SessionOptions[T any] struct {
	// BeforeRelease makes the last write, in the commit that ends the session: on Release, on a handover
	// and when the Keep closes.
	BeforeRelease func(*Tx[T]) error
	// OnMessage gets each of the player's messages and deliveries, oldest first. Its writes and the
	// consuming of the message are one commit, unless it declines the message. After an error or a panic
	// the message stays queued and is offered again later, while the others go on.
	OnMessage func(*Tx[T], Message) error
	// StealAfter and Lease ask for longer times than the config's.
	StealAfter, Lease time.Duration
}

// OpenSession locks a player, creating or migrating their profile. If another server holds them, it waits
// for the handover, or until ctx ends; giving up leaves no lock.
func OpenSession[T any](ctx context.Context, keep *Keep, player string, options ...SessionOptions[T]) (*Session[T], error) {
	s := &Session[T]{keep: keep, player: player, mail: make(chan struct{}, 1)}
	if len(options) > 1 {
		return nil, problem.Invalid.With("OpenSession takes at most one SessionOptions")
	} else if len(options) == 1 {
		s.options = options[0]
	}
	opening, err := keep.holder.beginOpen(player)
	if err != nil {
		return nil, err
	}
	defer opening.finish()
	opened, err := call[api.Opened](ctx, keep, player, &api.Open{
		Holder: keep.holder.name, StealAfterMS: s.options.StealAfter.Milliseconds(), LeaseMS: s.options.Lease.Milliseconds(),
	})
	if err != nil {
		return nil, err
	}
	s.id = opened.Session
	s.life, s.end = context.WithCancel(keep.holder.life)
	if _, err = beginTx[T](ctx, keep, player, opened.State); err == nil {
		err = opening.hold(s.id, s)
	}
	if err != nil {
		return nil, errors.Join(err, s.unlock(context.WithoutCancel(ctx)))
	}
	if s.options.OnMessage != nil {
		go s.handleMessages()
	}
	if opened.HasMessages {
		s.noticeMail()
	}
	return s, nil
}

// Update runs a transaction, and returns once it is durable. An error from change abandons it. change
// must not start another transaction on the same player.
func (s *Session[T]) Update(ctx context.Context, change func(*Tx[T]) error) error {
	return s.UpdateOnce(ctx, "", change)
}

// UpdateOnce is [Session.Update], but does nothing if a commit was ever made for the player under key.
// That makes it safe to call again after [ErrUnavailable], or from another server.
func (s *Session[T]) UpdateOnce(ctx context.Context, key string, change func(*Tx[T]) error) error {
	return s.watch(transaction[T]{keep: s.keep, player: s.player, session: s.id, key: key, change: change}.run(ctx))
}

// Read returns a copy of the profile, and the rest of the player's state.
func (s *Session[T]) Read(ctx context.Context) (data T, state State, err error) {
	state, err = s.keep.readState(ctx, s.player, s.id)
	if err == nil {
		_, _, err = viewProfile(ctx, s.keep, state.Data, &data)
	}
	return data, state, s.watch(err)
}

// Done closes when the session ends, however it does. The game should then let the player go.
func (s *Session[T]) Done() <-chan struct{} { return s.life.Done() }

// Release ends the session. If BeforeRelease fails, the session ends without that write, and Release
// returns the error. Releasing an ended session does nothing.
func (s *Session[T]) Release(ctx context.Context) error {
	s.releasing.Lock()
	defer s.releasing.Unlock()
	if s.life.Err() != nil {
		return nil
	}
	if s.options.BeforeRelease == nil {
		return s.unlock(ctx)
	}
	last := transaction[T]{keep: s.keep, player: s.player, session: s.id, releases: true, change: recovering(s.options.BeforeRelease)}
	if err := last.run(ctx); err != nil {
		return errors.Join(fmt.Errorf("the last write: %w", err), s.unlock(ctx))
	}
	s.ended()
	return nil
}

// unlock waits for a transaction that is under way, so that a handover does not cut one short.
func (s *Session[T]) unlock(ctx context.Context) error {
	resume, err := s.keep.updating.Lock(ctx, s.player)
	if err != nil {
		return err
	}
	defer resume()
	if _, err = call[api.Empty](ctx, s.keep, s.player, &api.End{Session: s.id}); err != nil && !errors.Is(err, ErrSessionLost) {
		return err
	}
	s.ended()
	return nil
}

func (s *Session[T]) watch(err error) error {
	if errors.Is(err, ErrSessionLost) {
		s.ended()
	}
	return err
}

func (s *Session[T]) ended() {
	s.end()
	s.keep.holder.forget(s.id)
}

// recheck makes up for events that were missed.
func (s *Session[T]) recheck() {
	_, err := s.keep.readState(s.life, s.player, s.id)
	if s.watch(err) == nil {
		s.noticeMail()
	}
}

// recovering is for the game's functions that run on the library's goroutines, where a panic would end
// the process.
func recovering[T any](change func(*Tx[T]) error) func(*Tx[T]) error {
	return func(tx *Tx[T]) (err error) {
		defer func() {
			if fault := recover(); fault != nil {
				err = fmt.Errorf("panic: %v\n%s", fault, debug.Stack())
			}
		}()
		return change(tx)
	}
}
