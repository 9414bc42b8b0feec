// Package storetest holds the conformance suite that every store must pass.
package storetest

import (
	"testing"

	"github.com/playerkeep/playerkeep/store"
)

// Opener opens a handle on one database. The suite closes it, and holds two at once only if the store
// is shared.
type Opener func(t *testing.T) store.Store

// Run checks a store against the contract of package store. It calls newDatabase twice, each time for
// an empty database that lasts until the given test ends.
func Run(t *testing.T, newDatabase func(t *testing.T) Opener) {
	open := newDatabase(t)
	main := open(t)
	defer func() { _ = main.Close() }()
	// A shared store is raced and read through a second handle, as another process would.
	peer := main
	if main.Traits().Shared {
		peer = open(t)
		defer func() { _ = peer.Close() }()
	}

	for _, c := range []struct {
		name string
		run  func(check)
	}{
		{"Traits", testTraits},
		{"UnwrittenLog", testUnwrittenLog},
		{"AppendAndLoad", testAppendAndLoad},
		{"Refusals", testRefusals},
		{"MixedBatch", testMixedBatch},
		{"OneLogTwiceInABatch", testOneLogTwiceInABatch},
		{"History", testHistory},
		{"Trim", testTrim},
		{"TrimToHead", testTrimToHead},
		{"LongLog", testLongLog},
		{"LargeValues", testLargeValues},
		{"OddNames", testOddNames},
		{"SliceOwnership", testSliceOwnership},
		{"RacingAppends", testRacingAppends},
		{"RacingBatches", testRacingBatches},
		{"LoadRacesAppendAndTrim", testLoadRacesAppendAndTrim},
		{"ValueShelves", testValueShelves},
		{"QueueShelves", testQueueShelves},
		{"LateRecords", testLateRecords},
		{"OddAddresses", testOddAddresses},
		{"Owners", testOwners},
		{"ExportOfOneInstant", testExportOfOneInstant},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.run(check{T: t, store: main, peer: peer, prefix: c.name + "/"})
		})
	}

	// The rest work on everything that the cases above left behind.
	t.Run("ExportAndImport", func(t *testing.T) {
		target := newDatabase(t)(t)
		defer func() { _ = target.Close() }()
		testExportAndImport(check{T: t, store: main, peer: peer, prefix: "moved/"}, target)
	})
	t.Run("CloseAndReopen", func(t *testing.T) {
		testCloseAndReopen(check{T: t, store: main, peer: peer, prefix: "reopened/"}, open)
	})
}

func testTraits(c check) {
	if traits := c.store.Traits(); traits.Writers < 1 || traits != c.peer.Traits() {
		c.Fatalf("traits are %+v and then %+v", traits, c.peer.Traits())
	}
}

func testCloseAndReopen(c check, open Opener) {
	log := c.fillSample()
	before := c.contents()
	c.ok(c.store.Close())

	ctx, closed := c.Context(), c.store
	records := []store.Record{queued(store.Tail, log, 1)}
	_, _, loadErr := closed.Load(ctx, log)
	for method, err := range map[string]error{
		"Append":  closed.Append(ctx, []store.Append{next(log, 6, 1)})[0],
		"Head":    errorOf(closed.Head(ctx, log)),
		"Load":    loadErr,
		"Keys":    errorOf(closed.Keys(ctx, log, []store.Hash{hash(1)})),
		"History": errorOf(closed.History(ctx, log, 1, 6)),
		"Base":    errorOf(closed.Base(ctx, log)),
		"Trim":    closed.Trim(ctx, log, state(6)),
		"Names":   errorOf(closed.Names(ctx, "", "", 1)),
		"Put":     closed.Put(ctx, records),
		"Delete":  closed.Delete(ctx, records),
		"List":    errorOf(closed.List(ctx, store.Tail, log, "", 1)),
		"Owners":  closed.Owners(ctx, store.Tail, "", func(string) bool { return true }),
		"Export":  closed.Export(ctx, func(store.Part) error { return nil }),
		"Import":  closed.Import(ctx, []store.Part{{Records: records}}),
	} {
		if err == nil {
			c.Errorf("%s succeeded after Close", method)
		}
	}

	reopened := open(c.T)
	defer func() { _ = reopened.Close() }()
	c = c.on(reopened)
	c.sameContents(c.contents(), before)
	c.checkSample(log)
}

func errorOf[T any](_ T, err error) error { return err }
