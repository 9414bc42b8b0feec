package e2e

import (
	"errors"
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/document"
)

const consolePassword = "a password for tests only"

// submit presses keys that load another page, and waits for it.
func (b tab) submit(selector, keys string) {
	b.t.Helper()
	b.eval(`window.left = true`)
	b.press(selector, keys)
	b.awaitNextPage()
}

// awaitNextPage waits for a page without window.left. One that is being replaced cannot be asked anything.
func (b tab) awaitNextPage() {
	b.t.Helper()
	binary.Eventually(b.t, func() error {
		loaded, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`!window.left && document.readyState === "complete"`))
		if err == nil && !loaded {
			err = errors.New("no other page was loaded")
		}
		return err
	})
}

func TestConsoleBringsBackALostFish(t *testing.T) {
	t.Parallel()
	browser := startBrowser(t)
	server, link := startDemo(t)
	backend := server.Client(serverKey)
	mustCall[api.Operator](t, backend, "", &api.SetOperator{Name: "ada", Role: api.RoleAdmin, Password: consolePassword})

	// A bug in a game server drops the first of two fish, and the player then catches a third.
	game := openTab(browser, t, link)
	game.await(textOf("#coins"), 100)
	cast := func(fish int) {
		game.press("#cast", kb.Enter)
		game.await(countOf("#bucket li"), fish)
	}
	inBucket := func(id string) string { return countOf(fmt.Sprintf(`[data-do="sell"][data-on=%q]`, id)) }
	cast(1)
	lost := game.eval(`document.querySelector('[data-do="sell"]').dataset.on`)
	cast(2)
	mustCall[api.Committed](t, backend, "marina", &api.Commit{
		Key: "tidy", Reason: "tidy the bucket", Ops: api.Ops{{Op: api.OpPatch, Patch: api.Operations{document.Operation{Op: "remove", Path: new("/fish/0")}}}},
	})
	game.await(inBucket(lost), 0)
	cast(2)
	coins := game.eval(textOf("#coins"))

	support := openTab(browser, t, server.URL+"/console")
	support.press("#name", "ada")
	support.submit("#password", consolePassword+kb.Enter)
	support.awaitText(".flows", "command")
	support.press(".skip", "/")
	support.await(`document.activeElement.id`, "search")
	support.submit("#search", kb.Backspace+"mar"+kb.Enter) // The driver types the slash even when the page cancels it.
	support.submit(".players a", kb.Enter)
	support.await(textOf(`[data-asset="coins"]`), coins)
	support.submit(`a[href*="/timeline"]`, kb.Enter)
	support.submit("#path", "/fish"+kb.Enter)
	support.awaitText(".timeline", "tidy the bucket")
	restoreLink := `.timeline a[aria-label^="Restore /fish/"]`
	support.submit(restoreLink, kb.Enter)
	support.awaitText("#restore ins", lost)
	support.await(countOf(`[name="confirm"]`), 0)
	support.submit(`[name="reason"]`, "lost to the tidy bug"+kb.Enter)
	support.awaitText("#done", "operator:ada")

	game.await(inBucket(lost), 1)
	game.await(countOf("#bucket li"), 3)
	game.await(textOf("#coins"), coins)

	// The player sells it, which the open timeline shows by itself. Restoring it now takes a confirmation.
	game.press(fmt.Sprintf(`[data-do="sell"][data-on=%q]`, lost), kb.Enter)
	game.await(inBucket(lost), 0)
	support.press("#path", "")
	support.awaitText(".timeline li", "command:sell")
	support.submit(restoreLink, kb.Enter)
	support.awaitText("#restore .flagged", "may make a duplicate")
	sold := stateOf(t, backend, "marina").Seq
	support.press(`[name="reason"]`, "goodwill"+kb.Enter)
	support.await(`document.activeElement.name`, "confirm")
	if seq := stateOf(t, backend, "marina").Seq; seq != sold {
		t.Errorf("commit %d was made with no confirmation", seq)
	}
	support.press(`[name="confirm"]`, " ")
	support.submit("#restore .primary", kb.Enter)
	game.await(inBucket(lost), 1)
	support.await(`performance.getEntriesByType("resource").every(each => each.name.startsWith(location.origin))`, true)

	// Removing the account ends the open page's session.
	shell := newShell(t, "PLAYERKEEP_SERVER="+server.URL)
	wantText(t, shell.Succeed("operator", "list"), "ada", "admin")
	support.eval(`window.left = true`)
	shell.Succeed("operator", "remove", "ada")
	support.awaitNextPage()
	support.awaitText("main", "playerkeep operator add")
}
