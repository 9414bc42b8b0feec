package playerkeep_test

import (
	"encoding/json"
	"testing"

	"github.com/playerkeep/playerkeep"
	"github.com/playerkeep/playerkeep/internal/apitest"
)

func TestEncodingJSONCarriesUpdatesAsTheStreamDoes(t *testing.T) {
	t.Parallel()
	keep := apitest.Start(t, apitest.Options{Keep: playerkeep.Options{
		ConfigYAML: "assets: {coins: {}}\nprofile: {template: {id: 12345678901234567890}}\npreferences: {volume: {default: 1}}",
	}}).Keep
	must(keep.Grant(t.Context(), "p", "first", "coins", 1))

	wanted := []string{
		`{"type":"snapshot","seq":1,"state":{"balances":{"coins":1},"calendars":{},"data":{"id":12345678901234567890},"seq":1,"xp":{}},"preferences":{"volume":1}}`,
		`{"type":"patch","seq":2,"patch":[{"op":"replace","path":"/balances/coins","value":3}]}`,
	}
	for update, err := range keep.Follow(t.Context(), "p") {
		sent := must(json.Marshal(must(update, err)))
		var received playerkeep.ReplicaUpdate
		wantError(t, json.Unmarshal(sent, &received), nil)
		if again := must(json.Marshal(received)); string(sent) != wanted[0] || string(again) != wanted[0] {
			t.Fatalf("sent %s, which came back as %s, want %s", sent, again, wanted[0])
		}
		if wanted = wanted[1:]; len(wanted) == 0 {
			return
		}
		must(keep.Grant(t.Context(), "p", "second", "coins", 2))
	}
	t.Fatalf("never got %s", wanted)
}
