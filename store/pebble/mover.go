package pebble

import (
	"bytes"
	"context"
	"math"

	"github.com/playerkeep/playerkeep/store"
)

const (
	partBytes = 1 << 20
	// itemBytes is counted for each item beside its data, which bounds the items in a part.
	itemBytes = 256
)

// Export implements [store.Mover].
func (s *Store) Export(ctx context.Context, emit func(store.Part) error) error {
	return s.read(ctx, anything, func(v *view) error {
		e := exporter{view: v, emit: func(part store.Part) error {
			if err := s.usable(ctx); err != nil {
				return err
			}
			return emit(part)
		}}
		for after := ""; ; {
			logs, err := v.names(logSpace, "", after, namesPerPage)
			if err != nil {
				return err
			}
			if len(logs) == 0 {
				return e.exportRecords()
			}
			for _, after = range logs {
				if err := e.exportLog(after); err != nil {
					return err
				}
			}
		}
	})
}

type exporter struct {
	view  *view
	emit  func(store.Part) error
	part  store.Part
	bytes int
}

func (e *exporter) exportLog(log string) (err error) {
	e.part = store.Part{Log: log}
	if e.part.Head, err = e.view.head(log); err != nil {
		return err
	}
	if e.part.Base, err = e.view.state(baseSpace, log); err != nil {
		return err
	}
	if e.part.Snapshot, err = e.view.state(snapshotSpace, log); err != nil {
		return err
	}
	e.bytes = itemBytes + len(e.part.Base.Data) + len(e.part.Snapshot.Data)

	err = e.view.commits(log, e.part.Base.Seq+1, math.MaxUint64, true, func(commit store.Commit) error {
		e.part.Commits = append(e.part.Commits, commit)
		return e.added(commit.Data)
	})
	if err != nil {
		return err
	}
	prefix := appendKeysPrefix(nil, log)
	err = e.view.scan(under(prefix), func(key, value []byte) error {
		hash := key[len(prefix):]
		if len(hash) != len(store.Hash{}) {
			return damaged("a key's hash has %d bytes", len(hash))
		}
		e.part.Keys = append(e.part.Keys, store.Key{Hash: store.Hash(hash), Value: bytes.Clone(value)})
		return e.added(value)
	})
	if err != nil {
		return err
	}
	return e.flush()
}

func (e *exporter) exportRecords() error {
	e.part = store.Part{}
	err := e.view.records(under([]byte(recordSpace)), func(record store.Record) error {
		e.part.Records = append(e.part.Records, record)
		return e.added(record.Data)
	})
	if err != nil {
		return err
	}
	return e.flush()
}

func (e *exporter) added(data []byte) error {
	if e.bytes += itemBytes + len(data); e.bytes < partBytes {
		return nil
	}
	return e.flush()
}

func (e *exporter) flush() error {
	if e.bytes == 0 {
		return nil
	}
	part := e.part
	e.part, e.bytes = store.Part{Log: part.Log, Head: part.Head}, 0
	return e.emit(part)
}

// Import implements [store.Mover].
func (s *Store) Import(ctx context.Context, parts []store.Part) error {
	f := newFlight(len(parts))
	for _, part := range parts {
		if err := checkRecords(part.Records); err != nil {
			return err
		}
		f.addRecords(part.Records)
		if part.Log != "" {
			if err := checkName("log's name", part.Log); err != nil {
				return err
			}
			f.addLog(part.Log)
		}
	}
	return s.write(ctx, f, toGrow, func(b *batch) error {
		for _, part := range parts {
			b.setRecords(part.Records)
			if part.Log == "" {
				continue
			}
			if part.Base.Seq > 0 {
				b.setBase(part.Log, part.Base)
			}
			if part.Snapshot.Seq > part.Base.Seq {
				b.setState(snapshotSpace, part.Log, part.Snapshot)
			}
			b.setCommits(part.Log, part.Commits)
			b.setKeys(part.Log, part.Keys)
			*s.index.use(part.Log) = logEntry{}
		}
		return nil
	})
}
