package sim

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/engine"
	"github.com/playerkeep/playerkeep/sim/internal/memory"
)

// Event is something that happened in a run, such as a call with its answer, or a fault.
type Event struct{ What, How string }

// Result is the outcome of one seed.
type Result struct {
	// Calls counts the calls made to an engine, repeats included.
	Calls int64
	Seen  map[Event]int64
	// Failure is the first check that failed, with the player's history, or empty.
	Failure string
}

type world struct {
	seed     uint64
	database *memory.Database
	// direct reaches the database with no faults.
	direct  *memory.Store
	options engine.Options
	nodes   []atomic.Pointer[node]
	// strayRate is the share of calls that go to any node.
	strayRate float64
	players   map[string]*player
	ids       []string
	started   time.Time
	calls     atomic.Int64
	broken    atomic.Bool
	// running holds what must end before the run does: late writes, and crashed nodes.
	running sync.WaitGroup

	// mu guards the rest, and the players. It is never held over a wait or a call to the store.
	mu        sync.Mutex
	weather   *rand.Rand
	faultRate float64
	editions  []*edition
	clocks    []time.Time
	slots     map[string]int
	supply    goods
	seen      map[Event]int64
	failure   string
}

type node struct {
	*engine.Engine
	link *link
}

// Run plays one seed for about the given number of calls. It must run in a testing/synctest bubble.
func Run(seed uint64, calls int64) Result {
	random := rand.New(rand.NewPCG(seed, 0))
	w := newWorld(seed, random)
	for i := range w.nodes {
		w.start(i)
	}
	playing := func() bool { return w.calls.Load() < calls && !w.broken.Load() }
	var actors, clients sync.WaitGroup
	split := func() *rand.Rand { return rand.New(rand.NewPCG(seed, random.Uint64())) }
	for i := range 4 + random.IntN(8) {
		server := &gameServer{world: w, random: split(), name: "server" + strconv.Itoa(i), sessions: map[string]*session{}}
		actors.Go(func() { server.play(playing) })
	}
	operator := &operator{gameServer{world: w, random: split(), name: "operator"}, w.faultRate}
	actors.Go(func() { operator.meddle(playing) })
	watching, leave := context.WithCancel(context.Background())
	var replicas []*replica
	for range 3 {
		r := &replica{world: w, random: split(), player: w.players[pick(random, w.ids...)]}
		replicas = append(replicas, r)
		clients.Go(func() { r.watch(watching, playing) })
	}

	actors.Wait()
	operator.settle(replicas)
	leave()
	clients.Wait()
	operator.audit()
	for i := range w.nodes {
		w.crash(i)
	}
	w.running.Wait()
	time.Sleep(time.Second) // The engines' last goroutines end.
	return Result{Calls: w.calls.Load(), Seen: w.seen, Failure: w.failure}
}

func newWorld(seed uint64, random *rand.Rand) *world {
	w := &world{
		seed: seed, started: time.Now(), players: map[string]*player{}, slots: map[string]int{}, seen: map[Event]int64{},
		weather: rand.New(rand.NewPCG(seed, 1)), faultRate: pick(random, 0.002, 0.02, 0.08),
		editions: []*edition{drawEdition(random)}, clocks: []time.Time{firstDay},
		nodes: make([]atomic.Pointer[node], 1), strayRate: pick(random, 0.05, 0.2, 1),
	}
	w.database = &memory.Database{Shared: seed%2 == 0, OnCommit: w.landed}
	w.direct = w.database.Open()
	w.options = engine.Options{
		Source: new(w.editions[0].source(1)), Dev: true, Logger: slog.New(slog.DiscardHandler),
		StoreTimeout: storeTimeout, RollupEvery: 500 * time.Millisecond, SweepEvery: 2 * time.Second,
	}
	if w.database.Shared {
		w.nodes = make([]atomic.Pointer[node], 2+random.IntN(2))
		w.saw("set-up", "several nodes")
	} else {
		w.saw("set-up", "one node")
	}
	if seed%3 == 0 {
		w.options.CacheBytes, w.options.History = pick[int64](random, 1, 20_000), time.Hour
		w.saw("set-up", "tiny cache, short history")
	}
	for i := range 4 + random.IntN(20) {
		id := "p" + strconv.Itoa(i)
		w.players[id], w.ids = newPlayer(id), append(w.ids, id)
	}
	return w
}

// start replaces a node that is down. A store that is not shared takes no more writes from the last one.
func (w *world) start(i int) {
	if last := w.nodes[i].Load(); last != nil && !w.database.Shared {
		_ = last.link.Close()
	}
	n := &node{link: &link{Store: w.database.Open(), world: w}}
	var err error
	if n.Engine, err = engine.Open(context.Background(), n.link, w.options); err != nil {
		panic(err)
	}
	// The node samples its metrics as virtual time flies, and these two cost real time.
	n.Diagnostics.Registry.Unregister(collectors.NewGoCollector())
	n.Diagnostics.Registry.Unregister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	w.setClock(n)
	w.nodes[i].Store(n)
}

func (w *world) setClock(n *node) {
	w.mu.Lock()
	now := w.clocks[len(w.clocks)-1]
	w.mu.Unlock()
	if _, err := n.Do(context.Background(), engine.Server, "", &api.SetClock{Now: now}); err != nil {
		panic(err)
	}
}

// crash cuts a node off from the store and from its callers. Closing it only frees its goroutines.
func (w *world) crash(i int) {
	n := w.nodes[i].Load()
	n.link.cut.Store(true)
	w.running.Go(n.Close)
}

// someNode waits for a node that is up.
func (w *world) someNode(random *rand.Rand) *node {
	for {
		if n := w.nodes[random.IntN(len(w.nodes))].Load(); !n.link.cut.Load() {
			return n
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// nodeFor mostly returns a player's usual node, as forwarding would, and otherwise any.
func (w *world) nodeFor(p *player, random *rand.Rand) *node {
	usual := w.nodes[slices.Index(w.ids, p.id)%len(w.nodes)].Load()
	if random.Float64() < w.strayRate || usual.link.cut.Load() {
		return w.someNode(random)
	}
	return usual
}

func (w *world) saw(what, how string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen[Event{what, how}]++
}

// fail is called with the lock held.
func (w *world) fail(check string, p *player, format string, args ...any) {
	if w.broken.Swap(true) {
		return
	}
	w.failure = fmt.Sprintf("check %q failed with -seed %d (%d nodes, cache %d) at %v: %s\n",
		check, w.seed, len(w.nodes), w.options.CacheBytes, time.Since(w.started), fmt.Sprintf(format, args...))
	if p != nil {
		w.failure += p.story(w.started)
	}
}

// configLag is how long a node may go on under a config after another has published the next.
const configLag = 1100 * time.Millisecond

// editionsSince returns those that some node may have had live at or after a moment.
func (w *world) editionsSince(moment time.Time) []*edition {
	first := len(w.editions) - 1
	for first > 0 && w.editions[first].published.Add(configLag).After(moment) {
		first--
	}
	return w.editions[first:]
}
