package pebble

import "sync"

const (
	defaultIndexBytes = 64 << 20
	// entryBytes is about what an entry costs before its filter grows.
	entryBytes = 256
)

// logEntry spares an append its reads. Only a write that has the log to itself uses it, so it is never stale.
type logEntry struct {
	// head is 0 until an append has set it.
	head   uint64
	filter keyFilter
}

func (e *logEntry) bytes() int { return entryBytes + 8*cap(e.filter.words) }

// index has an entry for each recently written log. It forgets a whole generation at a time.
type index struct {
	// generationBytes is half of the memory that it may hold.
	generationBytes int

	mu         sync.Mutex
	young, old map[string]*logEntry
	youngBytes int
}

// use returns a log's entry, which knows nothing if it is new.
func (x *index) use(log string) *logEntry {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.young == nil || x.youngBytes >= x.generationBytes {
		x.young, x.old, x.youngBytes = map[string]*logEntry{}, x.young, 0
	}
	entry := x.young[log]
	if entry == nil {
		if entry = x.old[log]; entry == nil {
			entry = &logEntry{}
		}
		x.young[log] = entry
		x.youngBytes += entry.bytes()
	}
	return entry
}

// grow counts memory that an entry has gained since its use.
func (x *index) grow(bytes int) {
	if bytes > 0 {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.youngBytes += bytes
	}
}
