// Package faultystore wraps a store to inject faults, for tests.
package faultystore

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/playerkeep/playerkeep/store"
)

// ErrInjected is the error of every fault that a [Store] injects.
var ErrInjected = errors.New("injected store fault")

// Fault is what goes wrong with one call. For a read, all but None simply fail.
type Fault int

const (
	// None lets the call through.
	None Fault = iota
	// Fail returns an error and writes nothing.
	Fail
	// LoseReply writes and then returns an error.
	LoseReply
	// Late returns an error now, and tries the write when [Store.LandLate] is called.
	Late
)

// Store wraps a store to inject faults and count calls. Its hooks run with no lock held, so they may
// block or call the store, and may run concurrently.
type Store struct {
	inner store.Store

	mu       sync.Mutex
	traits   store.Traits
	onAppend func(store.Append) Fault
	onCall   func(method string) Fault
	calls    map[string]int
	late     []func(context.Context) error
	closed   bool
}

var (
	_         store.Store = (*Store)(nil)
	errClosed             = errors.New("the store is closed")
)

// New wraps inner, at first with no faults.
func New(inner store.Store) *Store {
	return &Store{inner: inner, traits: inner.Traits(), calls: map[string]int{}}
}

// SetShared overrides [store.Traits.Shared], so that two engines can share one embedded store.
func (f *Store) SetShared(shared bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.traits.Shared = shared
}

// OnAppend sets the hook that picks a fault for each append of a batch. Nil removes it.
func (f *Store) OnAppend(hook func(store.Append) Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.onAppend = hook
}

// OnCall sets the hook that picks a fault for each call but Append, Traits and Close. Nil removes it.
func (f *Store) OnCall(hook func(method string) Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.onCall = hook
}

// Calls returns how often the named method, such as "Load", was called. A batch counts once.
func (f *Store) Calls(method string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls[method]
}

// LandLate tries the writes that [Late] held back, in order, and returns the outcome of each.
func (f *Store) LandLate() []error {
	f.mu.Lock()
	late := f.late
	f.late = nil
	f.mu.Unlock()
	results := make([]error, len(late))
	for i, write := range late {
		results[i] = write(context.Background())
	}
	return results
}

// Traits implements [store.Store].
func (f *Store) Traits() store.Traits {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.traits
}

// Close makes later calls fail, and leaves the inner store open.
func (f *Store) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls["Close"]++
	f.closed = true
	return nil
}

// Append implements [store.Logs].
func (f *Store) Append(ctx context.Context, appends []store.Append) []error {
	f.mu.Lock()
	f.calls["Append"]++
	hook, closed := f.onAppend, f.closed
	f.mu.Unlock()
	if closed {
		return slices.Repeat([]error{errClosed}, len(appends))
	}
	if hook == nil {
		return f.inner.Append(ctx, appends)
	}

	var passed []store.Append
	replyTo := map[int]int{}
	for i, a := range appends {
		switch hook(a) {
		case None:
			replyTo[len(passed)] = i
			passed = append(passed, a)
		case LoseReply:
			passed = append(passed, a)
		case Late:
			held := []store.Append{cloneAppend(a)}
			f.hold(func(ctx context.Context) error { return f.inner.Append(ctx, held)[0] })
		}
	}
	results := slices.Repeat([]error{ErrInjected}, len(appends))
	for position, err := range f.inner.Append(ctx, passed) {
		if i, replies := replyTo[position]; replies {
			results[i] = err
		}
	}
	return results
}

func (f *Store) hold(write func(context.Context) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.late = append(f.late, write)
}

// begin counts a call and returns its fault, with the error that the caller is to get.
func (f *Store) begin(method string) (Fault, error) {
	f.mu.Lock()
	f.calls[method]++
	hook, closed := f.onCall, f.closed
	f.mu.Unlock()
	if closed {
		return Fail, errClosed
	}
	if hook != nil {
		if fault := hook(method); fault != None {
			return fault, ErrInjected
		}
	}
	return None, nil
}

// write runs apply as the call's fault dictates. apply must own its arguments, since it may run late.
func (f *Store) write(ctx context.Context, method string, apply func(context.Context) error) error {
	fault, err := f.begin(method)
	switch fault {
	case None:
		return apply(ctx)
	case LoseReply:
		_ = apply(ctx)
	case Late:
		f.hold(apply)
	}
	return err
}

func cloneEach[T any](items []T, detach func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		detach(&items[i])
	}
	return items
}

func cloneCommits(commits []store.Commit) []store.Commit {
	return cloneEach(commits, func(c *store.Commit) { c.Data = bytes.Clone(c.Data) })
}

func cloneKeys(keys []store.Key) []store.Key {
	return cloneEach(keys, func(k *store.Key) { k.Value = bytes.Clone(k.Value) })
}

func cloneRecords(records []store.Record) []store.Record {
	return cloneEach(records, func(r *store.Record) { r.Data = bytes.Clone(r.Data) })
}

func cloneAppend(a store.Append) store.Append {
	a.Commits, a.Keys, a.Records = cloneCommits(a.Commits), cloneKeys(a.Keys), cloneRecords(a.Records)
	a.Snapshot = bytes.Clone(a.Snapshot)
	return a
}
