package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/store"
	"github.com/playerkeep/playerkeep/store/pebble"
)

func TestOperatingCommands(t *testing.T) {
	t.Parallel()
	shell := newShell(t)
	shell.Write("game.yaml", "game: g\nassets: {coins: {}, rod: {max: 1}}\ntracks: {angler: {curve: [5]}}\n")
	shell.Write("next.yaml", "game: g\nprofile: {template: {pets: []}}\n")
	server := shell.Serve("--config", "game.yaml", "--store", "data")
	shell.Env = append(shell.Env, "PLAYERKEEP_SERVER="+server.URL)
	expect := func(code int, command string, texts ...string) string {
		t.Helper()
		result := shell.Run(strings.Fields(command)...)
		if result.Code != code {
			t.Errorf("%s: exit %d, want %d: %s", command, result.Code, code, result.Stderr)
		}
		wantText(t, result.Stdout+result.Stderr, texts...)
		return result.Stdout
	}

	// More than one page of players.
	var everyone strings.Builder
	for i := range 1100 {
		fmt.Fprintf(&everyone, "p%d\n", i)
	}
	shell.Write("everyone.txt", everyone.String())
	shell.Write("some.csv", "\ufeffName;Player ID\r\nAl;p1\r\nBo;p2\r\nTypo;px\r\n")
	expect(0, "grant --campaign hello --give coins=1 --players everyone.txt --create", "1100 granted")
	expect(1, "grant --campaign sorry --give coins=5 --xp angler=2 --players some.csv --operator al", "Not found: px", "2 granted")
	expect(0, "grant --campaign sorry --xp angler=2 --give coins=5 --all", "1098 granted, 2 already had it")
	expect(0, "grant --campaign sorry --xp angler=2 --give coins=5 --all --json", `"granted": 0`, `"already_had": 1100`)
	expect(1, "grant --campaign sorry --give coins=6 --all", "0 granted", "other amounts")
	expect(1, "grant --campaign x --give coin=6 --all", "0 granted", "unknown asset")
	expect(1, "grant --campaign x --give rod=2 --players some.csv", "Failed for p1: over_limit", "2 failed")
	expect(80, "grant --campaign x --give coins=1", "--players")
	expect(1, "player show px", "not_found")

	rename := &api.Commit{Key: "k\x1b[2J", Reason: "a\nb", Ops: api.Ops{{Op: api.OpSet, Path: new("/name"), Value: document.String("\u009b31m\u202eé")}}}
	if _, err := server.Client(serverKey).Do(t.Context(), "p1", rename); err != nil {
		t.Fatal(err)
	}
	printed := expect(0, "player show p1", "Balances: 6 coins", `"\u009b31m\u202eé"`) +
		expect(0, "player history p1", "campaign  by server:al", "+5 coins, now 6", `k\x1b[2J`, `a\nb`)
	if strings.ContainsAny(printed, "\x1b\u009b\u202e") {
		t.Errorf("control characters were printed: %q", printed)
	}
	expect(0, "player show p1 --at 1 --json", `"coins": 1`)
	expect(0, "migrate --dry-run next.yaml", "add /data/pets []", "of 1100 players 1100 would change and 0 would fail")
	expect(0, "migrate --dry-run", "0 would change")
	expect(0, "verify", "2201 commits of 1100 players. Damaged: 0")

	if _, err := server.Client(serverKey).Do(t.Context(), "p2", &api.Erase{Key: "e"}); err != nil {
		t.Fatal(err)
	}
	expect(0, "grant --campaign late --give coins=1 --players some.csv --create", "2 granted, 0 already had it, 1 erased")

	server.Signal(syscall.SIGTERM)
	server.Wait()
	expect(0, "verify --store data", "of 1101 players. Damaged: 0")
	expect(1, "verify --store typo", "no Playerkeep store")
	if _, err := os.Stat(filepath.Join(shell.Dir, "typo")); err == nil {
		t.Error("verify made a store")
	}

	stopped, err := pebble.Open(filepath.Join(shell.Dir, "data"))
	if err != nil {
		t.Fatal(err)
	}
	forged, _ := journal.Encode(1, journal.Commit{Patch: document.Patch{{Op: document.Add, Path: document.Path{"balances"}, Value: `{"coins":9}`}}})
	errs := stopped.Append(t.Context(), []store.Append{{Log: "other/old/p/rich", Commits: []store.Commit{{Seq: 1, Data: forged}}}})
	if err := stopped.Close(); err != nil || errs[0] != nil {
		t.Fatal(err, errs)
	}
	expect(1, "verify --store data", "other/old/p/rich: /balances/coins is 9, but its ledger adds up to 0", "of 1102 players. Damaged: 1")
}

func TestACampaignFinishesOnAServerWithRoomForFewCalls(t *testing.T) {
	t.Parallel()
	shell := newShell(t)
	shell.Write("game.yaml", "game: g\nassets: {coins: {}}\n")
	var ids strings.Builder
	for i := range 300 {
		fmt.Fprintf(&ids, "p%d\n", i)
	}
	shell.Write("ids.txt", ids.String())
	server := shell.Serve("--config", "game.yaml", "--store", "data", "--max-calls", "40")
	result := shell.Run(strings.Fields("grant --campaign c --give coins=5 --players ids.txt --create --server " + server.URL)...)
	wantText(t, result.Stdout+result.Stderr, "300 granted, 0 already had it")
}

func TestACampaignResumesAfterACrash(t *testing.T) {
	t.Parallel()
	shell := newShell(t)
	shell.Write("game.yaml", "game: g\nassets: {coins: {}}\n")
	server := shell.Serve("--config", "game.yaml")
	const players = 2000
	var ids strings.Builder
	for i := range players {
		fmt.Fprintln(&ids, i)
	}
	shell.Write("ids.txt", ids.String())
	grant := strings.Fields("grant --campaign c --give coins=5 --players ids.txt --create --server " + server.URL)
	first := make(chan binary.Result)
	go func() { first <- shell.Run(grant...) }()
	binary.Eventually(t, func() error {
		_, err := server.Client(serverKey).Do(t.Context(), "1", &api.Read{})
		return err
	})
	server.Kill()
	t.Log((<-first).Stdout)
	server.Start()
	shell.Succeed(grant...)
	wantText(t, shell.Succeed("verify", "--server", server.URL), fmt.Sprintf("%d commits of %[1]d players. Damaged: 0", players))
}
