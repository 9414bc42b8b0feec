package api

import (
	"bytes"
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/document"
)

func TestRepliesAreWrittenAsTheirTagsSay(t *testing.T) {
	patch := document.Patch{{Op: document.Remove, Path: document.Path{"a"}}}
	full := []any{
		&Committed{Seq: 7, Duplicate: true, Patch: patch, Result: "[1]"},
		&Claimed{
			Status: StatusClaimed, Period: "2027-01-02", Streak: 3, Reward: `"é"`, Transaction: "tx", Seq: 7, Patch: patch,
			NextAt: time.Date(2027, 1, 3, 0, 0, 0, 5000, time.UTC), Granted: &config.Reward{Give: map[string]int64{"coins": 5}},
		},
	}
	for _, reply := range full {
		for field, value := range reflect.ValueOf(reply).Elem().Fields() {
			if value.IsZero() {
				t.Errorf("this test and WriteReply need to learn %s of %T", field.Name, reply)
			}
		}
	}
	for _, reply := range append(full, &Committed{}, &Committed{Patch: document.Patch{}}, &Claimed{Status: StatusFinished}) {
		var got bytes.Buffer
		want, _ := json.Marshal(reply)
		if err := WriteReply(&got, reply); err != nil || got.String() != string(want) {
			t.Errorf("got %s, %v; want %s", got.String(), err, want)
		}
	}
}
