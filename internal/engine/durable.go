package engine

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/store"
)

// A snapshot is written once the commits after the last one outweigh it. That keeps both the cost of a
// write and the cost of a load in proportion, however long the log and however large the profile.
const minReplayBytes = 4 << 10

func (t *turn) addSnapshot() {
	if p := t.player; p.replayBytes+t.bytes > max(p.Doc.Size(nil), minReplayBytes) {
		t.pending.Snapshot = (&journal.State{Doc: p.Doc, Seq: t.head()}).Snapshot().Data
	}
}

func (t *turn) appendBytes() int { return t.bytes + len(t.pending.Snapshot) }

// settle takes the store's first answer to the turn's append, and moves the hot copy on, or back.
func (t *turn) settle(answer error) error {
	p := t.player
	inDoubt, err := t.repeatWhileUnknown(answer)
	if inDoubt {
		p.doubt = t.pending.After + 1
	}
	if err != nil {
		p.Doc.Rollback(t.start)
		return err
	}
	p.Seq, p.markers = t.head(), append(p.markers, t.pending.Records...)
	if p.replayBytes += t.bytes; t.pending.Snapshot != nil {
		p.replayBytes = 0
	}
	return nil
}

// checkHead is all that a turn with no commits needs: that it saw the latest state.
func (t *turn) checkHead() error {
	if !t.shared || t.current {
		return nil
	}
	var head uint64
	err := t.ask(t.player.log, func(ctx context.Context) (err error) {
		head, err = t.store.Head(ctx, t.player.log)
		return err
	})
	if err == nil && head != t.player.Seq {
		return store.ErrConflict
	}
	return err
}

// fenceDoubt takes the number that an append of unknown outcome was for. Either that append has landed
// and this one conflicts, or it never can.
func (t *turn) fenceDoubt() error {
	if t.player.doubt <= t.player.Seq {
		return nil
	}
	_, err := t.systemStep().seal("fence")
	return err
}

// repeatWhileUnknown repeats an append whose outcome is unknown, which is safe as it is conditional.
func (t *turn) repeatWhileUnknown(err error) (inDoubt bool, _ error) {
	for attempt := 1; ; attempt++ {
		if inDoubt && errors.Is(err, store.ErrConflict) {
			err = t.findLanded(t.pending)
		}
		if err == nil || errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrKeyExists) {
			return false, err
		}
		t.warn(t.pending.Log, err)
		full := errors.Is(err, store.ErrFull)
		if inDoubt = inDoubt || !full; full || attempt == storeAttempts || !t.sleep(retryPause(attempt)) {
			if inDoubt {
				return true, problem.Unavailable.Because(err)
			}
			return false, storeProblem(err)
		}
		err = t.appends.Do(t.pending, t.appendBytes())
	}
}

// findLanded returns nil if an append's conflict was with its own earlier attempt.
func (e *Engine) findLanded(pending store.Append) error {
	ctx, cancel := e.storeContext()
	defer cancel()
	first := pending.Commits[0]
	found, err := e.store.History(ctx, pending.Log, first.Seq, first.Seq)
	switch {
	case err != nil:
		return err
	case len(found) == 0:
		return errors.New("the commit that took its number can no longer be read")
	case bytes.Equal(found[0].Data, first.Data):
		return nil
	}
	return store.ErrConflict
}

// maxGroupBytes is the size at which a group of writes is full.
const maxGroupBytes = 4 << 20

func (e *Engine) appendGroup(appends []store.Append) []error {
	ctx, cancel := e.storeContext()
	defer cancel()
	start := time.Now()
	defer func() { e.Diagnostics.AppendSeconds.Observe(time.Since(start).Seconds()) }()
	return e.store.Append(ctx, appends)
}

func (e *Engine) putGroup(groups [][]store.Record) []error {
	records := slices.Concat(groups...)
	err := e.ask("", func(ctx context.Context) error { return e.store.Put(ctx, records) })
	return slices.Repeat([]error{err}, len(groups))
}

// put stores records with the next group of them.
func (e *Engine) put(records []store.Record) error { return e.puts.Do(records, recordBytes(records)) }

func recordBytes(records []store.Record) (size int) {
	for i := range records {
		size += len(records[i].Data)
	}
	return size
}
