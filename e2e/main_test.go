// Package e2e tests the real binary, from outside.
package e2e

import (
	"strings"
	"testing"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/client"
)

func TestMain(m *testing.M) { binary.Main(m) }

const serverKey = "a-key-for-tests-only"

// newShell returns a shell whose servers and commands share serverKey.
func newShell(t *testing.T, env ...string) *binary.Shell {
	t.Helper()
	return binary.NewShell(t, append(env, "PLAYERKEEP_SERVER_KEY="+serverKey)...)
}

func mustCall[Reply any](t *testing.T, c *client.Client, player string, request api.Request) *Reply {
	t.Helper()
	reply, err := client.Call[Reply](t.Context(), c, player, request)
	if err != nil {
		t.Fatalf("%s for %q: %v", api.NameOf(request), player, err)
	}
	return reply
}

func stateOf(t *testing.T, c *client.Client, player string) api.State {
	t.Helper()
	state, err := mustCall[api.EncodedState](t, c, player, &api.Read{OrNew: true}).Decode()
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
