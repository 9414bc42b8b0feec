package scenarios

import (
	"fmt"
	"testing"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/engine"
)

func TestALongHistoryIsReplayedOnce(t *testing.T) {
	const commits, rareEvery = 3000, 700
	n := operatorNode(t)
	var jobs []*engine.Job
	for seq := int64(1); seq <= commits; seq++ {
		ops := api.Ops{{Op: api.OpSet, Path: new("/n"), Value: document.Int(seq)}}
		if seq%rareEvery == 0 {
			ops = append(ops, api.Op{Op: api.OpSet, Path: new("/rare"), Value: document.Int(seq)})
		}
		jobs = append(jobs, &engine.Job{Caller: engine.Server, Player: "p", Request: &api.Commit{Key: fmt.Sprint(seq), Ops: ops}})
	}
	n.Engine.Run(t.Context(), jobs...)
	n.Call("p", "history?limit=1", "").Has("/commits/0/changes/0/old", "2999").Has("/next", "3000")

	for _, seq := range []int{2999, 2817, 2816, 2815, 1025, 257, 256, 255, 2} {
		before := n.Store.Calls("History")
		n.Call("p", fmt.Sprintf("history?limit=1&before=%d", seq+1), "").Has("/commits/0/changes/0/old", fmt.Sprint(seq-1))
		n.Call("p", fmt.Sprintf("history/state?seq=%d", seq), "").Has("/data/n", fmt.Sprint(seq))
		if reads := n.Store.Calls("History") - before; reads > 5 {
			t.Errorf("commit %d took %d reads of the store", seq, reads)
		}
	}
	n.Call("p", "history?path=/rare&limit=3", "").Has("/next", "1400").Has("/commits/3", "").
		Has("/commits/0/seq", "2800").Has("/commits/1/changes/1/old", "1400").Has("/commits/2/changes/1/old", "700")
	n.Call("p", "history?path=/rare&before=1400", "").Has("/commits/0/seq", "700").Has("/next", "")
	n.Call("p", "history?before=1", "").Has("/commits", "[]").Has("/next", "")

	n.Call("p", "erase", `{"key":"k"}`).OK()
	n.Call("p", "session", `{"holder":"east"}`).OK()
	n.Call("p", "history/state?seq=2816", "").Refused(404, "not_found")
	n.Call("p", "history?before=2817", "").Has("/commits", "[]")
	n.Call("p", "history?path=/rare", "").Has("/commits/1", "")
}
