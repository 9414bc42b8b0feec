package pebble

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/playerkeep/playerkeep/store"
)

func numberedHash(n uint64) (hash store.Hash) {
	binary.BigEndian.PutUint64(hash[:], n)
	return hash
}

func TestFilterHoldsEveryKeyAndFewOthers(t *testing.T) {
	const keys = 50_000
	f := newKeyFilter()
	for n := range uint64(keys) {
		f.add(numberedHash(n))
	}
	others := 0
	for n := range uint64(keys) {
		if !f.mayHold(numberedHash(n)) {
			t.Fatalf("key %d was forgotten", n)
		}
		if f.mayHold(numberedHash(keys + n)) {
			others++
		}
	}
	if others > keys/10 {
		t.Fatalf("%d of %d new keys would be looked up", others, keys)
	}
}

// Reopening drops the filters, so the repeats meet them new, unread, being read in, and whole.
func TestRepeatedKeysAreFoundInEveryStateOfTheFilter(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	var head uint64
	appendKey := func(after, key uint64) store.Append {
		return store.Append{
			Log: "log", After: after, Commits: []store.Commit{{Seq: after + 1, Data: []byte{1}}},
			Keys: []store.Key{{Hash: numberedHash(key), Value: []byte{1}}},
		}
	}
	for range 4 {
		s, err := Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		for range 40 {
			var group []store.Append
			for range 1 + random.IntN(4) {
				group, head = append(group, appendKey(head, head)), head+1
			}
			if err := errors.Join(s.Append(t.Context(), group)...); err != nil {
				t.Fatal(err)
			}
			for _, old := range []uint64{group[0].After, random.Uint64N(head)} {
				if err := s.Append(t.Context(), []store.Append{appendKey(head, old)})[0]; !errors.Is(err, store.ErrKeyExists) {
					t.Fatalf("key %d again at head %d: %v", old, head, err)
				}
			}
		}
		if s.index.use("log").filter.words == nil {
			t.Error("the filter was never read in")
		}
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
