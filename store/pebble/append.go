package pebble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/playerkeep/playerkeep/store"
)

// Append implements [store.Logs], with one batch and one sync for the whole call.
func (s *Store) Append(ctx context.Context, appends []store.Append) []error {
	results := make([]error, len(appends))
	f := newFlight(len(appends))
	order := make([]int, 0, len(appends))
	for i := range appends {
		a := &appends[i]
		if results[i] = checkAppend(a); results[i] == nil {
			order = append(order, i)
			f.addLog(a.Log)
			f.addRecords(a.Records)
		}
	}
	// In key order, each lookup and insertion starts near the last, and a log's appends are adjacent.
	slices.SortFunc(order, func(i, j int) int {
		return cmp.Or(strings.Compare(appends[i].Log, appends[j].Log), i-j)
	})

	err := s.write(ctx, f, toGrow, func(b *batch) error {
		accepted := make([]*store.Append, 0, len(order))
		err := s.withView(func(v *view) error {
			j := judge{view: v}
			var entry *logEntry
			for n, i := range order {
				a := &appends[i]
				// One entry serves all of a log's appends, even if the index forgets it between them.
				if n == 0 || appends[order[n-1]].Log != a.Log {
					entry = s.index.use(a.Log)
				}
				before := entry.bytes()
				if results[i] = j.admit(a, entry); results[i] == nil {
					accepted, b.heads = append(accepted, a), append(b.heads, logHead{entry, headAfter(a)})
				}
				s.index.grow(entry.bytes() - before)
			}
			return nil
		})
		b.addAppends(accepted)
		return err
	})
	if err != nil {
		// Refusals fail too: one may rest on an earlier append of this batch.
		for _, i := range order {
			results[i] = err
		}
	}
	if errors.Is(err, store.ErrFull) {
		// A refusal needs no room, and without it a repeat of a stored write would seem not to be stored.
		_ = s.read(ctx, f.sharesLog, func(v *view) error { // If it fails, ErrFull stands.
			for _, i := range order {
				alone := judge{view: v}
				results[i] = cmp.Or(alone.admit(&appends[i], &logEntry{}), err)
			}
			return nil
		})
	}
	return results
}

func checkAppend(a *store.Append) error {
	if err := checkName("log's name", a.Log); err != nil {
		return err
	}
	if len(a.Commits) == 0 {
		return errors.New("the append has no commits")
	}
	for i, commit := range a.Commits {
		if want := a.After + 1 + uint64(i); commit.Seq != want {
			return fmt.Errorf("the append has commit %d where %d belongs", commit.Seq, want)
		}
	}
	return checkRecords(a.Records)
}

// judge decides a batch's appends, given log by log, against the store and each other.
type judge struct {
	view *view
	key  []byte

	// last is the latest accepted append, and taken has the keys of the earlier ones to its log.
	last  *store.Append
	taken map[store.Hash]bool
}

func (j *judge) admit(a *store.Append, entry *logEntry) error {
	head, err := j.head(a.Log, entry)
	if err != nil {
		return classify(err)
	}
	if head != a.After {
		return store.ErrConflict
	}
	if len(j.taken) == 0 {
		if err := entry.filter.readIn(j.view, a); err != nil {
			return classify(err)
		}
	}
	for _, key := range a.Keys {
		if !entry.filter.mayHold(key.Hash) {
			continue
		}
		j.key = appendHashKey(j.key[:0], a.Log, key.Hash)
		_, stored, err := j.view.get(j.key)
		if err != nil {
			return classify(err)
		}
		if stored || j.taken[key.Hash] {
			return store.ErrKeyExists
		}
	}
	j.last = a
	for _, key := range a.Keys {
		entry.filter.add(key.Hash)
	}
	return nil
}

// head returns the log's head as the batch has left it, and brings taken up to date.
func (j *judge) head(log string, entry *logEntry) (uint64, error) {
	if j.last != nil && j.last.Log == log {
		if j.taken == nil {
			j.taken = map[store.Hash]bool{}
		}
		for _, key := range j.last.Keys {
			j.taken[key.Hash] = true
		}
		return headAfter(j.last), nil
	}
	j.taken = nil
	if entry.head != 0 {
		return entry.head, nil
	}
	return j.view.head(log)
}

func headAfter(a *store.Append) uint64 { return a.After + uint64(len(a.Commits)) }

func (b *batch) addAppends(appends []*store.Append) {
	for _, a := range appends {
		b.setCommits(a.Log, a.Commits)
		b.setKeys(a.Log, a.Keys)
	}
	for _, a := range appends {
		b.setRecords(a.Records)
		if a.Snapshot != nil {
			b.setState(snapshotSpace, a.Log, store.Snapshot{Seq: headAfter(a), Data: a.Snapshot})
		}
	}
}
