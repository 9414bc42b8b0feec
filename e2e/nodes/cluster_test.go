//go:build unix

package nodes

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
	"github.com/playerkeep/playerkeep/internal/client"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/store/cassandra/cassandratest"
	"github.com/playerkeep/playerkeep/store/postgres/postgrestest"
)

const (
	serverKey   = "a-server-key-for-the-tests-of-three-nodes"
	startCoins  = 10
	startPearls = 1_000_000
	lease       = 2 * time.Second
	// moveBound is generous, since the tests share their machine. They log the real time.
	moveBound = 30 * time.Second
)

var config = fmt.Sprintf(`game: nodes
sessions: {steal_after: 1s, lease: %v}
assets: {coins: {start: %d}, pearls: {start: %d}}
profile: {template: {count: 0}}
tracks: {angler: {curve: [10]}}
calendars: {daily: {reset: {every: 20h}, rewards: [{id: day1, give: {coins: 50}}]}}
codes:
  ONCE: {give: {coins: 7}, total: 1000}
  FEW: {give: {coins: 7}, total: 10}
limits: {relayed_intents: {per_minute: 60000, burst: 1000}}
`, lease, startCoins, startPearls)

func TestMain(m *testing.M) { binary.Main(m) }

func TestPostgreSQL(t *testing.T) { testCluster(t, postgrestest.URL) }

func TestCassandra(t *testing.T) { testCluster(t, cassandratest.URL) }

func testCluster(t *testing.T, database func(testing.TB) string) {
	t.Parallel()
	location := database(t)
	c := startCluster(t, location, config)
	c.settle(t)
	var apart sync.WaitGroup
	defer apart.Wait()
	t.Run("racing claims grant once", func(t *testing.T) { c.raceClaims(t, "claimant", 1) })
	t.Run("a code keeps to its total", c.testCodes)
	t.Run("a config reaches every node", c.testConfig)
	apart.Go(func() { t.Run("nodes that cannot reach each other", func(t *testing.T) { testApart(t, location) }) })
	// These restart nodes, which end with the test that started them, and each needs all three.
	c.testFaults(t)
	c.testRollingRestart(t)
	c.testWorkLeftBehind(t)
}

type node struct {
	*binary.Server
	api  *client.Client
	link *link
}

type cluster []*node

func startCluster(t *testing.T, database, config string, flags ...string) (c cluster) {
	shell := binary.NewShell(t, "PLAYERKEEP_SERVER_KEY="+serverKey)
	shell.Write("game.yaml", config)
	for range 3 {
		location, err := url.Parse(database)
		if err != nil {
			t.Fatal(err)
		}
		n := &node{link: newLink(t, location.Host)}
		location.Host = n.link.address
		n.Server = shell.Serve(append([]string{"--config", "game.yaml", "--store", location.String()}, flags...)...)
		n.api = n.Client(serverKey)
		c = append(c, n)
	}
	return c
}

// settle waits until each of these nodes sees just so many.
func (c cluster) settle(t *testing.T) { c.awaitSize(t, len(c)) }

func (c cluster) awaitSize(t *testing.T, size int) {
	t.Helper()
	for _, n := range c {
		binary.Eventually(t, func() error {
			if seen := n.metric("playerkeep_nodes"); seen != size {
				return fmt.Errorf("%s sees %d nodes, not %d", n.Address, seen, size)
			}
			return nil
		})
	}
}

// metric is -1 if it cannot be read.
func (n *node) metric(name string) int {
	body, err := n.api.Open(context.Background(), http.MethodGet, "/metrics", nil)
	if err != nil {
		return -1
	}
	defer body.Close()
	text, _ := io.ReadAll(body)
	match := regexp.MustCompile(`\n` + name + ` (\d+)\n`).FindSubmatch(text)
	if match == nil {
		return -1
	}
	value, _ := strconv.Atoi(string(match[1]))
	return value
}

type state struct {
	Seq  uint64 `json:"seq"`
	Data struct {
		Count int `json:"count"`
	} `json:"data"`
	Balances map[string]int `json:"balances"`
	XP       map[string]map[string]struct {
		Total int `json:"total"`
	} `json:"xp"`
}

// reply has the fields of every reply that the tests read.
type reply struct {
	state
	State     state    `json:"state"`
	Duplicate bool     `json:"duplicate"`
	Session   string   `json:"session"`
	Status    string   `json:"status"`
	Token     string   `json:"token"`
	Version   string   `json:"version"`
	Players   []string `json:"players"`
}

// call is a GET if it has no body. The path starts after /v1/.
func (n *node) call(wait time.Duration, path, body string) (answer reply, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	err = n.api.Exchange(ctx, method, "/v1/"+path, []byte(body), &answer)
	return answer, err
}

func unknown(err error) bool { return err != nil && problem.From(err).Code == problem.Unavailable.Code }

// insist sends a call to each node in turn, from the given one, until its outcome is known.
func (c cluster) insist(first int, path, body string) (answer reply, err error) {
	for start := time.Now(); time.Since(start) < 2*moveBound; first++ {
		if answer, err = c[first%len(c)].call(moveBound, path, body); !unknown(err) {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	return answer, err
}

func (c cluster) must(t *testing.T, path, body string) reply {
	t.Helper()
	answer, err := c.insist(0, path, body)
	if err != nil {
		t.Fatalf("%s %s: %v", path, body, err)
	}
	return answer
}

// together runs work n times at once.
func together(n int, work func(i int)) {
	var running sync.WaitGroup
	start := make(chan struct{})
	for i := range n {
		running.Go(func() {
			<-start
			work(i)
		})
	}
	close(start)
	running.Wait()
}

func (c cluster) testConfig(t *testing.T) {
	const grant = `{"key":"k","ops":[{"op":"grant","asset":"gems","amount":1}]}`
	if _, err := c.insist(0, "players/jeweller/commit", grant); err == nil {
		t.Fatal("an asset was granted before it was published")
	}
	source := strings.Replace(config, "assets: {", "assets: {gems: {}, ", 1)
	published := c.must(t, "config/publish", fmt.Sprintf(`{"source":{"yaml":%q}}`, source)).Version
	for i := range c {
		// A player's calls run on their usual node, so it takes many players to try every node.
		binary.Eventually(t, func() error {
			for player := range 10 {
				if _, err := c.insist(i, fmt.Sprintf("players/jeweller%d-%d/commit", i, player), grant); err != nil {
					return err
				}
			}
			if live := c[i:i+1].must(t, "config", "").Version; live != published {
				return fmt.Errorf("node %d runs %q, not %q", i, live, published)
			}
			return nil
		})
	}
}
