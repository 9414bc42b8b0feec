package postgres

import (
	"fmt"
	"strings"
	"testing"

	"github.com/playerkeep/playerkeep/store"
	"github.com/playerkeep/playerkeep/store/postgres/postgrestest"
)

func TestAPageOfANewTableIsNotSortedFromAllOfIt(t *testing.T) {
	location := postgrestest.URL(t)
	s := mustOpen(t, location)
	postgrestest.Exec(t, location, `INSERT INTO playerkeep.logs (name, head) SELECT ('p' || n)::bytea, 1 FROM generate_series(1, 10000) n;
		INSERT INTO playerkeep.records SELECT 1, name, 'id', 'data' FROM playerkeep.logs`)
	first, last := nameRange("p", "")
	for _, query := range []statement{
		sql("EXPLAIN "+selectNames, first, last, int64(1000)),
		sql("EXPLAIN "+selectOwners, int64(store.Tail), first, last, int64(ownersPage)),
	} {
		rows, err := s.page(t.Context(), query)
		if plan := fmt.Sprintf("%s", rows); err != nil || strings.Contains(plan, "Sort") || !strings.Contains(plan, "Index") {
			t.Errorf("%s\nis planned as %s, %v", query.sql, plan, err)
		}
	}
}
