package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/playerkeep/playerkeep"
	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/apitest"
	"github.com/playerkeep/playerkeep/internal/engine"
	"github.com/playerkeep/playerkeep/internal/faultystore"
)

const crewLimit, backlog = 20, 100

func goroutinesIn(function string) int {
	var stacks strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&stacks, 2)
	return strings.Count(stacks.String(), "engine.(*Engine)."+function+"(")
}

func buyForEach(t *testing.T, node *apitest.Node, product, to string) {
	var buyers errgroup.Group
	for i := range backlog {
		buyers.Go(func() error {
			_, err := node.Engine.Do(t.Context(), engine.Server, strconv.Itoa(i), &api.Receipt{Receipt: product, Product: product, To: to})
			return err
		})
	}
	if err := buyers.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestABacklogOfOutboxesTakesFewGoroutinesAndLosesNothing(t *testing.T) {
	engine.LimitCrews(t, crewLimit)
	var hookUp, inboxesUp atomic.Bool
	var delivered sync.Map
	var distinct atomic.Int64
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !hookUp.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if _, repeat := delivered.LoadOrStore(r.Header.Get("webhook-id"), true); !repeat {
			distinct.Add(1)
		}
	}))
	defer hook.Close()
	node := apitest.Start(t, apitest.Options{Keep: playerkeep.Options{WebhookSecret: "whsec_c2VjcmV0", ConfigYAML: fmt.Sprintf(`
assets: {coins: {}}
products: {badge: {deliver: {badge: gold}}, coin: {give: {coins: 1}}}
delivery: {webhook: %q, attempts: 1000, backoff: 100ms, max_backoff: 100ms}`, hook.URL)}})
	node.Store.OnCall(func(method string) faultystore.Fault {
		if method == "Put" && !inboxesUp.Load() {
			return faultystore.Fail
		}
		return faultystore.None
	})

	buyForEach(t, node, "badge", "")
	buyForEach(t, node, "coin", "friend")
	for _, function := range []string{"deliver", "relay"} {
		if count := goroutinesIn(function); count == 0 || count > crewLimit {
			t.Errorf("%d goroutines %s", count, function)
		}
	}

	inboxesUp.Store(true)
	apitest.Eventually(t, "every gift, while the webhook is down", func() bool { return node.Call("friend", "state", "").Int("/balances/coins") == backlog })
	hookUp.Store(true)
	apitest.Eventually(t, "every delivery", func() bool { return distinct.Load() == backlog })
}
