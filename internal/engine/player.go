package engine

import (
	"container/list"
	"context"
	"slices"
	"time"

	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/rules"
	"github.com/playerkeep/playerkeep/store"
)

// player is a log in memory. A code with a total has one too.
type player struct {
	log string

	// The cache's lock guards these.
	queue   []*task
	arrived []*letter
	busy    bool
	idleAt  *list.Element
	summary summary

	// The rest belong to whoever has the turn.
	hotCopy
	// tail holds the entries that have arrived, and wait to be folded in.
	tail []*letter
	// doubt is a commit number that an append of unknown outcome may still take, or 0.
	doubt      uint64
	followers  []*Follower
	waiter     *waiter
	relaying   bool
	delivering bool
	scrubbing  bool
	// newRecords says that a message or a preference has been stored which no scrub has seen.
	newRecords bool
}

// hotCopy is the part of a player that can be dropped and read again. Doc is nil while it is dropped.
type hotCopy struct {
	journal.State
	facts
	sessions rules.SessionCache
	// replayBytes is the size of the commits after the newest snapshot.
	replayBytes int

	// Until tailKnown, the store may hold entries to fold in that memory has not seen.
	tailKnown  bool
	tailCursor string
	mailbox    mailbox

	// markers are the records that tell other nodes and later starts about this log's outbox.
	markers []store.Record
	// inherited says that the outbox was already waiting when the copy was loaded.
	inherited bool
	// parkedUnder is the config revision under which the first delivery was found parked.
	parkedUnder uint64
	// scrubbed is the last commit up to which a tombstone is known to be scrubbed.
	scrubbed uint64
}

// facts follow from the commits, so a turn changes them only once its own are durable.
type facts struct {
	// dataSeq is no lower than the last commit that changed the profile.
	dataSeq uint64
	// migratedUnder is a config revision whose migrations have nothing to do, or 0.
	migratedUnder uint64
}

// summary is what the cache knows of a player between turns.
type summary struct {
	bytes      int64
	hasSession bool
	// online players have their entries folded in at once.
	online bool
	// pinned players stay in the cache, though their hot copy may be dropped.
	pinned bool
}

// drop forgets all that the store can tell again.
func (p *player) drop() { p.hotCopy, p.tail = hotCopy{}, nil }

const playerOverheadBytes = 1024

func (p *player) summarize() summary {
	s := summary{bytes: playerOverheadBytes, online: len(p.followers) > 0}
	s.pinned = s.online || p.doubt != 0 || p.waiter != nil || p.relaying || p.delivering || p.scrubbing
	if p.Doc != nil {
		s.bytes += int64(p.Doc.Memory() + p.mailbox.bytes)
		s.hasSession = p.session() != nil
		s.online = s.online || s.hasSession
	}
	return s
}

// session returns nil also for one that cannot be read, which loading has ruled out.
func (p *player) session() *rules.Session {
	session, _ := p.sessions.In(p.Doc)
	return session
}

func (e *Engine) load(p *player) error {
	return e.ask(p.log, func(ctx context.Context) error {
		snapshot, commits, err := e.store.Load(ctx, p.log)
		if err != nil {
			return err
		}
		loaded := hotCopy{facts: facts{dataSeq: snapshot.Seq}}
		if loaded.State, err = journal.Restore(snapshot); err != nil {
			return err
		}
		for _, stored := range commits {
			commit, err := journal.Skim(stored)
			if err == nil {
				err = loaded.Advance(commit)
			}
			if err != nil {
				return err
			}
			if slices.ContainsFunc(commit.Patch, rules.TouchesData) {
				loaded.dataSeq = commit.Seq
			}
			loaded.replayBytes += len(stored.Data)
		}
		if _, err := loaded.sessions.In(loaded.Doc); err != nil {
			return err
		}
		outbox, deliveries := rules.Backlog(loaded.Doc)
		loaded.inherited = outbox || deliveries
		p.hotCopy = loaded
		return nil
	})
}

// task is a piece of work for a player's turn.
type task struct {
	// run may be called again, after a conflict, so it leaves its effects to [step.onceDurable]. A task
	// without one only makes the turn tidy up, and loads nothing.
	run func(*step) (any, error)
	// touch is for work that needs the turn but not the player's state.
	touch func(*player)
	// needsTail says that the whole inbox must be folded in first.
	needsTail bool
	caller    Caller
	ctx       context.Context
	// job is the call that the task serves, if any.
	job *Job
	// now stays the same across retries, so a claim keeps its period.
	now time.Time

	reply   any
	err     error
	outcome outcome
	// done, if not nil, is called once the task and those queued with it are finished.
	done func()
}

func doNothing(*step) (any, error) { return nil, nil }
