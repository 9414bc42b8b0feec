package scenarios

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/server"
	"github.com/playerkeep/playerkeep/store"
)

const erasureSecret = "the webhook's secret"

func erasureNotification(id, event string) string {
	return fmt.Sprintf(`{"NotificationId":%q,"EventType":%q,"EventTime":"2027-01-02T00:00:00Z","EventPayload":{"UserId":9007199254740993,"GameIds":[1]}}`, id, event)
}

func erasureSignature(secret, body string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("1700000000." + body))
	return "t=1700000000,v1=" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func erasureNotify(n *apitest.Node, signature, body string, want int) {
	n.T.Helper()
	request, _ := http.NewRequestWithContext(n.T.Context(), http.MethodPost, n.URL+"/v1/webhooks/roblox", strings.NewReader(body))
	request.Header.Set("roblox-signature", signature)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		n.T.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode != want {
		n.T.Errorf("%.200s signed %q: got %d, want %d", body, signature, response.StatusCode, want)
	}
}

func TestRobloxWebhookErasesOnceForASignedRequest(t *testing.T) {
	const player = "9007199254740993"
	n := erasureNode(t, apitest.Options{})
	signed := func(body string, want int) {
		t.Helper()
		erasureNotify(n, erasureSignature(erasureSecret, body), body, want)
	}
	erasurePlant(n, player)
	request := erasureNotification("n1", "RightToErasureRequest")
	erasureNotify(n, erasureSignature("", request), request, 404)
	n.Options.Server.RobloxWebhookSecret = erasureSecret
	n.Restart()

	right := erasureSignature(erasureSecret, request)
	for _, wrong := range []string{"", "t=1700000000", "t=1700000000,v1=", erasureSignature("another", request), strings.Replace(right, "t=17", "t=18", 1)} {
		erasureNotify(n, wrong, request, 401)
	}
	erasureNotify(n, right, request+" ", 401)
	signed(request+strings.Repeat(" ", 64<<10), 413)
	signed("[", 400)
	signed(erasureNotification("", "RightToErasureRequest"), 400)
	signed(strings.Replace(request, player, "0", 1), 400)
	signed(erasureNotification("n0", "SampleNotification"), 200)
	n.State(player).Has("/data/name", `"PLANTED-name"`)

	finished := func() bool {
		waiting, err := n.Store.List(t.Context(), store.Due, n.Game+"//erase/"+player, "", 1)
		return err == nil && len(waiting) == 0
	}
	signed(request, 200)
	apitest.Eventually(t, "the erasure finishes", finished)
	erasureWantGone(n, erasureMarker)

	// A replay spares the player who came back, also in a generation that is newer than the erasure.
	for _, generation := range []string{"one", "two"} {
		erasureRun(n, generation)
		n.Call(player, "session", `{"holder":"h"}`).OK()
		signed(request, 200)
		apitest.Eventually(t, "the replay finishes", finished)
		n.State(player)
	}
	signed(erasureNotification("n2", "RightToErasureRequest"), 200)
	apitest.Eventually(t, "a new request erases", func() bool { return erasureIsBare(n, "one", player) && erasureIsBare(n, "two", player) })
}

func TestRobloxWebhookSucceedsOnlyOnceTheRequestIsStored(t *testing.T) {
	const player = "9007199254740993"
	n := erasureNode(t, apitest.Options{Server: server.Options{RobloxWebhookSecret: erasureSecret}})
	erasurePlant(n, player)
	request := erasureNotification("n1", "RightToErasureRequest")
	n.Store.OnAppend(func(store.Append) faultystore.Fault { return faultystore.Fail })
	n.Store.OnCall(func(string) faultystore.Fault { return faultystore.Fail })
	erasureNotify(n, erasureSignature(erasureSecret, request), request, 503)
	n.Store.OnCall(nil)
	erasureNotify(n, erasureSignature(erasureSecret, request), request, 200)
	n.Restart()
	apitest.Eventually(t, "the next start erases", func() bool { return erasureIsBare(n, "one", player) })
}
