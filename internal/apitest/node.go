// Package apitest runs the real engine and HTTP API for tests, on a store that can be made to fail.
//
// The store is embedded, unless PLAYERKEEP_TEST_STORE holds a database's URL. Each test plays a game of
// its own name, so tests can share one database.
package apitest

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/playerkeep/playerkeep"
	"github.com/playerkeep/playerkeep/examples/fishing"
	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/engine"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/internal/stores"
	"github.com/playerkeep/playerkeep/server"
	"github.com/playerkeep/playerkeep/store"
)

// ServerKey is the server key of every node.
const ServerKey = "test-server-key"

// Options configure a [Node]. Keep.ConfigYAML defaults to the example game's.
type Options struct {
	Keep   playerkeep.Options
	Server server.Options
	// Shared makes the store one that other nodes write too, as [Node.Peer] needs.
	Shared bool
	// Clustered makes nodes on a shared store find each other and forward calls.
	Clustered bool
}

// Node is one running server. Its calls are made with the server key.
type Node struct {
	Client
	Game    string
	Keep    *playerkeep.Keep
	Engine  *engine.Engine
	Handler *server.Handler
	// Store is new after each start.
	Store *faultystore.Store
	// Options apply from the next start.
	Options Options

	inner store.Store
	http  *httptest.Server

	mu     sync.Mutex
	events []diagnostics.Event
}

var quiet = slog.New(slog.DiscardHandler)

var database = sync.OnceValues(func() (store.Store, error) {
	return stores.Open(context.Background(), os.Getenv("PLAYERKEEP_TEST_STORE"), quiet)
})

func openStore(t testing.TB) (opened store.Store, err error) {
	if os.Getenv("PLAYERKEEP_TEST_STORE") != "" {
		return database()
	}
	if opened, err = stores.Open(context.Background(), t.TempDir(), quiet); err == nil {
		t.Cleanup(func() { _ = opened.Close() })
	}
	return opened, err
}

// Start runs a node until the test ends.
func Start(t testing.TB, options Options) *Node {
	t.Helper()
	inner, err := openStore(t)
	if err != nil {
		t.Fatal(err)
	}
	return startOn(t, inner, "g"+rand.Text()[:12], options)
}

// Peer starts another node of the same game on the same store.
func (n *Node) Peer() *Node {
	n.T.Helper()
	if !n.Options.Shared {
		n.T.Fatal("a peer needs Options.Shared")
	}
	return startOn(n.T, n.inner, n.Game, n.Options)
}

func startOn(t testing.TB, inner store.Store, game string, options Options) *Node {
	t.Helper()
	n := &Node{Client: Client{T: t, Credential: ServerKey}, Game: game, Options: options, inner: inner}
	t.Cleanup(n.Stop)
	n.Restart()
	return n
}

var gameLine = regexp.MustCompile(`(?m)^game:.*$`)

// Named returns a config with this test's game in it.
func (n *Node) Named(yaml string) string {
	if !gameLine.MatchString(yaml) {
		yaml = "game:\n" + yaml
	}
	return gameLine.ReplaceAllLiteralString(yaml, "game: "+n.Game)
}

// Restart stops the node if it runs, and starts it with empty memory at a new address.
func (n *Node) Restart() {
	n.T.Helper()
	n.Stop()
	n.Store = faultystore.New(n.inner)
	n.Store.SetShared(n.Options.Shared || n.inner.Traits().Shared)
	options, serving := n.Options.Keep, n.Options.Server
	options.ConfigYAML = n.Named(cmp.Or(options.ConfigYAML, fishing.Config))
	options.Logger = cmp.Or(options.Logger, quiet)
	if options.OnEvent == nil {
		options.OnEvent = n.record
	}
	var err error
	if n.Keep, err = playerkeep.Open(context.Background(), n.Store, options); err != nil {
		n.T.Fatal(err)
	}
	serving.Keys = append(slices.Clone(serving.Keys), ServerKey)
	listening := httptest.NewUnstartedServer(nil)
	if n.URL = "http://" + listening.Listener.Addr().String(); n.Options.Clustered {
		serving.Advertise = n.URL
	}
	if n.Handler, err = server.New(n.Keep, serving); err != nil {
		n.T.Fatal(err)
	}
	n.Engine, n.http, listening.Config.Handler = engine.Of(n.Keep), listening, n.Handler
	listening.Start()
}

// Stop shuts the node down. To make that a crash, fail the store's calls first.
func (n *Node) Stop() {
	if n.http == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	n.Handler.Shutdown(ctx)
	n.http.Close()
	n.http = nil
	_ = n.Keep.Close() // It fails when a test has broken the store.
}

func (n *Node) record(event diagnostics.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.events = append(n.events, event)
}

// Events returns the diagnostic events of one kind, over all of the node's starts.
func (n *Node) Events(kind diagnostics.Kind) []diagnostics.Event {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(n.events), func(event diagnostics.Event) bool { return event.Kind != kind })
}

// Eventually fails the test unless a condition comes to hold. The wait is generous, and measures nothing.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}
