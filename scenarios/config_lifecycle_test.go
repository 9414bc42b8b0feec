package scenarios

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/store"
)

func lifecycleOffer(coins string) string { return "offers: {free: {give: {coins: " + coins + "}}}\n" }

// lifecycleRuns checks which config a node really runs.
func lifecycleRuns(n *apitest.Node, coins string) {
	n.T.Helper()
	n.Call("p", "offers", "").Has("/offers/free/give/coins", coins)
}

func TestConfigIsPublishedComparedAndRolledBack(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, lifecycleOffer("1"))
	n.Call("", "config/rollback", "{}").Refused(404, "not_found")
	one := n.Call("", "config", "").Has("/origin", `"file"`).Get("/version")
	offerBuy(n.Client, "free", 1).OK()
	two := rewardPublish(n, lifecycleOffer("20")).Has("/revision", "2").Get("/version")
	rewardPublish(n, lifecycleOffer("20")).Has("/revision", "2")
	offerBuy(n.Client, "free", 2).OK()
	diff := n.Call("", "config/diff?from="+one.Text(), "").OK().Get("/diff").Text()
	if !strings.Contains(diff, "-"+lifecycleOffer("1")) || !strings.Contains(diff, "+"+lifecycleOffer("20")) {
		t.Errorf("the diff is %q", diff)
	}
	n.Call("", "config/rollback", "{}").Has("/version", string(one)).Has("/revision", "3").Has("/origin", `"rollback"`)
	offerBuy(n.Client, "free", 3).OK()
	n.State("p").Has("/balances/coins", "22")
	n.Call("", "config/rollback", `{"version":"000000000000"}`).Refused(404, "not_found")
	n.Call("", "config/rollback", `{"version":%s}`, two).Has("/revision", "4")
	lifecycleRuns(n, "20")
	n.Call("", "config/versions", "").Has("/versions/0/version", string(two)).Has("/versions/3/version", string(one))
	if yaml := n.Call("", "config?version="+one.Text(), "").Get("/source/yaml").Text(); yaml != n.Named(n.Options.Keep.ConfigYAML) {
		t.Errorf("the first version reads %q", yaml)
	}

	commits, err := journal.History(t.Context(), n.Store, n.Game+"/dev/p/p", 1, 3)
	if err != nil || len(commits) != 3 {
		t.Fatal(len(commits), err)
	}
	for i, want := range []string{one.Text(), two.Text(), one.Text()} {
		if commits[i].Config != want {
			t.Errorf("commit %d names the config %s, want %s", i+1, commits[i].Config, want)
		}
	}
}

func TestInvalidConfigLeavesTheLiveOne(t *testing.T) {
	t.Parallel()
	options := rewardOptions(lifecycleOffer("1"))
	options.Keep.WebhookSecret = ""
	n := apitest.Start(t, options)
	for _, yaml := range []string{
		lifecycleOffer("-1"), lifecycleOffer("9007199254740992"), "offers: [", "products: {p: {give: {worm: 11}}}",
		"codes: {OLD: {give: {coins: 1}, until: 2020-01-01T00:00:00Z}}", deliveryListen(t).policy(1),
	} {
		rewardPublish(n, yaml).Refused(422, "invalid_config")
	}
	n.Call("", "config/publish", `{"source":{"yaml":"game: another"}}`).Refused(422, "invalid_config")
	n.AsPlayer("p").Call("", "config/publish", `{"source":{"yaml":"game: %s"}}`, n.Game).Refused(403, "forbidden")
	n.Call("", "config", "").Has("/revision", "1")
	lifecycleRuns(n, "1")
}

func TestRestartPublishesItsFileOnlyIfThatChanged(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, lifecycleOffer("1"))
	rewardPublish(n, lifecycleOffer("2")).OK()
	n.Restart()
	lifecycleRuns(n, "2")
	n.Options.Keep.ConfigYAML = rewardAssets + lifecycleOffer("3")
	n.Restart()
	lifecycleRuns(n, "3")
	n.Call("", "config/rollback", "{}").OK()
	n.Restart()
	lifecycleRuns(n, "2")
}

func TestExpiredEntriesNeverStopARestart(t *testing.T) {
	t.Parallel()
	const expired = `codes: {OLD: {give: {coins: 1}, until: 2021-01-01T00:00:00Z}}
calendars: {old: {reset: {at: "04:00", zone: Asia/Tokyo}, until: 2021-01-01T00:00:00Z}}
`
	n := rewardNode(t, "")
	// The file is first read while its entries are still on.
	n.Call("", "dev/clock", `{"now":"2020-01-01T00:00:00Z"}`).OK()
	source := n.Engine.Config().Source
	source.YAML = n.Named(rewardAssets + expired + lifecycleOffer("1"))
	if _, err := n.Engine.Reload(t.Context(), source); err != nil {
		t.Fatal(err)
	}
	restartWith := func(coins string) {
		n.Options.Keep.ConfigYAML = rewardAssets + expired + lifecycleOffer(coins)
		n.Restart()
		lifecycleRuns(n, coins)
	}
	restartWith("1")
	restartWith("2")
	rewardPublish(n, strings.Replace(expired, "coins: 1", "coins: 5", 1)).Refused(422, "invalid_config")
	rewardPublish(n, "").OK()
	restartWith("3")
	rewardPublish(n, "").OK()
	n.Call("", "config/rollback", "{}").OK()
	lifecycleRuns(n, "3")
}

func TestPublishedConfigReachesASecondNode(t *testing.T) {
	t.Parallel()
	a, b := rewardPair(t, lifecycleOffer("1"))
	version := rewardPublish(a, lifecycleOffer("2")).Get("/version").Text()
	apitest.Eventually(t, "the new config", func() bool { return b.Engine.Config().Version == version })
	lifecycleRuns(b, "2")
	lifecycleRuns(a.Peer(), "2")
}

func TestPublishWhoseWriteGoesUnansweredTakesHold(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, lifecycleOffer("1"))
	var once atomic.Bool
	n.Store.OnAppend(func(store.Append) faultystore.Fault {
		if once.Swap(true) {
			return faultystore.None
		}
		return faultystore.LoseReply
	})
	rewardPublish(n, lifecycleOffer("2")).OK().Has("/revision", "2")
	lifecycleRuns(n, "2")
}

func TestRemovingAnAssetOrTrackDestroysNothing(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, "tracks: {t: {curve: [5], rewards: {2: {give: {gems: 1}}}}}")
	n.Call("p", "commit", `{"key":"1","ops":[{"op":"xp","track":"t","amount":7}]}`).OK()
	n.Call("p", "inbox", `{"key":"2","give":{"gems":10},"xp":[{"track":"t","amount":1}]}`).OK()
	n.Call("", "config/publish", `{"source":{"yaml":"game: %s"}}`, n.Game).OK()
	rewardCrash(n)
	n.Call("p", "commit", `{"key":"3","ops":[{"op":"spend","asset":"gems","amount":1}]}`).Refused(422, "not_in_config")
	n.Call("p", "commit", `{"key":"4","ops":[{"op":"set","path":"/x","value":1}]}`).OK()
	n.State("p").Has("/balances/gems", "11").Has("/xp/t/self/total", "8")
	n.Call("", "config/rollback", "{}").OK()
	n.Call("p", "session", `{"holder":"h"}`).Has("/state/balances/gems", "11").Has("/state/xp/t/self/level", "2")
}
