package scenarios

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"

	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/server"
	"github.com/playerkeep/playerkeep/store"
)

var (
	signInRSA, _   = rsa.GenerateKey(rand.Reader, 2048)
	signInECDSA, _ = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	signInShared   = []byte("a symmetric key that the issuer has published")
)

func signInStart(t *testing.T) (*apitest.Node, *httptest.Server) {
	t.Parallel()
	keys := jwkset.NewMemoryStorage()
	for kid, key := range map[string]any{"RS256": signInRSA.Public(), "ES256": signInECDSA.Public(), "HS256": signInShared} {
		jwk, err := jwkset.NewJWKFromKey(key, jwkset.JWKOptions{Marshal: jwkset.JWKMarshalOptions{Private: true}, Metadata: jwkset.JWKMetadataOptions{KID: kid}})
		if err != nil || keys.KeyWrite(t.Context(), jwk) != nil {
			t.Fatal(err)
		}
	}
	published, _ := keys.JSONPrivate(t.Context())
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(published) }))
	t.Cleanup(issuer.Close)
	return apitest.Start(t, apitest.Options{Shared: true, Server: server.Options{
		JWKSURL: issuer.URL, JWTIssuer: "https://id.example", JWTAudience: "pond", Guests: true,
	}}), issuer
}

func signInToken(method jwt.SigningMethod, key any, changes jwt.MapClaims) string {
	claims := jwt.MapClaims{"iss": "https://id.example", "aud": "pond", "sub": "ann", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, changes)
	token := jwt.NewWithClaims(method, claims)
	token.Header["kid"] = method.Alg()
	signed, err := token.SignedString(key)
	if err != nil {
		panic(err)
	}
	return signed
}

func signInAs(n *apitest.Node, subject string) apitest.Client {
	return n.As(signInToken(jwt.SigningMethodES256, signInECDSA, jwt.MapClaims{"sub": subject}))
}

type signInGuest struct {
	apitest.Client
	secret, player string
}

func signInNewGuest(n *apitest.Node) signInGuest {
	secret := rand.Text()
	reply := n.As("").Call("", "guests", `{"secret":%q}`, secret).OK()
	return signInGuest{n.As(reply.Get("/token").Text()), secret, reply.Get("/player").Text()}
}

func (g signInGuest) played() signInGuest {
	g.Call(g.player, "calendars/daily/claim", "").OK()
	return g
}

func (g signInGuest) linkTo(account apitest.Client) apitest.Reply {
	return account.Call("", "sign-in", `{"guest_secret":%q}`, g.secret)
}

func (g signInGuest) logIn() apitest.Reply {
	return g.As("").Call("", "guests", `{"secret":%q}`, g.secret)
}

// signInStored returns all that the node's game has in the logs whose names start with a prefix.
func signInStored(t *testing.T, n *apitest.Node, prefix string) (stored []byte) {
	logs, err := n.Store.Names(t.Context(), strings.TrimSuffix(n.Engine.LogOf(""), "p/")+prefix, "", 1000)
	for _, log := range logs {
		var (
			commits  []store.Commit
			snapshot store.Snapshot
		)
		if snapshot, _, err = n.Store.Load(t.Context(), log); err == nil {
			commits, err = n.Store.History(t.Context(), log, 1, 1000)
		}
		if err != nil {
			break
		}
		stored = append(append(stored, log...), snapshot.Data...)
		for _, commit := range commits {
			stored = append(stored, commit.Data...)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

func TestAnIssuersTokenIsAPlayerTokenOnEveryTransport(t *testing.T) {
	n, _ := signInStart(t)
	ann := n.As(signInToken(jwt.SigningMethodRS256, signInRSA, jwt.MapClaims{"nbf": time.Now().Unix() + 20}))
	ann.Call("ann", "calendars/daily/claim", "").Has("/status", `"claimed"`)
	ann.Call("bob", "state", "").Refused(403, "forbidden")
	ann.Call("ann", "token", "").Refused(403, "forbidden")
	ann.Call("", "batch", `{"requests":[{"player":"ann","call":"state"},{"player":"bob","call":"state"}]}`).Has("/results/0/status", "200").Has("/results/1/status", "403")
	stream := ann.Follow()
	stream.Next().Has("/state/calendars/daily/streak", "1")
	stream.Send(`{"type":"call","call":"calendars/daily/claim"}`).Next().Has("/body/status", `"already_claimed"`)
	own := n.As(ann.Call("", "sign-in", "{}").Has("/player", `"ann"`).Has("/linked", "false").Has("/reason", "").Get("/token").Text())
	own.State("ann")
	own.Call("", "sign-in", "{}").Refused(403, "forbidden")
	n.Call("", "sign-in", "{}").Refused(403, "forbidden")
}

func TestBadTokensOfAnIssuerAreRefused(t *testing.T) {
	n, _ := signInStart(t)
	stranger, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	tokens := []string{
		signInToken(jwt.SigningMethodES256, stranger, nil),
		signInToken(jwt.SigningMethodHS256, signInShared, nil),
		signInToken(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil),
	}
	for _, changes := range []jwt.MapClaims{
		{"iss": "https://other.example"}, {"iss": nil}, {"aud": "other"}, {"aud": nil}, {"exp": time.Now().Unix() - 2}, {"exp": nil},
		{"nbf": time.Now().Unix() + 600}, {"sub": nil}, {"sub": strings.Repeat("a", 129)}, {"sub": signInNewGuest(n).player},
	} {
		tokens = append(tokens, signInToken(jwt.SigningMethodES256, signInECDSA, changes))
	}
	for _, token := range tokens {
		n.As(token).Call("ann", "state", "").Refused(401, "unauthorized")
		n.As(token).Call("", "sign-in", "{}").Refused(401, "unauthorized")
		n.As(token).Follow().Next().Has("/status", "401")
	}
}

func TestAnIssuerThatIsDownStopsNothingElse(t *testing.T) {
	n, issuer := signInStart(t)
	issuer.Config.Handler = http.NotFoundHandler()
	n.Restart()
	signInAs(n, "ann").Call("ann", "state", "").Refused(503, "unavailable")
	n.State(signInNewGuest(n).played().player)
}

func TestGuestLogin(t *testing.T) {
	n, _ := signInStart(t)
	before := signInStored(t, n, "")
	guest := signInNewGuest(n)
	if !bytes.Equal(before, signInStored(t, n, "")) {
		t.Error("logging in wrote something")
	}
	guest.played().Call(signInNewGuest(n).player, "state", "").Refused(403, "forbidden")
	for _, size := range []int{0, 21, 257} {
		n.As("").Call("", "guests", `{"secret":%q}`, strings.Repeat("s", size)).Refused(400, "invalid_request").Has("/field", `"/secret"`)
	}
	n.As("").Call("", "guests", `{"secret":%q}`, strings.Repeat("s", 5000)).Refused(413, "too_large")

	n.Options.Server.GuestsPerMinute = 1
	n.Restart()
	guest.URL = n.URL
	guest.logIn().Has("/player", fmt.Sprintf("%q", guest.player))
	guest.logIn().Refused(429, "rate_limited")
	guest.Client = apitest.Start(t, apitest.Options{}).Client
	guest.logIn().Refused(404, "not_found")
}

func TestAGuestKeepsTheirProgressAndTheDeviceLosesIt(t *testing.T) {
	n, _ := signInStart(t)
	const subject = "subject-of-ann"
	guest, peer := signInNewGuest(n).played(), n.Peer()
	early := n.As(signInAs(n, subject).Call("", "sign-in", "").OK().Get("/token").Text())
	sockets := []*apitest.Stream{guest.Follow(), early.Follow()}
	for _, socket := range sockets {
		socket.Next().Has("/type", `"snapshot"`)
	}
	signInNewGuest(n).linkTo(signInAs(n, subject)).Has("/linked", "false").Has("/reason", `"guest_has_no_progress"`)
	for range 2 {
		token := guest.linkTo(signInAs(peer, subject)).Has("/linked", "true").Has("/player", fmt.Sprintf("%q", guest.player)).Get("/token").Text()
		n.As(token).State(guest.player).Has("/calendars/daily/streak", "1")
	}
	guest.logIn().Refused(403, "forbidden")
	guest.Call(guest.player, "state", "").Refused(401, "unauthorized")
	early.Call(subject, "calendars/daily/claim", "").Refused(401, "unauthorized")
	for _, socket := range sockets {
		socket.Send(`{"type":"call","call":"state"}`).Next().Has("/status", "401")
	}
	guest.linkTo(signInAs(n, "bob")).Has("/player", `"bob"`).Has("/linked", "false").Has("/reason", `"guest_linked_elsewhere"`)
	signInNewGuest(n).played().linkTo(signInAs(n, subject)).Has("/reason", `"account_has_progress"`)
	peer.Restart()
	signInAs(peer, subject).State(guest.player)
	if linked, err := n.Engine.LinkedPlayer(subject); linked != guest.player {
		t.Errorf("the subject's player is %q: %v", linked, err)
	}
	if stored := signInStored(t, n, ""); bytes.Contains(stored, []byte(guest.secret)) || bytes.Contains(stored, []byte(subject)) {
		t.Error("the store holds the secret or the subject")
	}

	linked := func() bool {
		return bytes.Contains(signInStored(t, n, "a/"), []byte(guest.player)) || bytes.Contains(signInStored(t, n, "g/"), []byte(`"account"`))
	}
	for _, before := range []bool{true, false} {
		if was, err := linked(), n.Engine.RemoveLinks(guest.player); err != nil || was != before || linked() {
			t.Errorf("the link was stored %t and is %t: %v", was, linked(), err)
		}
	}
	signInAs(peer, subject).Call("", "sign-in", "").Has("/player", fmt.Sprintf("%q", subject))
}

func TestAnAccountWithProgressIsLeftAlone(t *testing.T) {
	n, _ := signInStart(t)
	n.Call("saved", "commit", `{"key":"k","ops":[{"op":"grant","asset":"coins","amount":5}]}`).OK()
	n.Call("given", "inbox", `{"key":"k","give":{"coins":5}}`).OK()
	n.Call("mailed", "inbox", `{"key":"k","body":{}}`).OK()
	guest := signInNewGuest(n).played()
	for _, subject := range []string{"saved", "given", "mailed"} {
		guest.linkTo(signInAs(n, subject)).Has("/linked", "false").Has("/reason", `"account_has_progress"`).Has("/player", fmt.Sprintf("%q", subject))
	}
	n.State("saved").Has("/calendars/daily", "")
	guest.logIn().OK()
	guest.State(guest.player)
}

func TestRacingLinksHaveOneWinner(t *testing.T) {
	n, _ := signInStart(t)
	nodes := []*apitest.Node{n, n.Peer()}
	for round := range 10 {
		guests := []signInGuest{signInNewGuest(n).played(), signInNewGuest(n).played()}
		subjects := []string{fmt.Sprint("a", round), fmt.Sprint("b", round)}
		var (
			racing sync.WaitGroup
			linked [2][2]bool
			wrote  bool
		)
		for a, subject := range subjects {
			for g, guest := range guests {
				racing.Go(func() { linked[a][g] = guest.linkTo(signInAs(nodes[(a+g)%2], subject)).OK().Get("/linked") == "true" })
			}
		}
		racing.Go(func() {
			time.Sleep(time.Duration(round) * time.Millisecond)
			wrote = signInAs(n, subjects[0]).Call(subjects[0], "calendars/daily/claim", "").Status == 200
		})
		racing.Wait()
		for i := range 2 {
			if linked[i][0] && linked[i][1] || linked[0][i] && linked[1][i] || wrote && linked[0][i] || !linked[0][i] && !linked[1][i] && !linked[1][1-i] {
				t.Errorf("round %d linked %v, and the first account wrote: %t", round, linked, wrote)
			}
			if status := guests[i].logIn().Status; (status == 403) != (linked[0][i] || linked[1][i]) {
				t.Errorf("round %d linked %v, and guest %d gets %d", round, linked, i, status)
			}
		}
	}
}

func TestALinkThatLandsLateGivesAGuestNoSecondAccount(t *testing.T) {
	n, _ := signInStart(t)
	guest := signInNewGuest(n).played()
	n.Store.OnAppend(func(a store.Append) faultystore.Fault {
		if strings.Contains(a.Log, "/a/") {
			return faultystore.Late
		}
		return faultystore.None
	})
	guest.linkTo(signInAs(n, "ann")).Refused(503, "unavailable")
	n.Store.OnAppend(nil)
	guest.logIn().OK()
	guest.linkTo(signInAs(n, "bob")).Has("/linked", "true")
	n.Store.LandLate()
	signInAs(n, "ann").Call("", "sign-in", "").Has("/player", `"ann"`)
	signInNewGuest(n).played().linkTo(signInAs(n, "ann")).Has("/linked", "true")
}
