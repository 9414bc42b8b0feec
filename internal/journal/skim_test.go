package journal

import (
	"errors"
	"reflect"
	"testing"

	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/store"
)

func TestSkimReadsThePatchAlone(t *testing.T) {
	patch := document.Patch{
		{Op: document.Add, Path: document.Path{"a/b", "~", "", "\"é\x00\\"}, Value: `{"op":"x","patch":[1.0,342161316540874753123],"path":"\\\"}"}`},
		{Op: document.Remove, Path: document.Path{"value"}},
		{Op: document.Replace, Path: document.Path{"n"}, Value: document.Null},
	}
	record := (&Commit{Seq: 7, Key: "patch", Reason: `","patch":[]`, Patch: patch, Result: `{"patch":[]}`}).Record()
	if read, err := Skim(store.Commit{Seq: 7, Data: record}); err != nil || !reflect.DeepEqual(read, &Commit{Seq: 7, Patch: patch}) {
		t.Errorf("read %+v, %v", read, err)
	}
	if _, err := Skim(store.Commit{Seq: 8, Data: record}); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("a record in the wrong place gave %v", err)
	}
}
