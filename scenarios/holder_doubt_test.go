package scenarios

import (
	"testing"

	"github.com/playerkeep/playerkeep/internal/faultystore"
)

func TestHolderHearsOfACommitThatLandedInDoubt(t *testing.T) {
	n := coreStart(t, sessionPatient)
	sessionOpen(n.Client, "p", "a")
	cursor := n.Call("", "holders/a/feed", "").Get("/cursor")
	faultEveryAppend(n, faultystore.LoseReply)
	coreKeyed(n.Client, "p", "k", coreGrant).Refused(503, "unavailable")
	n.Store.OnAppend(nil)
	coreKeyed(n.Client, "p", "k", coreGrant).Has("/duplicate", "true")
	if feed := n.Call("", "holders/a/feed", `{"cursor":%s}`, cursor); feed.Get("/reset") != "true" && feed.Get("/events/0/seq") != "2" {
		t.Errorf("the holder heard nothing: %s", feed.Text)
	}
}
