package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/problem"
)

// configStartingWith is a config that shows in every new player's coins.
func configStartingWith(coins int) string {
	return fmt.Sprintf("game: g\nassets: {coins: {start: %d}}\n", coins)
}

func startingCoins(t *testing.T, server *binary.Server) int64 {
	t.Helper()
	return stateOf(t, server.Client(serverKey), "newcomer").Balances["coins"]
}

func TestServeExplainsWhatIsWrong(t *testing.T) {
	t.Parallel()
	shell := newShell(t)
	shell.Write("game.yaml", configStartingWith(1))
	shell.Write("bad.yaml", "game: g\nasets: {}\n")
	running := shell.Serve("--config", "game.yaml", "--store", "taken")
	for _, each := range []struct{ args, want string }{
		{"", "playerkeep init"},
		{"--config missing.yaml", "missing.yaml"},
		{"--config bad.yaml", "bad.yaml:2: "},
		{"--config game.yaml --store taken", "already open"},
		{"--config game.yaml --store .", "holds other files"},
		{"--config game.yaml --listen " + running.Address, running.Address},
		{"--dev --listen 0.0.0.0:0", "loopback only"},
		{"--dev --listen :0", "loopback only"},
		{"--listen=", "--listen"},
		{"--cache 12", "--cache"},
		{"--history soon", "--history"},
		{"--max-sockets 0", "--max-sockets"},
		{"--shutdown-timeout 0s", "--shutdown-timeout"},
		{"--dev --allow-origin game.example", "https://game.example"},
	} {
		wantText(t, shell.Fail(strings.Fields("serve --listen 127.0.0.1:0 "+each.args)...), each.want)
	}
	if coins := startingCoins(t, running); coins != 1 {
		t.Errorf("the running server now starts players with %d coins", coins)
	}
}

func TestServeRestartsWithoutConfig(t *testing.T) {
	t.Parallel()
	shell := newShell(t)
	shell.Write("game.yaml", configStartingWith(7))
	first := shell.Serve("--config", "game.yaml")
	mustCall[api.Committed](t, first.Client(serverKey), "p", &api.Commit{Key: "k", Ops: api.Ops{{Op: api.OpGrant, Asset: "coins", Amount: 5}}})
	first.Kill()

	second := shell.Serve()
	if coins := stateOf(t, second.Client(serverKey), "p").Balances["coins"]; coins != 12 {
		t.Errorf("the player has %d coins, want 12", coins)
	}
	response, err := http.Get(second.URL + "/demo/")
	if err != nil {
		t.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode != http.StatusNotFound {
		t.Errorf("without --dev, the demo answered %s", response.Status)
	}
}

func TestGeneratedKey(t *testing.T) {
	t.Parallel()
	const file = "playerkeep-data/server.key"
	shell := binary.NewShell(t)
	server := shell.Serve("--dev", "--log-level", "debug")
	key, path := strings.TrimSpace(shell.Read(file)), filepath.Join(shell.Dir, file)
	check := func() {
		t.Helper()
		stateOf(t, server.Client(key), "p")
		wantText(t, shell.Succeed("config", "versions", "--server", server.URL), "REVISION")
		if wantText(t, server.Output(), "server.key"); strings.Contains(server.Output(), key) {
			t.Error("the key was printed")
		}
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("the key file's mode is %v", info.Mode())
		}
		server.Kill()
	}
	check()
	if err := os.Chmod(path, 0o644); err != nil {
		t.Fatal(err)
	}
	server.Start()
	check()

	shell.Write("own.key", "my-own-key\n")
	wantText(t, shell.Fail("serve", "--dev", "--listen", "127.0.0.1:0", "--key-file", "own.key"), "own.key", "PLAYERKEEP_SERVER_KEY")
	wantText(t, shell.Read("own.key"), "my-own-key")

	shell.Env = []string{"PLAYERKEEP_SERVER_KEY=old-key,new-key"}
	server.Start()
	stateOf(t, server.Client("old-key"), "p")
	stateOf(t, server.Client("new-key"), "p")
	if _, err := server.Client(key).Do(t.Context(), "p", &api.Read{}); !errors.Is(err, problem.Unauthorized) {
		t.Errorf("with keys set, the generated one got %v", err)
	}
}

func TestServeReadsVariables(t *testing.T) {
	t.Parallel()
	shell := newShell(t, "PLAYERKEEP_CONFIG=mine.yaml", "PLAYERKEEP_STORE=elsewhere", "PLAYERKEEP_DEV=true")
	shell.Write("mine.yaml", configStartingWith(3))
	wantText(t, shell.Serve().Output(), "game g, generation dev")
	if _, err := os.Stat(filepath.Join(shell.Dir, "elsewhere")); err != nil {
		t.Error(err)
	}
}

func TestDevReloadsOnSave(t *testing.T) {
	t.Parallel()
	shell := newShell(t)
	shell.Write("game.yaml", configStartingWith(1))
	server := shell.Serve("--dev", "--config", "game.yaml")
	save := func(coins int) {
		t.Helper()
		shell.Write("game.yaml", configStartingWith(coins))
		binary.Eventually(t, func() error {
			if got := startingCoins(t, server); got != int64(coins) {
				return fmt.Errorf("players start with %d coins, want %d", got, coins)
			}
			return nil
		})
	}
	save(2)
	shell.Write("game.yaml", configStartingWith(9)+"calender: {}\n")
	server.AwaitOutput("game.yaml:3: ")
	if coins := startingCoins(t, server); coins != 2 {
		t.Errorf("after an invalid save, players start with %d coins", coins)
	}
	save(3)
}
