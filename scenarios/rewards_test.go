package scenarios

import (
	"log/slog"
	"slices"
	"sync"
	"testing"

	"github.com/playerkeep/playerkeep"
	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/store"
)

const (
	rewardAssets = "assets: {coins: {}, gems: {}, worm: {max: 10}}\n"
	rewardDaily  = `calendars:
  daily:
    reset: {at: "00:00"}
    rewards: [{id: a, give: {coins: 10}}, {id: b, give: {coins: 20}}, {id: c, give: {coins: 30}}]
`
	rewardClaim  = "calendars/daily/claim"
	rewardSecret = "whsec_cGxheWVya2VlcC10ZXN0LXNpZ25pbmctc2VjcmV0"
)

var rewardSilence = slog.New(slog.DiscardHandler)

func rewardOptions(yaml string) apitest.Options {
	return apitest.Options{Keep: playerkeep.Options{ConfigYAML: rewardAssets + yaml, Dev: true, WebhookSecret: rewardSecret}}
}

// rewardNode starts a game whose clock stands at noon on 1 May 2126.
func rewardNode(t *testing.T, yaml string) *apitest.Node {
	t.Helper()
	n := apitest.Start(t, rewardOptions(yaml))
	rewardClock(n, "05-01T12:00:00")
	return n
}

func rewardPair(t *testing.T, yaml string) (a, b *apitest.Node) {
	t.Helper()
	options := rewardOptions(yaml)
	options.Shared = true
	a = apitest.Start(t, options)
	b = a.Peer()
	rewardClock(a, "05-01T12:00:00")
	rewardClock(b, "05-01T12:00:00")
	return a, b
}

func rewardClock(n *apitest.Node, in2126 string) {
	n.Call("", "dev/clock", `{"now":"2126-%sZ"}`, in2126).OK()
}

func rewardPublish(n *apitest.Node, yaml string) apitest.Reply {
	return n.Call("", "config/publish", `{"source":{"yaml":%q}}`, n.Named(rewardAssets+yaml))
}

// rewardCrash restarts a node, and lets it write nothing on the way down.
func rewardCrash(n *apitest.Node) {
	n.Store.OnAppend(func(store.Append) faultystore.Fault { return faultystore.Fail })
	n.Store.OnCall(func(string) faultystore.Fault { return faultystore.Fail })
	n.Restart()
}

// rewardGrants checks how many lines of a cause the ledger has. A player who was never written has none.
func rewardGrants(c apitest.Client, player, cause string, want int) {
	c.T.Helper()
	var ledger struct {
		Lines []struct {
			Cause string `json:"cause"`
		} `json:"lines"`
	}
	reply := c.Call(player, "ledger", "")
	if reply.Status != 404 {
		if err := reply.OK().Body.Decode(&ledger); err != nil {
			c.T.Fatal(err)
		}
	}
	got := 0
	for _, line := range ledger.Lines {
		if line.Cause == cause {
			got++
		}
	}
	if got != want {
		c.T.Errorf("%s has %d ledger lines of %s, want %d: %s", player, got, cause, want, reply.Text)
	}
}

// rewardEvents checks how many events of a kind the nodes had for a call, and returns them.
func rewardEvents(kind diagnostics.Kind, call string, want int, nodes ...*apitest.Node) (events []diagnostics.Event) {
	nodes[0].T.Helper()
	for _, n := range nodes {
		events = append(events, n.Events(kind)...)
	}
	events = slices.DeleteFunc(events, func(event diagnostics.Event) bool { return event.Call != call })
	if len(events) != want {
		nodes[0].T.Fatalf("want %d %s events of %q, got %+v", want, kind, call, events)
	}
	return events
}

func rewardRace(count int, call func(i int) apitest.Reply) []apitest.Reply {
	replies := make([]apitest.Reply, count)
	var racers sync.WaitGroup
	for i := range replies {
		racers.Go(func() { replies[i] = call(i) })
	}
	racers.Wait()
	return replies
}

// rewardStoreUse leaves out the calls that background work makes whatever happens.
func rewardStoreUse(n *apitest.Node) (calls int) {
	for _, method := range []string{"Load", "Keys", "History", "Append", "List", "Put"} {
		calls += n.Store.Calls(method)
	}
	return calls
}
