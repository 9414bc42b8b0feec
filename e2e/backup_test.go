package e2e

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/engine"
	"github.com/playerkeep/playerkeep/internal/stores"
	"github.com/playerkeep/playerkeep/store"
	"github.com/playerkeep/playerkeep/store/postgres/postgrestest"
)

// backupInTransit counts the senders that a stopped store has yet to deliver gifts for.
func backupInTransit(t *testing.T, folder string) (senders int) {
	s, err := stores.OpenExisting(t.Context(), folder, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if err := s.Owners(t.Context(), store.Due, "", func(string) bool { senders++; return true }); err != nil {
		t.Fatal(err)
	}
	return senders
}

func TestABackupTakenUnderLoadRestoresWhole(t *testing.T) {
	t.Parallel()
	shell := newShell(t, "PLAYERKEEP_STORE=live")
	shell.Write("game.yaml", loadConfig)
	live := shell.Serve("--config", "game.yaml")
	load := startLoad(t, live.Client(serverKey))
	load.awaitMore(500)
	load.mu.Lock()
	before := slices.Clone(load.commits)
	load.mu.Unlock()
	token := mustCall[api.Token](t, live.Client(serverKey), "p0", &api.IssueToken{})
	wantText(t, shell.Succeed("backup", "--server", live.URL, "--json", "game.backup"), `"digest"`, `"commits"`)
	load.awaitMore(50)
	load.stop()
	wantText(t, shell.Fail("backup", "other.backup"), "already open")

	wantText(t, shell.Succeed("restore", "--store", "restored", "game.backup"), "Restored game.backup")
	if backupInTransit(t, filepath.Join(shell.Dir, "restored")) == 0 {
		t.Error("no gift was in transit")
	}
	shell.Succeed("verify", "--store", "restored")

	restored := shell.Serve("--store", "restored")
	c := restored.Client(serverKey)
	for _, first := range before {
		if again := mustCall[api.Committed](t, c, first.player, first.request); !again.Duplicate || again.Seq != first.seq {
			t.Fatalf("repeating commit %d of %s gave %+v", first.seq, first.player, again)
		}
	}
	stateOf(t, restored.Client(token.Token), "p0")
	binary.Eventually(t, func() error {
		var pearls int64
		for i := range loadPlayers {
			pearls += stateOf(t, c, fmt.Sprint("p", i)).Balances["pearls"]
		}
		if pearls != loadPlayers*1_000_000 {
			return fmt.Errorf("there are %d pearls", pearls)
		}
		return nil
	})
}

func TestBackupAndRestoreRefusals(t *testing.T) {
	t.Parallel()
	shell := newShell(t)
	shell.Write("game.yaml", loadConfig)
	live := shell.Serve("--config", "game.yaml", "--store", "live")
	live.Kill()
	shell.Succeed("backup", "--store", "live", "game.backup")
	file := shell.Read("game.backup")
	shell.Write("cut.backup", file[:len(file)-40])
	// A proxy can end a reply cleanly, though it is not whole.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, file[:len(file)-40]) }))
	defer proxy.Close()
	before, _ := filepath.Glob(filepath.Join(shell.Dir, "*"))

	wantText(t, shell.Fail("backup", "--server", proxy.URL, "new.backup"), "no backup was saved", "cut short")
	wantText(t, shell.Fail("backup", "--server", proxy.URL, "--store", "live", "new.backup"), "not both")
	wantText(t, shell.Fail("backup", "--store", "mistyped", "new.backup"), "no Playerkeep store in mistyped")
	wantText(t, shell.Fail("backup", "--store", "live", "game.yaml"), "left as it is")
	wantText(t, shell.Fail("restore", "--store", "new", "cut.backup"), "cut short", "nothing was written")
	wantText(t, shell.Fail("restore", "--store", "new", "game.yaml"), "not a Playerkeep backup")
	wantText(t, shell.Fail("restore", "--store", "live", "game.backup"), "not empty")
	if after, _ := filepath.Glob(filepath.Join(shell.Dir, "*")); !slices.Equal(after, before) {
		t.Errorf("the folder had %q, and has %q", before, after)
	}

	half, err := stores.Open(t.Context(), filepath.Join(shell.Dir, "half"), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	if err := half.Put(t.Context(), []store.Record{engine.NewRestoreMark()}); err != nil || half.Close() != nil {
		t.Fatal(err)
	}
	wantText(t, shell.Fail("serve", "--listen", "127.0.0.1:0", "--config", "game.yaml", "--store", "half"), "has not finished")
	wantText(t, shell.Fail("restore", "--store", "half", "game.backup"), "has not finished")
}

func TestASharedStoreIsBackedUpOnlyAtRest(t *testing.T) {
	t.Parallel()
	database, shell := postgrestest.URL(t), newShell(t)
	shell.Write("game.yaml", loadConfig)
	node := shell.Serve("--config", "game.yaml", "--store", database)
	mustCall[api.Committed](t, node.Client(serverKey), "p", &api.Commit{Key: "k", Ops: api.Ops{{Op: api.OpGrant, Asset: "coins", Amount: 7}}})
	wantText(t, shell.Fail("backup", "--server", node.URL, "game.backup"), "shared database")
	wantText(t, shell.Fail("backup", "--store", database, "game.backup"), "a node is running")
	node.Kill() // Its listing stays.
	shell.Succeed("backup", "--store", database, "game.backup")
	shell.Succeed("restore", "--store", "moved", "game.backup")
	if coins := stateOf(t, shell.Serve("--store", "moved").Client(serverKey), "p").Balances["coins"]; coins != 7 {
		t.Errorf("%d coins were moved", coins)
	}
}
