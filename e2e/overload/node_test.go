package overload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
	"github.com/playerkeep/playerkeep/examples/fishing"
)

func TestMain(m *testing.M) { binary.Main(m) }

const (
	serverKey = "overload-test-server-key"
	mib       = 1 << 20
)

// node is a server of the example game.
type node struct {
	t       *testing.T
	shell   *binary.Shell
	flags   []string
	process *os.Process
	address string
	http    *http.Client
}

func start(t *testing.T, flags ...string) *node {
	transport := &http.Transport{MaxIdleConnsPerHost: 256}
	t.Cleanup(transport.CloseIdleConnections)
	n := &node{t: t, shell: binary.NewShell(t, "GOGC=", "GOMEMLIMIT="), flags: flags, http: &http.Client{Transport: transport, Timeout: time.Minute}}
	n.shell.Write("game.yaml", fishing.Config)
	n.launch()
	return n
}

func (n *node) launch() {
	cmd, output := n.shell.Background(append([]string{"serve", "--listen", "127.0.0.1:0", "--config", "game.yaml", "--server-key", serverKey}, n.flags...)...)
	n.process = cmd.Process
	binary.Eventually(n.t, func() error {
		match := regexp.MustCompile(`Playerkeep serves .* at http://(\S+)\n`).FindStringSubmatch(output())
		if match == nil {
			return errors.New("the server has not printed its address")
		}
		n.address = match[1]
		return nil
	})
}

func (n *node) crashAndRestart() {
	_ = n.process.Kill()
	_, _ = n.process.Wait()
	n.launch()
}

// peakBelow checks the most memory that the process has ever had resident, where the system records it.
func (n *node) peakBelow(limitMiB int) {
	n.t.Helper()
	if runtime.GOOS != "linux" {
		n.t.Log("peak memory is checked on Linux only")
		return
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.process.Pid))
	match := regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(status)
	if match == nil {
		n.t.Fatalf("the process has no peak memory: %v", err)
	}
	peak, _ := strconv.Atoi(string(match[1]))
	if n.t.Logf("peak memory: %d MiB", peak>>10); peak>>10 > limitMiB {
		n.t.Errorf("that is more than %d MiB", limitMiB)
	}
}

func (n *node) awaitMetric(name string, low, high float64) {
	n.t.Helper()
	binary.Eventually(n.t, func() error {
		if value := n.metric(name); value < low || value > high {
			return fmt.Errorf("%s is %v, not %v to %v", name, value, low, high)
		}
		return nil
	})
}

// awaitIdle shows that every share has been given back.
func (n *node) awaitIdle() {
	n.t.Helper()
	for _, name := range []string{"calls_in_flight", "polls_waiting", "request_bytes", "reply_bytes"} {
		n.awaitMetric("playerkeep_"+name, 0, 0)
	}
}

// reply has the status 0 if none came.
type reply struct {
	status int
	header http.Header
	body   string
}

func (r reply) String() string { return fmt.Sprintf("%d %.300s", r.status, r.body) }

func (r reply) isShed() bool {
	return (r.status == http.StatusTooManyRequests || r.status == http.StatusServiceUnavailable) && r.header.Get("Retry-After") != ""
}

// statuses returns those of a batch's calls.
func (r reply) statuses() (statuses []int) {
	var batch struct {
		Results []struct {
			Status int `json:"status"`
		} `json:"results"`
	}
	_ = json.Unmarshal([]byte(r.body), &batch)
	for _, result := range batch.Results {
		statuses = append(statuses, result.Status)
	}
	return statuses
}

func (r reply) field(name string) string {
	var fields map[string]any
	_ = json.Unmarshal([]byte(r.body), &fields)
	text, _ := fields[name].(string)
	return text
}

func (n *node) sendAs(credential, method, path, body string) reply {
	request, _ := http.NewRequestWithContext(n.t.Context(), method, "http://"+n.address+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+credential)
	response, err := n.http.Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{body: err.Error()}
	}
	return reply{response.StatusCode, response.Header, string(text)}
}

func (n *node) get(path string) reply { return n.sendAs(serverKey, http.MethodGet, path, "") }

func (n *node) post(path, body string) reply { return n.sendAs(serverKey, http.MethodPost, path, body) }

func (n *node) call(player, call, body string) reply {
	return n.post("/v1/players/"+player+"/"+call, body)
}

func (n *node) must(got reply) reply {
	n.t.Helper()
	if got.status/100 != 2 {
		n.t.Errorf("a call failed: %v", got)
	}
	return got
}

func (n *node) dial(ctx context.Context, credential string) (*websocket.Conn, error) {
	conn, _, err := websocket.Dial(ctx, "http://"+n.address+"/v1/stream", &websocket.DialOptions{ //nolint:bodyclose // The library closes it.
		HTTPHeader: http.Header{"Authorization": {"Bearer " + credential}},
	})
	return conn, err
}

func (n *node) metric(name string) float64 {
	n.t.Helper()
	got := n.get("/metrics")
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (\S+)$`).FindStringSubmatch(got.body)
	if match == nil {
		n.t.Fatalf("/metrics has no %s: %v", name, got)
	}
	value, _ := strconv.ParseFloat(match[1], 64)
	return value
}

func list(count int, item func(int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func batch(count int, call func(int) (player, name, body string)) string {
	return `{"requests":` + list(count, func(i int) string {
		player, name, body := call(i)
		return `{"player":"` + player + `","call":"` + name + `","body":` + body + `}`
	}) + `}`
}

func count(statuses []int, wanted int) (found int) {
	for _, status := range statuses {
		if status == wanted {
			found++
		}
	}
	return found
}

func grant(key string) string {
	return `{"key":"` + key + `","ops":[{"op":"grant","asset":"pearls","amount":1}]}`
}

func save(key, path string, bytes int) string {
	return `{"key":"` + key + `","ops":[{"op":"set","path":"` + path + `","value":"` + key + strings.Repeat("x", bytes) + `"}]}`
}

func drop(conn *websocket.Conn) { _ = conn.CloseNow() }
