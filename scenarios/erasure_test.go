package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/playerkeep/playerkeep"
	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/store"
)

const erasureConfig = `
generation: one
assets: {coins: {start: 100}}
profile: {template: {name: ""}, private: [/hidden]}
preferences: {motto: {type: string, default: ""}}
tracks: {angler: {curve: [10]}}
calendars: {daily: {reset: {every: 20h}, rewards: [{id: d, give: {coins: 1}}]}}
offers: {tin: {give: {coins: 1}}}
codes: {OPEN: {give: {coins: 1}}, FEW: {give: {coins: 1}, total: 2}}
products: {pouch: {give: {coins: 50}}}
import: {profilestore: {}}
`

const (
	erasureMarker = "PLANTED"
	erasureWrite  = `{"key":"PLANTED-key","reason":"PLANTED-reason","ops":[{"op":"set","path":"/hidden","value":"PLANTED-private"},{"op":"set","path":"/name","value":"PLANTED-name"}]}`
)

func erasureNode(t *testing.T, options apitest.Options) *apitest.Node {
	t.Parallel()
	options.Keep.ConfigYAML = erasureConfig
	return apitest.Start(t, options)
}

func erasureRun(n *apitest.Node, generation string) {
	n.Options.Keep.ConfigYAML = strings.Replace(erasureConfig, "generation: one", "generation: "+generation, 1)
	n.Restart()
}

func erasurePlant(n *apitest.Node, player string) {
	n.Call(player, "commit", erasureWrite).OK()
	n.Call(player, "preferences", `{"set":{"motto":"PLANTED-motto"}}`).OK()
	n.Call(player, "inbox", `{"key":"PLANTED-mail","body":{"text":"PLANTED-body"}}`).OK()
	n.Call(player, "inbox", `{"key":"PLANTED-match","xp":[{"track":"angler","subject":"PLANTED-subject","amount":3}]}`).OK()
}

// erasureSearch returns the places in an export of the node's game whose bytes hold a text.
func erasureSearch(n *apitest.Node, text string) (places []string) {
	look := func(place string, data []byte) {
		if strings.HasPrefix(place, n.Game+"/") && strings.Contains(string(data), text) {
			places = append(places, strings.TrimPrefix(place, n.Game+"/"))
		}
	}
	export := n.Store.Export
	if os.Getenv("PLAYERKEEP_TEST_STORE") != "" {
		export = erasureExportGame(n)
	}
	if err := export(n.T.Context(), func(part store.Part) error {
		look(part.Log+" base", part.Base.Data)
		look(part.Log+" snapshot", part.Snapshot.Data)
		for _, commit := range part.Commits {
			look(part.Log+" commit", commit.Data)
		}
		for _, key := range part.Keys {
			look(part.Log+" key", key.Value)
		}
		for _, record := range part.Records {
			look(fmt.Sprint(record.Owner, " shelf ", record.Shelf), record.Data)
		}
		return nil
	}); err != nil {
		n.T.Fatal(err)
	}
	return places
}

// erasureExportGame stands in for an export where other tests fill and write the database.
func erasureExportGame(n *apitest.Node) func(context.Context, func(store.Part) error) error {
	return func(ctx context.Context, emit func(store.Part) error) (failure error) {
		logs, failure := n.Store.Names(ctx, n.Game+"/", "", 1000)
		for _, log := range logs {
			snapshot, recent, loadErr := n.Store.Load(ctx, log)
			base, baseErr := n.Store.Base(ctx, log)
			commits, err := n.Store.History(ctx, log, 1, snapshot.Seq+uint64(len(recent)))
			part := store.Part{Log: log, Base: base, Snapshot: snapshot, Commits: commits}
			for _, shelf := range []store.Shelf{store.Tail, store.Mail, store.Due, store.Preferences} {
				records, listErr := n.Store.List(ctx, shelf, log, "", 1000)
				part.Records, err = append(part.Records, records...), cmp.Or(err, listErr)
			}
			failure = cmp.Or(failure, loadErr, baseErr, err, emit(part))
		}
		return failure
	}
}

func erasureWantGone(n *apitest.Node, text string) {
	n.T.Helper()
	if places := erasureSearch(n, text); len(places) > 0 {
		n.T.Errorf("%q is still in %q", text, places)
	}
}

// erasureIsBare reports whether all that a generation holds on a player is a tombstone, as its log's base.
func erasureIsBare(n *apitest.Node, generation, player string) bool {
	ctx, log := n.T.Context(), n.Game+"/"+generation+"/p/"+player
	for _, shelf := range []store.Shelf{store.Tail, store.Mail, store.Preferences} {
		if records, err := n.Store.List(ctx, shelf, log, "", 1); err != nil || len(records) > 0 {
			return false
		}
	}
	head, _ := n.Store.Head(ctx, log)
	base, _ := n.Store.Base(ctx, log)
	commits, err := n.Store.History(ctx, log, 1, head+1)
	var state map[string]any
	return err == nil && len(commits) == 0 && base.Seq == head && journal.Decode(head, base.Data, &state) == nil && len(state) == 1 && state["erased"] != nil
}

func erasureGift(n *apitest.Node, from, to, key string, coins int, body string) {
	if body != "" {
		body = `,"body":` + body
	}
	n.Call(from, "commit", `{"key":%q,"ops":[{"op":"send","to":%q,"give":{"coins":%d}%s}]}`, key, to, coins, body).OK()
}

func erasureAwaitMail(n *apitest.Node, player string, count int) {
	apitest.Eventually(n.T, "messages wait for "+player, func() bool {
		return n.Call(player, "messages", "").Get(fmt.Sprintf("/messages/%d", count-1)) != ""
	})
}

// erasureAwaitCoins counts the coins in waiting messages too.
func erasureAwaitCoins(n *apitest.Node, player string, want int64) {
	n.T.Helper()
	apitest.Eventually(n.T, fmt.Sprint(player, " has ", want, " coins"), func() bool {
		coins, mail := n.State(player).Int("/balances/coins"), n.Call(player, "messages?limit=1000", "")
		for message := range mail.Get("/messages").Items() {
			coins += apitest.Reply{Body: message}.Int("/give/coins")
		}
		return coins == want
	})
}

func TestErasureLeavesOnlyATombstoneInEveryGeneration(t *testing.T) {
	n := erasureNode(t, apitest.Options{})
	for _, generation := range []string{"one", "two"} {
		erasureRun(n, generation)
		erasurePlant(n, "victim")
		n.Call("victim", "codes", `{"code":"FEW"}`).OK()
		n.Call("victim", "session", `{"holder":"PLANTED-holder"}`).OK()
		erasureGift(n, "friend", "victim", "g", 30, `{"note":"hello"}`)
		erasureAwaitMail(n, "victim", 2)
	}
	for _, place := range []string{"one/p/victim commit", "two/p/victim commit", "one/p/victim shelf 2", "two/p/victim shelf 16"} {
		if !slices.Contains(erasureSearch(n, erasureMarker), place) {
			t.Fatalf("the search does not see %s", place)
		}
	}
	versions := n.Call("", "config/versions", "").Text

	n.AsPlayer("victim").Call("victim", "erase", `{"key":"e"}`).Refused(403, "forbidden")
	n.Call("victim", "erase", "").Refused(400, "invalid_request").Has("/field", `"/key"`)
	n.Call("victim", "erase", `{"key":"e"}`).OK().Has("/generations", `["one","two"]`).Has("/duplicate", "false")

	erasureWantGone(n, erasureMarker)
	if !erasureIsBare(n, "one", "victim") || !erasureIsBare(n, "two", "victim") {
		t.Error("more than a tombstone is left")
	}
	for _, place := range erasureSearch(n, "victim") {
		if !strings.Contains(place, "/p/friend ") {
			t.Errorf("the id is still in %s", place)
		}
	}
	if text := n.Call("", "diagnostics", "").Text; strings.Contains(text, "victim") {
		t.Errorf("the id is still in %s", text)
	}
	if now := n.Call("", "config/versions", "").Text; now != versions {
		t.Errorf("the configs changed to %s", now)
	}
	n.Call("", "holders/PLANTED-holder/feed", "").OK().Has("/reset", "false")
	for _, generation := range []string{"two", "one"} {
		erasureRun(n, generation)
		n.Call("victim", "state", "").Refused(404, "not_found")
		erasureAwaitCoins(n, "friend", 100)
		n.Call("friend", "messages", "").Has("/messages/0/returned", "true").Has("/messages/0/body/note", `"hello"`)
		n.Call("a", "codes", `{"code":"FEW"}`).OK()
		n.Call("b", "codes", `{"code":"FEW"}`).Refused(409, "sold_out")
		n.Call("", "verify", "").OK().Has("/damaged/0", "")
	}
}

func TestATombstoneRefusesAllButASession(t *testing.T) {
	n := erasureNode(t, apitest.Options{})
	erasurePlant(n, "p")
	n.Call("p", "receipts", `{"receipt":"old","product":"pouch"}`).OK()
	session := n.Call("p", "session", `{"holder":"h"}`).OK()
	replica := n.AsPlayer("p").Follow()
	replica.Next().Has("/state/data/name", `"PLANTED-name"`)
	playerkeep.RegisterCommand(n.Keep, "wave", func(context.Context, *playerkeep.Tx[struct{}], struct{}) (bool, error) { return true, nil })
	if err := n.Keep.Erase(t.Context(), "p"); err != nil {
		t.Fatal(err)
	}
	replica.Next().Has("/type", `"snapshot"`).Has("/state/data", "{}").Has("/state/balances", "{}").Has("/preferences/motto", `""`)
	if feed := n.Call("", "holders/h/feed", "").Text; !strings.Contains(feed, `"lost"`) {
		t.Errorf("the holder was told %s", feed)
	}

	head, _ := n.Store.Head(t.Context(), n.Game+"/one/p/p")
	for _, read := range []string{"state", "presence", "messages", "ledger", "history"} {
		n.Call("p", read, "").Refused(404, "not_found")
	}
	for _, write := range [][2]string{
		{"commit", `{"key":"new","ops":[{"op":"set","path":"/name","value":"PLANTED"}]}`},
		{"calendars/daily/claim", ""},
		{"codes", `{"code":"OPEN"}`},
		{"codes", `{"code":"FEW"}`},
		{"offers/tin", `{"key":"new"}`},
		{"receipts", `{"receipt":"new","product":"pouch"}`},
		{"commands/wave", `{"key":"new"}`},
		{"import", `{"record":{"Data":{"name":"PLANTED"},"MetaData":{},"GlobalUpdates":[0,[]]}}`},
		{"preferences", `{"set":{"motto":"PLANTED"}}`},
	} {
		n.Call("p", write[0], write[1]).Refused(410, "erased")
	}
	n.Call("p", "import", "").OK().Has("/needed", "false")
	n.Call("p", "commit", `{"key":"held","session":%s,"ops":[{"op":"set","path":"/a","value":1}]}`, session.Get("/session")).Refused(409, "session_lost")
	n.Call("p", "commit", erasureWrite).OK().Has("/duplicate", "true").Has("/patch", "")
	if now, _ := n.Store.Head(t.Context(), n.Game+"/one/p/p"); now != head || !erasureIsBare(n, "one", "p") {
		t.Errorf("a refusal stored something: the head went from %d to %d", head, now)
	}
	erasureWantGone(n, `"taken"`)

	fresh := n.Call("p", "session", `{"holder":"h"}`).OK().Has("/state/data", `{"name":""}`).Has("/state/xp", "{}").Has("/state/seq", fmt.Sprint(head+1))
	n.Call("p", "receipts", `{"receipt":"old","product":"pouch"}`).OK().Has("/duplicate", "true")
	n.Call("p", "inbox", `{"key":"PLANTED-match","xp":[{"track":"angler","amount":3}]}`).OK()
	n.State("p").Has("/balances/coins", "100").Has("/xp", "{}")
	n.Call("p", "messages", "").OK().Has("/messages/0", "")
	for seq := int64(0); seq < fresh.Int("/state/seq"); {
		update := replica.Next()
		if seq = update.Int("/seq"); strings.Contains(update.Text, erasureMarker) {
			t.Errorf("the replica got %s", update.Text)
		}
	}
	n.Call("", "verify", "").OK().Has("/damaged/0", "")
}

func TestLateMailToATombstoneGoesBackOrIsDropped(t *testing.T) {
	n := erasureNode(t, apitest.Options{})
	n.Call("never", "erase", `{"key":"e"}`).OK()
	erasureGift(n, "friend", "never", "bare", 10, "")
	erasureGift(n, "friend", "never", "wrapped", 20, "{}")
	n.Call("friend", "receipts", `{"receipt":"r","product":"pouch","to":"never"}`).OK()
	n.Call("never", "inbox", `{"key":"PLANTED-xp","xp":[{"track":"angler","amount":3}]}`).OK()
	n.Call("never", "inbox", `{"key":"m","body":{"text":"PLANTED"}}`).OK()
	n.Call("never", "state", "").Refused(404, "not_found")
	erasureAwaitCoins(n, "friend", 150)
	apitest.Eventually(t, "the tombstone is bare", func() bool { return erasureIsBare(n, "one", "never") })
	erasureWantGone(n, erasureMarker)

	// The node dies between storing a message and looking at its recipient.
	n.Store.OnCall(func(method string) faultystore.Fault {
		if method == "Put" {
			return faultystore.None
		}
		return faultystore.Fail
	})
	n.Call("never", "inbox", `{"key":"crash","give":{"coins":1},"body":{"text":"PLANTED"}}`).OK()
	n.Restart()
	apitest.Eventually(t, "the message is gone", func() bool { return erasureIsBare(n, "one", "never") })

	// A gift between two tombstones ends, and does not bounce.
	erasureGift(n, "a", "b", "g", 5, `{"text":"PLANTED"}`)
	erasureAwaitMail(n, "b", 1)
	erasureRun(n, "two")
	n.Call("a", "erase", `{"key":"e"}`).OK()
	n.Call("b", "erase", `{"key":"e"}`).OK()
	erasureWantGone(n, erasureMarker)
}

func TestErasureConservesGiftsInTransit(t *testing.T) {
	n := erasureNode(t, apitest.Options{})
	var senders sync.WaitGroup
	for i := range 3 {
		senders.Go(func() {
			for gift := range 20 {
				erasureGift(n, fmt.Sprint("s", i), "p", fmt.Sprint(gift), 2, "{}")
			}
		})
	}
	erasureAwaitMail(n, "p", 5)
	erasureGift(n, "p", "heir", "last", 40, "")
	n.Call("p", "erase", `{"key":"e"}`).OK()
	senders.Wait()
	for i := range 3 {
		erasureAwaitCoins(n, fmt.Sprint("s", i), 100)
	}
	n.State("heir").Has("/balances/coins", "140")
	apitest.Eventually(t, "the tombstone is bare", func() bool { return erasureIsBare(n, "one", "p") })
}

func TestErasureFinishesAfterACrashAtEachWrite(t *testing.T) {
	n := erasureNode(t, apitest.Options{})
	const steps = 30
	for _, generation := range []string{"one", "two"} {
		erasureRun(n, generation)
		var players sync.WaitGroup
		for i := range steps {
			players.Go(func() {
				player := fmt.Sprint("p", i)
				erasurePlant(n, player)
				erasureGift(n, "friend", player, player, 1, "{}")
				erasureAwaitMail(n, player, 2)
			})
		}
		players.Wait()
	}
	crashes := 0
	for i := range steps {
		// The first write stores the request. After the last that is allowed, the node can do nothing more.
		var left atomic.Int64
		var begun atomic.Bool
		left.Store(int64(i + 1))
		write := func() faultystore.Fault {
			if begun.Load() && left.Add(-1) < 0 {
				return faultystore.Fail
			}
			return faultystore.None
		}
		n.Store.OnAppend(func(store.Append) faultystore.Fault { return write() })
		n.Store.OnCall(func(method string) faultystore.Fault {
			if method == "Put" && !begun.Swap(true) || method != "Put" && method != "Delete" && method != "Trim" {
				return faultystore.None
			}
			return write()
		})
		player := fmt.Sprint("p", i)
		tried, err := n.Engine.BeginErasure(player, "e")
		if err != nil {
			t.Fatal(err)
		}
		apitest.Eventually(t, "the erasure ends or the node dies", func() bool {
			select {
			case <-tried:
				return true
			default:
				return left.Load() < 0
			}
		})
		if left.Load() < 0 {
			crashes++
		}
		n.Restart()
		apitest.Eventually(t, player+" is erased with nobody asking", func() bool {
			waiting, _ := n.Store.List(t.Context(), store.Due, n.Game+"//erase/"+player, "", 1)
			return len(waiting) == 0 && erasureIsBare(n, "one", player) && erasureIsBare(n, "two", player)
		})
	}
	if crashes < 10 || crashes == steps {
		t.Errorf("%d of %d erasures were cut short, so not every write was tried", crashes, steps)
	}
	erasureWantGone(n, erasureMarker)
	erasureAwaitCoins(n, "friend", 100)
	erasureRun(n, "one")
	erasureAwaitCoins(n, "friend", 100)
}

func TestASessionWaitsForTheScrub(t *testing.T) {
	n := erasureNode(t, apitest.Options{})
	erasurePlant(n, "p")
	n.Store.OnCall(func(method string) faultystore.Fault {
		if method == "Trim" {
			return faultystore.Fail
		}
		return faultystore.None
	})
	n.Call("p", "erase", `{"key":"e"}`).Refused(503, "unavailable")
	n.Call("p", "session", `{"holder":"h"}`).Refused(503, "unavailable")
	n.Store.OnCall(nil)
	n.Call("p", "session", `{"holder":"h"}`).OK()
	erasureWantGone(n, erasureMarker)
	n.Call("p", "erase", `{"key":"e"}`).OK()
	n.Call("p", "presence", "").OK().Has("/holder", `"h"`)
}

func TestAStaleNodeCannotBringAnErasedPlayerBack(t *testing.T) {
	n := erasureNode(t, apitest.Options{Shared: true})
	stale := n.Peer()
	for i, try := range []func(player string){
		func(player string) { stale.Call(player, "state", "").Refused(404, "not_found") },
		func(player string) { stale.Call(player, "messages", "").Refused(404, "not_found") },
		func(player string) { stale.Call(player, "calendars/daily/claim", "").Refused(410, "erased") },
		func(player string) {
			stale.Call(player, "preferences", `{"set":{"motto":"PLANTED"}}`).Refused(410, "erased")
		},
		func(player string) { stale.Call(player, "session", `{"holder":"h"}`).Has("/state/data", `{"name":""}`) },
	} {
		player := fmt.Sprint("p", i)
		erasurePlant(stale, player)
		stale.State(player)
		n.Call(player, "erase", `{"key":"e"}`).OK()
		try(player)
	}

	// A node that runs another generation is as stale.
	erasurePlant(stale, "q")
	replica := stale.AsPlayer("q").Follow()
	replica.Next().Has("/state/data/name", `"PLANTED-name"`)
	erasureRun(n, "two")
	n.Call("q", "erase", `{"key":"e"}`).OK()
	apitest.Eventually(t, "the replica is emptied", func() bool { return replica.Next().Get("/state/data") == "{}" })
	if _, err := stale.Keep.Claim(t.Context(), "q", "daily"); !errors.Is(err, playerkeep.ErrErased) {
		t.Errorf("a claim gave %v", err)
	}
	erasureWantGone(n, erasureMarker)
}

func TestErasureRemovesSignInLinks(t *testing.T) {
	n, _ := signInStart(t)
	guest, account := signInNewGuest(n).played(), signInAs(n, "ann")
	guest.linkTo(account).OK().Has("/linked", "true")
	n.Call("ann", "export", "").Has("/records/0/value/plays_as", fmt.Sprintf("%q", guest.player))
	n.Call(guest.player, "export", "").Has("/records/1/kind", `"link"`)
	n.Call("ann", "erase", `{"key":"e"}`).OK().Has("/linked_players/0", fmt.Sprintf("%q", guest.player))
	n.Call(guest.player, "erase", `{"key":"e"}`).OK()
	erasureWantGone(n, guest.player)
	account.Call("", "sign-in", "").OK().Has("/player", `"ann"`)
}
