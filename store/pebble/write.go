package pebble

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"github.com/playerkeep/playerkeep/store"
)

// maxBatchBytes stays below the size at which Pebble panics.
const maxBatchBytes = 1 << 30

// batch gathers one atomic write. The first error sticks, and stops it from being committed.
type batch struct {
	pending *pebble.Batch
	key     []byte // empty, with the last key's memory to build the next in
	heads   []logHead
	err     error
}

type logHead struct {
	entry *logEntry
	head  uint64
}

// write runs fill with the flight's logs to itself, and makes what it adds durable with one sync.
func (s *Store) write(ctx context.Context, f *flight, goal purpose, fill func(*batch) error) error {
	return s.call(ctx, func() error {
		if err := s.admit(ctx, goal); err != nil {
			return err
		}
		earlier := s.flights.begin(f)
		defer s.flights.land(f)
		if err := s.await(ctx, earlier, f.sharesLog); err != nil {
			return err
		}

		b := &batch{pending: s.db.NewBatch(), heads: make([]logHead, 0, len(f.logs))}
		defer b.pending.Close()
		if err := fill(b); err != nil {
			return err
		}
		if b.err != nil {
			return b.err
		}
		if err := b.pending.Commit(pebble.Sync); err != nil {
			s.disk.fail(err)
		}
		if err := s.disk.failure(); err != nil {
			return err
		}
		for _, moved := range b.heads {
			moved.entry.head = moved.head
		}
		return nil
	})
}

func (b *batch) hasRoom(bytes int) bool {
	if b.err == nil && b.pending.Len()+bytes > maxBatchBytes {
		b.err = fmt.Errorf("one write may hold at most %d bytes", maxBatchBytes)
	}
	return b.err == nil
}

func (b *batch) set(key, value []byte) {
	b.key = key[:0]
	if b.hasRoom(len(value)) {
		b.err = b.pending.Set(key, value, nil)
	}
}

func (b *batch) delete(key []byte) {
	b.key = key[:0]
	if b.hasRoom(len(key)) {
		b.err = b.pending.Delete(key, nil)
	}
}

func (b *batch) setCommits(log string, commits []store.Commit) {
	for _, commit := range commits {
		b.set(appendCommitKey(b.key, log, commit.Seq), commit.Data)
	}
}

func (b *batch) setKeys(log string, keys []store.Key) {
	for _, key := range keys {
		b.set(appendHashKey(b.key, log, key.Hash), key.Value)
	}
}

func (b *batch) setRecords(records []store.Record) {
	for _, record := range records {
		b.set(appendRecordKey(b.key, record), record.Data)
	}
}

// setState writes a snapshot or base straight into the batch, to spare a copy of up to megabytes.
func (b *batch) setState(space, log string, state store.Snapshot) {
	if !b.hasRoom(len(state.Data)) {
		return
	}
	key := appendName(b.key, space, log)
	entry := b.pending.SetDeferred(len(key), seqBytes+len(state.Data))
	copy(entry.Key, key)
	binary.BigEndian.PutUint64(entry.Value, state.Seq)
	copy(entry.Value[seqBytes:], state.Data)
	b.err = entry.Finish()
}

func (b *batch) setBase(log string, base store.Snapshot) {
	b.setState(baseSpace, log, base)
	b.set(trimMarkKey(log, base.Seq), nil)
}
