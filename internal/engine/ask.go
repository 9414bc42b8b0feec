package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/store"
)

const storeAttempts = 3

func retryPause(attempt int) time.Duration {
	return time.Duration(attempt*attempt) * 20 * time.Millisecond
}

// A caller who gives up must not cut short a store call that others share, so these have their own context.
func (e *Engine) storeContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), e.options.StoreTimeout)
}

// ask makes a store call that is safe to repeat, past a passing fault. Its error is a problem.
func (e *Engine) ask(log string, call func(context.Context) error) error {
	for attempt := 1; ; attempt++ {
		ctx, cancel := e.storeContext()
		err := call(ctx)
		cancel()
		if err == nil {
			return nil
		}
		e.warn(log, err)
		if failure := storeProblem(err); !failure.Is(problem.Unavailable) || attempt == storeAttempts || !e.sleep(retryPause(attempt)) {
			return failure
		}
	}
}

func isDamage(err error) bool {
	return errors.Is(err, store.ErrDamaged) || errors.Is(err, store.ErrNewerFormat)
}

func storeProblem(err error) *problem.Problem {
	switch {
	case errors.Is(err, store.ErrFull):
		return problem.StoreFull.Because(err)
	case isDamage(err), errors.Is(err, problem.Unreadable):
		return problem.Unreadable.With("a stored record cannot be read, and was left as it is: %v", err).Because(err)
	}
	return problem.Unavailable.Because(err)
}

func (e *Engine) warn(log string, err error) {
	e.Diagnostics.Record(diagnostics.Event{Kind: diagnostics.StoreWarning, Player: e.playerOf(log), Detail: err.Error()})
}

// playerOf is for diagnostics: it is empty for any log but a player's, since a code's name is a secret.
func (e *Engine) playerOf(log string) string {
	if prefix := e.namespace.player(""); len(log) > len(prefix) && log[:len(prefix)] == prefix {
		return log[len(prefix):]
	}
	return ""
}

func (e *Engine) list(shelf store.Shelf, owner, after string, limit int) (records []store.Record, err error) {
	err = e.ask(owner, func(ctx context.Context) (err error) {
		records, err = e.store.List(ctx, shelf, owner, after, limit)
		return err
	})
	return records, err
}

func (e *Engine) storedHistory(log string, first, last uint64) (commits []*journal.Commit, err error) {
	err = e.ask(log, func(ctx context.Context) (err error) {
		commits, err = journal.History(ctx, e.store, log, first, last)
		return err
	})
	return commits, err
}

// trash gathers records whose work is done. Losing it costs only time: whoever finds such a record
// sees that, and throws it away again.
type trash struct {
	mu      sync.Mutex
	records []store.Record
}

func (t *trash) add(records ...store.Record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.records = append(t.records, records...)
}

func (e *Engine) emptyTrash() {
	e.trash.mu.Lock()
	records := e.trash.records
	e.trash.records = nil
	e.trash.mu.Unlock()
	for len(records) > 0 {
		n := min(len(records), 2048)
		if e.ask("", func(ctx context.Context) error { return e.store.Delete(ctx, records[:n]) }) != nil {
			return
		}
		records = records[n:]
	}
}
