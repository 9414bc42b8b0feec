package memory

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/playerkeep/playerkeep/store"
)

type place struct {
	shelf store.Shelf
	owner string
}

func (d *Database) put(records []store.Record) {
	for _, record := range records {
		at := place{record.Shelf, record.Owner}
		if d.shelves[at] == nil {
			d.shelves[at] = map[string][]byte{}
		}
		d.shelves[at][record.ID] = bytes.Clone(record.Data)
	}
}

func (d *Database) list(at place, after string, limit int) (records []store.Record) {
	for _, id := range slices.Sorted(maps.Keys(d.shelves[at])) {
		if id > after && len(records) < limit {
			records = append(records, store.Record{Shelf: at.shelf, Owner: at.owner, ID: id, Data: bytes.Clone(d.shelves[at][id])})
		}
	}
	return records
}

// Put implements [store.Shelves].
func (s *Store) Put(_ context.Context, records []store.Record) error {
	return s.locked(func(d *Database) error {
		d.put(records)
		return nil
	})
}

// Delete implements [store.Shelves].
func (s *Store) Delete(_ context.Context, records []store.Record) error {
	return s.locked(func(d *Database) error {
		for _, record := range records {
			at := place{record.Shelf, record.Owner}
			if delete(d.shelves[at], record.ID); len(d.shelves[at]) == 0 {
				delete(d.shelves, at)
			}
		}
		return nil
	})
}

// List implements [store.Shelves].
func (s *Store) List(_ context.Context, shelf store.Shelf, owner, after string, limit int) (records []store.Record, err error) {
	err = s.locked(func(d *Database) error {
		records = d.list(place{shelf, owner}, after, limit)
		return nil
	})
	return records, err
}

// Owners implements [store.Shelves].
func (s *Store) Owners(_ context.Context, shelf store.Shelf, prefix string, visit func(string) bool) error {
	var owners []string
	err := s.locked(func(d *Database) error {
		for at := range d.shelves {
			if at.shelf == shelf && strings.HasPrefix(at.owner, prefix) {
				owners = append(owners, at.owner)
			}
		}
		return nil
	})
	slices.Sort(owners)
	slices.Values(owners)(visit)
	return err
}

// Export implements [store.Mover], with a part for each commit and each record.
func (s *Store) Export(_ context.Context, emit func(store.Part) error) error {
	var parts []store.Part
	err := s.locked(func(d *Database) error {
		for name, l := range d.logs {
			first := store.Part{Log: name, Head: l.head(), Base: clone(l.base), Snapshot: clone(l.snapshot)}
			for hash, value := range l.keys {
				first.Keys = append(first.Keys, store.Key{Hash: hash, Value: bytes.Clone(value)})
			}
			parts = append(parts, first)
			for commit := range slices.Chunk(l.between(0, l.head()), 1) {
				parts = append(parts, store.Part{Log: name, Head: l.head(), Commits: commit})
			}
		}
		for at, all := range d.shelves {
			for record := range slices.Chunk(d.list(at, "", len(all)), 1) {
				parts = append(parts, store.Part{Records: record})
			}
		}
		return nil
	})
	for i := 0; i < len(parts) && err == nil; i++ {
		err = emit(parts[i])
	}
	return err
}

// Import implements [store.Mover].
func (s *Store) Import(_ context.Context, parts []store.Part) error {
	return s.locked(func(d *Database) error {
		for _, part := range parts {
			if d.put(part.Records); part.Log == "" {
				continue
			}
			if d.logs[part.Log] == nil {
				l := d.written(part.Log)
				l.base, l.snapshot = clone(part.Base), clone(part.Snapshot)
			}
			d.logs[part.Log].add(part.Commits, part.Keys)
		}
		return nil
	})
}
