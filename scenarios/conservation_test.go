package scenarios

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/store"
)

const economyConfig = "assets: {coins: {start: 60}, pearls: {start: 9}}\ntracks: {angler: {curve: [5, 9]}}"

var economyPlayers = []string{"a", "b", "c", "d"}

// economyOdds is how many calls of a method there are to one run of faults.
var economyOdds = map[string]int{"Put": 4, "Append": 12, "Delete": 4}

// economy is a game under faults, with a tally of what its callers were told.
type economy struct {
	t      *testing.T
	nodes  []*apitest.Node
	stores []*faultystore.Store
	faulty atomic.Bool

	mu     sync.Mutex
	faults *rand.Rand
	// unsure holds the calls that got no clear answer, and matches those that can be repeated at any time.
	unsure, matches []economyCall
	minted          int64
	xp              map[[2]string]int64
	seen            map[string]int
}

type economyCall struct{ player, name, body, kind string }

// The seed fixes the calls and the run of faults. Which call meets which fault is up to the scheduler.
func TestAssetsAreConservedAndXPIsExactUnderFaults(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		nodes := 1 + int(seed%2)
		t.Run(fmt.Sprintf("seed %d on %d nodes", seed, nodes), func(t *testing.T) {
			t.Parallel()
			e := startEconomy(t, seed, nodes)
			for round := range uint64(4) {
				e.playRound(seed, round)
			}
			e.settle()
			e.audit()
		})
	}
}

func startEconomy(t *testing.T, seed uint64, nodes int) *economy {
	options := apitest.Options{Shared: nodes > 1}
	options.Keep.ConfigYAML = economyConfig
	if seed%3 == 2 {
		options.Keep.CacheBytes = 1 // Every player is evicted after every turn.
	}
	e := &economy{t: t, faults: rand.New(rand.NewPCG(seed, 0)), xp: map[[2]string]int64{}, seen: map[string]int{}}
	if e.nodes = append(e.nodes, apitest.Start(t, options)); nodes > 1 {
		e.nodes = append(e.nodes, e.nodes[0].Peer())
	}
	for _, player := range economyPlayers {
		e.nodes[0].Call(player, "commit", `{"key":"join","ops":[{"op":"set","path":"/joined","value":true}]}`).OK()
	}
	for _, n := range e.nodes {
		e.afflict(n)
	}
	e.faulty.Store(true)
	return e
}

func (e *economy) afflict(n *apitest.Node) {
	// A method fails several times in one way, or the engine's own retries would hide nearly every fault.
	coming := map[string][]faultystore.Fault{}
	pick := func(method string) (fault faultystore.Fault) {
		e.mu.Lock()
		defer e.mu.Unlock()
		if len(coming[method]) == 0 && e.faults.IntN(cmp.Or(economyOdds[method], 30)) == 0 {
			kind := []faultystore.Fault{faultystore.Fail, faultystore.LoseReply, faultystore.Late}[e.faults.IntN(3)]
			coming[method] = slices.Repeat([]faultystore.Fault{kind}, 1+e.faults.IntN(5))
		}
		if run := coming[method]; len(run) > 0 && e.faulty.Load() {
			fault, coming[method] = run[0], run[1:]
		}
		return fault
	}
	n.Store.OnAppend(func(store.Append) faultystore.Fault { return pick("Append") })
	n.Store.OnCall(pick)
	e.stores = append(e.stores, n.Store)
}

func (e *economy) playRound(seed, round uint64) {
	var callers sync.WaitGroup
	for caller := range uint64(4) {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 1+round*10+caller))
			for i := range 12 {
				e.act(random, fmt.Sprint(round, "-", caller, "-", i))
			}
		})
	}
	callers.Wait()
	// A crash: the node writes nothing more, and what it had sent may still land.
	n := e.nodes[int(round)%len(e.nodes)]
	_ = n.Store.Close()
	n.Stop()
	if !n.Options.Shared || round%2 == 0 {
		n.Store.LandLate()
	}
	n.Restart()
	e.afflict(n)
}

func (e *economy) act(random *rand.Rand, key string) {
	n := e.nodes[random.IntN(len(e.nodes))]
	player, other := economyPlayers[random.IntN(4)], economyPlayers[random.IntN(4)]
	amount, choice := 1+random.Int64N(20), random.IntN(1000)
	switch action := random.IntN(12); action {
	case 0, 1, 2, 3:
		e.try(n, economyCall{player, "commit", fmt.Sprintf(`{"key":%q,"ops":[{"op":"send","to":%q,"give":{"coins":%d,"pearls":1}%s}]}`,
			key, other, amount, []string{"", `,"body":{}`}[action%2]), "send"})
	case 4, 5:
		// An append is repeated until it is accepted, so it counts from now.
		at := time.Now().Add(-time.Duration(choice) * time.Hour).Format(time.RFC3339)
		match := economyCall{player, "inbox", fmt.Sprintf(`{"key":%q,"at":%q,"xp":[{"track":"angler","subject":%q,"amount":%d}],"give":{"coins":%[4]d}}`, key, at, other, amount), "match"}
		e.mu.Lock()
		e.matches, e.minted = append(e.matches, match), e.minted+amount
		e.xp[[2]string{player, other}] += amount
		e.mu.Unlock()
		e.try(n, match)
	case 6, 7:
		e.mu.Lock()
		matches := e.matches
		e.mu.Unlock()
		if len(matches) > 0 {
			e.try(n, matches[choice%len(matches)])
		}
	case 8, 9:
		page := n.Call(player, "messages", "")
		if id := page.Get("/messages/0/id"); id != "" {
			op := "consume"
			if action == 8 && page.Get("/messages/0/returned") == "" {
				op = "decline"
			}
			e.try(n, economyCall{player, "commit", fmt.Sprintf(`{"key":%q,"ops":[{"op":%q,"message":%s}]}`, key, op, id), op})
		}
	case 10:
		e.stores[choice%len(e.stores)].LandLate()
	case 11:
		n.Engine.Sweep()
	}
}

func (e *economy) try(n *apitest.Node, call economyCall) {
	reply := n.Call(call.player, call.name, "%s", call.body)
	e.mu.Lock()
	defer e.mu.Unlock()
	switch code := reply.Get("/code"); {
	case reply.Status == 503:
		e.unsure = append(e.unsure, call)
	case code != `"insufficient"` && code != `"message_gone"`:
		reply.OK()
		e.seen[call.kind]++
	}
}

// settle heals the store, repeats the unanswered calls, and waits until only messages are in transit.
func (e *economy) settle() {
	e.faulty.Store(false)
	for len(e.unsure) > 0 {
		call := e.unsure[0]
		e.unsure = e.unsure[1:]
		e.try(e.nodes[0], call)
	}
	for _, faulty := range e.stores {
		faulty.LandLate()
	}
	for _, player := range economyPlayers {
		// A marker whose commit never landed waits for the log to pass its number.
		for i := range 4 {
			e.nodes[0].Call(player, "commit", `{"key":"end%d","ops":[{"op":"increment","path":"/ends","by":1}]}`, i).OK()
		}
	}
	apitest.Eventually(e.t, "outboxes and tails are empty", func() bool {
		waiting := 0
		for _, n := range e.nodes {
			n.Engine.Sweep()
		}
		for _, shelf := range []store.Shelf{store.Due, store.Tail} {
			for _, player := range economyPlayers {
				waiting += xpShelf(e.nodes[0], shelf, player)
			}
		}
		return waiting == 0
	})
}

func (e *economy) audit() {
	if e.seen["send"] == 0 || e.seen["match"] == 0 || e.seen["consume"]+e.seen["decline"] == 0 {
		e.t.Errorf("too little happened: %v", e.seen)
	}
	for _, n := range e.nodes {
		totals := map[string]int64{}
		for _, player := range economyPlayers {
			state, waiting := n.State(player), n.Call(player, "messages?limit=1000", "").OK()
			for _, asset := range []string{"coins", "pearls"} {
				totals[asset] += state.Int("/balances/" + asset)
				for i := 0; waiting.Get(fmt.Sprintf("/messages/%d", i)) != ""; i++ {
					totals[asset] += waiting.Int(fmt.Sprintf("/messages/%d/give/%s", i, asset))
				}
			}
			for _, subject := range economyPlayers {
				if got, want := state.Int("/xp/angler/"+subject+"/total"), e.xp[[2]string{player, subject}]; got != want {
					e.t.Errorf("%s has %d XP for %s, want %d", player, got, subject, want)
				}
			}
		}
		if coins := 4*60 + e.minted; totals["coins"] != coins || totals["pearls"] != 4*9 {
			e.t.Errorf("players and transit hold %v, want %d coins and %d pearls", totals, coins, 4*9)
		}
	}
}
