package postgres

import (
	"context"

	"github.com/playerkeep/playerkeep/store"
)

func addresses(records []store.Record) (shelves []int64, owners, ids [][]byte) {
	shelves, owners, ids = make([]int64, len(records)), make([][]byte, len(records)), make([][]byte, len(records))
	for i, record := range records {
		shelves[i], owners[i], ids[i] = int64(record.Shelf), []byte(record.Owner), []byte(record.ID)
	}
	return shelves, owners, ids
}

func putRecords(records []store.Record) statement {
	shelves, owners, ids := addresses(records)
	contents := make([][]byte, len(records))
	for i, record := range records {
		contents[i] = notNull(record.Data)
	}
	return call("put_records", shelves, owners, ids, contents)
}

// Put implements [store.Shelves].
func (s *Store) Put(ctx context.Context, records []store.Record) error {
	_, err := s.write(ctx, putRecords(records))
	return err
}

// Delete implements [store.Shelves].
func (s *Store) Delete(ctx context.Context, records []store.Record) error {
	shelves, owners, ids := addresses(records)
	_, err := s.write(ctx, call("delete_records", shelves, owners, ids))
	return err
}

type listQuestion struct {
	shelf        store.Shelf
	owner, after string
	limit        int
}

func readRecords(questions []listQuestion) statement {
	var shelves, limits []int64
	var owners, afters [][]byte
	for _, q := range questions {
		shelves, limits = append(shelves, int64(q.shelf)), append(limits, int64(max(q.limit, 0)))
		owners, afters = append(owners, []byte(q.owner)), append(afters, []byte(q.after))
	}
	return call("read_records", shelves, owners, afters, limits)
}

// List implements [store.Shelves].
func (s *Store) List(ctx context.Context, shelf store.Shelf, owner, after string, limit int) ([]store.Record, error) {
	rows, err := s.lists.ask(ctx, listQuestion{shelf, owner, after, limit}, 1)
	var records []store.Record
	for _, r := range rows {
		records = append(records, store.Record{Shelf: shelf, Owner: owner, ID: string(r[0]), Data: r[1]})
	}
	return records, err
}

const (
	ownersPage   = 256
	selectOwners = `SELECT DISTINCT owner FROM playerkeep.records
		WHERE shelf = $1::smallint AND owner BETWEEN $2 AND $3 ORDER BY owner LIMIT $4`
)

// Owners implements [store.Shelves].
func (s *Store) Owners(ctx context.Context, shelf store.Shelf, prefix string, visit func(owner string) bool) error {
	for after := ""; ; {
		first, last := nameRange(prefix, after)
		rows, err := s.page(ctx, sql(selectOwners, int64(shelf), first, last, int64(ownersPage)))
		for _, r := range rows {
			if after = string(r[0]); !visit(after) {
				return nil
			}
		}
		if len(rows) < ownersPage {
			return err
		}
	}
}
