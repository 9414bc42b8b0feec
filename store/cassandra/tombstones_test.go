package cassandra

import (
	"slices"
	"testing"
	"time"

	"github.com/playerkeep/playerkeep/store"
	"github.com/playerkeep/playerkeep/store/cassandra/cassandratest"
)

func TestAPeriodPastTheTombstoneLimitIsStillRead(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, cassandratest.URL(t)), t.Context()
	const consumed = 101_000 // Cassandra gives up at 100,000.
	start := time.Now().Add(-time.Hour).Truncate(time.Minute)
	entry := func(n int) store.Record {
		return store.Record{Shelf: store.Tail, Owner: "busy", ID: store.QueueID(start.Add(time.Duration(n)*500*time.Microsecond), 0)}
	}
	var gone []store.Record
	for n := 1; n <= consumed; n++ {
		gone = append(gone, entry(n))
	}
	for some := range slices.Chunk(gone, 8*maxBatchRows) {
		must(t, s.Delete(ctx, some))
	}
	wantListed := func(after string, limit int, want ...store.Record) {
		t.Helper()
		got, err := s.List(ctx, store.Tail, "busy", after, limit)
		if err != nil || !slices.EqualFunc(got, want, func(a, b store.Record) bool { return a.ID == b.ID }) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}

	first, last := entry(0), []store.Record{entry(consumed + 1), entry(consumed + 2)}
	must(t, s.Put(ctx, last))
	wantListed("", 1, last[0])
	if owners := tailOwners(t, s); !slices.Equal(owners, []string{"busy"}) {
		t.Errorf("the owners are %q", owners)
	}
	must(t, s.Put(ctx, []store.Record{first}))
	wantListed("", 10, first, last[0], last[1])
	wantListed(first.ID, 10, last...)
	exported := 0
	must(t, s.Export(ctx, func(part store.Part) error {
		exported += len(part.Records)
		return nil
	}))
	if exported != 3 {
		t.Errorf("%d records were exported", exported)
	}

	must(t, s.Delete(ctx, append(last, first)))
	wantListed("", 10)
	must(t, s.tidying.Wait())
	if periods, err := s.children(ctx, ownerNode(store.Tail, "busy"), "", prefixEnd("")); err != nil || len(periods) > 0 {
		t.Errorf("the drained period is still marked: %q, %v", periods, err)
	}
}
