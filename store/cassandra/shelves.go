package cassandra

import (
	"context"
	"slices"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/playerkeep/playerkeep/store"
)

const (
	queueTable = "queued_records"
	valueTable = "value_records"
	inPlace    = ` WHERE shelf = ? AND owner = ? AND period = ?`
	// periodsAtOnce is how many of an owner's periods List reads together.
	periodsAtOnce = 8
)

// place is a partition of records. On a value shelf its period is empty.
type place struct {
	shelf         store.Shelf
	owner, period string
}

func placeOf(record store.Record) place {
	p := place{shelf: record.Shelf, owner: record.Owner}
	if record.Shelf.IsQueue() {
		p.period = periodOf(record.Shelf, record.ID)
	}
	return p
}

func (p place) table() string {
	if p.shelf.IsQueue() {
		return queueTable
	}
	return valueTable
}

func (p place) markers() []marker {
	return []marker{{ownerNode(p.shelf, p.owner), p.period}, {periodNode(p.shelf, shardOf(p.owner), p.period), p.owner}}
}

func (s *Store) anyRecord(p place) probe {
	return func(ctx context.Context, level gocql.Consistency) (bool, error) {
		return p.inPieces("", func(after, before string) (bool, error) {
			return hasRow(ctx, s.query(level, `SELECT id FROM `+queueTable+between+` LIMIT 1`, int(p.shelf), p.owner, p.period, after, before))
		})
	}
}

func (s *Store) noteDrained(p place) {
	if p.shelf.IsQueue() && isOver(p.shelf, p.period) {
		s.tidy(s.anyRecord(p), p.markers()...)
	}
}

// Put implements [store.Shelves], with plain writes only: the records, then each level of their markers.
func (s *Store) Put(ctx context.Context, records []store.Record) error {
	var w writes
	toPlaces, toPeriods := map[marker]bool{}, map[marker]bool{}
	for _, record := range records {
		p := placeOf(record)
		w.add(p, `UPDATE `+p.table()+` USING TIMESTAMP ? SET data = ?`+inPlace+` AND id = ?`,
			s.writer.stamp(), blob(record.Data), int(p.shelf), p.owner, p.period, record.ID)
		if p.shelf.IsQueue() {
			for _, m := range p.markers() {
				toPlaces[m] = true
			}
			toPeriods[marker{shardNode(p.shelf, shardOf(p.owner)), p.period}] = true
		}
	}
	if err := s.write(ctx, s.shelfLevel, &w); err != nil || len(toPlaces) == 0 {
		return err
	}
	if err := s.mark(ctx, toPlaces); err != nil {
		return err
	}
	return s.mark(ctx, toPeriods)
}

// Delete implements [store.Shelves].
func (s *Store) Delete(ctx context.Context, records []store.Record) error {
	var w writes
	for _, record := range records {
		p := placeOf(record)
		w.add(p, `DELETE FROM `+p.table()+` USING TIMESTAMP ?`+inPlace+` AND id = ?`, s.writer.stamp(), int(p.shelf), p.owner, p.period, record.ID)
	}
	return s.write(ctx, s.shelfLevel, &w)
}

// List implements [store.Shelves].
func (s *Store) List(ctx context.Context, shelf store.Shelf, owner, after string, limit int) (records []store.Record, err error) {
	periods := []string{""}
	if shelf.IsQueue() {
		if periods, err = s.children(ctx, ownerNode(shelf, owner), periodOf(shelf, after), prefixEnd("")); err != nil {
			return nil, err
		}
	}
	for some := range slices.Chunk(periods, periodsAtOnce) {
		if len(records) >= limit {
			break
		}
		pages := make([][]store.Record, len(some))
		err := each(some, func(i int, period string) (err error) {
			pages[i], err = s.listPlace(ctx, place{shelf, owner, period}, after, limit-len(records))
			return err
		})
		if err != nil {
			return nil, err
		}
		records = append(records, slices.Concat(pages...)...)
	}
	return records[:min(len(records), limit)], nil
}

func (s *Store) listPlace(ctx context.Context, p place, after string, limit int) (records []store.Record, err error) {
	_, err = p.inPieces(after, func(after, before string) (bool, error) {
		query := s.query(s.shelfLevel, `SELECT id, data FROM `+p.table()+between+` LIMIT ?`, int(p.shelf), p.owner, p.period, after, before, limit-len(records))
		piece, err := collect(ctx, query.PageSize(dataPage), func(record *store.Record) []any {
			record.Shelf, record.Owner = p.shelf, p.owner
			return []any{&record.ID, &record.Data}
		})
		if err == nil {
			records = append(records, piece...)
		}
		return len(records) == limit, err
	})
	if err == nil && len(records) == 0 && after < p.period {
		s.noteDrained(p)
	}
	return records, err
}

// Owners implements [store.Shelves]. It names an owner once for each period in which records wait.
func (s *Store) Owners(ctx context.Context, shelf store.Shelf, prefix string, visit func(owner string) bool) error {
	return s.waitingPlaces(ctx, shelf, prefix, func(p place) bool { return visit(p.owner) })
}

func (s *Store) waitingPlaces(ctx context.Context, shelf store.Shelf, prefix string, visit func(place) bool) error {
	for shard := range byte(ownerShards) {
		periods, err := s.children(ctx, shardNode(shelf, shard), "", prefixEnd(""))
		if err != nil {
			return err
		}
		for _, period := range periods {
			owners, err := s.waitingOwners(ctx, shelf, shard, period, prefix)
			if err != nil {
				return err
			}
			for _, owner := range owners {
				if !visit(place{shelf, owner, period}) {
					return nil
				}
			}
		}
	}
	return nil
}

func (s *Store) waitingOwners(ctx context.Context, shelf store.Shelf, shard byte, period, prefix string) ([]string, error) {
	node := periodNode(shelf, shard, period)
	marked, err := s.children(ctx, node, prefix, prefixEnd(prefix))
	if err != nil {
		return nil, err
	}
	if len(marked) == 0 && isOver(shelf, period) {
		s.tidy(func(ctx context.Context, level gocql.Consistency) (bool, error) {
			return hasRow(ctx, s.query(level, `SELECT child FROM markers WHERE node = ? LIMIT 1`, node))
		}, marker{shardNode(shelf, shard), period})
	}
	return filter(marked, func(owner string) (bool, error) {
		p := place{shelf, owner, period}
		waiting, err := s.anyRecord(p)(ctx, s.shelfLevel)
		if err == nil && !waiting {
			s.noteDrained(p)
		}
		return waiting, err
	})
}
