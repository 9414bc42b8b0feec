//go:build unix

package nodes

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
	"github.com/playerkeep/playerkeep/internal/problem"
)

// race makes 100 calls at once over all nodes, and counts their statuses and refusals.
func (c cluster) race(path func(i int) string, body string) map[string]int {
	var mu sync.Mutex
	counts := map[string]int{}
	together(100, func(i int) {
		answer, err := c.insist(i, path(i), body)
		if err != nil {
			answer.Status = problem.From(err).Code
		}
		mu.Lock()
		defer mu.Unlock()
		counts[answer.Status]++
	})
	return counts
}

// raceClaims wants at least so many "claimed". A fault can take the winner's answer, and its repeat is late.
func (c cluster) raceClaims(t *testing.T, player string, winners int) {
	counts := c.race(func(int) string { return "players/" + player + "/calendars/daily/claim" }, "{}")
	if claimed := counts["claimed"]; claimed < winners || claimed > 1 || counts["already_claimed"] != 100-claimed {
		t.Errorf("the claims of %s ended as %v", player, counts)
	}
	if has, err := c.insist(0, "players/"+player, ""); has.Balances["coins"] != startCoins+50 {
		t.Errorf("%s has %v (%v)", player, has.Balances, err)
	}
}

// testApart takes routing away. Every node then has a hot copy of every player, and only the store orders them.
func testApart(t *testing.T, database string) {
	nowhere := httptest.NewServer(http.NotFoundHandler())
	defer nowhere.Close()
	c := startCluster(t, database, strings.Replace(config, "game: nodes", "game: apart", 1), "--advertise", nowhere.URL)
	for _, n := range c {
		n.AwaitOutput("a node cannot be reached")
	}
	c.raceClaims(t, "claimant", 0)
	l := startLoad(t, c)
	binary.Eventually(t, func() error { return l.made(600) })
	l.stop()
	l.checkHistories(t)
}

func (c cluster) testCodes(t *testing.T) {
	counts := c.race(func(int) string { return "players/redeemer/codes" }, `{"code":"ONCE"}`)
	if !maps.Equal(counts, map[string]int{"redeemed": 1, "already_redeemed": 99}) {
		t.Errorf("one player's tries ended as %v", counts)
	}
	// These players live on all three nodes, which compete for the code's log.
	counts = c.race(func(i int) string { return fmt.Sprintf("players/redeemer%d/codes", i) }, `{"code":"FEW"}`)
	if counts["redeemed"]+counts["already_redeemed"] != 10 || counts["sold_out"] != 90 {
		t.Errorf("100 players' tries ended as %v", counts)
	}
	binary.Eventually(t, func() error {
		gained := map[int]int{}
		for i := range 100 {
			gained[c.must(t, fmt.Sprintf("players/redeemer%d?or_new=true", i), "").Balances["coins"]-startCoins]++
		}
		alone := c.must(t, "players/redeemer", "").Balances["coins"] - startCoins
		if alone != 7 || !maps.Equal(gained, map[int]int{7: 10, 0: 90}) {
			return fmt.Errorf("one player gained %d coins, and the others, by amount, %v", alone, gained)
		}
		return nil
	})
}
