package overload

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
)

// othersGoOn makes ordinary and vital calls, none of which may be refused.
func (n *node) othersGoOn() {
	n.t.Helper()
	for range 10 {
		player := rand.Text()
		n.must(n.call(player, "commit", save("k", "/notes", 20_000)))
		n.must(n.get("/v1/players/" + player))
		n.must(n.get("/healthz"))
		n.must(n.post("/v1/holders/other/heartbeat", ""))
		n.must(n.post("/v1/holders/other/feed", ""))
	}
}

// begin sends a request's head and the start of its body, on a connection of its own, and reads nothing.
func (n *node) begin(method, path string, declared int, body string) net.Conn {
	n.t.Helper()
	conn, err := net.Dial("tcp", n.address)
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	// A write fails if the server has already refused.
	_, _ = fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: keep\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", method, path, serverKey, declared, body)
	return conn
}

func answerOn(conn net.Conn) reply {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(body)}
}

func TestHotPlayerLeavesRoomForOthers(t *testing.T) {
	n := start(t, "--max-calls", "400")
	ctx, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	var made, shed atomic.Int64
	for caller := range 8 {
		callers.Go(func() {
			for round := 0; round < 500 && ctx.Err() == nil; round++ {
				statuses := n.must(n.post("/v1/batch", batch(1000, func(i int) (string, string, string) {
					return "hot", "commit", grant(fmt.Sprint(caller, "-", round, "-", i))
				}))).statuses()
				made.Add(int64(count(statuses, http.StatusOK)))
				shed.Add(int64(count(statuses, http.StatusTooManyRequests)))
			}
		})
	}
	binary.Eventually(t, func() error {
		if made.Load() == 0 || shed.Load() == 0 {
			return fmt.Errorf("the hot player had %d calls made and %d shed", made.Load(), shed.Load())
		}
		return nil
	})
	n.othersGoOn()
}

func TestStalledReadersLeaveRoomForOthers(t *testing.T) {
	n := start(t, "--max-buffered", "64MiB")
	n.must(n.call("large", "commit", save("k", "/notes", mib)))
	socket, err := n.dial(t.Context(), serverKey)
	if err != nil {
		t.Fatal(err)
	}
	defer drop(socket)
	for range 500 {
		_ = socket.Write(t.Context(), websocket.MessageText, []byte(`{"type":"call","player":"large","call":"state"}`))
	}
	n.awaitMetric("playerkeep_reply_bytes", 16*mib, math.Inf(1))
	var readers []net.Conn
	reads := batch(1000, func(int) (string, string, string) { return "large", "state", "{}" })
	for range 20 {
		readers = append(readers, n.begin(http.MethodPost, "/v1/batch", len(reads), reads))
	}
	n.othersGoOn()
	n.awaitMetric("playerkeep_calls_in_flight", 0, 0)
	n.peakBelow(300)

	drop(socket)
	for _, reader := range readers {
		reader.Close()
	}
	n.awaitIdle()
	n.must(n.get("/v1/players/large"))
}

func TestSlowUploadsLeaveRoomForOthers(t *testing.T) {
	n := start(t, "--max-buffered", "16MiB", "--max-calls", "16")
	var uploads []net.Conn
	for i := range 100 {
		uploads = append(uploads, n.begin(http.MethodPost, fmt.Sprint("/v1/players/slow", i, "/commit"), 8*mib, `{"key":`))
	}
	n.awaitMetric("playerkeep_connections", 100, 110)
	n.must(n.call("large", "commit", save("k", "/notes", 4*mib)))

	// These do send their bytes, all but the last.
	for range 8 {
		uploads = append(uploads, n.begin(http.MethodPost, "/v1/batch", 3*mib+1, strings.Repeat(" ", 3*mib)))
	}
	n.awaitMetric("playerkeep_request_bytes", 5*mib, 9*mib)
	for range 8 {
		uploads = append(uploads, n.begin(http.MethodPost, "/v1/batch", mib/2+1, strings.Repeat(" ", mib/2)))
	}
	n.awaitMetric("playerkeep_request_bytes", 8*mib, 14*mib)
	if got := answerOn(n.begin(http.MethodPost, "/v1/batch", 8*mib, "")); !got.isShed() {
		t.Errorf("a large request should be shed before its body is sent: %v", got)
	}
	n.othersGoOn()

	for _, upload := range uploads {
		upload.Close()
	}
	n.awaitIdle()
	n.must(n.call("large", "commit", save("again", "/notes", 4*mib)))
}

func TestWaitingCallsHaveTheirOwnShare(t *testing.T) {
	const limit = 20
	n := start(t, "--max-calls", fmt.Sprint(limit))
	var waiting []net.Conn
	for i := range limit {
		const open, poll = `{"holder":"second"}`, `{"wait_ms":60000}`
		n.must(n.call(fmt.Sprint("p", i), "session", `{"holder":"first","steal_after_ms":600000,"lease_ms":600000}`))
		waiting = append(waiting,
			n.begin(http.MethodPost, fmt.Sprint("/v1/players/p", i, "/session"), len(open), open),
			n.begin(http.MethodPost, fmt.Sprint("/v1/holders/idle", i, "/feed"), len(poll), poll))
	}
	n.awaitMetric("playerkeep_polls_waiting", limit, limit)
	n.awaitMetric("playerkeep_calls_in_flight", limit, limit)
	for _, got := range []reply{n.call("free", "session", `{"holder":"h"}`), n.post("/v1/holders/h/feed", `{"wait_ms":1}`)} {
		if !got.isShed() {
			t.Errorf("one more should be shed: %v", got)
		}
	}
	n.othersGoOn()
	for _, conn := range waiting {
		conn.Close()
	}
	n.awaitIdle()
}

func TestConnectionsPastTheLimitGetOnlyVitalCalls(t *testing.T) {
	n := start(t, "--max-connections", "10")
	var idle []net.Conn
	for range 10 {
		conn := n.begin(http.MethodGet, "/healthz", 0, "")
		n.must(answerOn(conn))
		idle = append(idle, conn)
	}
	if got := n.get("/v1/players"); !got.isShed() {
		t.Errorf("a call should be shed: %v", got)
	}
	n.must(n.get("/healthz"))
	n.must(n.post("/v1/holders/h/heartbeat", ""))
	for _, conn := range idle {
		conn.Close()
	}
	n.awaitMetric("playerkeep_connections", 1, 2)
	n.othersGoOn()
}
