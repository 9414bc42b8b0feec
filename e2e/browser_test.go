package e2e

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
)

func startBrowser(t *testing.T) context.Context {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("PLAYERKEEP_TEST_BROWSER"), "chromium"))
	if err != nil {
		give := t.Skipf
		if os.Getenv("CI") == "true" {
			give = t.Fatalf
		}
		give("no browser: put chromium on the PATH, or name one in PLAYERKEEP_TEST_BROWSER (%v)", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WindowSize(1200, 1100), chromedp.Flag("no-sandbox", os.Getuid() == 0))
	for _, flag := range []string{"disable-background-networking", "disable-component-update", "disable-sync", "no-first-run", "disable-quic", "mute-audio"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	limited, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	allocator, cancel := chromedp.NewExecAllocator(limited, options...)
	t.Cleanup(cancel)
	browser, cancel := chromedp.NewContext(allocator)
	t.Cleanup(cancel)
	if err := chromedp.Do(browser); err != nil {
		t.Fatal(err)
	}
	return browser
}

type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(browser context.Context, t *testing.T, url string) tab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(browser)
	t.Cleanup(cancel)
	opened := tab{t, ctx}
	opened.do(chromedp.Navigate(url))
	return opened
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// press focuses an element and types, so that all that the tests do is shown to work by keyboard.
func (b tab) press(selector, keys string) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, page.BringToFront, cdp.Empty{}); err != nil {
		b.t.Fatal(err)
	}
	b.await(fmt.Sprintf(`(e => (e?.focus(), e === document.activeElement && e.ariaDisabled !== "true"))(document.querySelector(%q))`, selector), true)
	b.do(chromedp.KeyEvent(keys))
}

func (b tab) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (b tab) await(expression string, want any) {
	b.t.Helper()
	binary.Eventually(b.t, func() error {
		if got := b.eval(expression); got != fmt.Sprint(want) {
			return fmt.Errorf("%s is %q, want %q; the page says %q", expression, got, fmt.Sprint(want), b.eval(textOf("#news")))
		}
		return nil
	})
}

func (b tab) awaitText(selector, part string) {
	b.t.Helper()
	b.await(fmt.Sprintf("%s?.includes(%q)", textOf(selector), part), true)
}

func textOf(selector string) string {
	return fmt.Sprintf("document.querySelector(%q)?.textContent", selector)
}

func countOf(selector string) string {
	return fmt.Sprintf("document.querySelectorAll(%q).length", selector)
}
