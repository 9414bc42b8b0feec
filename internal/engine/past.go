package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/store"
)

// past replays a player's retained commits outside their turn, so that a long log holds up no call.
type past struct {
	journal.State
	engine       *Engine
	log          string
	base         uint64
	baseState    document.Value
	head, oldest uint64
	// replayed is about the bytes of the commits since the last waypoint.
	replayed int
}

// headOf returns the number of a player's last commit, once their inbox is folded in.
func (e *Engine) headOf(ctx context.Context, job *Job) (uint64, error) {
	head, err := e.runFor(ctx, job, &task{needsTail: true, run: func(s *step) (any, error) {
		if !s.Exists() {
			return nil, errNoPlayer
		}
		return s.turn.head(), nil
	}})
	if err != nil {
		return 0, err
	}
	return head.(uint64), nil
}

func (e *Engine) openPast(ctx context.Context, job *Job) (*past, error) {
	head, err := e.headOf(ctx, job)
	if err != nil {
		return nil, err
	}
	log := e.namespace.player(job.Player)
	base, err := e.storedBase(log)
	if err != nil {
		return nil, err
	}
	return &past{engine: e, log: log, base: base.Seq, baseState: base.Doc.Get(nil), head: max(head, base.Seq), oldest: max(base.Seq, 1)}, nil
}

func (e *Engine) storedBase(log string) (base journal.State, err error) {
	err = e.ask(log, func(ctx context.Context) error {
		snapshot, err := e.store.Base(ctx, log)
		if err == nil {
			base, err = journal.Restore(snapshot)
		}
		return err
	})
	return base, err
}

// seek moves to the state after a commit that a caller has named.
func (p *past) seek(ctx context.Context, seq uint64) error {
	if seq < p.oldest || seq > p.head {
		return problem.NotFound.At("/seq", "the history holds commits %d to %d", p.oldest, p.head)
	}
	return p.moveTo(ctx, seq)
}

// moveTo replays up to a commit from the nearest state that is known.
func (p *past) moveTo(ctx context.Context, seq uint64) error {
	known, state := p.engine.waypoints.latest(waypoint{p.log, seq}, p.base)
	p.State, p.replayed = journal.State{Doc: document.New(cmp.Or(state, p.baseState)), Seq: max(known, p.base)}, 0
	return p.advance(ctx, seq, func(document.Patch) bool { return false }, nil)
}

// advance replays each commit up to last. Those with a wanted patch are read whole, and it is apply that
// brings the document through them.
func (p *past) advance(ctx context.Context, last uint64, wanted func(document.Patch) bool, apply func(*journal.Commit) error) error {
	read := func(first, last uint64) ([]*journal.Commit, error) { return p.read(first, last, wanted) }
	for commits, err := range journal.Pages(read, p.Seq+1, last) {
		if errors.Is(err, store.ErrDamaged) {
			if base, _ := p.engine.storedBase(p.log); base.Seq > p.Seq {
				return problem.Unavailable.With("the history was trimmed meanwhile; ask again")
			}
			return storeProblem(err)
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for _, commit := range commits {
			if wanted(commit.Patch) {
				err = apply(commit)
			} else {
				err = p.Doc.Replay(commit.Patch)
			}
			if err != nil {
				return storeProblem(fmt.Errorf("commit %d does not apply: %w: %w", commit.Seq, store.ErrDamaged, err))
			}
			p.pass(commit)
		}
	}
	return nil
}

func (p *past) read(first, last uint64, wanted func(document.Patch) bool) (commits []*journal.Commit, err error) {
	err = p.engine.ask(p.log, func(ctx context.Context) error {
		stored, err := p.engine.store.History(ctx, p.log, first, last)
		commits = make([]*journal.Commit, len(stored))
		for i := 0; i < len(stored) && err == nil; i++ {
			if commits[i], err = journal.Skim(stored[i]); err == nil && wanted(commits[i].Patch) {
				commits[i], err = journal.DecodeCommit(stored[i])
			}
		}
		return err
	})
	return commits, err
}

// pass leaves a waypoint once the commits since the last outweigh it, so that it costs less than they did.
func (p *past) pass(commit *journal.Commit) {
	const commitBytes = 256
	p.Seq, p.replayed = commit.Seq, p.replayed+commitBytes+patchBytes(commit.Patch)
	if p.Seq%waypointStride == 0 && p.replayed >= p.Doc.Size(nil) {
		p.engine.waypoints.add(waypoint{p.log, p.Seq}, document.Value(p.Doc.Append(nil, nil)))
		p.replayed = 0
	}
}
