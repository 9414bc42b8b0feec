//go:build unix

package nodes

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
)

// testRollingRestart has holders flush and poll through whichever node answers, while each is replaced.
func (c cluster) testRollingRestart(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	var holders sync.WaitGroup
	defer holders.Wait()
	defer stop()
	flushed := make([]int, 12)
	for i := range flushed {
		path := fmt.Sprint("players/held", i)
		session := c.must(t, path+"/session", fmt.Sprintf(`{"holder":"h%d","lease_ms":30000}`, i)).Session
		holders.Go(func() {
			for ctx.Err() == nil {
				if _, err := c.insist(i, fmt.Sprintf("holders/h%d/feed", i), `{"wait_ms":1000}`); err != nil {
					t.Errorf("a poll in a rolling restart: %v", err)
					return
				}
			}
		})
		holders.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(30 * time.Millisecond) {
				body := fmt.Sprintf(`{"session":%q,"flush":%d,"ops":[{"op":"increment","path":"/count","by":1}]}`, session, flushed[i]+1)
				if _, err := c.insist(i, path+"/commit", body); err != nil {
					t.Errorf("a flush in a rolling restart: %v", err)
					return
				}
				flushed[i]++
			}
			if _, err := c.insist(i, path+"/state?session="+session, ""); err != nil {
				t.Errorf("the session after a rolling restart: %v", err)
			}
		})
	}
	for _, n := range c {
		start := time.Now()
		n.Signal(syscall.SIGTERM)
		if code := n.Wait(); code != 0 || strings.Contains(n.Output(), "cut off") {
			t.Errorf("a node exited %d after SIGTERM:\n%s", code, n.Output())
		}
		t.Logf("after SIGTERM, a node exited in %v", time.Since(start).Round(10*time.Millisecond))
		n.Start()
		c.settle(t)
	}
	stop()
	holders.Wait()
	for i, acknowledged := range flushed {
		if stored := c.must(t, fmt.Sprint("players/held", i), "").Data.Count; stored != acknowledged || stored == 0 {
			t.Errorf("%d flushes were acknowledged, and %d are stored", acknowledged, stored)
		}
	}
}

// testWorkLeftBehind kills a node that has just acknowledged gifts and XP. Its slow link keeps it from
// passing them on first. Reading a player would do the work, so the test watches the list of players.
func (c cluster) testWorkLeftBehind(t *testing.T) {
	const players = 40
	var requests []string
	for i := range players {
		requests = append(requests,
			fmt.Sprintf(`{"player":"giver%d","call":"commit","body":{"key":"k","ops":[{"op":"send","to":"taker%[1]d","give":{"pearls":3}}]}}`, i),
			fmt.Sprintf(`{"player":"earner%d","call":"inbox","body":{"key":"k","xp":[{"track":"angler","amount":4}]}}`, i))
	}
	c[0].link.slow(50 * time.Millisecond)
	c[:1].must(t, "batch", `{"requests":[`+strings.Join(requests, ",")+`]}`)
	c[0].link.cut.Store(true)
	c[0].Kill()
	c[0].link.reset()

	killed, survivors := time.Now(), c[1:]
	waiting := func(prefix string) int { return players - len(survivors.must(t, "players?prefix="+prefix, "").Players) }
	giftsLeft, xpLeft := waiting("taker"), waiting("earner")
	if t.Logf("a killed node left %d gifts and %d players' XP", giftsLeft, xpLeft); giftsLeft+xpLeft == 0 {
		t.Error("that leaves nothing to test")
	}
	binary.Eventually(t, func() error {
		if gifts, xp := waiting("taker"), waiting("earner"); gifts+xp > 0 {
			time.Sleep(200 * time.Millisecond)
			return fmt.Errorf("%d gifts and %d players' XP still wait", gifts, xp)
		}
		return nil
	})
	t.Logf("the others finished them in %v", time.Since(killed).Round(10*time.Millisecond))
	for i := range players {
		gave := startPearls - survivors.must(t, fmt.Sprint("players/giver", i), "").Balances["pearls"]
		took := survivors.must(t, fmt.Sprint("players/taker", i), "").Balances["pearls"] - startPearls
		earned := survivors.must(t, fmt.Sprint("players/earner", i), "").XP["angler"]["self"].Total
		if gave != 3 || took != 3 || earned != 4 {
			t.Errorf("number %d gave %d, took %d and earned %d", i, gave, took, earned)
		}
	}
}
