package engine

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/document"
)

const (
	// maxFeedBytes is about how much a feed holds for a holder that is not reading it.
	maxFeedBytes = 2 << 20
	// Past either of these, the holders unused for longest give up a quarter of it.
	maxAllFeedsBytes = 256 << 20
	maxHolders       = 200_000
)

// holders keeps each holder's last heartbeat and its unacknowledged events.
type holders struct {
	mu    sync.Mutex
	named map[string]*holder
	bytes int
	// crowdedOut is the last time at which any holder was heard that has been dropped for room. Every unknown
	// holder counts as heard then, so that no lease ends early.
	crowdedOut time.Time
}

type holder struct {
	name                string
	heard, stored, used time.Time

	// epoch tells this feed's cursors from those of a feed that was lost.
	epoch string
	// first numbers events[0].
	first  uint64
	events []api.Event
	bytes  int
	// arrival is closed by the next event.
	arrival chan struct{}
}

// get is called with the lock held.
func (h *holders) get(name string) *holder {
	found := h.named[name]
	if found == nil {
		if h.named == nil {
			h.named = map[string]*holder{}
		}
		if len(h.named) >= maxHolders {
			for _, each := range h.longestUnused()[:maxHolders/4] {
				h.crowdedOut = later(h.crowdedOut, each.heard)
				h.forget(each)
			}
		}
		found = &holder{name: name, epoch: rand.Text()[:8], used: time.Now(), heard: h.crowdedOut}
		if !h.crowdedOut.IsZero() {
			// It may have lost events before its first read, which has no cursor to void.
			found.first = 1
		}
		h.named[name] = found
	}
	return found
}

func (h *holders) longestUnused() []*holder {
	return slices.SortedFunc(maps.Values(h.named), func(a, b *holder) int { return a.used.Compare(b.used) })
}

func (h *holders) forget(gone *holder) {
	h.drop(gone, len(gone.events))
	gone.wake()
	delete(h.named, gone.name)
}

func (h *holders) hear(name string, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	found := h.get(name)
	found.heard, found.used = now, now
}

func (h *holders) lastHeard(name string) time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	if found := h.named[name]; found != nil {
		return found.heard
	}
	return h.crowdedOut
}

func (h *holders) dueToStore(name string, now time.Time, every time.Duration) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return now.Sub(h.get(name).stored) >= every
}

func (h *holders) noteStored(name string, at time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.get(name).stored = at
}

func (h *holders) forgetBefore(cutoff time.Time) (forgotten []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for name, found := range h.named {
		if found.used.Before(cutoff) {
			h.forget(found)
			forgotten = append(forgotten, name)
		}
	}
	return forgotten
}

// eventReset is never shown. It voids a holder's cursors, so that it reads its players again.
const eventReset = "reset"

func (h *holders) tell(name string, event api.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if found := h.get(name); event.Type == eventReset {
		found.reset()
	} else {
		h.add(found, event)
	}
}

func (h *holders) tellAll(event api.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, each := range h.named {
		h.add(each, event)
	}
}

func (h *holders) reset(chosen func(name string) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for name, each := range h.named {
		if chosen(name) {
			each.reset()
		}
	}
}

func (h *holder) reset() {
	h.epoch = rand.Text()[:8]
	h.wake()
}

func (h *holders) add(to *holder, event api.Event) {
	size := eventBytes(event)
	to.events, to.bytes, h.bytes = append(to.events, event), to.bytes+size, h.bytes+size
	for to.bytes > maxFeedBytes && len(to.events) > 1 {
		h.drop(to, 1)
	}
	if h.bytes > maxAllFeedsBytes {
		for rest := h.longestUnused(); h.bytes > maxAllFeedsBytes/4*3; rest = rest[1:] {
			h.drop(rest[0], len(rest[0].events))
		}
	}
	to.wake()
}

func (h *holder) wake() {
	if h.arrival != nil {
		close(h.arrival)
		h.arrival = nil
	}
}

func (h *holders) drop(from *holder, n int) {
	for _, event := range from.events[:n] {
		size := eventBytes(event)
		from.bytes, h.bytes = from.bytes-size, h.bytes-size
	}
	clear(from.events[:n])
	if from.events, from.first = from.events[n:], from.first+uint64(n); len(from.events) == 0 {
		from.events = nil
	}
}

func eventBytes(event api.Event) int { return 128 + len(event.Preferences) + patchBytes(event.Patch) }

func patchBytes(patch document.Patch) (bytes int) {
	for _, change := range patch {
		bytes += 96 + len(change.Value)
		for _, segment := range change.Path {
			bytes += len(segment)
		}
	}
	return bytes
}

// read acknowledges what is before the cursor, and returns what is after it.
func (h *holders) read(name, cursor string) (*api.Feed, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	found := h.get(name)
	found.used = time.Now()
	end := found.first + uint64(len(found.events))
	epoch, number, _ := strings.Cut(cursor, "-")
	next, _ := strconv.ParseUint(number, 10, 64)
	missed := cursor != "" && epoch != found.epoch || next < found.first || next > end
	if !missed {
		h.drop(found, int(next-found.first))
	}
	if found.arrival == nil {
		found.arrival = make(chan struct{})
	}
	return &api.Feed{Cursor: found.epoch + "-" + strconv.FormatUint(end, 10), Events: slices.Clone(found.events), Reset: missed}, found.arrival
}

// feed waits for a holder's next events, and returns none if there are none after wait.
func (e *Engine) feed(ctx context.Context, holder, cursor string, wait time.Duration) (*api.Feed, error) {
	timeout := time.After(wait)
	for {
		feed, arrival := e.holders.read(holder, cursor)
		cursor = feed.Cursor
		if len(feed.Events) > 0 || feed.Reset || wait == 0 {
			return feed, nil
		}
		select {
		case <-arrival:
		case <-timeout:
			return feed, nil
		case <-e.draining.Done():
			return nil, ErrShuttingDown
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// poll never waits so long that the lease of a holder who does nothing else could run out.
func (e *Engine) poll(ctx context.Context, job *Job, request *api.Poll) (any, error) {
	if !request.Passive {
		if _, err := e.heartbeat(ctx, job, &api.Heartbeat{Holder: request.Holder}); err != nil {
			return nil, err
		}
	}
	wait := min(time.Duration(request.WaitMS)*time.Millisecond, e.Config().Sessions.Lease*2/3)
	return e.feed(ctx, request.Holder, request.Cursor, wait)
}
