package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/playerkeep/playerkeep"
	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/store"
)

const importConfig = `game: import
assets: {coins: {start: 100}, gems: {start: 5}}
profile:
  template: {Pets: {}, Bag: [], Title: new}
  schema:
    properties:
      Plots: {type: array, items: {$ref: "#/$defs/plot"}}
    $defs:
      plot: {properties: {Crops: {type: object}, Log: {type: array}}}
preferences:
  volume: {type: number, maximum: 1, default: 0.8}
  keys: {type: object}
tracks:
  account:
    curve: [10, 10, 10, 10]
    rewards: {2: {give: {gems: 20}}, 3: {give: {gems: 300}}, 4: {give: {gems: 4000}}}
  pets: {curve: [5], subjects: [cat, dog]}
offers:
  gem: {cost: {coins: 90}, give: {gems: 1}}
products:
  pouch: {give: {coins: 1000}}
import:
  profilestore:
    balances: {coins: /Coins, gems: /Gems}
    xp: {account: /XP, pets: /PetXP}
    preferences: {volume: /Settings/Volume, keys: /Settings/Keys}
`

func importNode(t *testing.T) *apitest.Node {
	t.Parallel()
	return apitest.Start(t, apitest.Options{Keep: playerkeep.Options{ConfigYAML: importConfig}})
}

func importBody(data, messages string) string {
	return fmt.Sprintf(`{"record":{"Data":%s,"MetaData":{"LastUpdate":1,"MetaTags":[]},"RobloxMetaData":[],"UserIds":[1],"GlobalUpdates":[9,[%s]]}}`, data, messages)
}

func importNeeded(n *apitest.Node, player string) apitest.Reply {
	return n.Do("GET", "/v1/players/"+player+"/import", "").OK()
}

func importAwaitMessages(t *testing.T, n *apitest.Node, want string) {
	t.Helper()
	apitest.Eventually(t, "the messages are "+want, func() bool {
		var bodies []string
		for message := range n.Call("1", "messages", "").Get("/messages").Items() {
			bodies = append(bodies, string(message.Member("body")))
		}
		return strings.Join(bodies, " ") == want
	})
}

func TestImportMapsARecordOnce(t *testing.T) {
	n := importNode(t)
	body := importBody(`{"Coins":250,"XP":25,"PetXP":{"cat":7},"Settings":{"Volume":0.25,"Keys":[]},"PurchaseIdCache":["r1","r1"],
		"Pets":[],"Bag":[],"Plots":[{"Crops":[],"Log":[]}],"Other":[],"Big":12345678901234567890.10}`, `[7,{"n":1}],[8,3,true,{"n":2}],[9,[]]`)
	importNeeded(n, "1").Has("", `{"needed":true}`)
	n.Call("1", "import", `{"dry_run":true,`+body[1:]).Has("", `{"needed":true,"skipped":[],"status":"imported"}`)
	n.Call("1", "state", "").Refused(404, "not_found")
	n.Call("1", "preferences", "").Has("/preferences", `{"volume":0.8}`)

	n.Call("1", "import", body).Has("", `{"needed":false,"skipped":[],"status":"imported"}`)
	n.Restart()
	n.Call("1", "import", body).Has("/status", `"exists"`)
	importNeeded(n, "1").Has("/needed", "false")
	n.Call("1", "receipts", `{"receipt":"r1","product":"pouch"}`).OK().Has("/duplicate", "true")
	state := n.Call("1", "session", `{"holder":"a"}`).OK().Has("/state/balances", `{"coins":250,"gems":5}`).
		Has("/state/xp/account/self/level", "3").Has("/state/xp/pets/cat/total", "7")
	want := `{"Bag":[],"Big":12345678901234567890.10,"Other":[],"Pets":{},"Plots":[{"Crops":{},"Log":[]}],"Settings":{},"Title":"new"}`
	if got := string(state.Get("/state/data")); got != want {
		t.Errorf("data = %s, want %s", got, want)
	}
	n.Call("1", "preferences", "").Has("/preferences", `{"keys":{},"volume":0.25}`)
	n.Call("1", "ledger?asset=coins", "").Has("/lines/0/amount", "250").Has("/lines/0/cause", `"import"`).Has("/lines/1", "")
	n.Call("1", "xp/days", "").Has("/days", "{}")
	importAwaitMessages(t, n, `{"n":1} {"n":2} {}`)

	n.Call("1", "commit", `{"key":"k","ops":[{"op":"xp","track":"account","amount":5}]}`).OK()
	n.State("1").Has("/balances/gems", "4005")
}

func TestImportKeepsWhatItCannotMap(t *testing.T) {
	n := importNode(t)
	for i, value := range []string{"-5", "1.5", `"12"`, "9007199254740992", "true"} {
		player := fmt.Sprint(i)
		reply := n.Call(player, "import", importBody(`{"Coins":`+value+`}`, "")).Has("/status", `"imported"`)
		if note := reply.Get("/skipped/0").Text(); !strings.Contains(note, "/Coins") || !strings.Contains(note, value) {
			t.Errorf("%s is reported as %q", value, note)
		}
		n.State(player).Has("/data/Coins", value).Has("/balances", `{"gems":5}`)
	}
	reply := n.Call("p", "import", importBody(`{"PetXP":{"cat":1e1,"eel":2},"Settings":{"Volume":7},"PurchaseIdCache":["r1",4]}`, "")).OK()
	if reply.Get("/skipped/2") == "" || reply.Get("/skipped/3") != "" {
		t.Errorf("want three notes, got %s", reply.Text)
	}
	n.State("p").Has("/data/PetXP", `{"eel":2}`).Has("/xp/pets/cat/total", "10").Has("/data/Settings/Volume", "7").Has("/data/PurchaseIdCache", `["r1",4]`)
	n.Call("p", "receipts", `{"receipt":"r1","product":"pouch"}`).Has("/duplicate", "true")
}

func TestImportRefusesUnknownAndLiveRecords(t *testing.T) {
	n := importNode(t)
	for _, record := range []string{
		`null`, `7`, `[]`, `{}`, `{"Coins":5}`, `{"Data":{"Coins":5}}`, `{"Data":{},"GlobalUpdates":[0,[]]}`,
		`{"Data":[1],"MetaData":{},"GlobalUpdates":[0,[]]}`, `{"GlobalUpdates":[1,[[1]]]}`, `{"GlobalUpdates":[1,[[1,{}],[1,{}]]]}`,
	} {
		n.Call("1", "import", `{"record":%s}`, record).Refused(400, "invalid_request").Has("/field", `"/record"`)
	}
	held := `{"record":{"Data":[],"MetaData":{"ActiveSession":[1,"job","id"],"LastUpdate":%d,"MetaTags":{"ProfilePurchaseIds":["old"]}},"GlobalUpdates":[0,[]]}}`
	n.Call("1", "import", held, time.Now().Unix()-500).Has("/status", `"still_playing"`).Has("/needed", "true")
	n.Call("1", "state", "").Refused(404, "not_found")
	n.AsPlayer("1").Call("1", "import", held, 1).Refused(403, "forbidden")
	n.Call("1", "import", held, time.Now().Unix()-631).Has("/status", `"imported"`)
	n.Call("1", "receipts", `{"receipt":"old","product":"pouch"}`).Has("/duplicate", "true")
}

func TestImportNeverOverwritesAPlayer(t *testing.T) {
	n := importNode(t)
	n.Call("open", "session", `{"holder":"a"}`).OK()
	n.Call("left", "release", `{"session":%s}`, n.Call("left", "session", `{"holder":"a"}`).Get("/session")).OK()
	n.Call("written", "commit", `{"key":"k","ops":[{"op":"set","path":"/Title","value":"mine"}]}`).OK()
	for _, player := range []string{"open", "left", "written"} {
		before := n.State(player)
		importNeeded(n, player).Has("/needed", "false")
		n.Call(player, "import", importBody(`{"Coins":1,"Title":"old","Settings":{"Volume":0}}`, "")).Has("/status", `"exists"`)
		n.State(player).Has("", before.Text)
		n.Call(player, "preferences", "").Has("/preferences/volume", "0.8")
	}
}

func TestImportKeepsWhatWasReceivedHere(t *testing.T) {
	n := importNode(t)
	n.Call("1", "inbox", `{"key":"gift","give":{"coins":7},"xp":[{"track":"account","amount":6}]}`).OK()
	n.State("1").Has("/balances/coins", "107")
	n.Call("1", "preferences", `{"set":{"volume":0.5}}`).OK()
	n.Call("2", "offers/gem", `{"key":"k"}`).OK()
	n.Options.Keep.ConfigYAML = strings.NewReplacer("Title: new", "Title: newer", "start: 100", "start: 30").Replace(n.Options.Keep.ConfigYAML)
	n.Restart()
	n.Call("3", "state?or_new=true", "").Has("/data/Title", `"newer"`)

	importNeeded(n, "1").Has("/needed", "true")
	n.Call("1", "import", importBody(`{"Coins":250,"Gems":0,"XP":25,"Title":"old","Settings":{"Volume":0}}`, "")).Has("/status", `"imported"`)
	// Only the gift's XP reaches level 4, so only that reward is paid.
	n.State("1").Has("/balances", `{"coins":257,"gems":4000}`).Has("/xp/account/self/total", "31").Has("/data/Title", `"old"`)
	n.Call("1", "preferences", "").Has("/preferences/volume", "0.5")

	n.Call("2", "import", importBody(`{"Coins":20}`, "")).Has("/skipped", `["70 coins of the start amount were spent here, and cannot be taken back"]`)
	n.State("2").Has("/balances", `{"coins":0,"gems":6}`)
}

func TestImportOfMessagesAloneLeavesRoomForData(t *testing.T) {
	n := importNode(t)
	alone := `{"record":{"GlobalUpdates":[2,[[1,{"n":1}],[2,{"n":2}]]]}}`
	n.Call("1", "import", alone).Has("/status", `"imported"`).Has("/needed", "true")
	n.Call("1", "import", alone).Has("/status", `"exists"`)
	importAwaitMessages(t, n, `{"n":1} {"n":2}`)
	// The old game has since handled the first message.
	n.Call("1", "import", importBody(`{"Coins":3}`, `[2,{"n":2}],[3,["x"]]`)).Has("/status", `"imported"`)
	importAwaitMessages(t, n, `{"n":2} {"value":["x"]}`)
	n.State("1").Has("/balances/coins", "3")
}

func TestImportSurvivesFailedWrites(t *testing.T) {
	n := importNode(t)
	body := importBody(`{"Coins":250,"Settings":{"Volume":0.25}}`, `[1,{"n":1}],[2,{"n":2}]`)
	failPuts := func(method string) faultystore.Fault {
		if method == "Put" {
			return faultystore.Fail
		}
		return faultystore.None
	}
	n.Store.OnCall(failPuts)
	n.Call("1", "import", body).Refused(503, "unavailable")
	n.Restart()
	n.Store.OnAppend(func(store.Append) faultystore.Fault { return faultystore.Fail })
	n.Call("1", "import", body).Refused(503, "unavailable")
	n.Restart()
	// The preferences are stored by now, so only the messages' way out fails.
	n.Store.OnCall(failPuts)
	n.Call("1", "import", body).Has("/status", `"imported"`)
	n.Restart()
	n.Call("1", "import", body).Has("/status", `"exists"`)
	importAwaitMessages(t, n, `{"n":1} {"n":2}`)
	n.State("1").Has("/balances/coins", "250")
	n.Call("1", "preferences", "").Has("/preferences/volume", "0.25")
}
