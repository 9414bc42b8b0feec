package scenarios

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/playerkeep/playerkeep"
	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/internal/stores"
	"github.com/playerkeep/playerkeep/server"
	"github.com/playerkeep/playerkeep/store"
)

const (
	claimRoute     = "calendars/{name}/claim"
	claimFirstMark = `{"period":"2126-05-01","streak":1,"reward":"a"}`
)

// claimDurable checks the marker, the coins and the number of grants that survive a crash.
func claimDurable(n *apitest.Node, marker, coins string, grants int) {
	n.T.Helper()
	rewardCrash(n)
	n.State("p").Has("/calendars/daily", marker).Has("/balances/coins", coins)
	rewardGrants(n.Client, "p", "claim:daily", grants)
}

// claimOneWinner checks that one reply made the claim, and that replies and events all name its transaction.
func claimOneWinner(t *testing.T, replies []apitest.Reply, nodes ...*apitest.Node) {
	t.Helper()
	transaction, statuses := replies[0].Get("/transaction"), map[string]int{}
	for _, reply := range replies {
		statuses[reply.OK().Has("/transaction", string(transaction)).Has("/reward", `"a"`).Get("/status").Text()]++
	}
	if transaction == "" || statuses["claimed"] != 1 || statuses["already_claimed"] != len(replies)-1 {
		t.Errorf("got %v under %q", statuses, transaction)
	}
	committed := rewardEvents(diagnostics.Committed, claimRoute, 1, nodes...)
	for _, event := range append(committed, rewardEvents(diagnostics.AlreadyClaimed, claimRoute, len(replies)-1, nodes...)...) {
		if event.Transaction != transaction.Text() || event.Player != "p" {
			t.Errorf("the event %+v is not about %s", event, transaction)
		}
	}
}

func TestClaimByTwoQuickRequestsFromOneClient(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, rewardDaily)
	client := n.AsPlayer("p")
	claimOneWinner(t, rewardRace(2, func(int) apitest.Reply { return client.Call("p", rewardClaim, "{}") }), n)
	claimDurable(n, claimFirstMark, "10", 1)
}

func TestClaimOnTwoServersWithOneStoredProfile(t *testing.T) {
	t.Parallel()
	a, b := rewardPair(t, rewardDaily)
	a.Call("p", "commit", `{"key":"k","ops":[{"op":"grant","asset":"gems","amount":1}]}`).OK()
	b.State("p")
	nodes := []*apitest.Node{a, b}
	claimOneWinner(t, rewardRace(12, func(i int) apitest.Reply { return nodes[i%2].Call("p", rewardClaim, "{}") }), a, b)
	claimDurable(a, claimFirstMark, "10", 1)
}

func TestClaimOfAPeriodAlreadyClaimed(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, rewardDaily)
	first := n.Call("p", rewardClaim, "{}").Has("/granted", `{"give":{"coins":10}}`)
	n.Restart()
	rewardClock(n, "05-01T23:59:59")
	again := n.Call("p", rewardClaim, "{}").Has("/granted", "").Has("/next_at", `"2126-05-02T00:00:00Z"`)
	claimOneWinner(t, []apitest.Reply{first, again}, n)
	claimDurable(n, claimFirstMark, "10", 1)
	n.State("p").Has("/seq", "1")
}

func TestClaimWithMalformedPayloadsAndPastTheRateLimit(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, rewardDaily+"limits: {token_calls: {per_minute: 1, burst: 2}}")
	client := n.AsPlayer("p")
	payloads := []string{`{"coins":999}`, `{"period":"2126-05-02"}`, `{"Name":"daily"}`, `{"key":"k"}`, `[]`, `7`, `{`, `{}{}`}
	for _, payload := range payloads {
		client.Call("p", rewardClaim, payload).Refused(400, "invalid_request")
	}
	client.Call("p", rewardClaim, "{}").Has("/status", `"claimed"`)
	client.Call("p", rewardClaim, "{}").Has("/status", `"already_claimed"`)
	client.Call("p", rewardClaim, "{}").Refused(429, "rate_limited").Has("/retryable", "true")
	rewardEvents(diagnostics.Rejected, claimRoute, len(payloads), n)
	rewardEvents(diagnostics.RateLimited, claimRoute, 1, n)
	claimDurable(n, claimFirstMark, "10", 1)
}

func TestClaimThroughAStoreConflictAPassingFaultAndExhaustedRetries(t *testing.T) {
	t.Parallel()
	t.Run("conflict", func(t *testing.T) {
		t.Parallel()
		a, b := rewardPair(t, rewardDaily)
		var once atomic.Bool
		a.Store.OnAppend(func(store.Append) faultystore.Fault {
			if !once.Swap(true) {
				b.Call("p", "commit", `{"key":"k","ops":[{"op":"grant","asset":"coins","amount":1}]}`).OK()
			}
			return faultystore.None
		})
		claimOneWinner(t, []apitest.Reply{a.Call("p", rewardClaim, "{}").Has("/seq", "2")}, a)
		rewardEvents(diagnostics.StoreWarning, "", 1, a)
		claimDurable(a, claimFirstMark, "11", 1)
	})
	for name, fault := range map[string]faultystore.Fault{"failed": faultystore.Fail, "unanswered": faultystore.LoseReply, "late": faultystore.Late} {
		t.Run("one write "+name+" across midnight", func(t *testing.T) {
			t.Parallel()
			n := rewardNode(t, rewardDaily)
			rewardClock(n, "05-01T23:59:59")
			var once atomic.Bool
			n.Store.OnAppend(func(store.Append) faultystore.Fault {
				if once.Swap(true) {
					return faultystore.None
				}
				rewardClock(n, "05-02T00:00:01")
				return fault
			})
			first := n.Call("p", rewardClaim, "{}").Has("/status", `"claimed"`).Has("/period", `"2126-05-01"`)
			n.Store.LandLate()
			rewardClock(n, "05-01T23:59:59")
			claimOneWinner(t, []apitest.Reply{first, n.Call("p", rewardClaim, "{}")}, n)
			rewardEvents(diagnostics.StoreWarning, "", 1, n)
			claimDurable(n, claimFirstMark, "10", 1)
		})
		t.Run("every write "+name, func(t *testing.T) {
			t.Parallel()
			n := rewardNode(t, rewardDaily)
			n.Store.OnAppend(func(store.Append) faultystore.Fault { return fault })
			n.Call("p", rewardClaim, "{}").Refused(503, "unavailable").Has("/retryable", "true")
			rewardEvents(diagnostics.StoreWarning, "", 3, n)
			rewardEvents(diagnostics.Failed, claimRoute, 1, n)
			rewardEvents(diagnostics.Committed, claimRoute, 0, n)
			n.Store.OnAppend(nil)
			status := `"claimed"`
			if fault == faultystore.LoseReply {
				status = `"already_claimed"`
			}
			n.Call("p", rewardClaim, "{}").Has("/status", status)
			n.Store.LandLate()
			claimDurable(n, claimFirstMark, "10", 1)
		})
	}
}

func TestClaimThatRunsAgainAfterMidnightKeepsItsPeriodAndID(t *testing.T) {
	t.Parallel()
	a, b := rewardPair(t, rewardDaily)
	rewardClock(a, "05-01T23:59:59")
	var once atomic.Bool
	a.Store.OnAppend(func(store.Append) faultystore.Fault {
		if !once.Swap(true) {
			rewardClock(a, "05-02T00:00:01")
			b.Call("p", "commit", `{"key":"k","ops":[{"op":"grant","asset":"gems","amount":1}]}`).OK()
		}
		return faultystore.None
	})
	first := a.Call("p", rewardClaim, "{}").Has("/period", `"2126-05-01"`)
	claimOneWinner(t, []apitest.Reply{first, b.Call("p", rewardClaim, "{}")}, a, b)
	if next := a.Call("p", rewardClaim, "{}").Has("/streak", "2"); next.Get("/transaction") == first.Get("/transaction") {
		t.Error("two periods share a transaction id")
	}
}

func TestClaimWithADisconnectAfterTheCommitButBeforeTheReply(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, rewardDaily)
	client := n.AsPlayer("p")
	dropping := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		n.Handler.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}))
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, dropping.URL+"/v1/players/p/"+rewardClaim, strings.NewReader("{}"))
	request.Header.Set("Authorization", "Bearer "+client.Credential)
	if response, err := dropping.Client().Do(request); err == nil {
		response.Body.Close()
		t.Fatal("the reply arrived")
	}
	dropping.Close()
	lost := rewardEvents(diagnostics.Committed, claimRoute, 1, n)[0]
	client.Call("p", rewardClaim, "{}").Has("/status", `"already_claimed"`).Has("/transaction", strconv.Quote(lost.Transaction))
	rewardEvents(diagnostics.AlreadyClaimed, claimRoute, 1, n)
	claimDurable(n, claimFirstMark, "10", 1)
}

func TestClaimWithADeliveryRepeatedUnderOneTransactionID(t *testing.T) {
	t.Parallel()
	hook := deliveryListen(t)
	n := rewardNode(t, hook.policy(5)+`calendars: {daily: {reset: {at: "00:00"}, rewards: [{id: a, give: {coins: 10}, deliver: {badge: x}}]}}`)
	// The webhook takes it, but the node dies before it can record that.
	hook.answer(func(int) int {
		n.Store.OnAppend(func(store.Append) faultystore.Fault { return faultystore.Fail })
		return 200
	})
	transaction := n.Call("p", rewardClaim, "{}").Has("/status", `"claimed"`).Get("/transaction").Text()
	apitest.Eventually(t, "the failed write", func() bool { return len(n.Events(diagnostics.StoreWarning)) > 0 })
	hook.answer(func(int) int { return 200 })
	rewardCrash(n)
	deliveryDrained(n)
	hook.saw(transaction, transaction)
	if event := rewardEvents(diagnostics.DeliveryRecovered, "webhook", 1, n)[0]; event.Transaction != transaction {
		t.Errorf("recovered %+v, want %s", event, transaction)
	}
	claimDurable(n, claimFirstMark, "10", 1)
}

func TestClaimAfterACalendarChangeInMidStreak(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, rewardDaily)
	n.Call("p", rewardClaim, "{}").OK()
	rewardClock(n, "05-02T12:00:00")
	n.Call("p", rewardClaim, "{}").Has("/reward", `"b"`)
	rewardPublish(n, `calendars: {daily: {reset: {at: "00:00"}, rewards: [
  {id: new, give: {coins: 1}}, {id: a, give: {coins: 2}}, {id: b, give: {coins: 3}}, {id: d, give: {coins: 400}}]}}`).OK()
	n.Call("p", rewardClaim, "{}").Has("/status", `"already_claimed"`)
	rewardClock(n, "05-03T12:00:00")
	n.Call("p", rewardClaim, "{}").Has("/status", `"claimed"`).Has("/reward", `"d"`).Has("/streak", "3")
	rewardEvents(diagnostics.Committed, claimRoute, 3, n)
	rewardEvents(diagnostics.AlreadyClaimed, claimRoute, 1, n)
	claimDurable(n, `{"period":"2126-05-03","streak":3,"reward":"d"}`, "430", 3)
}

func TestClaimWithAMissingOrInvalidRewardConfig(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, rewardDaily+`  empty: {reset: {at: "00:00"}}`)
	n.Call("p", "calendars/weekly/claim", "{}").Refused(422, "not_in_config")
	n.Call("p", "calendars/empty/claim", "{}").OK().Has("/status", `"finished"`).Has("/granted", "")
	n.Call("p", "state", "").Refused(404, "not_found")
	rewardPublish(n, strings.Replace(rewardDaily, "coins: 10", "conis: 999", 1)).Refused(422, "invalid_config")
	n.Call("p", rewardClaim, "{}").Has("/granted", `{"give":{"coins":10}}`)
	if events := rewardEvents(diagnostics.Rejected, claimRoute, 2, n); events[0].Code != "not_in_config" || events[1].Code != "finished" {
		t.Errorf("got %+v", events)
	}
	rewardEvents(diagnostics.Rejected, "config/publish", 1, n)
	claimDurable(n, claimFirstMark, "10", 1)
	n.State("p").Has("/calendars/empty", "")
	rewardGrants(n.Client, "p", "claim:empty", 0)
}

func TestClaimWithAnalyticsOffStillHasDiagnostics(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	// Nodes of apitest always have an observer, so this one is put together by hand.
	run := func(use func(apitest.Client)) {
		opened, err := stores.Open(t.Context(), folder, rewardSilence)
		if err != nil {
			t.Fatal(err)
		}
		keep, err := playerkeep.Open(t.Context(), opened, playerkeep.Options{ConfigYAML: "game: g\n" + rewardAssets + rewardDaily, Dev: true})
		if err != nil {
			t.Fatal(err)
		}
		defer keep.Close()
		handler, err := server.New(keep, server.Options{Keys: []string{apitest.ServerKey}})
		if err != nil {
			t.Fatal(err)
		}
		listening := httptest.NewServer(handler)
		defer listening.Close()
		use(apitest.Client{T: t, URL: listening.URL, Credential: apitest.ServerKey})
	}
	run(func(c apitest.Client) {
		c.Call("", "dev/clock", `{"now":"2126-05-01T12:00:00Z"}`).OK()
		c.Call("", "diagnostics", "").Has("/recent", "[]")
		claimed := c.Call("p", rewardClaim, "{}").Has("/status", `"claimed"`)
		c.Call("", "diagnostics", "").Has("/counts/committed", "1").Has("/counts/rejected", "0").Has("/recent/1", "").
			Has("/recent/0/kind", `"committed"`).Has("/recent/0/transaction", string(claimed.Get("/transaction")))
		metrics := c.Do("GET", "/metrics", "").OK().Text
		for _, line := range []string{
			`playerkeep_events_total{kind="committed"} 1`, `playerkeep_claims_total{outcome="claimed"} 1`,
			`playerkeep_asset_flow_total{asset="coins",cause="claim",direction="in"} 10`,
		} {
			if !strings.Contains(metrics, line+"\n") {
				t.Errorf("the metrics lack %s", line)
			}
		}
		c.AsPlayer("p").Call("", "diagnostics", "").Refused(403, "forbidden")
	})
	run(func(c apitest.Client) {
		c.State("p").Has("/calendars/daily", claimFirstMark).Has("/balances/coins", "10")
		rewardGrants(c, "p", "claim:daily", 1)
	})
}

func TestClaimSurvivesAnObserverThatPanics(t *testing.T) {
	t.Parallel()
	options := rewardOptions(rewardDaily)
	options.Keep.OnEvent = func(playerkeep.Event) { panic("analytics are down") }
	n := apitest.Start(t, options)
	n.Call("p", rewardClaim, "{}").Has("/status", `"claimed"`)
	n.Call("", "diagnostics", "").Has("/counts/committed", "1")
}

func TestRejectionChainRunsInOrderWithoutTheStore(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, rewardDaily+`  later: {reset: {at: "00:00"}, from: 2127-01-01T00:00:00Z}
limits: {token_calls: {per_minute: 1, burst: 2}, relayed_intents: {per_minute: 1, burst: 2}}`)
	token, stranger := n.AsPlayer("p"), n.AsPlayer("q")
	before := rewardStoreUse(n)
	const unknown = "calendars/none/claim"
	for _, caller := range []apitest.Client{token, n.Client} {
		caller.Call("p", unknown, "{}").Refused(422, "not_in_config")
		caller.Call("p", "calendars/later/claim", "{}").Refused(409, "not_available")
		// With the bucket now empty, each request breaks its own link and every later one.
		caller.As("").Call("p", unknown, `{"x":1}`).Refused(401, "unauthorized")
		stranger.Call("p", unknown, `{"x":1}`).Refused(403, "forbidden")
		caller.Call("p", unknown, `{"x":1}`).Refused(400, "invalid_request")
		limited := caller.Call("p", unknown, "{}").Refused(429, "rate_limited")
		if seconds, err := strconv.Atoi(limited.Header.Get("Retry-After")); err != nil || seconds < 1 || seconds > 61 {
			t.Errorf("Retry-After is %q", limited.Header.Get("Retry-After"))
		}
		caller.Call("p", "codes", `{"code":"x"}`).Refused(429, "rate_limited")
		caller.Call("p", "offers/x", `{"key":"k"}`).Refused(429, "rate_limited")
	}
	if used := rewardStoreUse(n) - before; used != 0 {
		t.Errorf("the refusals made %d store calls", used)
	}
	stranger.Call("q", rewardClaim, "{}").Has("/status", `"claimed"`)
	if rewardStoreUse(n) == before {
		t.Error("the count misses a real claim")
	}
}
