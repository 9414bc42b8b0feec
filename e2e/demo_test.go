package e2e

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
	"github.com/playerkeep/playerkeep/internal/api"
)

func startDemo(t *testing.T) (server *binary.Server, link string) {
	t.Helper()
	server = newShell(t).Serve("--dev")
	server.AwaitOutput("/demo/\n")
	return server, regexp.MustCompile(`http://\S+/demo/`).FindString(server.Output())
}

func TestDemoFollowsLiveAndSurvivesKill(t *testing.T) {
	t.Parallel()
	browser := startBrowser(t)
	server, link := startDemo(t)
	backend := server.Client(serverKey)
	first, second := openTab(browser, t, link), openTab(browser, t, server.URL)
	shows := func(fish int, tabs ...tab) {
		t.Helper()
		first.await(countOf("#bucket li"), fish)
		state := stateOf(t, backend, "marina")
		if state.Balances["coins"] < int64(100+fish) {
			t.Errorf("%d casts left %d coins", fish, state.Balances["coins"])
		}
		for _, each := range tabs {
			each.await(countOf("#bucket li"), fish)
			each.await(textOf("#coins"), state.Balances["coins"])
			each.await(textOf("#seq"), state.Seq)
			each.await(`document.querySelector("#level-angler progress").value`, state.XP["angler"]["self"].IntoLevel)
		}
	}
	first.await(textOf("#coins"), 100)
	second.await(textOf("#coins"), 100)
	first.press("#cast", kb.Enter)
	shows(1, first, second)
	bucket := first.eval(textOf("#bucket"))

	server.Kill()
	first.awaitText("#status", "Connecting")
	server.Start()
	third := openTab(browser, t, link)
	third.await(textOf("#bucket"), bucket)
	shows(1, third)

	// A cast made while the server is down waits, and counts once.
	server.Kill()
	first.awaitText("#status", "Connecting")
	first.press("#cast", kb.Enter)
	server.Start()
	shows(2, first, second, third)

	second.do(chromedp.Reload())
	shows(2, second)
	second.await(`performance.getEntriesByType("resource").every(each => each.name.startsWith(location.origin))`, true)
}

func TestDemoFeatures(t *testing.T) {
	t.Parallel()
	browser := startBrowser(t)
	server, link := startDemo(t)
	backend := server.Client(serverKey)
	marina, finn := openTab(browser, t, link), openTab(browser, t, link)
	coins := textOf("#coins")

	// The slider reaches the player's other tab, and not the other player.
	const volume = `document.querySelector("#volume").value`
	marina.await(volume, 0.8)
	finn.await(volume, 0.8)
	marina.press("#volume", kb.ArrowLeft)
	finn.await(volume, 0.75)
	finn.press("#as-marina", kb.ArrowRight)
	finn.awaitText("#friend", "Marina")
	finn.await(volume, 0.8)

	marina.press("#claim", kb.Enter)
	marina.await(coins, 150)
	marina.awaitText("#claim", "Next reward")
	marina.await(countOf("#days .taken"), 1)

	marina.press("#code", "NOPE"+kb.Enter)
	marina.await(countOf("#news.refused"), 1)
	marina.press("#code", kb.End+kb.Backspace+kb.Backspace+kb.Backspace+kb.Backspace+"welcome"+kb.Enter)
	marina.awaitText("#news", "200 coins")
	marina.press("#code", "WELCOME"+kb.Enter)
	marina.awaitText("#news", "already used")
	marina.await(coins, 350)

	marina.awaitText("#shop", "90%: 2 worms")
	marina.press(`[data-on="worm_tin"]`, kb.Enter)
	marina.await(coins, 320)
	marina.await(textOf("#worm"), 10)
	marina.press(`[data-on="dig"]`, kb.Enter)
	marina.awaitText(`[data-on="dig"]`, "At ")
	marina.await(`document.activeElement.dataset.on`, "dig")

	marina.press("#send", kb.Enter)
	marina.await(coins, 310)
	finn.await(coins, 110)

	// A declined fish comes back; an accepted one moves, and can be sold.
	const note = `<img src=x> & "hi"`
	marina.press("#cast", kb.Enter)
	marina.await(countOf("#bucket li"), 1)
	fish := marina.eval(textOf("#bucket"))
	marina.press("#note", note)
	marina.press(`[data-do="give"]`, kb.Enter)
	marina.await(countOf("#bucket li"), 0)
	finn.await(textOf("#mail q"), note)
	finn.press(`[data-do="decline"]`, kb.Enter)
	finn.await(countOf("#mail li"), 0)
	marina.awaitText("#mail", "Sent back by Finn")
	marina.press(`[data-do="accept"]`, kb.Enter)
	marina.await(textOf("#bucket"), fish)
	marina.press(`[data-do="give"]`, kb.Enter)
	finn.press(`[data-do="accept"]`, kb.Enter)
	finn.await(textOf("#bucket"), fish)
	marina.await(countOf("#bucket li"), 0)

	var price int64
	if _, err := fmt.Sscanf(finn.eval(textOf(`[data-do="sell"]`)), "Sell %d", &price); err != nil {
		t.Fatal(err)
	}
	finn.press(`[data-do="sell"]`, kb.Enter)
	finn.await(countOf("#bucket li"), 0)
	finn.await(coins, 110+price)
	if stored := stateOf(t, backend, "finn").Balances["coins"]; stored != 110+price {
		t.Errorf("finn has %d coins stored, want %d", stored, 110+price)
	}

	// The third day of a streak delivers a badge.
	for day := range 3 {
		mustCall[api.Clock](t, backend, "", &api.SetClock{Now: time.Now().Add(time.Duration(day+1) * 24 * time.Hour)})
		finn.press("#claim", kb.Enter)
		finn.awaitText("#streak", fmt.Sprint(day+1, "-day"))
	}
	finn.press(`[data-do="accept"]`, kb.Enter)
	finn.await(textOf("#badges"), "Regular")
}
