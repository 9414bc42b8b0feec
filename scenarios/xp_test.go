package scenarios

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/level"
	"github.com/playerkeep/playerkeep/store"
)

func xpAppend(n *apitest.Node, player, key string, amount int64) {
	n.T.Helper()
	reply := n.Call(player, "inbox", `{"key":%q,"xp":[{"track":"angler","amount":%d}]}`, key, amount)
	if reply.Status != 202 {
		n.T.Errorf("append: got %d %s", reply.Status, reply.Text)
	}
}

func xpLog(n *apitest.Node, player string) string {
	return n.Game + "/" + n.Engine.Config().Generation + "/p/" + player
}

// xpShelf counts what the store holds, which a read through the API would change.
func xpShelf(n *apitest.Node, shelf store.Shelf, player string) int {
	records, err := n.Store.List(n.T.Context(), shelf, xpLog(n, player), "", 10_000)
	if err != nil {
		n.T.Fatal(err)
	}
	return len(records)
}

// xpPlant stores entries as another data centre would, with no word to the node.
func xpPlant(n *apitest.Node, player string, written time.Time, keys ...string) {
	var records []store.Record
	for i, key := range keys {
		entry := &journal.Entry{Scope: journal.InboxKeys, Key: key, AtMS: written.UnixMilli(), Cause: "inbox"}
		entry.XP = []config.XP{{Track: "angler", Amount: 1}}
		data, _ := journal.Encode(0, entry)
		records = append(records, store.Record{Shelf: store.Tail, Owner: xpLog(n, player), ID: store.QueueID(written, uint64(i)), Data: data})
	}
	if err := n.Store.Put(n.T.Context(), records); err != nil {
		n.T.Fatal(err)
	}
}

func xpPublish(n *apitest.Node, yaml string) string {
	n.T.Helper()
	yaml = "generation: " + n.Engine.Config().Generation + "\n" + yaml
	return n.Call("", "config/publish", `{"source":{"yaml":%q}}`, n.Named(yaml)).OK().Get("/version").Text()
}

func xpBatch(n *apitest.Node, count int, request func(i int) string) {
	n.T.Helper()
	requests := make([]string, count)
	for i := range requests {
		requests[i] = request(i)
	}
	if reply := n.Do("POST", "/v1/batch", `{"requests":[`+strings.Join(requests, ",")+`]}`).OK(); strings.Contains(reply.Text, `"code"`) {
		n.T.Fatalf("%.500s", reply.Text)
	}
}

func TestXPAppendNeedsNoReadAndNoLock(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	n.Call("held", "session", `{"holder":"a"}`).OK()
	n.Store.OnAppend(func(store.Append) faultystore.Fault { return faultystore.Fail })
	n.Store.OnCall(func(method string) faultystore.Fault {
		if method == "Put" {
			return faultystore.None
		}
		return faultystore.Fail
	})
	puts := n.Store.Calls("Put")
	for _, player := range []string{"held", "new"} {
		n.Call(player, "inbox", `{"key":"m1","xp":[{"track":"minis","subject":"gnoll","amount":5},{"track":"minis","subject":"crab","amount":1}],"give":{"coins":7}}`).OK()
	}
	if got := n.Store.Calls("Put") - puts; got != 2 {
		t.Errorf("two appends took %d writes", got)
	}
	n.Store.OnAppend(nil)
	n.Store.OnCall(nil)
	for _, player := range []string{"held", "new"} {
		apitest.Eventually(t, "the player can be read", func() bool { return n.Call(player, "state", "").Status == 200 })
		n.State(player).Has("/xp/minis/gnoll", `{"total":5,"level":3,"into_level":1,"to_next":5}`).Has("/xp/minis/crab/total", "1").Has("/balances/coins", "107")
	}
}

func TestXPOfWednesdayArrivesOnSaturdayTwice(t *testing.T) {
	t.Parallel()
	var options apitest.Options
	options.Keep.Dev = true
	n := apitest.Start(t, options)
	for _, day := range []string{"07", "08", "09"} {
		n.Call("", "dev/clock", `{"now":"2026-05-%sT12:00:00Z"}`, day).OK()
		xpAppend(n, "p", day, 1)
		n.Engine.Sweep()
	}
	for range 2 {
		n.Call("p", "inbox", `{"key":"wed","at":"2026-05-06T23:59:00Z","xp":[{"track":"angler","amount":5}],"give":{"coins":3}}`).OK()
		n.State("p").Has("/xp/angler/self/total", "8").Has("/balances/coins", "103").Has("/seq", "4")
	}
	n.Call("p", "xp/days?to=2026-05-07", "").Has("/days", `{"2026-05-06":{"angler":5},"2026-05-07":{"angler":1}}`)
	n.AsPlayer("p").Call("p", "xp/days?from=2026-05-09", "").Has("/days", `{"2026-05-09":{"angler":1}}`)
	n.Call("p", "xp/days?from=May", "").Refused(400, "invalid_request")
	n.Call("p", "ledger?track=angler", "").Has("/lines/0/at", `"2026-05-06T23:59:00Z"`).Has("/lines/0/key", `"wed"`)
	if warnings := n.Events(diagnostics.InboxWarning); len(warnings) > 0 {
		t.Errorf("an exact repeat raised %v", warnings)
	}
	metrics := n.Do("GET", "/metrics", "").Text
	for _, want := range []string{`inbox_lateness_seconds_bucket{le="86400"} 3`, "inbox_lateness_seconds_count 5", "rollup_lag_seconds_count 4", "rollups_waiting"} {
		if !strings.Contains(metrics, "playerkeep_"+want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
}

func TestXPBehindEarlierEntriesCountsOnce(t *testing.T) {
	t.Parallel()
	for _, shared := range []bool{false, true} {
		n := apitest.Start(t, apitest.Options{Shared: shared})
		xpAppend(n, "p", "new", 1)
		n.State("p")
		xpPlant(n, "p", time.Now().Add(-72*time.Hour), "old", "old", "new")
		if !shared {
			// With a roll-up already noted for the player, the sweep must still look in the store.
			n.Engine.Sweep()
		}
		n.State("p").Has("/xp/angler/self/total", "2")
		apitest.Eventually(t, "the entries are deleted", func() bool { return xpShelf(n, store.Tail, "p") == 0 })
	}
}

func TestXPRepeatWithOtherContentIsReported(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	xpAppend(n, "p", "m", 1)
	xpAppend(n, "p", "m", 9)
	n.State("p").Has("/xp/angler/self/total", "1")
	if warnings := n.Events(diagnostics.InboxWarning); len(warnings) == 0 || warnings[0].Player != "p" {
		t.Errorf("got the warnings %v", warnings)
	}
	n.Call("p", "commit", `{"key":"m","ops":[{"op":"xp","track":"angler","amount":2}]}`).OK().Has("/duplicate", "false")
}

func TestXPReachesAReplicaUnasked(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	n.Call("p", "commit", `{"key":"k","ops":[{"op":"grant","asset":"coins","amount":1}]}`).OK()
	replica := n.AsPlayer("p").Follow()
	replica.Next().Has("/type", `"snapshot"`)
	xpAppend(n, "p", "m", 12)
	if patch := replica.Next().Has("/type", `"patch"`).Has("/seq", "2"); !strings.Contains(patch.Text, `"level":2`) {
		t.Errorf("the patch shows no level: %s", patch.Text)
	}
}

func TestXPOfOfflinePlayersIsRolledUpWithoutAScan(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	xpBatch(n, 20, func(i int) string {
		return fmt.Sprintf(`{"player":"idle%d","call":"commit","body":{"key":"k","ops":[{"op":"grant","asset":"coins","amount":1}]}}`, i)
	})
	n.Store.OnAppend(func(store.Append) faultystore.Fault { return faultystore.Fail })
	xpAppend(n, "p", "m", 4)
	n.Restart()
	apitest.Eventually(t, "the start rolls up", func() bool { return xpShelf(n, store.Tail, "p") == 0 })
	if names, loads := n.Store.Calls("Names"), n.Store.Calls("Load"); names > 0 || loads >= 20 {
		t.Errorf("it listed players %d times, and made %d loads", names, loads)
	}
	xpAppend(n, "p", "next", 1)
	apitest.Eventually(t, "the worker rolls up", func() bool { return xpShelf(n, store.Tail, "p") == 0 })
	n.State("p").Has("/xp/angler/self/total", "5").Has("/seq", "2")
}

func TestXPTailOfThousandsIsReadWhole(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	keys := make([]string, 4000)
	for i := range keys {
		keys[i] = fmt.Sprint(i % 3000)
	}
	xpPlant(n, "p", time.Now(), keys...)
	apitest.Eventually(t, "all of it counts", func() bool { return n.Call("p", "state", "").Int("/xp/angler/self/total") >= 3000 })
	apitest.Eventually(t, "the tail is deleted", func() bool { return xpShelf(n, store.Tail, "p") == 0 })
	n.State("p").Has("/xp/angler/self/total", "3000")
}

func TestXPEntriesTooLargeForOneCommitAreAllFoldedIn(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	lines := strings.Join(slices.Repeat([]string{`{"track":"angler","amount":1}`}, 500), ",")
	xpBatch(n, 30, func(i int) string {
		return fmt.Sprintf(`{"player":"p","call":"inbox","body":{"key":"%0200d","reason":"%0500d","xp":[%s]}}`, i, i, lines)
	})
	n.State("p").Has("/xp/angler/self/total", "15000")
	// Now the player is in memory, and gets the entries without reading them back.
	xpBatch(n, 30, func(i int) string {
		return fmt.Sprintf(`{"player":"p","call":"inbox","body":{"key":"b%0200d","reason":"%0500d","xp":[%s]}}`, i, i, lines)
	})
	n.State("p").Has("/xp/angler/self/total", "30000")
}

func TestXPPastTheLargestTotalWaitsForRoom(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	for range 2 {
		xpAppend(n, "p", "all", config.MaxAmount)
		n.State("p").Has("/xp/angler/self/total", "9007199254740991")
	}
	if warnings := n.Events(diagnostics.InboxWarning); len(warnings) > 0 {
		t.Errorf("a repeat was taken for an overflow: %v", warnings)
	}
	n.Call("p", "inbox", `{"key":"more","xp":[{"track":"angler","amount":2}],"give":{"coins":1}}`).OK()
	n.Call("p", "inbox", `{"key":"other","give":{"coins":10}}`).OK()
	n.State("p").Has("/xp/angler/self/total", "9007199254740991").Has("/balances/coins", "110")
	if len(n.Events(diagnostics.InboxWarning)) == 0 {
		t.Error("the waiting entry was not reported")
	}
	n.Call("p", "commit", `{"key":"up","ops":[{"op":"xp","track":"angler","amount":1}]}`).Refused(409, "over_limit")
	n.Call("p", "commit", `{"key":"down","ops":[{"op":"xp","track":"angler","amount":-10}]}`).OK()
	n.Engine.Sweep()
	n.State("p").Has("/xp/angler/self/total", "9007199254740983").Has("/balances/coins", "111")
}

func TestXPCorrectionFoldsTheTailFirstAndStopsAtZero(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	xpAppend(n, "p", "m", 40)
	n.Call("p", "commit", `{"key":"a","ops":[{"op":"xp","track":"angler","amount":-15}]}`).OK()
	n.State("p").Has("/xp/angler/self/total", "25").Has("/balances/pearls", "5")
	n.Call("p", "commit", `{"key":"b","ops":[{"op":"xp","track":"angler","amount":-99}]}`).OK()
	n.Call("p", "ledger", "").Has("/lines/0/amount", "-25").Has("/lines/0/total", "0")
	xpAppend(n, "p", "again", 40)
	n.State("p").Has("/xp/angler/self/level", "3").Has("/balances/pearls", "5")
}

func TestXPLedgerPagesNewestFirstWithCauses(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	n.Call("p", "ledger", "").Refused(404, "not_found")
	xpBatch(n, 200, func(i int) string {
		return fmt.Sprintf(`{"player":"p","call":"commit","body":{"key":"k%d","reason":"quest","ops":[{"op":"grant","asset":"coins","amount":1}]}}`, i)
	})
	xpAppend(n, "p", "m", 35)
	n.Call("p", "ledger?limit=3", "").Has("/lines/0/cause", `"level:angler:3"`).Has("/lines/0/asset", `"pearls"`).
		Has("/lines/1/cause", `"inbox"`).Has("/lines/2/cause", `"commit"`).Has("/lines/2/reason", `"quest"`).Has("/lines/2/key", `"k199"`)
	want := int64(300)
	for before := int64(0); ; {
		page := n.Call("p", fmt.Sprintf("ledger?asset=coins&limit=70&before=%d", before), "").OK()
		for i := 0; page.Get(fmt.Sprintf("/lines/%d", i)) != ""; i++ {
			page.Has(fmt.Sprintf("/lines/%d/total", i), fmt.Sprint(want))
			want -= page.Int(fmt.Sprintf("/lines/%d/amount", i))
		}
		if before = page.Int("/next"); before == 0 {
			break
		}
	}
	if want != 0 {
		t.Errorf("the lines leave %d coins unexplained", want)
	}
	n.AsPlayer("p").Call("p", "ledger", "").Refused(403, "forbidden")
}

func TestXPLevelsMatchTheCases(t *testing.T) {
	t.Parallel()
	var cases []struct {
		Curve document.Value `json:"curve"`
		Want  level.Progress `json:"want"`
	}
	text, err := os.ReadFile("../internal/level/testdata/levels.json")
	if err != nil || json.Unmarshal(text, &cases) != nil || len(cases) == 0 {
		t.Fatal("no cases", err)
	}
	n := apitest.Start(t, apitest.Options{})
	for i, c := range cases {
		player := fmt.Sprint(i)
		xpPublish(n, fmt.Sprintf("tracks: {angler: {curve: %s}}", c.Curve))
		xpAppend(n, player, "m", max(c.Want.Total, 1))
		if c.Want.Total == 0 {
			n.Call(player, "commit", `{"key":"k","ops":[{"op":"xp","track":"angler","amount":-1}]}`).OK()
		}
		want, _ := json.Marshal(c.Want)
		n.State(player).Has("/xp/angler/self", string(want))
	}
}

func TestXPLevelsFollowANewCurveWithNoWrite(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	xpAppend(n, "p", "m", 12)
	replica := n.AsPlayer("p").Follow()
	replica.Next().Has("/state/xp/angler/self/level", "2")
	for _, change := range [][2]string{{"[100]", "1"}, {"[1, 1, 1]", "4"}} {
		xpPublish(n, "assets: {pearls: {}}\ntracks: {angler: {rewards: {3: {give: {pearls: 5}}}, curve: "+change[0]+"}}")
		n.State("p").Has("/xp/angler/self/level", change[1]).Has("/seq", "1")
		replica.Next().Has("/type", `"snapshot"`).Has("/state/xp/angler/self/level", change[1])
	}
	for range 2 {
		n.Call("p", "session", `{"holder":"a"}`).Has("/state/balances/pearls", "5")
	}
}
