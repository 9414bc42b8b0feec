package main

import (
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"time"
)

// action is what one operation does. Each but read adds exactly 1 to a total of its player.
type action int

const (
	grant    action = iota // a keyed grant of one coin
	change                 // one number of the profile
	read                   // the whole state
	claim                  // a calendar's reward of one coin
	appendXP               // one keyed point of XP
)

type transport int

const (
	overHTTP transport = iota
	overBatch
	overStream
)

// traffic is how operations are spread over players.
type traffic int

const (
	uniform traffic = iota
	skewed
	onePlayer
	// eachOnce and eachOnceCold end a turn early once every player has been served.
	eachOnce
	eachOnceCold
)

// claimPeriod is the shortest that a config allows.
const claimPeriod = time.Second

type workload struct {
	name      string
	action    action
	transport transport
	traffic   traffic
	profileKB int
	// start is nil for a workload that only a peer has.
	start starter
	// unpipelined keeps one call in flight on a stream.
	unpipelined bool
	// aged runs for nine times the duration before its timed turns.
	aged bool
	// wide is left out unless asked for.
	wide bool
}

type starter func(*bench, context.Context, system) (target, error)

// target is a running system under load.
type target interface {
	connect(context.Context, workload) (worker, error)
	// pid is the process whose CPU and memory count, or 0 if it cannot be found.
	pid() int
	close()
}

type profiler interface {
	// profile writes a CPU profile of the next seconds.
	profile(ctx context.Context, to io.Writer, seconds int) error
}

// keeper is a target that stores what it acknowledges.
type keeper interface {
	target
	populate(ctx context.Context, players, profileKB int) error
	// totals reads what an action has added up to for each player.
	totals(ctx context.Context, players int, of action) ([]int64, error)
}

// restarter is a target that this program runs, which a peer is not.
type restarter interface {
	// restart drops all that is only in memory.
	restart(context.Context) error
}

// worker is one connection.
type worker interface {
	// do makes one operation for each player, and returns nil only if all were acknowledged.
	do(players []int) error
	close()
}

// heats are the workloads that take turns with each other, each on a server and a store of its own.
var heats = [][]workload{
	{
		{name: "do-nothing", start: (*bench).startNothing},
		{name: "grant", start: (*bench).startServer},
		{name: "grant-unkeyed"},
		{name: "grant-batch", transport: overBatch, start: (*bench).startServer},
		{name: "grant-stream", transport: overStream, start: (*bench).startServer},
		{name: "grant-library", start: (*bench).startLibrary},
		{name: "grant-hot", traffic: onePlayer, start: (*bench).startServer},
		{name: "grant-skewed", traffic: skewed, start: (*bench).startServer},
		{name: "grant-cold", traffic: eachOnceCold, profileKB: 2, start: (*bench).startServer},
		{name: "claim", action: claim, traffic: eachOnce, start: (*bench).startServer},
		{name: "xp", action: appendXP, start: (*bench).startServer},
		{name: "grant-crowd", wide: true, start: (*bench).startCrowded},
		{name: "grant-long", wide: true, aged: true, start: (*bench).startServer},
	}, {
		{name: "change-2kb", action: change, profileKB: 2, start: (*bench).startServer},
		{name: "change-20kb", action: change, profileKB: 20, start: (*bench).startServer},
		{name: "change-200kb", action: change, profileKB: 200, start: (*bench).startServer},
		{name: "read-20kb", action: read, profileKB: 20, start: (*bench).startServer},
	}, {
		{name: "transaction-2kb", action: change, profileKB: 2, start: (*bench).startLibrary},
		{name: "transaction-200kb", action: change, profileKB: 200, start: (*bench).startLibrary},
	},
}

func workloadNames() (names []string) {
	for _, w := range slices.Concat(heats...) {
		names = append(names, w.name)
	}
	return names
}

// groups are names that stand for several workloads and probes.
func groups() map[string][]string {
	g := map[string][]string{
		"compare": {"grant", "grant-batch", "grant-stream", "claim", "change-2kb", "change-20kb", "change-200kb", "read-20kb", "idle-sockets"},
		"wide":    {"grant"},
	}
	add := func(name string, wide bool) {
		if wide {
			g["wide"] = append(g["wide"], name)
		} else {
			g["usual"] = append(g["usual"], name)
		}
	}
	for _, w := range slices.Concat(heats...) {
		add(w.name, w.wide)
	}
	for i, p := range probes {
		add(p.name, i >= len(usualProbes))
	}
	return g
}

func (w workload) leastReplyBytes() int {
	if w.action == read {
		return w.profileKB * 1000
	}
	return 0
}

func (w workload) players(s *settings) int {
	switch {
	case w.traffic == onePlayer:
		return 1
	case w.profileKB >= 200:
		return max(s.Players/10, 1)
	}
	return s.Players
}

func (w workload) warmUpLength(s *settings) time.Duration {
	if w.aged {
		return 9 * s.Duration
	}
	return s.turnLength() / 2
}

func (w workload) depth(s *settings) int {
	if w.transport == overHTTP || w.unpipelined {
		return 1
	}
	return s.Depth
}

// picker returns one connection's choice of players, which is negative once it has none left.
func (w workload) picker(players, connection, connections int) func() int {
	random := rand.New(rand.NewPCG(rand.Uint64(), 0))
	switch w.traffic {
	case skewed:
		zipf := rand.NewZipf(random, 1.1, 1, uint64(players-1))
		return func() int { return int(zipf.Uint64()) }
	case eachOnce, eachOnceCold:
		next := connection - connections
		return func() int {
			if next += connections; next >= players {
				return -1
			}
			return next
		}
	}
	return func() int { return random.IntN(players) }
}
