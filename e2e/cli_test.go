package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
	"github.com/playerkeep/playerkeep/internal/api"
)

func TestCheck(t *testing.T) {
	t.Parallel()
	var cases struct {
		Refused, Accepted []struct{ Why, Names, YAML string }
	}
	text, err := os.ReadFile("../internal/config/testdata/configs.json")
	if err == nil {
		err = json.Unmarshal(text, &cases, json.MatchCaseInsensitiveNames(true))
	}
	if err != nil || len(cases.Refused) == 0 || len(cases.Accepted) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	shell := newShell(t)
	fault := regexp.MustCompile(`^(game\.yaml:[23]: .+\n)+$`)
	for _, each := range cases.Refused {
		shell.Write("game.yaml", "game: g\n"+each.YAML)
		if result := shell.Run("check", "game.yaml"); result.Code != 1 || !fault.MatchString(result.Stderr) || !strings.Contains(result.Stderr, each.Names) {
			t.Errorf("%s: want exit 1 and a fault that names %q, got %+v", each.Why, each.Names, result)
		}
	}
	for _, each := range cases.Accepted {
		shell.Write("game.yaml", "game: g\n"+each.YAML)
		wantText(t, shell.Succeed("check"), "is valid")
	}
	shell.Write("game.yaml", "game: g\nasets: {}\ncalender: {}\n")
	wantText(t, shell.Fail("check"), "game.yaml:2: ", "assets", "game.yaml:3: ", "calendars")
	wantText(t, shell.Fail("check", "missing.yaml"), "missing.yaml")
}

func TestInit(t *testing.T) {
	t.Parallel()
	shell := newShell(t)
	shell.Succeed("init", "--game", "pond")
	wantText(t, shell.Succeed("check"), "game pond")
	wantText(t, shell.Fail("init"), "already there")
	wantText(t, shell.Fail("init", "other.yaml", "--game", "two words"), "--game")

	backend := shell.Serve("--config", "game.yaml").Client(serverKey)
	wantText(t, shell.Read("game.yaml"), "pond", "\n#")
	if state, shop := stateOf(t, backend, "p"), mustCall[api.Offers](t, backend, "p", &api.ListOffers{}); len(state.Balances)+len(shop.Offers) > 0 {
		t.Errorf("the starter config hands out %v and %v", state.Balances, shop.Offers)
	}
}

func TestVersion(t *testing.T) {
	t.Parallel()
	wantText(t, newShell(t).Succeed("version"), "playerkeep "+api.Version+" ")
}

func TestConfigCommands(t *testing.T) {
	t.Parallel()
	shell := newShell(t)
	shell.Write("game.yaml", configStartingWith(1))
	server := shell.Serve("--config", "game.yaml")
	shell.Env = append(shell.Env, "PLAYERKEEP_SERVER="+server.URL)
	wantLive := func(coins int64) {
		t.Helper()
		if got := startingCoins(t, server); got != coins {
			t.Errorf("players start with %d coins, want %d", got, coins)
		}
	}
	if diff := shell.Succeed("config", "diff"); diff != "" {
		t.Errorf("the live file differs from itself:\n%s", diff)
	}
	change := []string{"-assets: {coins: {start: 1}}", "+assets: {coins: {start: 2}}"}
	shell.Write("next.yaml", configStartingWith(2))
	wantText(t, shell.Succeed("config", "diff", "next.yaml"), change...)
	wantText(t, shell.Succeed("config", "publish", "next.yaml"), "revision 2")
	wantLive(2)

	shell.Write("bad.yaml", "game: g\nasets: {}\n")
	shell.Write("other.yaml", "game: other\n")
	wantText(t, shell.Fail("config", "publish", "bad.yaml"), "bad.yaml:2: ")
	wantText(t, shell.Fail("config", "publish", "other.yaml"), "restart")
	wantText(t, shell.Fail("config", "publish", "--server-key", "wrong"), "key")
	wantText(t, shell.Fail("config", "diff", "typo.yaml"), "neither a file nor")
	wantText(t, shell.Fail("config", "rollback", "nothing"), "nothing")

	// A restart with the same old file does not undo a publication.
	server.Kill()
	server.Start()
	wantLive(2)

	var list api.Versions
	if err := json.Unmarshal([]byte(shell.Succeed("config", "versions", "--json")), &list); err != nil || len(list.Versions) != 2 {
		t.Fatalf("the versions are %+v: %v", list, err)
	}
	newer, older := list.Versions[0].Version, list.Versions[1].Version
	wantText(t, shell.Succeed("config", "diff", "--from", older, newer), change...)
	wantText(t, shell.Succeed("config", "rollback"), older, "revision 3")
	wantLive(1)
	shell.Succeed("config", "rollback", newer)
	wantLive(2)
	wantText(t, shell.Succeed("config", "versions"), older, newer, "file", "publish", "rollback")
}

func TestDeliveriesCommand(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	taken := make(chan string, 10)
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !mended.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		body, _ := io.ReadAll(r.Body)
		taken <- string(body)
	}))
	defer webhook.Close()
	shell := newShell(t, "PLAYERKEEP_WEBHOOK_SECRET=whsec_b25seS1mb3ItdGhpcy10ZXN0LW9ubHk=")
	shell.Write("game.yaml", fmt.Sprintf("game: g\ncodes: {HAT: {deliver: {hat: red}}}\ndelivery: {webhook: %q, attempts: 1}\n", webhook.URL))
	server := shell.Serve("--config", "game.yaml")
	shell.Env = append(shell.Env, "PLAYERKEEP_SERVER="+server.URL)
	awaitList := func(text string, present bool) {
		t.Helper()
		binary.Eventually(t, func() error {
			if list := shell.Succeed("deliveries"); strings.Contains(list, text) != present {
				return fmt.Errorf("waiting for %q to be listed (%t):\n%s", text, present, list)
			}
			return nil
		})
	}

	transaction := mustCall[api.Redeemed](t, server.Client(serverKey), "ann", &api.Redeem{Code: "HAT"}).Transaction
	awaitList("answered 502", true)
	wantText(t, shell.Succeed("deliveries", "list", "--json"), `"ann"`, transaction)
	wantText(t, shell.Succeed("deliveries", "retry", "bob"), "no parked delivery")
	mended.Store(true)
	wantText(t, shell.Succeed("deliveries", "retry", "ann"), "tried again")
	awaitList(transaction, false)
	if len(taken) != 1 {
		t.Fatalf("the webhook took %d deliveries, want 1", len(taken))
	}
	wantText(t, <-taken, transaction, `"hat":"red"`)
}
