package scenarios

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/faultystore"
)

const deliveryProduct = "products: {badge: {give: {coins: 1}, deliver: {badge: gold}}}\n"

// deliveryHook is a webhook that checks every signature.
type deliveryHook struct {
	t   *testing.T
	url string

	mu     sync.Mutex
	status func(try int) int
	ids    []string
	times  []time.Time
	last   document.Value
}

func deliveryListen(t *testing.T) *deliveryHook {
	verifier, err := standardwebhooks.NewWebhook(rewardSecret)
	if err != nil {
		t.Fatal(err)
	}
	hook := &deliveryHook{t: t, status: func(int) int { return 200 }}
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		if err := verifier.Verify(body, r.Header); err != nil {
			t.Errorf("the signature of %s: %v", body, err)
		}
		hook.mu.Lock()
		hook.ids, hook.times = append(hook.ids, r.Header.Get("webhook-id")), append(hook.times, time.Now())
		hook.last, _ = document.Parse(body)
		status, try := hook.status, len(hook.ids)
		hook.mu.Unlock()
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status(try))
	}))
	t.Cleanup(listening.Close)
	hook.url = listening.URL + "/hidden-path"
	return hook
}

func (h *deliveryHook) policy(attempts int) string {
	return fmt.Sprintf("delivery: {webhook: %q, attempts: %d, backoff: 20ms, max_backoff: 80ms}\n", h.url, attempts)
}

func (h *deliveryHook) answer(status func(try int) int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.status = status
}

func (h *deliveryHook) seen() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.ids)
}

func (h *deliveryHook) saw(ids ...string) {
	h.t.Helper()
	if got := h.seen(); !slices.Equal(got, ids) {
		h.t.Fatalf("the webhook got %q, want %q", got, ids)
	}
}

func (h *deliveryHook) awaitTries(count int) {
	h.t.Helper()
	apitest.Eventually(h.t, "a call of the webhook", func() bool { return len(h.seen()) >= count })
}

// deliveryGrant returns the transaction id.
func deliveryGrant(n *apitest.Node, receipt string) string {
	return n.Call("p", "receipts", `{"receipt":%q,"product":"badge"}`, receipt).OK().Get("/result/transaction").Text()
}

func deliveryDrained(n *apitest.Node) {
	n.T.Helper()
	apitest.Eventually(n.T, "no delivery left", func() bool { return n.Call("", "deliveries", "").Get("/deliveries") == "[]" })
}

func TestDeliveryIsConsumedByTheHolderWithItsOwnWrites(t *testing.T) {
	t.Parallel()
	n := rewardNode(t, deliveryProduct)
	session := n.Call("p", "session", `{"holder":"h"}`).Get("/session")
	n.Store.OnCall(func(method string) faultystore.Fault {
		return map[string]faultystore.Fault{"Put": faultystore.LoseReply}[method]
	})
	first, second := deliveryGrant(n, "1"), deliveryGrant(n, "2")
	apitest.Eventually(t, "a repeated post", func() bool { return n.Store.Calls("Put") > 1 })
	rewardCrash(n)
	deliveryDrained(n)
	rewardEvents(diagnostics.DeliveryRecovered, "outbox", 2, n)
	waiting := n.Call("p", "messages", "").Has("/messages/0/transaction", strconv.Quote(first)).
		Has("/messages/0/body", `{"badge":"gold"}`).Has("/messages/1/transaction", strconv.Quote(second)).Has("/messages/2", "")
	const consume = `{"key":%q,"session":%s,"ops":[{"op":"set","path":"/badge","value":%[1]q},{"op":"consume","message":%[3]s}]}`
	n.Call("p", "commit", consume, "first", session, waiting.Get("/messages/0/id")).OK()
	n.Call("p", "commit", consume, "again", session, waiting.Get("/messages/0/id")).Refused(409, "message_gone")
	rewardCrash(n)
	n.State("p").Has("/data/badge", `"first"`).Has("/balances/coins", "2")
	n.Call("p", "messages", "").Has("/messages/0/transaction", strconv.Quote(second)).Has("/messages/1", "")
}

func TestWebhookIsRetriedInOrderWithBackoff(t *testing.T) {
	t.Parallel()
	hook := deliveryListen(t)
	hook.answer(func(try int) int { return []int{500, 302, 429, 204}[min(try, 4)-1] })
	n := rewardNode(t, deliveryProduct+hook.policy(4))
	first, second, third := deliveryGrant(n, "1"), deliveryGrant(n, "2"), deliveryGrant(n, "3")
	deliveryDrained(n)
	hook.saw(first, first, first, first, second, third)
	// Only lower bounds, which a slow machine cannot break.
	for i, least := range []time.Duration{15, 30, 60} {
		if wait := hook.times[i+1].Sub(hook.times[i]); wait < least*time.Millisecond {
			t.Errorf("wait %d was only %v", i+1, wait)
		}
	}
	apitest.Reply{T: t, Body: hook.last}.Has("", fmt.Sprintf(`{"type":"reward.granted","timestamp":"2126-05-01T12:00:00Z","data":{
		"transaction":%q,"game":%q,"generation":"dev","player":"p","at":"2126-05-01T12:00:00Z","cause":"receipt:badge","deliver":{"badge":"gold"}}}`,
		third, n.Game))
	rewardEvents(diagnostics.DeliveryRecovered, "webhook", 1, n)
	n.Call("p", "messages", "").Has("/messages", "[]")
}

func TestWebhookThatKeepsFailingIsParkedListedAndRetried(t *testing.T) {
	t.Parallel()
	hook := deliveryListen(t)
	hook.answer(func(int) int { return 500 })
	n := rewardNode(t, deliveryProduct+hook.policy(2))
	first, second := deliveryGrant(n, "1"), deliveryGrant(n, "2")
	apitest.Eventually(t, "parking", func() bool { return len(n.Events(diagnostics.DeliveryParked)) > 0 })
	rewardCrash(n)
	n.Engine.Sweep()
	n.Call("", "deliveries", "").Has("/deliveries/0/transaction", strconv.Quote(first)).Has("/deliveries/0/player", `"p"`).
		Has("/deliveries/0/parked", `"the webhook answered 500"`).Has("/deliveries/1/parked", "").Has("/more", "false")
	n.Call("", "deliveries?limit=1", "").Has("/deliveries/1", "").Has("/more", "true")
	if !strings.Contains(n.Do("GET", "/metrics", "").Text, "playerkeep_deliveries_parked 1\n") {
		t.Error("the metrics show nothing parked")
	}
	hook.saw(first, first)

	hook.answer(func(int) int { return 200 })
	n.AsPlayer("p").Call("p", "deliveries/retry", "{}").Refused(403, "forbidden")
	n.Call("p", "deliveries/retry", "{}").Has("/retried", "true")
	deliveryDrained(n)
	hook.saw(first, first, first, second)
	n.Call("p", "deliveries/retry", "{}").Has("/retried", "false")
	rewardEvents(diagnostics.DeliveryParked, "webhook", 1, n)
}

func TestWebhookIsCalledAfterACrashWithNoPlayerOnline(t *testing.T) {
	t.Parallel()
	hook := deliveryListen(t)
	hook.answer(func(int) int { return 503 })
	n := rewardNode(t, deliveryProduct+hook.policy(1000))
	transaction := deliveryGrant(n, "1")
	hook.awaitTries(1)
	n.Stop()
	hook.answer(func(int) int { return 200 })
	n.Restart()
	apitest.Eventually(t, "recovery", func() bool { return len(n.Events(diagnostics.DeliveryRecovered)) > 0 })
	if ids := slices.Compact(hook.seen()); !slices.Equal(ids, []string{transaction}) {
		t.Errorf("the webhook got %q", ids)
	}
}

func TestWebhookThatHangsHoldsUpNoGift(t *testing.T) {
	t.Parallel()
	hook, release := deliveryListen(t), make(chan struct{})
	defer close(release)
	hook.answer(func(int) int { <-release; return 200 })
	n := rewardNode(t, deliveryProduct+hook.policy(3))
	transaction := deliveryGrant(n, "1")
	hook.awaitTries(1)
	n.Call("p", "commit", `{"key":"k","ops":[{"op":"send","to":"q","give":{"coins":1}}]}`).OK()
	apitest.Eventually(t, "the gift", func() bool { return n.Call("q", "state", "").Int("/balances/coins") == 1 })
	hook.saw(transaction)
}

func TestDeliverySentByAnotherNodeIsNeitherRepeatedNorParked(t *testing.T) {
	t.Parallel()
	for _, attempts := range []int{1, 3} {
		hook, release := deliveryListen(t), make(chan struct{})
		hook.answer(func(try int) int {
			if try == 2 {
				return 200
			}
			<-release
			return 500
		})
		a, b := rewardPair(t, deliveryProduct+hook.policy(attempts))
		transaction := deliveryGrant(a, "1")
		hook.awaitTries(1)
		deliveryDrained(b)
		close(release)
		apitest.Eventually(t, "the first node giving up", func() bool {
			return strings.Contains(a.Do("GET", "/metrics", "").Text, "playerkeep_deliveries_waiting 0\n")
		})
		hook.saw(transaction, transaction)
		rewardEvents(diagnostics.DeliveryParked, "webhook", 0, a, b)
	}
}

func TestParkedDeliveryHidesTheAddressAndGoesToTheHolderWithoutAWebhook(t *testing.T) {
	t.Parallel()
	hook := deliveryListen(t)
	hook.answer(func(int) int { panic(http.ErrAbortHandler) })
	n := rewardNode(t, deliveryProduct+hook.policy(1))
	transaction := deliveryGrant(n, "1")
	apitest.Eventually(t, "parking", func() bool { return len(n.Events(diagnostics.DeliveryParked)) > 0 })
	if shown := n.Call("", "diagnostics", "").Text + n.Call("", "deliveries", "").Text; strings.Contains(shown, "hidden-path") {
		t.Errorf("the address shows in %s", shown)
	}
	rewardPublish(n, deliveryProduct).OK()
	deliveryDrained(n)
	n.Call("p", "messages", "").Has("/messages/0/transaction", strconv.Quote(transaction))
}
