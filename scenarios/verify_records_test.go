package scenarios

import (
	"strings"
	"testing"
	"time"

	"github.com/playerkeep/playerkeep/store"
)

func TestVerifyReportsDamagedRecords(t *testing.T) {
	n := operatorNode(t)
	for _, player := range []string{"a", "b", "c", "sound"} {
		operatorPlay(n, player, operatorSet("/fish", "[]"))
	}
	for _, player := range []string{"b", "sound", "unwritten and sound"} {
		n.Call(player, "inbox", `{"key":"m","give":{"coins":1},"body":{}}`).OK()
	}
	n.Call("sound", "preferences", `{"set":{"volume":0.5}}`).OK()
	sound, err := n.Store.List(t.Context(), store.Mail, n.Engine.LogOf("b"), "", 1)
	if err != nil {
		t.Fatal(err)
	}
	garbled := []byte(strings.Replace(string(sound[0].Data), `"coins":1`, `"coins":9`, 1))
	var records []store.Record
	add := func(shelf store.Shelf, player string, data []byte) {
		records = append(records, store.Record{Shelf: shelf, Owner: n.Engine.LogOf(player), ID: store.QueueID(time.Now(), uint64(len(records))), Data: data})
	}
	for range 200 {
		add(store.Mail, "b", sound[0].Data)
	}
	add(store.Tail, "a", garbled)
	add(store.Mail, "b", garbled)
	add(store.Preferences, "c", garbled)
	add(store.Tail, "unwritten", garbled)
	add(store.Mail, "unwritten", garbled)
	if err := n.Store.Put(t.Context(), records); err != nil {
		t.Fatal(err)
	}

	report := n.Call("", "verify", "").OK().Has("/players", "4").Has("/damaged/4", "").Has("/damaged/1/faults/1", "")
	for at, want := range map[string]string{
		"0/faults/0": "inbox entry", "1/faults/0": "message", "2/faults/0": "preference", "3/faults/0": "inbox entry", "3/faults/1": "message",
	} {
		if got := report.Get("/damaged/" + at).Text(); !strings.Contains(got, want) || !strings.Contains(got, "checksum") {
			t.Errorf("%s: got %q, want a damaged %s", at, got, want)
		}
	}
	report.Has("/damaged/3/log", `"`+n.Engine.LogOf("unwritten")+`"`)
}
