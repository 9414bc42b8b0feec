package engine

import (
	"errors"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/internal/rules"
	"github.com/playerkeep/playerkeep/store"
)

// maxTurnBytes is the size of commits at which a turn leaves its other tasks to the next.
const maxTurnBytes = 1 << 20

// turn is one attempt to run tasks on a hot copy and to make their commits durable together.
type turn struct {
	*Engine
	player *player
	tasks  []*task
	// finished counts the tasks that have run. The others wait for the next turn.
	finished int
	attempt  int
	hasMail  bool

	config *liveConfig
	start  document.Mark
	facts
	// careful turns look their keys up. Others take them to be new, and the append checks that.
	careful bool
	// current says that the hot copy was the store's at some moment after the tasks arrived.
	current  bool
	tailRead bool
	mailRead bool

	writer  string
	pending store.Append
	commits []*journal.Commit
	bytes   int
	effects []effect
}

// effect is something that the world may see only once the turn is durable: a commit, or a function.
type effect struct {
	commit *journal.Commit
	// tell is the holder who should hear of the commit.
	tell *rules.Session
	run  func()
}

// runTasks edits the hot copy, and gathers the append that would make that durable.
func (t *turn) runTasks() error {
	p := t.player
	t.config = t.live.Load()
	if p.Doc == nil {
		if err := t.load(p); err != nil {
			return err
		}
		t.current = true
	}
	t.facts, t.start, t.pending = p.facts, p.Doc.Mark(), store.Append{Log: p.log, After: p.Seq}
	if err := t.fenceDoubt(); err != nil {
		return err
	}
	if err := t.fold(p.tail); err != nil {
		return err
	}
	for _, work := range t.tasks {
		if t.bytes >= maxTurnBytes {
			break
		}
		if ran, err := t.runTask(work); err != nil {
			return err
		} else if !ran {
			break
		}
		t.finished++
	}
	if len(t.commits) > 0 {
		if rules.ErasedAt(p.Doc) != 0 {
			t.markOutbox()
		}
		t.addSnapshot()
	}
	return nil
}

// publish lets the effects of a durable turn be seen.
func (t *turn) publish() error {
	p := t.player
	p.Doc.Settle()
	if p.doubt != 0 && p.doubt <= t.pending.After && p.session() != nil {
		// Commits may have landed without being announced.
		t.tell(p, p.session(), api.Event{Type: eventReset})
	}
	p.facts, p.tail, p.doubt = t.facts, nil, 0
	for _, effect := range t.effects {
		if effect.run != nil {
			effect.run()
		} else {
			t.announce(effect.commit, effect.tell)
		}
	}
	return nil
}

// runTask reports false for a task that must wait for the next turn. Its error fails the whole turn.
func (t *turn) runTask(work *task) (ran bool, err error) {
	work.reply, work.outcome = nil, outcome{}
	if work.err = work.ctx.Err(); work.err != nil || work.run == nil {
		return true, nil //nolint:nilerr // The task has failed, not the turn.
	}
	if work.err = work.job.checkBudget(); work.err != nil {
		return true, nil //nolint:nilerr // As above.
	}
	careful := t.careful
	for {
		if work.needsTail {
			if whole, err := t.foldStoredTail(); err != nil || !whole {
				return false, err
			}
		}
		s := t.newStep(work, careful)
		if work.reply, work.err = s.run(); work.err == nil {
			s.finish()
			work.job.charge(work.reply)
			return true, nil
		}
		s.Rollback(s.start)
		work.reply, work.outcome = nil, outcome{}

		// A refusal stands only if the key is really new, and the inbox holds nothing that would lift it.
		if repeat, err := t.anyUsed(s.assumed); err != nil {
			work.err = err
		} else if repeat && !careful {
			careful = true
			continue
		} else if errors.Is(work.err, problem.Insufficient) && !work.needsTail && !t.knowsTail() {
			work.needsTail = true
			continue
		}
		return true, nil
	}
}

// head is the number of the last commit, counting this turn's.
func (t *turn) head() uint64 { return t.pending.After + uint64(len(t.commits)) }

// history returns the retained commits from first to last, counting this turn's.
func (t *turn) history(first, last uint64) (commits []*journal.Commit, err error) {
	stored := t.pending.After
	if first > last {
		return nil, nil
	}
	if first <= stored {
		commits, err = t.storedHistory(t.player.log, first, min(last, stored))
	}
	if last > stored {
		commits = append(commits, t.commits[max(first, stored+1)-stored-1:last-stored]...)
	}
	return commits, err
}
