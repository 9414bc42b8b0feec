package faultystore

import (
	"bytes"
	"context"

	"github.com/playerkeep/playerkeep/store"
)

// Head implements [store.Logs].
func (f *Store) Head(ctx context.Context, log string) (uint64, error) {
	if _, err := f.begin("Head"); err != nil {
		return 0, err
	}
	return f.inner.Head(ctx, log)
}

// Load implements [store.Logs].
func (f *Store) Load(ctx context.Context, log string) (store.Snapshot, []store.Commit, error) {
	if _, err := f.begin("Load"); err != nil {
		return store.Snapshot{}, nil, err
	}
	return f.inner.Load(ctx, log)
}

// Keys implements [store.Logs].
func (f *Store) Keys(ctx context.Context, log string, hashes []store.Hash) ([][]byte, error) {
	if _, err := f.begin("Keys"); err != nil {
		return nil, err
	}
	return f.inner.Keys(ctx, log, hashes)
}

// History implements [store.Logs].
func (f *Store) History(ctx context.Context, log string, first, last uint64) ([]store.Commit, error) {
	if _, err := f.begin("History"); err != nil {
		return nil, err
	}
	return f.inner.History(ctx, log, first, last)
}

// Base implements [store.Logs].
func (f *Store) Base(ctx context.Context, log string) (store.Snapshot, error) {
	if _, err := f.begin("Base"); err != nil {
		return store.Snapshot{}, err
	}
	return f.inner.Base(ctx, log)
}

// Names implements [store.Logs].
func (f *Store) Names(ctx context.Context, prefix, after string, limit int) ([]string, error) {
	if _, err := f.begin("Names"); err != nil {
		return nil, err
	}
	return f.inner.Names(ctx, prefix, after, limit)
}

// List implements [store.Shelves].
func (f *Store) List(ctx context.Context, shelf store.Shelf, owner, after string, limit int) ([]store.Record, error) {
	if _, err := f.begin("List"); err != nil {
		return nil, err
	}
	return f.inner.List(ctx, shelf, owner, after, limit)
}

// Owners implements [store.Shelves].
func (f *Store) Owners(ctx context.Context, shelf store.Shelf, prefix string, visit func(owner string) bool) error {
	if _, err := f.begin("Owners"); err != nil {
		return err
	}
	return f.inner.Owners(ctx, shelf, prefix, visit)
}

// Export implements [store.Mover].
func (f *Store) Export(ctx context.Context, emit func(store.Part) error) error {
	if _, err := f.begin("Export"); err != nil {
		return err
	}
	return f.inner.Export(ctx, emit)
}

// Trim implements [store.Logs].
func (f *Store) Trim(ctx context.Context, log string, base store.Snapshot) error {
	base.Data = bytes.Clone(base.Data)
	return f.write(ctx, "Trim", func(ctx context.Context) error { return f.inner.Trim(ctx, log, base) })
}

// Put implements [store.Shelves].
func (f *Store) Put(ctx context.Context, records []store.Record) error {
	records = cloneRecords(records)
	return f.write(ctx, "Put", func(ctx context.Context) error { return f.inner.Put(ctx, records) })
}

// Delete implements [store.Shelves].
func (f *Store) Delete(ctx context.Context, records []store.Record) error {
	records = cloneRecords(records)
	return f.write(ctx, "Delete", func(ctx context.Context) error { return f.inner.Delete(ctx, records) })
}

// Import implements [store.Mover].
func (f *Store) Import(ctx context.Context, parts []store.Part) error {
	parts = cloneEach(parts, func(p *store.Part) {
		p.Base.Data, p.Snapshot.Data = bytes.Clone(p.Base.Data), bytes.Clone(p.Snapshot.Data)
		p.Commits, p.Keys, p.Records = cloneCommits(p.Commits), cloneKeys(p.Keys), cloneRecords(p.Records)
	})
	return f.write(ctx, "Import", func(ctx context.Context) error { return f.inner.Import(ctx, parts) })
}
