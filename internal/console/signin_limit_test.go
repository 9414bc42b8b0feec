package console

import (
	"fmt"
	"net/http"
	"testing"
)

func TestGuessesFromManyAddressesAreLimitedAndSpareAKnownBrowser(t *testing.T) {
	limit, allowed := newSignInLimit(nil), 0
	for i := range 2000 {
		if limit.allows(&http.Request{RemoteAddr: fmt.Sprintf("192.0.2.%d:1", i%200)}, "ada", false) {
			allowed++
		}
	}
	if allowed < 100 || allowed > 110 {
		t.Errorf("%d guesses were allowed", allowed)
	}
	operator := &http.Request{RemoteAddr: "192.0.2.1:1"}
	if !limit.allows(operator, "ada", true) {
		t.Error("a known browser was kept out")
	}
	for allowed = 0; allowed < 100 && limit.allows(operator, "ada", true); {
		allowed++
	}
	if allowed > 20 {
		t.Errorf("a known browser could guess %d times", allowed)
	}
}
