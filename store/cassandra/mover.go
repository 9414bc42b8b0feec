package cassandra

import (
	"context"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/playerkeep/playerkeep/store"
)

const (
	partBytes = 1 << 20
	namesPage = 1024
)

// exporter gathers one part at a time.
type exporter struct {
	*Store
	emit  func(store.Part) error
	part  store.Part
	bytes int
}

// reserve makes room in the part for an item of the given size.
func (e *exporter) reserve(size int) (err error) {
	if e.bytes > 0 && e.bytes+size > partBytes {
		err = e.flush()
	}
	e.bytes += size
	return err
}

func (e *exporter) flush() error {
	part, empty := e.part, e.bytes == 0
	if e.part, e.bytes = (store.Part{Log: part.Log, Head: part.Head}), 0; empty {
		return nil
	}
	return e.emit(part)
}

// Export implements [store.Mover]. It reads records from every data centre, so that none in transit is missed.
func (s *Store) Export(ctx context.Context, emit func(store.Part) error) error {
	everywhere := &Store{session: s.session, logger: s.logger, logLevel: s.logLevel, shelfLevel: gocql.EachQuorum, windows: s.windows}
	everywhere.tidying.SetLimit(0)
	e := &exporter{Store: everywhere, emit: emit}
	for after := ""; ; {
		logs, err := s.Names(ctx, "", after, namesPage)
		if err != nil {
			return err
		}
		if len(logs) == 0 {
			break
		}
		for _, after = range logs {
			if err := e.log(ctx, after); err != nil {
				return err
			}
		}
	}
	e.part = store.Part{}
	for _, shelf := range []store.Shelf{store.Tail, store.Mail, store.Due} {
		if err := e.queue(ctx, shelf); err != nil {
			return err
		}
	}
	if err := e.values(ctx); err != nil {
		return err
	}
	return e.flush()
}

func (e *exporter) log(ctx context.Context, log string) error {
	w, err := e.readWindow(ctx, gocql.Serial, log)
	if err != nil {
		return err
	}
	base, err := e.Base(ctx, log)
	snapshot := w.snapshot
	if err == nil && snapshot.Seq == 0 {
		snapshot, _, err = e.archivedSnapshot(ctx, log)
	}
	if err != nil {
		return err
	}
	snapshot.Data = append([]byte(nil), snapshot.Data...)
	e.part, e.bytes = store.Part{Log: log, Head: w.head, Base: base, Snapshot: snapshot}, len(log)+len(base.Data)+len(snapshot.Data)

	for first := base.Seq + 1; first <= w.head; first += dataPage {
		commits, whole, err := e.commitsBetween(ctx, log, w, first, first+dataPage-1)
		if err != nil {
			return err
		} else if !whole {
			return errGap
		}
		for _, commit := range commits {
			if err := e.reserve(8 + len(commit.Data)); err != nil {
				return err
			}
			e.part.Commits = append(e.part.Commits, commit)
		}
	}
	if err := e.keys(ctx, log, w); err != nil {
		return err
	}
	return e.flush()
}

func (e *exporter) keys(ctx context.Context, log string, w window) error {
	add := func(key store.Key) error {
		err := e.reserve(hashBytes + len(key.Value))
		e.part.Keys = append(e.part.Keys, key)
		return err
	}
	// An append that failed after archiving leaves the window's keys in both places.
	inWindow := map[store.Hash]bool{}
	for _, key := range w.usedKeys() {
		inWindow[key.Hash] = true
		if err := add(key); err != nil {
			return err
		}
	}
	if w.archived == 0 {
		return nil
	}
	buckets := make([]int, keyBuckets)
	for i := range buckets {
		buckets[i] = i
	}
	rows := e.query(e.logLevel, `SELECT hash, value FROM used_keys WHERE log = ? AND bucket IN ?`, log, buckets).IterContext(ctx)
	for row := (keyRow{}); rows.Scan(&row.hash, &row.value); row = (keyRow{}) {
		if hash := store.Hash(row.hash); !inWindow[hash] {
			if err := add(store.Key{Hash: hash, Value: row.value}); err != nil {
				return err
			}
		}
	}
	return rows.Close()
}

func (e *exporter) queue(ctx context.Context, shelf store.Shelf) (failure error) {
	err := e.waitingPlaces(ctx, shelf, "", func(p place) bool {
		failure = e.place(ctx, p)
		return failure == nil
	})
	if err != nil {
		return err
	}
	return failure
}

func (e *exporter) place(ctx context.Context, p place) error {
	for after := ""; ; {
		page, err := e.listPlace(ctx, p, after, dataPage)
		if err != nil {
			return err
		}
		for _, r := range page {
			if err := e.record(r); err != nil {
				return err
			}
			after = r.ID
		}
		if len(page) < dataPage {
			return nil
		}
	}
}

func (e *exporter) values(ctx context.Context) error {
	rows := e.query(e.shelfLevel, `SELECT shelf, owner, id, data FROM `+valueTable).PageSize(dataPage).IterContext(ctx)
	for r := (store.Record{}); rows.Scan(&r.Shelf, &r.Owner, &r.ID, &r.Data); r = (store.Record{}) {
		if err := e.record(r); err != nil {
			return err
		}
	}
	return rows.Close()
}

func (e *exporter) record(r store.Record) error {
	if err := e.reserve(len(r.Owner) + len(r.ID) + len(r.Data)); err != nil {
		return err
	}
	e.part.Records = append(e.part.Records, r)
	return nil
}

// Import implements [store.Mover]. Parts go straight to the archive, which takes them in any order.
func (s *Store) Import(ctx context.Context, parts []store.Part) error {
	return each(parts, func(i int, part store.Part) error {
		if part.Log == "" {
			return s.Put(ctx, part.Records)
		}
		if err := s.archive(ctx, part); err != nil {
			return err
		}
		if part.Base.Seq > 0 {
			if err := s.saveBase(ctx, part.Log, part.Base); err != nil {
				return err
			}
			if err := s.saveTrimmed(ctx, part.Log, part.Base.Seq); err != nil {
				return err
			}
		}
		if i > 0 && parts[i-1].Log == part.Log {
			return nil
		}
		if err := s.addName(ctx, part.Log); err != nil {
			return err
		}
		// An earlier call has written the same head if this is not applied.
		_, err := s.swapWindow(ctx, part.Log, window{}, emptyWindow(part.Head))
		return err
	})
}
