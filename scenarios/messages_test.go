package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/store"
)

// inboxFirst waits for a message, and returns the page that it heads.
func inboxFirst(n *apitest.Node, player string) (page apitest.Reply, id string) {
	n.T.Helper()
	apitest.Eventually(n.T, "a message arrives", func() bool {
		page = n.Call(player, "messages", "")
		return page.Get("/messages/0") != ""
	})
	return page, page.Get("/messages/0/id").Text()
}

func inboxTake(n *apitest.Node, player, op, key, id string) apitest.Reply {
	n.T.Helper()
	return n.Call(player, "commit", `{"key":%q,"ops":[{"op":%q,"message":%q}]}`, key, op, id)
}

// inboxEvent waits for a holder's next event of one type.
func inboxEvent(n *apitest.Node, holder, cursor, kind string) (feed apitest.Reply, pointer string) {
	n.T.Helper()
	apitest.Eventually(n.T, "the event "+kind, func() bool {
		feed = n.Call("", "holders/"+holder+"/feed", `{"cursor":%q,"wait_ms":1000}`, cursor).OK()
		for i := 0; ; i++ {
			pointer = fmt.Sprintf("/events/%d", i)
			if got := feed.Get(pointer + "/type"); got == "" || got.Text() == kind {
				return got != ""
			}
		}
	})
	return feed, pointer
}

func TestMessagesWaitInOrderUntilConsumedOnce(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	for _, key := range []string{"z", "a", "z", "m", "a", "b"} {
		n.Call("p", "inbox", `{"key":%q,"body":{"text":%[1]q},"give":{"coins":1}}`, key).OK()
	}
	n.Restart()
	var keys []string
	for after := ""; ; {
		page := n.Call("p", "messages?limit=1&after="+after, "").OK()
		keys = append(keys, page.Get("/messages/0/body/text").Text())
		if page.Get("/next") == "" {
			break
		}
		after = page.Get("/next").Text()
	}
	if !slices.Equal(keys, []string{"z", "a", "m", "b"}) {
		t.Errorf("got %q", keys)
	}
	second := n.Call("p", "messages", "").Get("/messages/1/id").Text()
	n.Call("p", "commit", `{"key":"c","ops":[{"op":"consume","message":%q},{"op":"spend","asset":"pearls","amount":1}]}`, second).Refused(409, "insufficient")
	inboxTake(n, "p", "consume", "c", second).OK()
	inboxTake(n, "p", "consume", "c", second).Has("/duplicate", "true")
	n.Call("p", "inbox", `{"key":"a","body":{"text":"a"},"give":{"coins":1}}`).OK()
	n.Call("p", "commit", `{"key":"d","ops":[{"op":"grant","asset":"coins","amount":5},{"op":"consume","message":%q}]}`, second).Refused(409, "message_gone")
	inboxTake(n, "p", "consume", "d", "nonsense").Refused(409, "message_gone")
	n.State("p").Has("/balances/coins", "101")
	n.Call("p", "messages", "").Has("/messages/0/key", `"z"`).Has("/messages/1/key", `"m"`).Has("/messages/3", "")
}

func TestMessagesNudgeTheHolderWhoAloneConsumes(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	old := n.Call("p", "session", `{"holder":"a"}`).Has("/has_messages", "false").Get("/session").Text()
	cursor := n.Call("", "holders/a/feed", `{}`).Get("/cursor").Text()
	n.Call("q", "commit", `{"key":"k","ops":[{"op":"send","to":"p","body":{"hi":1}}]}`).OK()
	feed, event := inboxEvent(n, "a", cursor, "messages")
	feed.Has(event+"/player", `"p"`)
	_, id := inboxFirst(n, "p")
	session := n.Call("p", "session", `{"holder":"a"}`).Has("/has_messages", "true").Get("/session").Text()
	const take = `{"key":"c","session":%q,"ops":[{"op":%q,"message":%q},{"op":"set","path":"/read","value":true}]}`
	for _, op := range []string{"consume", "decline"} {
		inboxTake(n, "p", op, "c", id).Refused(409, "session_held")
		n.Call("p", "commit", take, old, op, id).Refused(409, "session_lost")
	}
	n.AsPlayer("p").Call("p", "commit", `{"key":"c","ops":[{"op":"consume","message":%q}]}`, id).Refused(403, "forbidden")
	n.Call("p", "commit", take, session, "consume", id).OK()
	n.Call("p", "messages", "").Has("/messages", "[]")
}

func TestMessagesFillTheInboxWithoutLoss(t *testing.T) {
	t.Parallel()
	var options apitest.Options
	options.Keep.ConfigYAML = "limits: {waiting_messages: 2}\nassets: {coins: {start: 9}}\ntracks: {angler: {curve: [5]}}"
	n := apitest.Start(t, options)
	for _, key := range []string{"a", "b", "a"} {
		n.Call("p", "inbox", `{"key":%q,"body":{}}`, key).OK()
	}
	n.Call("p", "inbox", `{"key":"c","body":{}}`).Refused(409, "inbox_full").Has("/retryable", "true")
	_, id := inboxFirst(n, "p")
	inboxTake(n, "p", "consume", "k", id).OK()
	n.Call("p", "inbox", `{"key":"c","body":{}}`).OK()
	xpAppend(n, "p", "xp", 1)
	n.Call("p", "inbox", `{"key":"prize","body":{},"give":{"coins":1}}`).OK()
	n.Call("q", "commit", `{"key":"k","ops":[{"op":"send","to":"p","body":{}}]}`).OK()
	apitest.Eventually(t, "the gift arrives", func() bool { return n.Call("p", "messages", "").Get("/messages/3/from") == `"q"` })
	n.Call("p", "messages", "").Has("/messages/0/key", `"b"`).Has("/messages/1/key", `"c"`)
}

func TestMessagesThatAreMalformedAreRefused(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	for body, want := range map[string]string{
		`{"body":{}}`:                     "invalid_request /key",
		`{"key":"k"}`:                     "invalid_request /body",
		`{"key":"k","body":[1]}`:          "invalid_request /body",
		`{"key":"k","body":null}`:         "invalid_request /body",
		`{"key":"k","body":{},"to":"q"}`:  "invalid_request /to",
		`{"key":"k","give":{"coins":-1}}`: "invalid_request /give/coins",
		`{"key":"k","give":{"coin":1}}`:   "not_in_config /give/coin",

		`{"key":"k","give":{"coins":100001}}`:                             "over_limit /give/coins",
		`{"key":"k","body":{},"at":"2999-01-01T00:00:00Z"}`:               "invalid_request /at",
		`{"key":"k","xp":[{"track":"angler","amount":0}]}`:                "invalid_request /xp/0/amount",
		`{"key":"k","xp":[{"track":"angler","amount":9007199254740992}]}`: "invalid_request /xp/0/amount",
		`{"key":"k","xp":[{"track":"minis","subject":"x","amount":1}]}`:   "not_in_config /xp/0/subject",
		`{"key":"k","body":{"a":"` + strings.Repeat("x", 64<<10) + `"}}`:  "too_large /body",
	} {
		reply := n.Call("p", "inbox", "%s", body)
		if got := reply.Get("/code").Text() + " " + reply.Get("/field").Text(); got != want {
			t.Errorf("%.80s: got %s, want %s", body, reply.Text, want)
		}
	}
	n.AsPlayer("p").Call("p", "inbox", `{"key":"k","body":{}}`).Refused(403, "forbidden")
	if stored := xpShelf(n, store.Mail, "p") + xpShelf(n, store.Tail, "p"); stored > 0 {
		t.Errorf("%d were stored", stored)
	}
}

func TestGiftReachesAReplicaUnaskedAndMayPassMax(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	for _, player := range []string{"p", "q"} {
		n.Call(player, "commit", `{"key":"rod","ops":[{"op":"grant","asset":"golden_rod","amount":1}]}`).OK()
	}
	replica := n.AsPlayer("q").Follow()
	replica.Next()
	n.Call("p", "commit", `{"key":"g","ops":[{"op":"send","to":"q","give":{"coins":101}}]}`).Refused(409, "insufficient")
	for range 2 {
		n.Call("p", "commit", `{"key":"g","ops":[{"op":"send","to":"q","give":{"golden_rod":1}}]}`).OK()
	}
	replica.Next().Has("/patch/0/path", `"/balances/golden_rod"`).Has("/patch/0/value", "2")
	n.Call("p", "ledger", "").Has("/lines/0/cause", `"send"`).Has("/lines/0/with", `"q"`).Has("/lines/0/total", "0")
	n.Call("q", "ledger", "").Has("/lines/0/cause", `"gift"`).Has("/lines/0/with", `"p"`).Has("/lines/0/total", "2")
}

func TestGiftOutlivesACrashWithNobodyOnline(t *testing.T) {
	t.Parallel()
	for _, fault := range []faultystore.Fault{faultystore.Fail, faultystore.LoseReply} {
		n := apitest.Start(t, apitest.Options{})
		n.Store.OnCall(func(method string) faultystore.Fault { return map[string]faultystore.Fault{"Put": fault}[method] })
		n.Call("p", "commit", `{"key":"g","ops":[{"op":"send","to":"q","give":{"coins":30}}]}`).OK()
		apitest.Eventually(t, "the relay tries", func() bool { return len(n.Events(diagnostics.StoreWarning)) > 0 })
		n.Restart()
		apitest.Eventually(t, "the outbox is settled", func() bool {
			n.Engine.Sweep()
			return xpShelf(n, store.Due, "p")+xpShelf(n, store.Tail, "q") == 0
		})
		n.State("p").Has("/balances/coins", "70")
		n.State("q").Has("/balances/coins", "130")
		if len(n.Events(diagnostics.DeliveryRecovered)) == 0 || n.Store.Calls("Names") > 0 {
			t.Error("the recovery was not reported, or it listed players")
		}
	}
}

func TestGiftDeclinedGoesBackWholeAndNeverBounces(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	n.Call("p", "commit", `{"key":"catch","ops":[{"op":"set","path":"/fish","value":[{"grams":12345678901234567890}]}]}`).OK()
	const gift = `{"key":"g","ops":[{"op":"patch","patch":[{"op":"remove","path":"/fish/0"}]},{"op":"send","to":"q","give":{"coins":%d},"body":{"grams":12345678901234567890}}]}`
	n.Call("p", "commit", gift, 500).Refused(409, "insufficient")
	n.Call("p", "commit", gift, 30).OK()
	n.State("p").Has("/data/fish", "[]").Has("/balances/coins", "70")
	_, id := inboxFirst(n, "q")
	inboxTake(n, "q", "decline", "d", id).OK()
	inboxTake(n, "q", "consume", "c", id).Refused(409, "message_gone")
	page, back := inboxFirst(n, "p")
	page.Has("/messages/0/returned", "true").Has("/messages/0/from", `"q"`).Has("/messages/0/body/grams", "12345678901234567890")
	inboxTake(n, "p", "decline", "d", back).Refused(422, "invalid_op")
	inboxTake(n, "p", "consume", "c", back).OK()
	n.State("p").Has("/balances/coins", "100")
	n.State("q").Has("/balances/coins", "100")

	n.Call("q", "inbox", `{"key":"news","body":{}}`).OK()
	_, id = inboxFirst(n, "q")
	inboxTake(n, "q", "decline", "e", id).Refused(422, "invalid_op")
}

func TestInboxCallsWorkInABatchAndOnTheStream(t *testing.T) {
	t.Parallel()
	n := apitest.Start(t, apitest.Options{})
	stream := n.Dial()
	for player, call := range map[string]func(player, name, body string) (apitest.Reply, string){
		"batch": func(player, name, body string) (apitest.Reply, string) {
			return n.Do("POST", "/v1/batch", fmt.Sprintf(`{"requests":[{"player":%q,"call":%q,"body":%s}]}`, player, name, body)), "/results/0"
		},
		"stream": func(player, name, body string) (apitest.Reply, string) {
			return stream.Send(`{"type":"call","id":1,"token":%q,"player":%q,"call":%q,"body":%s}`, apitest.ServerKey, player, name, body).Next(), ""
		},
	} {
		check := func(name, body, pointer, want string) {
			t.Helper()
			reply, at := call(player, name, body)
			reply.Has(at+pointer, want)
		}
		check("inbox", `{"key":"m","at":"2026-05-06T10:00:00Z","xp":[{"track":"angler","amount":3}]}`, "/status", "202")
		check("xp/days", `{}`, "/body/days/2026-05-06/angler", "3")
		check("ledger", `{"track":"angler"}`, "/body/lines/0/total", "3")
		check("preferences", `{"set":{"volume":0.1}}`, "/body/preferences/volume", "0.1")
		check("commit", fmt.Sprintf(`{"key":"g","ops":[{"op":"send","to":%q,"give":{"coins":5},"body":{}}]}`, player), "/status", "200")
		for _, op := range []string{"decline", "consume"} {
			_, id := inboxFirst(n, player)
			check("messages", `{}`, "/body/messages/0/give/coins", "5")
			check("commit", fmt.Sprintf(`{"key":%q,"ops":[{"op":%[1]q,"message":%q}]}`, op, id), "/status", "200")
		}
		check("state", `{}`, "/body/balances/coins", "100")
	}
}
