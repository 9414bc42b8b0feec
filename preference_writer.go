package playerkeep

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/problem"
)

// preferencePause is the least time between two writes of one [PreferenceWriter].
const preferencePause = 6 * time.Second

// PreferenceWriter saves settings that change often, such as a slider's. The first change is written at
// once, and later ones are merged and written at most every 6 seconds. It is safe for concurrent use.
type PreferenceWriter struct {
	keep    *Keep
	player  string
	onError func(error)
	// writing is a lock that a context can stop waiting for. It keeps writes in order.
	writing chan struct{}

	mu      sync.Mutex
	pending map[string]JSON
	running bool
	closed  bool
}

// PreferenceWriter returns a writer for one player. It needs no session. Close it before the Keep.
//
// onError hears of writes that fail in the background, and must not call Close; nil logs them. A setting
// that the config refuses is dropped alone. After any other failure the changes are tried again.
func (k *Keep) PreferenceWriter(player string, onError func(error)) *PreferenceWriter {
	if onError == nil {
		onError = func(err error) { k.logger.Warn("preferences were not saved", "error", err) }
	}
	return &PreferenceWriter{keep: k, player: player, onError: onError, writing: make(chan struct{}, 1), pending: map[string]JSON{}}
}

// Set changes one setting, and does not wait for the write. nil goes back to the default.
func (w *PreferenceWriter) Set(name string, value any) error {
	encoded, err := encode(document.Path{"set", name}.String(), &value)
	if err == nil {
		err = (&api.Prefer{Set: map[string]JSON{name: encoded}}).Check()
	}
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return problem.Invalid.With("the preference writer is closed")
	}
	w.pending[name] = encoded
	if !w.running {
		w.running = true
		go w.run()
	}
	return nil
}

// Close writes the last changes and waits until they are durable. After a failure it may be called again.
func (w *PreferenceWriter) Close(ctx context.Context) error {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	select {
	case w.writing <- struct{}{}:
		defer func() { <-w.writing }()
		return w.write(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// run lasts only while changes keep coming, so an idle writer holds no goroutine.
func (w *PreferenceWriter) run() {
	life := w.keep.holder.life
	for w.writeInBackground(life) {
		select {
		case <-time.After(preferencePause):
		case <-life.Done():
		}
	}
}

func (w *PreferenceWriter) writeInBackground(ctx context.Context) (running bool) {
	w.writing <- struct{}{}
	defer func() { <-w.writing }()
	w.mu.Lock()
	due := !w.closed && len(w.pending) > 0
	running = due && ctx.Err() == nil
	w.running = running
	w.mu.Unlock()
	if running {
		if err := w.write(ctx); err != nil {
			w.onError(err)
		}
	} else if due {
		w.onError(problem.Unavailable.With("the Keep was closed before its preference writer"))
	}
	return running
}

func (w *PreferenceWriter) write(ctx context.Context) (failures error) {
	w.mu.Lock()
	set := maps.Clone(w.pending)
	w.mu.Unlock()
	for len(set) > 0 {
		_, err := call[api.Preferences](ctx, w.keep, w.player, &api.Prefer{Set: maps.Clone(set)})
		if err == nil {
			w.forget(set)
			break
		}
		failures = errors.Join(failures, err)
		name := refusedPreference(err)
		if set[name] == "" {
			break
		}
		w.forget(map[string]JSON{name: set[name]})
		delete(set, name)
	}
	return failures
}

// forget ends the wait of the given changes, but not of newer ones to the same settings.
func (w *PreferenceWriter) forget(settled map[string]JSON) {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.pending, func(name string, value JSON) bool { return settled[name] == value })
}

// refusedPreference returns the name of the setting that err blames, or "".
func refusedPreference(err error) string {
	if field, _ := document.ParsePath(problem.From(err).Field); len(field) > 1 && field[0] == "set" {
		return field[1]
	}
	return ""
}
