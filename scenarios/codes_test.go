package scenarios

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/store"
)

func codeRedeem(c apitest.Client, player, code string) apitest.Reply {
	return c.Call(player, "codes", `{"code":%q}`, code)
}

func TestCodeIsRedeemedOnceHoweverItIsTyped(t *testing.T) {
	t.Parallel()
	for _, total := range []string{"", ", total: 1"} {
		n := rewardNode(t, "codes: {Welcome: {give: {worm: 7}"+total+"}}")
		n.Call("p", "commit", `{"key":"k","ops":[{"op":"grant","asset":"worm","amount":10}]}`).OK()
		first := codeRedeem(n.AsPlayer("p"), "p", "  wELCOME\t").Has("/status", `"redeemed"`).Has("/granted", `{"give":{"worm":7}}`)
		n.State("p").Has("/balances/worm", "17")
		for _, next := range []string{"codes: {WELCOME: {give: {worm: 1}}}", "codes: {WELCOME: {give: {worm: 1}, total: 9}}", ""} {
			rewardPublish(n, next).OK()
			rewardCrash(n)
			codeRedeem(n.Client, "p", "welcome").Has("/status", `"already_redeemed"`).Has("/transaction", string(first.Get("/transaction")))
		}
		n.State("p").Has("/balances/worm", "17")
		rewardEvents(diagnostics.Committed, "codes", 1, n)
		rewardEvents(diagnostics.AlreadyClaimed, "codes", 3, n)
	}
}

func TestCodeSchedule(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, "codes: {MAY: {give: {coins: 1}, from: 2126-05-02T00:00:00Z, until: 2126-05-03T00:00:00Z}}")
	if early, wrong := codeRedeem(n.Client, "p", "may").Refused(404, "unknown_code"), codeRedeem(n.Client, "p", "june"); early.Text != wrong.Text {
		t.Errorf("a code that is to come gets %s, and a wrong one %s", early.Text, wrong.Text)
	}
	rewardClock(n, "05-02T00:00:00")
	codeRedeem(n.Client, "p", "may").Has("/status", `"redeemed"`)
	rewardClock(n, "05-03T00:00:00")
	codeRedeem(n.Client, "q", "may").Refused(409, "not_available")
	codeRedeem(n.Client, "p", "may").Has("/status", `"already_redeemed"`)
}

func TestCodeTotalHoldsOnTwoNodesThroughFaultsAndCrashes(t *testing.T) {
	t.Parallel()
	for _, faulty := range []bool{false, true} {
		t.Run(fmt.Sprint("faults ", faulty), func(t *testing.T) {
			t.Parallel()
			const players, total = 20, 7
			a, b := rewardPair(t, "codes: {FEW: {give: {gems: 1}, total: 7}}")
			nodes := []*apitest.Node{a, b}
			if faulty {
				var mu sync.Mutex
				random := rand.New(rand.NewPCG(4, 4))
				for _, n := range nodes {
					n.Store.OnAppend(func(store.Append) faultystore.Fault {
						mu.Lock()
						defer mu.Unlock()
						return faultystore.Fault(random.IntN(4))
					})
				}
			}
			name := func(i int) string { return fmt.Sprint("p", i) }
			replies := rewardRace(2*players, func(i int) apitest.Reply { return codeRedeem(nodes[i%2].Client, name(i/2), "few") })
			for _, n := range nodes {
				old := n.Store
				rewardCrash(n)
				old.LandLate()
			}
			winners := 0
			for i := range players {
				last := codeRedeem(nodes[i%2].Client, name(i), "few")
				if last.Status == 200 {
					winners++
					a.State(name(i)).Has("/balances/gems", "1")
					continue
				}
				last.Refused(409, "sold_out")
				a.Call(name(i), "state", "").Refused(404, "not_found")
				if replies[2*i].Status == 200 || replies[2*i+1].Status == 200 {
					t.Errorf("%s was told of a grant and has none", name(i))
				}
			}
			if winners != total {
				t.Errorf("%d players got the code, want %d", winners, total)
			}
		})
	}
}

func TestCodeSlotIsGrantedAfterACrashWithNoRetry(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, "codes: {ONE: {give: {gems: 1}, total: 1}}")
	n.Store.OnCall(func(method string) faultystore.Fault {
		return map[string]faultystore.Fault{"Put": faultystore.Fail}[method]
	})
	n.Store.OnAppend(func(a store.Append) faultystore.Fault {
		if strings.HasSuffix(a.Log, "/p/p") {
			return faultystore.Fail
		}
		return faultystore.None
	})
	codeRedeem(n.Client, "p", "one").Refused(503, "unavailable")
	rewardCrash(n)
	apitest.Eventually(t, "the grant", func() bool { return n.Call("p", "state", "").Int("/balances/gems") == 1 })
	codeRedeem(n.Client, "q", "one").Refused(409, "sold_out")
}

func TestCodeGuessesAreLimited(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, "codes: {A: {give: {coins: 1}}, B: {give: {coins: 1}}}\nlimits: {code_guesses: {per_minute: 1, burst: 2}}")
	client := n.AsPlayer("p")
	codeRedeem(client, "p", "x").Refused(404, "unknown_code")
	codeRedeem(client, "p", "a").OK()
	codeRedeem(n.Client, "p", "y").Refused(404, "unknown_code")
	before := rewardStoreUse(n)
	for _, code := range []string{"z", "b"} {
		if codeRedeem(client, "p", code).Refused(429, "rate_limited").Header.Get("Retry-After") == "" {
			t.Error("no Retry-After")
		}
	}
	if rewardStoreUse(n) != before {
		t.Error("a limited guess reached the store")
	}
	codeRedeem(n.Client, "q", "b").OK()
}

func TestCodeNamesReachNoClientLogEventOrMetric(t *testing.T) {
	t.Parallel()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = log.Close() })
	options := rewardOptions("codes: {ZEBRAONE: {give: {coins: 1}, deliver: {badge: x}}, ZEBRATWO: {give: {coins: 1}, total: 1}}")
	options.Keep.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	n := apitest.Start(t, options)
	client := n.AsPlayer("p")
	seen := []apitest.Reply{codeRedeem(client, "p", "zebraone").OK(), codeRedeem(client, "p", "zebraon").Refused(404, "unknown_code")}
	stream := client.Follow()
	seen = append(seen, stream.Next())
	n.Store.OnAppend(func(store.Append) faultystore.Fault { return faultystore.Fail })
	seen = append(seen, codeRedeem(client, "p", "zebratwo").Refused(503, "unavailable"))
	n.Store.OnAppend(nil)
	seen = append(seen, codeRedeem(client, "p", "zebratwo").OK(), codeRedeem(n.AsPlayer("q"), "q", "zebratwo").Refused(409, "sold_out"))
	for !strings.Contains(seen[len(seen)-1].Text, "/balances/coins") {
		seen = append(seen, stream.Next())
	}
	for _, call := range []string{"config", "config/versions", "config/diff", "deliveries"} {
		client.Call("", call, "").Refused(403, "forbidden")
	}
	client.Call("p", "ledger", "").Refused(403, "forbidden")
	client.Call("p", "messages", "").Refused(403, "forbidden")
	logged, _ := os.ReadFile(log.Name())
	if !strings.Contains(string(logged), "store_warning") {
		t.Errorf("the log lacks the fault: %s", logged)
	}
	seen = append(seen, client.State("p"), n.Call("", "diagnostics", "").OK(), n.Do("GET", "/metrics", "").OK(), apitest.Reply{Text: string(logged)})
	for _, reply := range seen {
		for _, secret := range []string{"zebra", apitest.ServerKey, client.Credential, rewardSecret} {
			if strings.Contains(strings.ToLower(reply.Text), strings.ToLower(secret)) {
				t.Errorf("%q shows in %.2000s", secret, reply.Text)
			}
		}
	}
}
