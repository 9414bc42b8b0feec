package pebble

import (
	"hash/maphash"
	"slices"

	"github.com/playerkeep/playerkeep/store"
)

const (
	keysPerWord = 4
	firstWords  = 16
	// keysPerLookup is about how many keys a scan reads in the time of one lookup.
	keysPerLookup = 32
	// maxFilterKeys keeps one log from taking the memory of thousands.
	maxFilterKeys = 1 << 20
)

var filterSeed = maphash.MakeSeed()

// keyFilter knows, for almost any new key, that a log does not hold it. Looking that up in Pebble is the
// largest cost of an append. The filter is a chain of Bloom filters, each four times the last.
type keyFilter struct {
	// words holds the stages, one after another. It is nil until the log's stored keys have been read in.
	words []uint64
	keys  int
	// lookups counts the keys that were looked up for want of a filter.
	lookups int
}

func newKeyFilter() keyFilter { return keyFilter{words: make([]uint64, firstWords)} }

// probe picks a word of each stage, and four bits in it.
func probe(hash store.Hash) (word, bits uint64) {
	h := maphash.Comparable(filterSeed, hash)
	return h >> 32, 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63)
}

// mayHold is true for every key of the log.
func (f *keyFilter) mayHold(hash store.Hash) bool {
	word, bits := probe(hash)
	for start, size := uint64(0), uint64(firstWords); start < uint64(len(f.words)); start, size = start+size, 4*size {
		if f.words[start+word&(size-1)]&bits == bits {
			return true
		}
	}
	return f.words == nil
}

// add may come before the key is durable. If it never is, the filter is only a little less sharp.
func (f *keyFilter) add(hash store.Hash) {
	if f.words == nil {
		return
	}
	if f.keys == maxFilterKeys {
		*f = keyFilter{lookups: -maxFilterKeys}
		return
	}
	lastSize := (3*len(f.words) + firstWords) / 4
	if f.keys == len(f.words)*keysPerWord {
		lastSize *= 4
		f.words = slices.Concat(f.words, make([]uint64, lastSize))
	}
	word, bits := probe(hash)
	f.words[len(f.words)-lastSize+int(word)&(lastSize-1)] |= bits
	f.keys++
}

// readIn reads a log's stored keys once its lookups have cost as much as that will, so a player who writes
// once never pays for years of keys. The view must hold all of the log's keys.
func (f *keyFilter) readIn(v *view, a *store.Append) error {
	if f.words != nil || len(a.Keys) == 0 {
		return nil
	}
	// A log has about as many keys as commits.
	if f.lookups += len(a.Keys); int64(a.After) > int64(min(f.lookups*keysPerLookup, maxFilterKeys/2)) {
		return nil
	}
	read := newKeyFilter()
	if a.After > 0 {
		prefix := appendKeysPrefix(nil, a.Log)
		if err := v.scan(under(prefix), func(key, _ []byte) error {
			var hash store.Hash
			copy(hash[:], key[len(prefix):])
			if read.add(hash); read.words == nil {
				return errEnough
			}
			return nil
		}); err != nil {
			return err
		}
	}
	*f = read
	return nil
}
