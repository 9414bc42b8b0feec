//go:build unix

package nodes

import (
	"crypto/rand"
	"fmt"
	"math"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
)

func (c cluster) testFaults(t *testing.T) {
	var replicas []*replica
	for i := range loadPlayers {
		replicas = append(replicas, follow(t, c[i%len(c)], loadPlayer(i)))
	}
	l := startLoad(t, c)
	binary.Eventually(t, func() error { return l.made(100) })
	var races sync.WaitGroup
	defer races.Wait()
	raceClaims := func(player string) {
		races.Go(func() { c.raceClaims(t, player, 0) })
		time.Sleep(5 * time.Millisecond) // So that the fault meets claims in flight.
	}

	raceClaims("killed")
	timeMove(t, "kill -9", c[0].Kill, func() { c[1:].writeEverywhere(t) })
	c[0].Start()
	timeMove(t, "a new node", func() {}, func() {
		if c.writeEverywhere(t); c[0].metric("playerkeep_commits_total") < 1 {
			t.Error("a new node took no players")
		}
	})

	raceClaims("frozen")
	frozen := time.Now()
	timeMove(t, "SIGSTOP", func() { c[1].Signal(syscall.SIGSTOP) }, func() { cluster{c[0], c[2]}.writeEverywhere(t) })
	time.Sleep(time.Until(frozen.Add(2 * lease)))
	timeMove(t, "SIGCONT", func() { c[1].Signal(syscall.SIGCONT) }, func() { c.writeEverywhere(t) })

	raceClaims("cut")
	// The others would keep a node whose driver had found a way round the proxy, and this would fail.
	timeMove(t, "a cut link to the database", func() { c[2].link.cut.Store(true) }, func() {
		// The node that is cut off counts only the other two as well, and sends its callers to them.
		c.awaitSize(t, 2)
		c.write(t)
	})
	timeMove(t, "the link's return", func() { c[2].link.cut.Store(false) }, func() { c.writeEverywhere(t) })

	c[0].link.slow(100 * time.Millisecond)
	raceClaims("slow")
	time.Sleep(1500 * time.Millisecond)
	c[0].link.reset()
	time.Sleep(500 * time.Millisecond)
	c[0].link.slow(0)
	c.writeEverywhere(t)
	binary.Eventually(t, func() error { return l.made(600) })
	l.stop()
	races.Wait()

	l.checkHistories(t)
	for _, r := range replicas {
		binary.Eventually(t, r.matchesServer)
	}
}

func timeMove(t *testing.T, cause string, begin, await func()) {
	t.Helper()
	start := time.Now()
	begin()
	await()
	took := time.Since(start).Round(10 * time.Millisecond)
	if t.Logf("after %s, players moved in %v", cause, took); took > moveBound {
		t.Errorf("that is more than %v", moveBound)
	}
}

// write commits to enough players that every node is the usual one of some.
func (c cluster) write(t *testing.T) {
	body := fmt.Sprintf(`{"key":%q,"ops":[{"op":"grant","asset":"coins","amount":1}]}`, rand.Text())
	together(24, func(i int) {
		if _, err := c.insist(i, fmt.Sprintf("players/probe%d/commit", i), body); err != nil {
			t.Errorf("a commit did not get through: %v", err)
		}
	})
}

// writeEverywhere returns once these nodes share all players among themselves, and serve them.
func (c cluster) writeEverywhere(t *testing.T) {
	c.settle(t)
	c.write(t)
}

// checkHistories also waits until each player has what they were given, less what they gave.
func (l *load) checkHistories(t *testing.T) {
	pearls, outcomes := map[string]int{}, map[string]int{}
	for i := range loadPlayers {
		name := loadPlayer(i)
		binary.Eventually(t, func() error { return l.send(l.cluster[i%len(l.cluster)], name, event{verb: read}) })
		history := l.settled(t, name)
		outcomes["unknown, to no effect"] += len(l.histories[name]) - len(history)
		for _, e := range history {
			switch {
			case e.code != "":
				outcomes[e.code]++
			case e.duplicate:
				outcomes["duplicate"]++
			case e.ended == math.MaxInt64:
				outcomes["unknown, but landed"]++
			default:
				outcomes["ok"]++
			}
			if e.verb == gift && e.code == "" && !e.duplicate {
				pearls[name] -= e.amount
				pearls[e.to] += e.amount
			}
		}
		if result := check(history); result != porcupine.Ok {
			t.Errorf("the history of %s is %s:", name, result)
			for _, e := range history {
				t.Logf("%+v", e)
			}
		}
		doctored := slices.Clone(history)
		if doctored[len(doctored)-1].count = -1; check(doctored) != porcupine.Illegal {
			t.Errorf("the history of %s passes with a wrong last read", name)
		}
	}
	t.Logf("the calls checked: %v", outcomes)
	for _, outcome := range []string{"ok", "duplicate", "insufficient", "session_lost", "session_held"} {
		if outcomes[outcome] == 0 || len(pearls) == 0 {
			t.Errorf("the load was too thin: %d players had gifts, and %d calls ended as %q", len(pearls), outcomes[outcome], outcome)
		}
	}
	for name, gained := range pearls {
		binary.Eventually(t, func() error {
			if has := l.cluster.must(t, "players/"+name, "").Balances["pearls"]; has != startPearls+gained {
				return fmt.Errorf("%s has %d pearls, and the gifts add up to %d", name, has, startPearls+gained)
			}
			return nil
		})
	}
}
