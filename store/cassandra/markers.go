package cassandra

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"sync/atomic"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/playerkeep/playerkeep/store"
)

// A queue's records lie in one partition for each owner and period, and markers lead to the partitions
// that may hold any:
//
//	an owner ────────────────────────────▶ period ─▶ records
//	a shard of the owners ─▶ period ─▶ owner ──────▶ records
//
// A drained period's markers are retired, and its tombstones are never read again. Three rules make that
// safe in any order of replication, and with any clocks:
//
//   - A marker is written only after what it leads to was acknowledged.
//   - It is retired only after a read of every data centre, made after seeing it, found nothing there.
//   - Each writer has a marker of its own with a rising timestamp, and is retired at the timestamp that
//     was seen. So a later marking, or another writer's, outlives the tombstone.
type marker struct{ node, child string }

const ownerShards = 16

func shardOf(owner string) byte { return byte(crc32.ChecksumIEEE([]byte(owner)) % ownerShards) }

func ownerNode(shelf store.Shelf, owner string) string {
	return string([]byte{'o', byte(shelf)}) + owner
}

func shardNode(shelf store.Shelf, shard byte) string { return string([]byte{'s', byte(shelf), shard}) }

func periodNode(shelf store.Shelf, shard byte, period string) string {
	return string([]byte{'p', byte(shelf), shard}) + period
}

// periodLength is longer for mail, which can wait for months and is read a period at a time.
func periodLength(shelf store.Shelf) time.Duration {
	if shelf == store.Mail {
		return time.Hour
	}
	return time.Minute
}

// periodOf names a period by the least id in it, less the unique part. id may be any cursor.
func periodOf(shelf store.Shelf, id string) string {
	var written [8]byte
	copy(written[:], id)
	micros := binary.BigEndian.Uint64(written[:])
	return string(binary.BigEndian.AppendUint64(nil, micros-micros%uint64(periodLength(shelf).Microseconds())))
}

// isOver only saves work: a period that is still being written would be marked again at once.
func isOver(shelf store.Shelf, period string) bool {
	return time.Since(store.QueueTime(period)) > periodLength(shelf)
}

// writer is one open store, as the author of markers and records.
type writer struct {
	id   int64
	last *atomic.Int64
}

func newWriter() writer { return writer{id: rand.Int64(), last: new(atomic.Int64)} }

// stamp returns the time in microseconds, made to rise with every call.
func (w writer) stamp() int64 {
	for {
		last := w.last.Load()
		if next := max(last+1, time.Now().UnixMicro()); w.last.CompareAndSwap(last, next) {
			return next
		}
	}
}

func (s *Store) mark(ctx context.Context, markers map[marker]bool) error {
	var w writes
	stamp := s.writer.stamp()
	for m := range markers {
		w.add(m.node, `UPDATE markers USING TIMESTAMP ? SET stamp = ? WHERE node = ? AND child = ? AND writer = ?`,
			stamp, stamp, m.node, m.child, s.writer.id)
	}
	return s.write(ctx, s.shelfLevel, &w)
}

// children returns, in order, a node's children from first up to but not including end.
func (s *Store) children(ctx context.Context, node, first string, end []byte) ([]string, error) {
	query := s.query(s.shelfLevel, `SELECT child FROM markers WHERE node = ? AND child >= ? AND child < ? GROUP BY node, child`, node, first, end)
	return collect(ctx, query, func(child *string) []any { return []any{child} })
}

// probe looks for one row of what some markers lead to.
type probe func(context.Context, gocql.Consistency) (found bool, err error)

// tidy retires markers in the background if target finds nothing.
// It gives up when busy or cut off from a data centre, and the next reader tries again.
func (s *Store) tidy(target probe, markers ...marker) {
	s.tidying.TryGo(func() error {
		if err := s.retire(context.Background(), target, markers); err != nil {
			s.logger.Debug("a drained period of a queue stays marked for now", "error", err)
		}
		return nil
	})
}

func (s *Store) retire(ctx context.Context, target probe, markers []marker) error {
	type marking struct{ writer, stamp int64 }
	var w writes
	for _, m := range markers {
		query := s.query(s.shelfLevel, `SELECT writer, stamp FROM markers WHERE node = ? AND child = ?`, m.node, m.child)
		seen, err := collect(ctx, query, func(row *marking) []any { return []any{&row.writer, &row.stamp} })
		if err != nil {
			return err
		}
		for _, row := range seen {
			w.add(m.node, `DELETE FROM markers USING TIMESTAMP ? WHERE node = ? AND child = ? AND writer = ?`, row.stamp, m.node, m.child, row.writer)
		}
	}
	if found, err := target(ctx, gocql.EachQuorum); found || err != nil {
		return err
	}
	return s.write(ctx, s.shelfLevel, &w)
}

// hasRow iterates, since the driver's Scan takes an empty first page for the end, and the protocol does not.
func hasRow(ctx context.Context, query *gocql.Query) (bool, error) {
	rows := query.IterContext(ctx)
	found := rows.Scan(nil)
	return found, rows.Close()
}
