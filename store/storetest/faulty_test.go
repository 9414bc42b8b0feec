package storetest

import (
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/store"
	"github.com/playerkeep/playerkeep/store/pebble"
)

func openInner(t *testing.T) store.Store {
	inner, err := pebble.Open("store", pebble.WithFS(vfs.NewMem()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = inner.Close() })
	return inner
}

func TestFaultyConformsAsASharedStore(t *testing.T) {
	Run(t, func(t *testing.T) Opener {
		inner := openInner(t)
		return func(*testing.T) store.Store {
			faulty := faultystore.New(inner)
			faulty.SetShared(true)
			return faulty
		}
	})
}

func TestAppendFaults(t *testing.T) {
	faulty := faultystore.New(openInner(t))
	c := check{T: t}.on(faulty)
	faults := map[string]faultystore.Fault{"fail": faultystore.Fail, "lost": faultystore.LoseReply, "late": faultystore.Late}
	faulty.OnAppend(func(a store.Append) faultystore.Fault { return faults[a.Log] })

	batch := []store.Append{next("late", 0, 1), next("fail", 0, 1), next("lost", 0, 1), next("fine", 0, 1), next("stale", 1, 1)}
	c.appendAll(batch, faultystore.ErrInjected, faultystore.ErrInjected, faultystore.ErrInjected, nil, store.ErrConflict)
	c.same("the logs written", c.names("", 10), []string{"fine", "lost"})
	clear(batch[0].Commits[0].Data)
	c.same("the late outcomes", faulty.LandLate(), []error{nil})
	c.wantLog("late", none, commits(1, 1))
	c.same("the calls", []int{faulty.Calls("Append"), faulty.Calls("Load"), faulty.Calls("Put")}, []int{1, 1, 0})
}

func TestCallFaults(t *testing.T) {
	inner := openInner(t)
	faulty := faultystore.New(inner)
	c := check{T: t}.on(inner)
	for _, fault := range []faultystore.Fault{faultystore.Fail, faultystore.LoseReply, faultystore.Late} {
		faulty.OnCall(func(string) faultystore.Fault { return fault })
		putErr := faulty.Put(t.Context(), []store.Record{queued(store.Tail, "owner", int(fault))})
		if putErr == nil || errorOf(faulty.Head(t.Context(), "log")) == nil {
			t.Fatalf("fault %d gave no error", fault)
		}
	}
	want := []store.Record{queued(store.Tail, "owner", int(faultystore.LoseReply)), queued(store.Tail, "owner", int(faultystore.Late))}
	c.same("the records", c.list(store.Tail, "owner", 10), want[:1])
	faulty.LandLate()
	c.same("the records", c.list(store.Tail, "owner", 10), want)
}
