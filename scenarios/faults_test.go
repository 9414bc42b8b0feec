package scenarios

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/faultystore"
	"github.com/playerkeep/playerkeep/store"
)

var faultKinds = map[string]faultystore.Fault{"fail": faultystore.Fail, "lose reply": faultystore.LoseReply, "late": faultystore.Late}

func faultEveryAppend(n *apitest.Node, fault faultystore.Fault) {
	n.Store.OnAppend(func(store.Append) faultystore.Fault { return fault })
}

func TestFaultThenRetryCountsOnce(t *testing.T) {
	t.Parallel()
	for name, fault := range faultKinds {
		for _, landsFirst := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " ", landsFirst), func(t *testing.T) {
				n := coreStart(t, coreConfig)
				coreCommit(n.Client, "p", coreWin).OK()
				faultEveryAppend(n, fault)
				coreKeyed(n.Client, "p", "k", coreGrant).Refused(503, "unavailable").Has("/retryable", "true")
				if n.Store.OnAppend(nil); landsFirst {
					n.Store.LandLate()
				}
				first := coreKeyed(n.Client, "p", "k", coreGrant).OK()
				n.Store.LandLate()
				n.State("p").Has("/balances/coins", "105")
				n.Restart()
				coreKeyed(n.Client, "p", "k", coreGrant).Has("/duplicate", "true").Has("/seq", string(first.Get("/seq")))
				n.State("p").Has("/balances/coins", "105").Has("/data/wins", "1")
			})
		}
	}
}

func TestFaultThatPassesIsNotSeen(t *testing.T) {
	t.Parallel()
	for name, fault := range faultKinds {
		t.Run(name, func(t *testing.T) {
			n := coreStart(t, coreConfig)
			var once atomic.Int32
			once.Store(int32(fault))
			n.Store.OnAppend(func(store.Append) faultystore.Fault { return faultystore.Fault(once.Swap(0)) })
			coreCommit(n.Client, "p", coreGrant).Has("/seq", "1").Has("/duplicate", "false")
			n.Store.LandLate()
			n.Restart()
			n.State("p").Has("/seq", "1").Has("/balances/coins", "105")
		})
	}
}

func TestFaultLeavesNoTraceInMemoryOrReplicas(t *testing.T) {
	n := coreStart(t, coreConfig)
	coreCommit(n.Client, "p", coreWin).OK()
	stream := n.AsPlayer("p").Follow()
	stream.Next().Has("/seq", "1")
	faultEveryAppend(n, faultystore.Late)
	coreCommit(n.Client, "p", coreWin, coreGrant).Refused(503, "unavailable")
	n.Store.OnAppend(nil)
	// Once a read has shown the commit to be absent, it can no longer land.
	n.State("p").Has("/data/wins", "1").Has("/balances/coins", "100")
	for _, err := range n.Store.LandLate() {
		if err == nil {
			t.Error("the commit landed after a read that lacked it")
		}
	}
	stream.Next().Has("", `{"type":"patch","seq":2,"patch":[]}`)
}

func TestFaultOnLoadIsNotAnEmptyPlayer(t *testing.T) {
	n := coreStart(t, coreConfig)
	coreCommit(n.Client, "p", coreWin).OK()
	n.Restart()
	n.Store.OnCall(func(string) faultystore.Fault { return faultystore.Fail })
	n.Call("p", "state", "").Refused(503, "unavailable")
	n.Call("p", "session", `{"holder":"a"}`).Refused(503, "unavailable")
	n.Store.OnCall(nil)
	n.State("p").Has("/seq", "1").Has("/data/wins", "1")
}

func TestFaultWhileOpeningLeavesNoLock(t *testing.T) {
	n := coreStart(t, coreConfig)
	faultEveryAppend(n, faultystore.LoseReply)
	n.Call("p", "session", `{"holder":"a"}`).Refused(503, "unavailable")
	n.Store.OnAppend(nil)
	apitest.Eventually(t, "the lock is dropped", func() bool { return n.Call("p", "presence", "").Get("/online") == "false" })
}

func TestCacheEvictionLosesNothing(t *testing.T) {
	t.Parallel()
	options := coreOptions(coreConfig)
	options.Keep.CacheBytes = 1
	n := apitest.Start(t, options)
	session := sessionOpen(n.Client, "held", "a")
	replica := streamFollow(n.AsPlayer("0"), "")
	loads := n.Store.Calls("Load")
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			for key := range 6 {
				coreKeyed(n.Client, fmt.Sprint(i%4), fmt.Sprint(key), coreGrant).OK()
			}
		})
	}
	writers.Wait()
	for i := range 4 {
		n.State(fmt.Sprint(i)).Has("/seq", "6").Has("/balances/coins", "130")
	}
	replica.reach(6).Has("/balances/coins", "130")
	coreCommit(n.Client, "held", coreWin).Refused(409, "session_held")
	sessionWrite(n.Client, "held", session).OK()
	if loads = n.Store.Calls("Load") - loads; loads < 10 {
		t.Errorf("only %d loads: players were not evicted", loads)
	}
}
