package scenarios

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/playerkeep/playerkeep"
	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/store"
)

func clusterOf(t *testing.T, size int) []*apitest.Node {
	nodes := []*apitest.Node{apitest.Start(t, apitest.Options{Shared: true, Clustered: true})}
	for len(nodes) < size {
		nodes = append(nodes, nodes[0].Peer())
	}
	clusterSettles(t, size, nodes...)
	return nodes
}

func clusterSettles(t *testing.T, size int, nodes ...*apitest.Node) {
	for _, node := range nodes {
		apitest.Eventually(t, fmt.Sprint(size, " nodes"), func() bool {
			return strings.Contains(node.Do(http.MethodGet, "/metrics", "").Text, fmt.Sprintf("\nplayerkeep_nodes %d\n", size))
		})
	}
}

func clusterGrant(node *apitest.Node, player, key string) apitest.Reply {
	return node.Call(player, "commit", `{"key":%q,"ops":[{"op":"grant","asset":"coins","amount":1}]}`, key)
}

// clusterPlayerOf finds a player whose usual node is home.
func clusterPlayerOf(home *apitest.Node) string {
	for i := 0; ; i++ {
		player, before := fmt.Sprint(home.Engine.Holder(), i), len(home.Events(diagnostics.Committed))
		if clusterGrant(home, player, "first").OK(); len(home.Events(diagnostics.Committed)) > before {
			return player
		}
	}
}

func TestClusterServesEachPlayerFromOneNode(t *testing.T) {
	t.Parallel()
	nodes := clusterOf(t, 3)
	for player := range 40 {
		for i, node := range nodes {
			clusterGrant(node, fmt.Sprint("p", player), fmt.Sprint(i)).Has("/seq", fmt.Sprint(i+1))
		}
	}
	homes := map[string]*apitest.Node{}
	for _, node := range nodes {
		commits := node.Events(diagnostics.Committed)
		if len(commits) == 0 || len(node.Events(diagnostics.StoreWarning)) > 0 {
			t.Errorf("a node made %d commits, with the warnings %v", len(commits), node.Events(diagnostics.StoreWarning))
		}
		for _, commit := range commits {
			if home := homes[commit.Player]; home != nil && home != node {
				t.Errorf("two nodes served %s", commit.Player)
			}
			homes[commit.Player] = node
		}
	}
}

func TestClusterForwardsRefusalsAndTokensWhole(t *testing.T) {
	t.Parallel()
	nodes := clusterOf(t, 2)
	player := clusterPlayerOf(nodes[0])
	client := nodes[1].AsPlayer(player)
	client.State(player).Has("/data/luck", "").Has("/balances/coins", "101")
	client.Call(player, "commit", `{"key":"k","ops":[{"op":"grant","asset":"coins","amount":1}]}`).Refused(403, "forbidden")
	client.Call(player, "offers/dig", `{"key":"a"}`).OK()
	if client.Call(player, "offers/dig", `{"key":"b"}`).Refused(409, "cooldown").Header.Get("Retry-After") == "" {
		t.Error("the wait was lost on the way")
	}
	for _, credential := range []string{"", apitest.ServerKey, client.Credential} {
		if status := nodes[0].As(credential).Do(http.MethodGet, "/v1/node", "").Status; status != http.StatusUnauthorized {
			t.Errorf("the nodes' own route answered %d", status)
		}
	}
}

func TestClusterReplicaFollowsThroughAnotherNodeAndOutlivesIt(t *testing.T) {
	t.Parallel()
	nodes := clusterOf(t, 3)
	home, edge, other := nodes[0], nodes[1], nodes[2]
	player := clusterPlayerOf(home)
	replica := edge.AsPlayer(player).Follow()
	replica.Next().Has("/type", `"snapshot"`).Has("/state/data/luck", "")
	clusterGrant(other, player, "a").OK()
	replica.Next().Has("/seq", "2").Has("/patch/0/value", "102")
	other.Call(player, "inbox", `{"key":"xp","xp":[{"track":"angler","amount":1}]}`).OK()
	replica.Next().Has("/seq", "3").Has("/patch/0/path", `"/xp/angler"`)

	home.Stop()
	clusterGrant(other, player, "b").OK()
	replica.Next().Has("/type", `"patch"`).Has("/seq", "4").Has("/patch/0/value", "103")
}

func TestClusterHandsOverBetweenHoldersOnDifferentNodes(t *testing.T) {
	t.Parallel()
	nodes := clusterOf(t, 3)
	lastWrite := playerkeep.SessionOptions[map[string]any]{StealAfter: time.Hour, BeforeRelease: func(tx *playerkeep.Tx[map[string]any]) error {
		tx.Grant("coins", 1)
		return nil
	}}
	var keeps []*playerkeep.Keep
	for _, node := range nodes {
		remote, err := playerkeep.Dial(t.Context(), node.URL, apitest.ServerKey, playerkeep.DialOptions{})
		if err != nil {
			t.Fatal(err)
		}
		defer remote.Close()
		keeps = append(keeps, remote, node.Keep)
	}
	for _, keep := range keeps {
		if _, err := playerkeep.OpenSession(t.Context(), keep, "p", lastWrite); err != nil {
			t.Fatal(err)
		}
	}
	nodes[0].State("p").Has("/balances/coins", "105")
}

func TestEmbeddedGamesHandOverThroughTheStoreAlone(t *testing.T) {
	t.Parallel()
	first := apitest.Start(t, apitest.Options{Shared: true})
	held, err := playerkeep.OpenSession(t.Context(), first.Keep, "p", playerkeep.SessionOptions[struct{}]{StealAfter: time.Hour})
	if err == nil {
		_, err = playerkeep.OpenSession[struct{}](t.Context(), first.Peer().Keep, "p")
	}
	if err != nil {
		t.Fatal(err)
	}
	<-held.Done()
}

func TestClusterKeepsSessionsThroughARollingRestart(t *testing.T) {
	t.Parallel()
	nodes := clusterOf(t, 3)
	sessions := map[string]string{}
	for i := range 12 {
		player := fmt.Sprint("p", i)
		sessions[player] = nodes[0].Call(player, "session", `{"holder":"h"}`).OK().Get("/session").Text()
	}
	for round, node := range nodes {
		node.Restart()
		for player, session := range sessions {
			nodes[(round+1)%3].Call(player, "commit", `{"session":%q,"flush":%d,"ops":[{"op":"increment","path":"/n","by":1}]}`, session, round+1).OK()
		}
	}
	for player := range sessions {
		nodes[0].State(player).Has("/data/n", "3")
	}
}

func TestClusterTakesThePlayersOfANodeThatLostItsStore(t *testing.T) {
	t.Parallel()
	nodes := clusterOf(t, 2)
	player := clusterPlayerOf(nodes[0])
	nodes[0].Store.OnAppend(func(store.Append) faultystore.Fault { return faultystore.Fail })
	nodes[0].Store.OnCall(func(string) faultystore.Fault { return faultystore.Fail })
	clusterGrant(nodes[1], player, "a").Refused(503, "unavailable")
	clusterSettles(t, 1, nodes[1])
	clusterGrant(nodes[1], player, "a").Has("/seq", "2")
	// Its own callers are served too, by the node that still can.
	clusterSettles(t, 1, nodes[0])
	clusterGrant(nodes[0], player, "b").Has("/seq", "3")
}

func TestClusterStaysWholeWhenEveryNodeLosesTheStore(t *testing.T) {
	t.Parallel()
	nodes := clusterOf(t, 2)
	for _, node := range nodes {
		node.Store.OnCall(func(string) faultystore.Fault { return faultystore.Fail })
	}
	time.Sleep(6 * time.Second) // Longer than a listing may stay the same.
	clusterSettles(t, 2, nodes...)
}

// clusterHeld returns once a call is inside the store, and lets it go on when release is called.
func clusterHeld(node *apitest.Node, call func()) (release func()) {
	entered, released := make(chan struct{}, 1), make(chan struct{})
	node.Store.OnAppend(func(store.Append) (none faultystore.Fault) {
		select {
		case entered <- struct{}{}:
		default:
		}
		<-released
		return none
	})
	go call()
	<-entered
	return func() { close(released) }
}

func TestClusterAnswersForwardedCallsBeforeItStops(t *testing.T) {
	t.Parallel()
	nodes := clusterOf(t, 2)
	player, answered := clusterPlayerOf(nodes[0]), make(chan apitest.Reply, 1)
	release := clusterHeld(nodes[0], func() { answered <- clusterGrant(nodes[1], player, "a") })
	time.AfterFunc(time.Second, release)
	nodes[1].Handler.Shutdown(t.Context())
	(<-answered).OK().Has("/seq", "2")
}

func TestClusterEndsForwardedWaitsWhenItStops(t *testing.T) {
	t.Parallel()
	nodes := clusterOf(t, 2)
	player, answered := clusterPlayerOf(nodes[0]), make(chan apitest.Reply, 1)
	nodes[0].Call(player, "session", `{"holder":"first","steal_after_ms":600000,"lease_ms":600000}`).OK()
	go func() { answered <- nodes[1].Call(player, "session", `{"holder":"second"}`) }()
	nodes[0].Do(http.MethodPost, "/v1/holders/first/feed", `{"wait_ms":20000}`).Has("/events/0/type", `"handover"`)
	nodes[1].Engine.Drain()
	(<-answered).Refused(503, "unavailable")
}

func TestClusterMovesAPollWhoseNodeStops(t *testing.T) {
	t.Parallel()
	nodes := clusterOf(t, 3)
	sessions, feeds := map[string]string{}, map[string]chan apitest.Reply{}
	for i := range 24 {
		holder, feed := fmt.Sprint("h", i), make(chan apitest.Reply, 1)
		sessions[holder], feeds[holder] = nodes[0].Call(holder, "session", `{"holder":%q,"lease_ms":600000}`, holder).OK().Get("/session").Text(), feed
		go func() { feed <- nodes[0].Do(http.MethodPost, "/v1/holders/"+holder+"/feed", `{"wait_ms":20000}`) }()
	}
	nodes[1].Stop()
	clusterSettles(t, 2, nodes[0], nodes[2])
	for holder, feed := range feeds {
		clusterGrant(nodes[0], holder, "a").OK()
		if polled := (<-feed).OK(); !strings.Contains(polled.Text, `"reset":true`) {
			polled.Has("/events/0/session", fmt.Sprintf("%q", sessions[holder]))
		}
	}
}
