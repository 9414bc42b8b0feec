package engine

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/internal/rules"
	"github.com/playerkeep/playerkeep/store"
)

// outcome is what the diagnostics hear of a call that succeeded.
type outcome struct {
	Kind              diagnostics.Kind
	Seq               uint64
	Code, Transaction string
}

// step is one task's part of a turn. It makes at most one commit; what it does not seal is undone.
type step struct {
	rules.Tx
	turn    *turn
	task    *task
	start   rules.Savepoint
	careful bool

	// draft gathers the commit's key, reason, result and consumed entries.
	draft   journal.Commit
	keys    []store.Key
	assumed []store.Hash
	// byHolder says that the session's holder makes the commit, and need not be told of it.
	byHolder bool
	// migratedAt is the moment of the step's migration, if it ran one.
	migratedAt *rules.Savepoint
	effects    []func()
}

func (t *turn) newStep(work *task, careful bool) *step {
	s := &step{turn: t, task: work, careful: careful, Tx: rules.Tx{
		Doc: t.player.Doc, Config: t.config.Config, Player: t.namespace.id(t.player.log), Seq: t.head() + 1, Now: work.now,
	}}
	s.start = s.Savepoint()
	return s
}

func (t *turn) systemStep() *step { return t.newStep(&task{caller: system, now: t.Now()}, t.careful) }

func (s *step) view() rules.View {
	return rules.View{Config: s.Config, Client: s.task.caller.IsClient()}
}

// onceDurable runs an effect after the turn is durable, in order with its commits, if the step succeeds.
func (s *step) onceDurable(run func()) { s.effects = append(s.effects, run) }

func (s *step) finish() {
	s.Rollback(s.start)
	for _, run := range s.effects {
		s.turn.effects = append(s.turn.effects, effect{run: run})
	}
}

// migrate brings the profile up to date, unless it is known to be.
func (s *step) migrate() error {
	if s.turn.migratedUnder == s.turn.config.revision {
		return nil
	}
	if err := s.Migrate(); err != nil {
		return err
	}
	s.migratedAt = new(s.Savepoint())
	return nil
}

// seal makes the step's changes the next commit. It is the last thing in a step that can fail.
func (s *step) seal(cause string) (*journal.Commit, error) {
	t, commit := s.turn, &s.draft
	if t.writer == "" {
		t.writer = strconv.FormatUint(rand.Uint64(), 36)
	}
	commit.Seq, commit.AtMS, commit.Author, commit.Cause = s.Seq, s.Now.UnixMilli(), s.task.caller.Author, cause
	commit.Config, commit.Revision, commit.Writer = s.Config.Version, t.config.revision, t.writer
	commit.Patch, commit.Ledger = s.Since(s.start), s.Ledger
	record := commit.Record()
	if len(record) > api.MaxCommitBytes {
		return nil, problem.TooLarge.At("/ops", "the commit would pass its limit of %d bytes", api.MaxCommitBytes)
	}

	t.commits, t.bytes = append(t.commits, commit), t.bytes+len(record)
	t.pending.Commits = append(t.pending.Commits, store.Commit{Seq: commit.Seq, Data: record})
	t.pending.Keys = append(t.pending.Keys, s.keys...)
	if slices.ContainsFunc(commit.Patch, rules.Enqueues) {
		t.markOutbox()
	}
	if s.LevelsLeft {
		s.onceDurable(func() { t.prod(t.player.log, &task{run: (*step).payLevels}) })
	}
	s.updateFacts()
	announcement := effect{commit: commit}
	if !s.byHolder {
		announcement.tell = t.player.session()
	}
	t.effects = append(t.effects, announcement)
	s.start = s.Savepoint()
	s.task.outcome = outcome{Kind: diagnostics.Committed, Seq: commit.Seq}
	return commit, nil
}

// payLevels goes on where a commit left off. If it never runs, the next session pays them.
func (s *step) payLevels() (any, error) {
	if err := s.PayAllLevels(); err != nil || s.Savepoint() == s.start {
		return nil, err
	}
	return s.seal("level")
}

func (s *step) updateFacts() {
	t, unchecked := s.turn, s.draft.Patch
	if slices.ContainsFunc(unchecked, rules.TouchesData) {
		t.dataSeq = s.Seq
	}
	if s.migratedAt != nil {
		t.migratedUnder, unchecked = t.config.revision, s.Since(*s.migratedAt)
	}
	if t.migratedUnder != t.config.revision || rules.Unsettles(s.Config, unchecked) {
		t.migratedUnder = 0
	}
}

// committed seals the step and answers with its commit.
func (s *step) committed(cause string) (*api.Committed, error) {
	commit, err := s.seal(cause)
	if err != nil {
		return nil, err
	}
	return &api.Committed{Seq: commit.Seq, Patch: s.view().Patch(commit.Patch), Result: commit.Result}, nil
}

// announce shows a durable commit to the metrics, the replicas and the holder.
func (t *turn) announce(commit *journal.Commit, holder *rules.Session) {
	t.Diagnostics.Commits.Inc()
	for i := range commit.Ledger {
		line := &commit.Ledger[i]
		if line.Asset == "" {
			continue
		}
		cause, direction, amount := line.Cause, "in", line.Amount
		if cause == "" {
			cause = commit.Cause
		}
		if amount < 0 {
			direction, amount = "out", -amount
		}
		// Only the kind: the rest of a cause can be a secret code.
		cause, _, _ = strings.Cut(cause, ":")
		t.Diagnostics.Assets.WithLabelValues(line.Asset, cause, direction).Add(float64(amount))
	}
	t.feedFollowers(commit)
	if holder != nil && !holder.Embedded {
		patch := rules.View{Config: t.config.Config}.Patch(commit.Patch)
		t.tell(t.player, holder, api.Event{Type: api.EventPatch, Seq: commit.Seq, Patch: patch})
	}
}
