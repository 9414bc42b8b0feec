package scenarios

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/faultystore"
)

// sessionPatient never takes a session by the clock within a test.
const sessionPatient = coreConfig + "sessions: {steal_after: 1h, lease: 1h}\n"

func sessionOpen(c apitest.Client, player, holder string) string {
	c.T.Helper()
	return c.Call(player, "session", `{"holder":%q}`, holder).OK().Get("/session").Text()
}

func sessionAsk(c apitest.Client, holder string) <-chan apitest.Reply {
	reply := make(chan apitest.Reply, 1)
	go func() { reply <- c.Call("p", "session", `{"holder":%q}`, holder) }()
	return reply
}

func sessionWrite(c apitest.Client, player, session string) apitest.Reply {
	c.T.Helper()
	return c.Call(player, "commit", `{"key":%q,"session":%q,"ops":[%s]}`, rand.Text(), session, coreWin)
}

// sessionPoll waits for the events of the holder "a".
func sessionPoll(c apitest.Client, last apitest.Reply) apitest.Reply {
	c.T.Helper()
	return c.Call("", "holders/a/feed", `{"cursor":%q,"wait_ms":20000}`, last.Get("/cursor").Text()).OK()
}

func TestSessionHandover(t *testing.T) {
	t.Parallel()
	for name, listen := range map[string]func(*apitest.Node) apitest.Reply{
		"long poll": func(n *apitest.Node) apitest.Reply { return sessionPoll(n.Client, apitest.Reply{}) },
		"socket": func(n *apitest.Node) apitest.Reply {
			return n.Dial().Send(`{"type":"feed","holder":"a","token":%q}`, n.Credential).Next()
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := coreStart(t, sessionPatient)
			session := sessionOpen(n.Client, "p", "a")
			asked := sessionAsk(n.Client, "b")
			listen(n).Has("/events", fmt.Sprintf(`[{"type":"handover","player":"p","session":%q}]`, session))
			n.Call("p", "release", `{"session":%q,"ops":[%s]}`, session, coreWin).Has("/seq", "2")
			(<-asked).Has("/state/data/wins", "1").Has("/state/seq", "3")
			sessionWrite(n.Client, "p", session).Refused(409, "session_lost")
			n.Call("p", "session/"+session, "").Refused(409, "session_lost")
			n.Call("p", "presence", "").Has("/holder", `"b"`).Has("/online", "true")
		})
	}
}

func TestSessionIsStolenFromAHolderWhoKeepsIt(t *testing.T) {
	n := coreStart(t, coreConfig+"sessions: {steal_after: 100ms, lease: 1h}")
	session := sessionOpen(n.Client, "p", "a")
	sessionOpen(n.Client, "p", "b")
	sessionWrite(n.Client, "p", session).Refused(409, "session_lost")
	n.Call("p", "state?session="+session, "").Refused(409, "session_lost")
	sessionPoll(n.Client, apitest.Reply{}).Has("/events/1", fmt.Sprintf(`{"type":"lost","player":"p","session":%q}`, session))

	n.Call("q", "session", `{"holder":"a","steal_after_ms":60000}`).OK()
	n.Call("q", "session", `{"holder":"b","wait_ms":300}`).Refused(409, "session_held")
}

func TestSessionLeaseIsKeptByHeartbeatsAndRunsOut(t *testing.T) {
	n := coreStart(t, coreConfig+"sessions: {steal_after: 1h, lease: 1500ms}")
	session := sessionOpen(n.Client, "p", "a")
	sessionOpen(n.Client, "q", "a")
	n.Call("long", "session", `{"holder":"a","lease_ms":60000}`).Has("/lease_ms", "60000")
	appends := n.Store.Calls("Append")
	for end := time.Now().Add(1700 * time.Millisecond); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		n.Call("", "holders/a/heartbeat", "").OK()
	}
	coreCommit(n.Client, "p", coreWin).Refused(409, "session_held")
	if more := n.Store.Calls("Append") - appends; more != 0 {
		t.Errorf("heartbeats made %d appends", more)
	}
	sessionOpen(n.Client, "q", "b")
	coreCommit(n.Client, "p", coreWin).OK()
	sessionWrite(n.Client, "p", session).Refused(409, "session_lost")
	coreCommit(n.Client, "long", coreWin).Refused(409, "session_held")
}

func TestSessionWaitThatEndsLeavesNoLock(t *testing.T) {
	n := coreStart(t, sessionPatient)
	session := sessionOpen(n.Client, "p", "a")
	n.Call("p", "session", `{"holder":"b","wait_ms":0}`).Refused(409, "session_held").Has("/retryable", "true")
	feed := n.Call("", "holders/a/feed", "").Has("/events", "[]")

	ctx, cancel := context.WithCancel(t.Context())
	request, _ := http.NewRequestWithContext(ctx, "POST", n.URL+"/v1/players/p/session", strings.NewReader(`{"holder":"b"}`))
	request.Header.Set("Authorization", "Bearer "+n.Credential)
	go http.DefaultClient.Do(request) //nolint:errcheck,bodyclose // It is cancelled before any reply.
	feed = sessionPoll(n.Client, feed).Has("/events/0/type", `"handover"`)
	cancel()
	sessionPoll(n.Client, feed).Has("/events/0/type", `"handover_cancelled"`)

	n.Call("p", "session", `{"holder":"b","wait_ms":20}`).Refused(409, "session_held")
	sessionWrite(n.Client, "p", session).OK()
	n.Call("p", "session/"+session, "").OK()
	coreCommit(n.Client, "p", coreWin).Has("/seq", "4")
}

func TestSessionGoesToTheNewestWaiter(t *testing.T) {
	n := coreStart(t, sessionPatient)
	session := sessionOpen(n.Client, "p", "a")
	older := sessionAsk(n.Client, "b")
	sessionPoll(n.Client, apitest.Reply{})
	newer := sessionAsk(n.Client, "c")
	(<-older).Refused(409, "session_held").Has("/retryable", "false")
	n.Call("p", "session/"+session, "").OK()
	(<-newer).OK()
	n.Call("p", "presence", "").Has("/holder", `"c"`)
}

func TestSessionIsReopenedAndSurvivesARestart(t *testing.T) {
	n := coreStart(t, sessionPatient)
	first, second := sessionOpen(n.Client, "p", "a"), sessionOpen(n.Client, "p", "a")
	coreCommit(n.Client, "p", coreGrant).OK()
	feed := sessionPoll(n.Client, apitest.Reply{}).Has("/reset", "false").
		Has("/events/1/seq", "3").Has("/events/1/patch", `[{"op":"replace","path":"/balances/coins","value":105}]`)
	n.Restart()
	sessionWrite(n.Client, "p", first).Refused(409, "session_lost")
	sessionWrite(n.Client, "p", second).OK()
	coreCommit(n.Client, "p", coreWin).Refused(409, "session_held")
	feed = sessionPoll(n.Client, feed).Has("/reset", "true")
	n.Call("", "holders/a/feed", `{"cursor":%s}`, feed.Get("/cursor")).Has("/reset", "false").Has("/events", "[]")
}

func TestSessionFlushesApplyInOrderAndOnce(t *testing.T) {
	n := coreStart(t, sessionPatient)
	session := sessionOpen(n.Client, "p", "a")
	flush := func(number int, op string) apitest.Reply {
		return n.Call("p", "commit", `{"session":%q,"flush":%d,"ops":[%s]}`, session, number, op)
	}
	flush(2, coreWin).Refused(409, "flush_gap")
	flush(1, coreWin).Has("/duplicate", "false")
	n.Restart()
	flush(1, coreWin).Has("/duplicate", "true")
	flush(2, coreSet("/wins/a", "1")).Refused(422, "invalid_op").Has("/path", `"/wins/a"`)
	flush(3, coreWin).Refused(409, "flush_gap")
	flush(2, coreWin).Has("/duplicate", "false")
	session = sessionOpen(n.Client, "p", "a")
	flush(1, coreWin).Has("/duplicate", "false")
	n.State("p").Has("/data/wins", "3")
}

func TestSessionReleaseCarriesOpsAndLastSeen(t *testing.T) {
	t.Parallel()
	options := coreOptions(sessionPatient)
	options.Keep.Dev = true
	n := apitest.Start(t, options)
	session := sessionOpen(n.Client, "p", "a")
	n.Call("", "dev/clock", `{"now":"2030-05-06T07:08:09Z"}`).OK()
	body := `{"session":%q,"key":"bye","ops":[%s]}`
	n.Call("p", "release", body, session, coreSet("/wins/a", "1")).Refused(422, "invalid_op")
	n.Call("p", "release", body, session, coreWin).Has("/seq", "2")
	n.Call("p", "release", body, session, coreWin).Has("/duplicate", "true")
	n.State("p").Has("/seq", "2").Has("/data/wins", "1").Has("/last_seen", `"2030-05-06T07:08:09Z"`)
	n.Call("p", "presence", "").Has("", `{"online":false,"last_seen":"2030-05-06T07:08:09Z"}`)
}

// Each holder writes its own count plus one, so a write under a lost session would leave the total short.
func TestSessionFightHasOneWriterAtATime(t *testing.T) {
	t.Parallel()
	for _, shared := range []bool{false, true} {
		t.Run(fmt.Sprint("two nodes ", shared), func(t *testing.T) {
			t.Parallel()
			options := coreOptions(coreConfig + "sessions: {steal_after: 10ms}")
			options.Shared = shared
			n := apitest.Start(t, options)
			clients := []apitest.Client{n.Client, n.Client}
			if shared {
				clients[1] = n.Peer().Client
			}
			var written, fenced atomic.Int64
			var holders sync.WaitGroup
			for holder, c := range clients {
				holders.Go(func() {
					for !t.Failed() && (fenced.Load() < 10 || written.Load() < 20) {
						opened := c.Call("p", "session", `{"holder":"h%d"}`, holder)
						if opened.Status >= 400 && opened.Status != 500 {
							continue
						}
						for wins := opened.Int("/state/data/wins") + 1; wins <= opened.Int("/state/data/wins")+50; wins++ {
							body := fmt.Sprintf(`{"key":%q,"session":%s,"ops":[%s]}`, rand.Text(), opened.Get("/session"), coreSet("/wins", fmt.Sprint(wins)))
							reply := c.Call("p", "commit", body)
							for reply.Status == 503 {
								reply = c.Call("p", "commit", body)
							}
							if reply.Status != 200 {
								reply.Refused(409, "session_lost")
								fenced.Add(1)
								break
							}
							written.Add(1)
						}
					}
				})
			}
			holders.Wait()
			n.State("p").Has("/data/wins", fmt.Sprint(written.Load()))
		})
	}
}

func TestSessionHeartbeatThatFailedIsStoredByItsRetry(t *testing.T) {
	t.Parallel()
	options := coreOptions(sessionPatient)
	options.Shared = true
	n := apitest.Start(t, options)
	n.Store.OnCall(func(string) faultystore.Fault { return faultystore.Fail })
	n.Call("", "holders/a/heartbeat", "").Refused(503, "unavailable")
	n.Store.OnCall(nil)
	puts := n.Store.Calls("Put")
	if n.Call("", "holders/a/heartbeat", "").OK(); n.Store.Calls("Put") == puts {
		t.Error("the heartbeat was acknowledged, but other nodes cannot see it")
	}
}
