package engine

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/document"
)

func TestAFloodOfHolderNamesIsBoundedAndEndsNoLeaseEarly(t *testing.T) {
	var h holders
	start := time.Now()
	h.hear("quiet", start)
	h.tell("quiet", api.Event{Type: api.EventHandover})
	for i := range maxHolders + 1 {
		h.hear(strconv.Itoa(i), time.Now())
		if i%1000 == 0 {
			h.tell("busy", api.Event{Type: api.EventHandover})
			h.hear("busy", time.Now())
		}
	}
	if len(h.named) > maxHolders {
		t.Fatalf("%d names are kept", len(h.named))
	}
	if feed, _ := h.read("busy", ""); feed.Reset || len(feed.Events) != maxHolders/1000+1 {
		t.Errorf("a holder in use has %d events, and reset is %v", len(feed.Events), feed.Reset)
	}
	if h.lastHeard("quiet").Before(start) {
		t.Error("a forgotten holder counts as silent for longer than it was")
	}
	feed, _ := h.read("quiet", "")
	if !feed.Reset || h.lastHeard("quiet").Before(start) {
		t.Errorf("a holder that lost its events reads %+v, and was heard at %v", feed, h.lastHeard("quiet"))
	}
	if feed, _ = h.read("quiet", feed.Cursor); feed.Reset {
		t.Error("the reset repeats")
	}
}

func TestUnreadEventsAreBoundedOverAllHolders(t *testing.T) {
	var h holders
	large := api.Event{Type: api.EventPreferences, Preferences: document.Value(strings.Repeat("1", 1<<20))}
	const count = 1000
	for i := range count {
		h.tell(strconv.Itoa(i), large)
	}
	held := 0
	for _, each := range h.named {
		held += len(each.events) * eventBytes(large)
	}
	if held > maxAllFeedsBytes {
		t.Fatalf("%d MiB of events are held", held>>20)
	}
	for i := range count {
		feed, _ := h.read(strconv.Itoa(i), "")
		if feed.Reset == (len(feed.Events) == 1) || i == count-1 && feed.Reset {
			t.Fatalf("holder %d has %d events, and reset is %v", i, len(feed.Events), feed.Reset)
		}
		if i%2 == 0 {
			h.read(strconv.Itoa(i), feed.Cursor)
		}
	}
	if h.forgetBefore(time.Now().Add(time.Hour)); h.bytes != 0 {
		t.Errorf("%d bytes are counted with no holder left", h.bytes)
	}
}
