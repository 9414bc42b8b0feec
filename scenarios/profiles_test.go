package scenarios

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/playerkeep/playerkeep"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/store"
)

func TestProfileIsReconciledAndMigrated(t *testing.T) {
	n := coreStart(t, "assets: {coins: {}}")
	old := `{"sound":false,"pet":null,"bait":"squid","gear":["mask"],"emotes":["Wave"],"season":{"wins":3}}`
	for _, player := range []string{"opens", "writes"} {
		coreCommit(n.Client, player, coreSet("", old)).OK()
	}
	coreRestartWith(n, `
assets: {coins: {}}
profile:
  template: {sound: true, pet: cat, premium: "", items: [], emotes: [bow], season: {wins: 0, losses: 0}}
  migrations:
    - move: {from: /bait, to: /premium, when: [squid], empty: ""}
    - merge: {from: /gear, into: /items, rename: {mask: goggles}}
    - rename: {in: /emotes, names: {Wave: wave}}
`)
	want := `{"sound":false,"pet":null,"bait":"","premium":"squid","items":["goggles"],"emotes":["wave"],"season":{"wins":3,"losses":0}}`
	n.State("opens").Has("/data", want).Has("/seq", "1")
	replica := streamFollow(n.AsPlayer("opens"), "")
	replica.reach(1).Has("/data", old)
	n.Call("opens", "session", `{"holder":"a"}`).Has("/state/data", want).Has("/state/seq", "2")
	replica.reach(2).Has("/data", want)

	n.State("writes").Has("/data", want)
	coreCommit(n.Client, "writes", corePatch(`{"op":"test","path":"/items/0","value":"goggles"}`)).Has("/seq", "2")
	coreRestartWith(n, "assets: {}")
	n.State("writes").Has("/data", want)
}

func TestProfilesOfGenerationsAreApart(t *testing.T) {
	n := coreStart(t, "generation: one"+coreConfig)
	coreCommit(n.Client, "p", coreWin).OK()
	token := n.AsPlayer("p").Credential
	coreRestartWith(n, "generation: two"+coreConfig)
	n.Call("p", "state", "").Refused(404, "not_found")
	n.As(token).Call("p", "state", "").Refused(401, "unauthorized")

	coreRestartWith(n, "generation: one"+coreConfig)
	for generation, want := range map[string]string{"one": `"wins":1`, "two": "generation_mismatch"} {
		request, _ := http.NewRequestWithContext(t.Context(), "GET", n.URL+"/v1/players/p", nil)
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Playerkeep-Generation": {generation}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), want) {
			t.Errorf("expecting %s: got %s", generation, body)
		}
		_ = response.Body.Close()
	}
	stream := n.Dial().Send(`{"type":"auth","token":%q,"generation":"one"}`, token)
	stream.Send(`{"type":"follow","generation":"two"}`).Next().Has("/body/code", `"generation_mismatch"`)
}

func TestProfileThatCannotBeMigratedIsLeftAlone(t *testing.T) {
	n := coreStart(t, coreConfig)
	coreCommit(n.Client, "p", coreWin).OK()
	before := n.State("p").Text
	for _, migration := range []playerkeep.Migration{
		func(map[string]any) error { return errors.New("broken") },
		func(data map[string]any) error { data["trail"] = fmt.Sprint(data["trail"], "x"); return nil },
	} {
		n.Options.Keep.Migrations = []playerkeep.Migration{migration}
		n.Restart()
		n.Call("p", "session", `{"holder":"a"}`).Refused(500, "unreadable")
		n.Call("p", "state", "").Refused(500, "unreadable")
		coreCommit(n.Client, "p", coreWin).Refused(500, "unreadable")
		n.Call("p", "presence", "").Has("", `{"online":false}`)
	}
	n.Options.Keep.Migrations = nil
	n.Restart()
	n.State("p").Has("", before)
}

func TestProfileThatCannotBeReadIsNotEmpty(t *testing.T) {
	n := coreStart(t, coreConfig)
	var log atomic.Value
	n.Store.OnAppend(func(a store.Append) faultystore.Fault { log.Store(a.Log); return faultystore.None })
	coreCommit(n.Client, "p", coreWin).OK()
	damaged := store.Append{Log: log.Load().(string), After: 1, Commits: []store.Commit{{Seq: 2, Data: []byte("not a record")}}}
	if err := n.Store.Append(t.Context(), []store.Append{damaged})[0]; err != nil {
		t.Fatal(err)
	}
	n.Restart()
	n.Call("p", "state?or_new=true", "").Refused(500, "unreadable")
	n.Call("p", "session", `{"holder":"a"}`).Refused(500, "unreadable")
	coreCommit(n.Client, "p", coreGrant).Refused(500, "unreadable")
	n.AsPlayer("p").Follow().Next().Has("/body/code", `"unreadable"`)
	if head, err := n.Store.Head(t.Context(), damaged.Log); head != 2 {
		t.Errorf("the head is %d, %v", head, err)
	}
}

func TestProfileSchemaJudgesWritesAndNotOpens(t *testing.T) {
	n := coreStart(t, coreConfig)
	coreCommit(n.Client, "p", coreSet("/wins", `"many"`)).OK()
	coreRestartWith(n, coreConfig+"  schema: {properties: {wins: {type: integer, minimum: 0}}}\n")
	n.Call("p", "session", `{"holder":"a"}`).Has("/state/data/wins", `"many"`)
	coreCommit(n.Client, "q", coreGrant, coreSet("/wins", "-1")).Refused(422, "schema_violation").Has("/path", `"/wins"`)
	coreCommit(n.Client, "q", coreSet("/wins", "-1"), coreWin).Has("/seq", "1")
}

func TestProfileBlockWriteStoresAndSendsOneNumber(t *testing.T) {
	n := coreStart(t, coreConfig)
	block := func(grams int) string {
		item := `{"species":"carp","grams":1}`
		return coreSet("/fish", fmt.Sprintf(`[%s,{"species":"eel","grams":%d},%s]`, coreList(item, 3500), grams, coreList(item, 3500)))
	}
	coreCommit(n.Client, "p", block(1)).OK()
	coreCommit(n.Client, "p", coreWin).OK()
	stream := n.AsPlayer("p").Follow()
	stream.Next()
	var stored atomic.Int64
	n.Store.OnAppend(func(a store.Append) faultystore.Fault {
		stored.Add(int64(len(a.Commits[0].Data) + len(a.Snapshot)))
		return faultystore.None
	})
	patch := `[{"op":"replace","path":"/data/fish/3500/grams","value":2}]`
	coreCommit(n.Client, "p", block(2)).Has("/patch", patch)
	if sent := len(stream.Next().Has("/patch", patch).Text); sent > 100 || stored.Load() > 400 {
		t.Errorf("sent %d bytes and stored %d", sent, stored.Load())
	}
}

func TestProfilesOfOddIDsAreApart(t *testing.T) {
	n := coreStart(t, coreConfig)
	ids := []string{"a", "a/b", "a/state", "a%2Fb", ".", "..", "../a", "\x00", "a\x00", "a b+?#", "é", "e\u0301", "A", strings.Repeat("é", 64)}
	for i, id := range ids {
		coreKeyed(n.Client, id, "k", coreSet("/wins", fmt.Sprint(i))).Has("/duplicate", "false")
	}
	n.Restart()
	for i, id := range ids {
		n.AsPlayer(id).State(id).Has("/data/wins", fmt.Sprint(i))
	}
	n.Call("", "players", "").Has(fmt.Sprint("/players/", len(ids)-1), `"`+ids[len(ids)-1]+`"`).Has(fmt.Sprint("/players/", len(ids)), "")
	for _, id := range []string{strings.Repeat("a", 129), "\xff"} {
		coreCommit(n.Client, id, coreWin).Refused(400, "invalid_request").Has("/field", `"player"`)
	}
	n.Do("GET", "/v1/players/", "").Refused(400, "invalid_request")
}
