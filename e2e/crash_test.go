package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptrace"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/coder/websocket"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/client"
	"github.com/playerkeep/playerkeep/internal/problem"
)

func serveForLoad(t *testing.T, args ...string) *binary.Server {
	t.Helper()
	shell := newShell(t)
	shell.Write("game.yaml", loadConfig)
	return shell.Serve(append(args, "--config", "game.yaml")...)
}

func TestKillUnderLoadLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	server := serveForLoad(t)
	writes := startLoad(t, server.Client(serverKey))
	for range 6 {
		writes.awaitMore(400)
		server.Kill()
		server.Start()
	}
	writes.awaitMore(100)
	// The last gifts must also go out when nothing but a restart prompts them.
	writes.stop()
	server.Kill()
	server.Start()
	writes.verify()
}

func TestTermUnderLoadDrains(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send SIGTERM")
	}
	t.Parallel()
	// With so long a bound, a waiting call that is not ended on purpose fails the test.
	server := serveForLoad(t, "--shutdown-timeout", "1h")
	backend := server.Client(serverKey)
	writes := startLoad(t, backend)

	held := mustCall[api.Opened](t, backend, "held", &api.Open{Holder: "first", StealAfterMS: api.MaxSessionMS, LeaseMS: api.MaxSessionMS})
	opened := sendAndWait(t, backend, "held", &api.Open{Holder: "second"})
	cursor := mustCall[api.Feed](t, backend, "", &api.Poll{Holder: "idle"}).Cursor
	polled := sendAndWait(t, backend, "", &api.Poll{Holder: "idle", Cursor: cursor, WaitMS: api.MaxFeedWaitMS})
	closed := followUntilClosed(t, server, mustCall[api.Token](t, backend, "p0", &api.IssueToken{}).Token)
	writes.awaitMore(1000)
	if len(opened)+len(polled)+len(closed) > 0 {
		t.Fatal("the open, the poll or the socket ended before the signal")
	}

	server.Signal(syscall.SIGTERM)
	if code := server.Wait(); code != 0 {
		t.Errorf("the server exited %d", code)
	}
	if strings.Contains(server.Output(), "level=ERROR") {
		t.Error("a clean shutdown logged an error")
	}
	if err := <-opened; !errors.Is(err, problem.Unavailable) || wasCutOff(err) {
		t.Errorf("the waiting open got %v, want a reply that says to retry", err)
	}
	if err := <-polled; wasCutOff(err) {
		t.Errorf("the long poll got no reply: %v", err)
	}
	if err := <-closed; websocket.CloseStatus(err) != websocket.StatusServiceRestart {
		t.Errorf("the socket ended with %v, want the status for a restart", err)
	}

	server.Start()
	writes.awaitMore(100)
	writes.verify()
	mustCall[api.EncodedState](t, backend, "held", &api.Read{Session: held.Session})
}

func wasCutOff(err error) bool {
	_, unanswered := errors.AsType[*url.Error](err)
	return unanswered
}

// sendAndWait returns once the request is sent. Its outcome comes later.
func sendAndWait(t *testing.T, c *client.Client, player string, request api.Request) <-chan error {
	outcome, sent := make(chan error, 1), make(chan struct{})
	markSent := sync.OnceFunc(func() { close(sent) })
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { markSent() }})
	go func() {
		defer markSent()
		_, err := c.Do(ctx, player, request)
		outcome <- err
	}()
	<-sent
	return outcome
}

func followUntilClosed(t *testing.T, server *binary.Server, token string) <-chan error {
	t.Helper()
	socket, _, err := websocket.Dial(t.Context(), server.URL+"/v1/stream", nil) //nolint:bodyclose // The socket owns it.
	if err != nil {
		t.Fatal(err)
	}
	if err := socket.Write(t.Context(), websocket.MessageText, fmt.Appendf(nil, `{"type":"follow","token":%q}`, token)); err != nil {
		t.Fatal(err)
	}
	_, snapshot, err := socket.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, string(snapshot), `"snapshot"`)
	closed := make(chan error, 1)
	go func() {
		for err == nil {
			_, _, err = socket.Read(context.Background())
		}
		closed <- err
	}()
	return closed
}
