package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/internal/rules"
	"github.com/playerkeep/playerkeep/internal/wake"
)

// On a shared store the holder may release through another node, which wakes nobody here.
const sharedWaitPoll = 200 * time.Millisecond

// askAgainAfter makes up for a request that was lost between nodes.
const askAgainAfter = 2 * time.Second

// waiter is a call that waits for a held session. A player has at most one: the newest.
type waiter struct {
	number     uint64
	wake       chan struct{}
	superseded atomic.Bool
	gone       atomic.Bool

	// These belong to the turn: the session that was asked for, and when it is taken regardless.
	asked   *rules.Session
	stealAt time.Time
	toldAt  time.Time
	// scrubbed is the last commit up to which the call has seen a tombstone scrubbed.
	scrubbed uint64
}

func (w *waiter) rouse() { wake.Signal(w.wake) }

func (w *waiter) supersede() {
	w.superseded.Store(true)
	w.rouse()
}

// stillHeld is the reply of a try that must be repeated, at the latest at until.
type stillHeld struct {
	until   time.Time
	refusal *problem.Problem
}

// stillErasing is the reply of a try that must be repeated after a scrub, so that nothing old reaches the new player.
type stillErasing struct{}

func (e *Engine) open(ctx context.Context, job *Job, request *api.Open) (any, error) {
	log, id := e.namespace.player(job.Player), rand.Text()
	w := &waiter{number: e.waiters.Add(1), wake: make(chan struct{}, 1)}
	var giveUp <-chan time.Time
	if request.WaitMS != nil {
		giveUp = time.After(time.Duration(*request.WaitMS) * time.Millisecond)
	}
	for waited := false; ; waited = true {
		reply, err := e.runFor(ctx, job, &task{needsTail: true, run: func(s *step) (any, error) { return s.tryOpen(request, id, w) }})
		if _, mustScrub := reply.(stillErasing); mustScrub {
			if w.scrubbed, err = e.scrub(ctx, log); err != nil {
				return nil, err
			}
			continue
		}
		held, mustWait := reply.(stillHeld)
		if mustWait {
			if err = e.waitForHolder(ctx, w, held, giveUp); err == nil {
				continue
			}
		} else if err == nil && ctx.Err() != nil || errors.Is(err, problem.Unavailable) {
			e.spawn(func() { e.abandon(log, id) })
			err = errors.Join(err, ctx.Err())
		}
		if err != nil && (waited || mustWait) {
			w.gone.Store(true)
			e.prod(log, &task{})
		}
		return reply, err
	}
}

func (e *Engine) waitForHolder(ctx context.Context, w *waiter, held stillHeld, giveUp <-chan time.Time) error {
	wait := time.Until(held.until)
	if e.shared {
		wait = min(wait, sharedWaitPoll)
	}
	select {
	case <-w.wake:
	case <-time.After(wait):
	case <-giveUp:
		return held.refusal
	case <-ctx.Done():
		return ctx.Err()
	case <-e.draining.Done():
		return ErrShuttingDown
	}
	return nil
}

func (s *step) tryOpen(request *api.Open, id string, w *waiter) (any, error) {
	if w.superseded.Load() {
		lost := problem.SessionHeld.With("a newer request for the session took this one's place")
		lost.Retryable = false
		return nil, lost
	}
	if rules.ErasedAt(s.Doc) > w.scrubbed {
		return stillErasing{}, nil
	}
	p, now := s.turn.player, time.Now()
	if current := p.session(); current != nil {
		if current.Holder != request.Holder {
			if held, err := s.mustWait(current, request, w, now); held != nil || err != nil {
				return held, err
			}
		}
		if err := s.takeSession(current, s.Now); err != nil {
			return nil, err
		}
	}
	session := rules.Session{
		ID: id, Holder: request.Holder, OpenedMS: now.UnixMilli(), Embedded: s.task.caller.Embedded,
		StealAfterMS: max(request.StealAfterMS, s.Config.Sessions.StealAfter.Milliseconds()),
		LeaseMS:      max(request.LeaseMS, s.Config.Sessions.Lease.Milliseconds()),
	}
	hasMessages, err := s.hasMail()
	if err == nil {
		err = s.BeginSession(session)
	}
	if err != nil {
		return nil, err
	}
	s.byHolder, s.migratedAt = true, new(s.Savepoint())
	commit, err := s.seal("session")
	if err != nil {
		return nil, err
	}
	s.onceDurable(func() {
		if p.waiter != nil && p.waiter.number <= w.number {
			p.waiter.supersede()
			p.waiter = nil
		}
	})
	return &api.Opened{Session: id, State: s.view().State(s.Doc, commit.Seq), LeaseMS: session.LeaseMS, HasMessages: hasMessages}, nil
}

// mustWait returns nil once another holder's session may be taken, and a [stillHeld] until then.
func (s *step) mustWait(current *rules.Session, request *api.Open, w *waiter, now time.Time) (any, error) {
	p := s.turn.player
	_, until, err := s.turn.lease(current)
	if err != nil {
		return nil, err
	}
	// The holder's time runs from when it was first asked, so a run of new waiters cannot prolong it.
	stealAt := now.Add(time.Duration(current.StealAfterMS) * time.Millisecond)
	if p.waiter != nil && !p.waiter.gone.Load() && p.waiter.asked.ID == current.ID {
		stealAt = p.waiter.stealAt
	}
	if stealAt.Before(until) {
		until = stealAt
	}
	if !now.Before(until) {
		return nil, nil
	}
	if request.WaitMS != nil && *request.WaitMS == 0 {
		return nil, s.held(current)
	}
	s.onceDurable(func() {
		earlier := p.waiter
		if earlier != nil && earlier.number > w.number {
			w.supersede()
			return
		}
		if earlier == nil || earlier.asked.ID != current.ID || s.turn.shared && now.Sub(earlier.toldAt) > askAgainAfter {
			w.toldAt = now
			s.turn.tell(p, current, api.Event{Type: api.EventHandover})
		} else {
			w.toldAt = earlier.toldAt
		}
		if earlier != nil && earlier != w {
			earlier.supersede()
		}
		w.asked, w.stealAt, p.waiter = current, stealAt, w
	})
	return stillHeld{until: until, refusal: s.held(current)}, nil
}

// tendWaiter runs at the end of each turn.
func (e *Engine) tendWaiter(p *player) {
	w := p.waiter
	switch {
	case w == nil:
	case w.gone.Load():
		p.waiter = nil
		e.tell(p, w.asked, api.Event{Type: api.EventHandoverCancelled})
	case p.Doc != nil && (p.session() == nil || p.session().ID != w.asked.ID):
		w.rouse()
	}
}

// abandon ends a session that may have been opened for a caller who never learned of it.
func (e *Engine) abandon(log, id string) {
	end, _ := e.end(nil, &api.End{Session: id})
	for attempt := 1; attempt <= 10; attempt++ {
		err := e.work(log, &task{run: end.run})
		if err == nil || !problem.From(err).Retryable || !e.sleep(10*retryPause(attempt)) {
			return
		}
	}
}
