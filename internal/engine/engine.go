// Package engine runs calls against players' logs. Each player has one turn at a time, in which calls
// become commits; nothing leaves a turn before those commits are durable.
package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/playerkeep/playerkeep/internal/batch"
	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/diagnostics"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/keyed"
	"github.com/playerkeep/playerkeep/internal/pool"
	"github.com/playerkeep/playerkeep/internal/profile"
	"github.com/playerkeep/playerkeep/store"
)

// DevGeneration is the generation of an engine in development mode.
const DevGeneration = "dev"

// Options configure an [Engine]. Every zero value is a usable default.
type Options struct {
	// Source is the config file. Without one, the store's live config is used.
	Source *config.Source
	// Dev runs [DevGeneration], and allows moving the game clock.
	Dev bool
	// Template and Migrations ship with a game's code, and come on top of the config's.
	Template   document.Value
	Migrations []profile.Step

	CacheBytes int64
	// History is how long commits are kept.
	History       time.Duration
	WebhookSecret string
	Logger        *slog.Logger
	OnEvent       func(diagnostics.Event)

	// StoreTimeout bounds one call to the store.
	StoreTimeout time.Duration
	// RollupEvery is how long the entries of offline players gather before they are folded in.
	RollupEvery time.Duration
	// SweepEvery is how often the store is searched for work that a crash or another node left.
	SweepEvery time.Duration
}

func (o Options) withDefaults(traits store.Traits) Options {
	o.CacheBytes = cmp.Or(o.CacheBytes, 512<<20)
	o.History = cmp.Or(o.History, 90*24*time.Hour)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	o.StoreTimeout = cmp.Or(o.StoreTimeout, 5*time.Second)
	o.RollupEvery = cmp.Or(o.RollupEvery, 5*time.Second)
	if traits.Shared {
		o.SweepEvery = cmp.Or(o.SweepEvery, 10*time.Second)
	}
	o.SweepEvery = cmp.Or(o.SweepEvery, time.Minute)
	return o
}

// Engine is one node of one generation of one game.
type Engine struct {
	Diagnostics *diagnostics.Recorder
	// Workers also run the transports' short jobs. Being one queue, it lets the replies of a group of turns
	// gather before they are written.
	Workers pool.Pool

	options   Options
	store     store.Store
	shared    bool
	namespace namespace
	secret    []byte
	started   time.Time
	holder    string

	live       atomic.Pointer[liveConfig]
	publishing sync.Mutex
	frozenAt   atomic.Pointer[time.Time]

	cache     cache
	waypoints *waypointCache
	appends   *batch.Group[store.Append, error]
	puts      *batch.Group[[]store.Record, error]
	refreshes *batch.Group[struct{}, error]
	trash     trash
	holders   holders
	followers followers
	limiter   limiter
	webhook   webhook
	waiters   atomic.Uint64
	router    atomic.Pointer[Router]

	// relays move gifts, apart from deliverers so that a slow webhook holds up none. couriers leave notices in the store.
	relays, deliverers, couriers crew

	commands     sync.Map
	commandLocks keyed.Locks
	scrubLocks   keyed.Locks

	// draining ends when waits should stop, and life when background work should.
	draining, life context.Context
	drain, stop    context.CancelFunc
	spawning       sync.Mutex
	background     sync.WaitGroup
}

// Open starts an engine. The store stays the caller's to close.
func Open(ctx context.Context, s store.Store, options Options) (*Engine, error) {
	if options.CacheBytes < 0 || options.History < 0 {
		return nil, fmt.Errorf("the cache size and the history time must be positive")
	}
	options = options.withDefaults(s.Traits())
	e := newEngine(context.Background(), s, options, diagnostics.New(options.Logger, options.OnEvent))
	err := e.webhook.init(options.WebhookSecret)
	if err == nil {
		err = e.start(ctx)
	}
	if err != nil {
		e.stop()
		return nil, err
	}
	e.measure()
	e.startWorkers()
	e.startErasureSweeps()
	return e, nil
}

func newEngine(life context.Context, s store.Store, options Options, recorder *diagnostics.Recorder) *Engine {
	e := &Engine{Diagnostics: recorder, options: options, store: s, shared: s.Traits().Shared, started: time.Now(), holder: NewHolderName()}
	e.life, e.stop = context.WithCancel(life)
	e.draining, e.drain = context.WithCancel(e.life)
	e.cache.init(options.CacheBytes)
	e.waypoints = newWaypointCache()
	groups := batch.Limits{Workers: max(s.Traits().Writers, 1), Weight: maxGroupBytes, Worth: s.Traits().GroupSize}
	e.appends, e.puts = batch.New(groups, e.appendGroup), batch.New(groups, e.putGroup)
	e.refreshes = batch.New(batch.Limits{Workers: 1, Weight: 1}, e.refreshGroup)
	return e
}

// NewHolderName returns a name that tells an operator the host, and that no other process has.
func NewHolderName() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%.64s-%.10s", host, strings.ToLower(rand.Text()))
}

// Config returns the live config.
func (e *Engine) Config() *config.Config { return e.live.Load().Config }

// Dev reports whether the engine is in development mode.
func (e *Engine) Dev() bool { return e.options.Dev }

// Logger returns the engine's logger.
func (e *Engine) Logger() *slog.Logger { return e.options.Logger }

// Holder is the name under which this process holds sessions.
func (e *Engine) Holder() string { return e.holder }

// Now returns the game clock. Leases and rate limits keep real time.
func (e *Engine) Now() time.Time {
	if frozen := e.frozenAt.Load(); frozen != nil {
		return *frozen
	}
	return time.Now().UTC()
}

// Drain ends the calls that are only waiting: long polls, and opens of held sessions.
func (e *Engine) Drain() { e.drain() }

// Close lets queued calls finish and refuses new ones. Sessions stay open, and work in transit is
// taken up at the next start.
func (e *Engine) Close() {
	e.spawning.Lock()
	e.stop()
	e.spawning.Unlock()
	e.cache.close()
	e.background.Wait()
	e.followers.each((*Follower).fallBehind)
	e.emptyTrash()
}

func (e *Engine) spawn(work func()) {
	e.spawning.Lock()
	defer e.spawning.Unlock()
	if e.life.Err() == nil {
		e.background.Go(work)
	}
}

// sleep reports whether the engine is still running afterwards.
func (e *Engine) sleep(wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-e.life.Done():
		return false
	}
}

func (e *Engine) measure() {
	e.Diagnostics.Gauge("playerkeep_cache_bytes", "Estimated memory of the cached players.", func() float64 { return float64(e.cache.usage().bytes) })
	e.Diagnostics.Gauge("playerkeep_sessions", "Cached players with a session.", func() float64 { return float64(e.cache.usage().sessions) })
	e.Diagnostics.Gauge("playerkeep_rollups_waiting", "Players whose inbox waits to be folded in.", func() float64 { return float64(e.cache.usage().rollups) })
	e.Diagnostics.Gauge("playerkeep_deliveries_waiting", "Players whose deliveries are being tried.", func() float64 { return float64(e.deliverers.Load()) })
	e.Diagnostics.Gauge("playerkeep_deliveries_parked", "Players with a parked delivery, at the last sweep.", func() float64 { return float64(e.webhook.parked.Load()) })
	e.Diagnostics.Gauge("playerkeep_replicas", "Clients that follow a player.", func() float64 { return float64(e.followers.count()) })
}

// Of returns the engine inside a *playerkeep.Keep, or nil for a remote one. The root package sets it, so
// that the server and the CLI reach the engine without its being part of the public API.
var Of func(keep any) *Engine
