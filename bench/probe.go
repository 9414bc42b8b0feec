package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/client"
)

// probe measures something other than throughput, on a server of its own.
type probe struct {
	name string
	run  func(context.Context, *rig) ([]figure, error)
}

var usualProbes = []probe{
	{"patch-bytes", probePatchBytes},
	{"replica", probeReplica},
	{"gift", probeGift},
	{"handover", probeHandover},
	{"xp-history", probeXPHistory},
	{"cold-load", probeColdLoad},
	{"idle-sockets", probeIdleSockets},
}

var probes = slices.Concat(usualProbes, []probe{
	{"long-list", probeLongList},
	{"deep-profile", probeDeepProfile},
	{"huge-profile", probeHugeProfile},
	{"rewards", probeRewards},
	{"messages", probeMessages},
	{"preferences", probePreferences},
	{"sessions", probeSessions},
	{"commands", growthProbe(timeCommands)},
	{"console", growthProbe(timePages)},
	{"sdk-typescript", sdkProbe("typescript", typeScriptFigures, "npm", "run", "--silent", "bench")},
	{"sdk-luau", sdkProbe("luau", luauFigures, "lune", "run", "bench/run.luau")},
})

func probeNames() (names []string) {
	for _, p := range probes {
		names = append(names, p.name)
	}
	return names
}

type rig struct {
	*node
	*bench
	on system
}

func (b *bench) runProbe(ctx context.Context, p probe, on system) ([]figure, error) {
	var figures []figure
	line := newLifeline(ctx)
	defer line.cut(nil)
	if err := line.within(b.Timeout, func(ctx context.Context) (err error) {
		figures, err = b.probeOn(ctx, p, on)
		return err
	}); err != nil {
		return nil, fmt.Errorf("%s on %s: %w", p.name, on.name, err)
	}
	return figures, nil
}

func (b *bench) probeOn(ctx context.Context, p probe, on system) ([]figure, error) {
	if on.name == nakamaName && p.name == "idle-sockets" {
		b.say("probing %s on %s", p.name, on.name)
		return b.probeNakamaSockets(ctx)
	}
	if on.isPeer() {
		return nil, nil
	}
	b.say("probing %s on %s", p.name, on.name)
	n, err := b.startNode(ctx, on)
	if err != nil {
		return nil, err
	}
	defer n.close()
	return p.run(ctx, &rig{n, b, on})
}

// caller returns a function that makes a request for one player, on a connection that ends with ctx.
func (r *rig) caller(ctx context.Context, of request, player int) (func() error, error) {
	opened, err := r.dial(ctx)
	if err != nil {
		return nil, err
	}
	w := &httpWorker{conn: opened, script: newScript(of)}
	return func() error { return w.do([]int{player}) }, nil
}

// follow opens a client's replica, which ends with ctx, and reads its snapshot.
func (r *rig) follow(ctx context.Context, player int) (*socket, error) {
	token, err := client.Call[api.Token](ctx, r.api, playerID(player), &api.IssueToken{})
	if err != nil {
		return nil, err
	}
	replica, err := r.openSocket(ctx, streamPath, token.Token)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(replica.queue([]byte(`{"type":"follow"}`)), replica.flush()); err != nil {
		return nil, err
	}
	_, err = replica.expect(`"type":"snapshot"`)
	return replica, err
}

// sample times some steps in turns, so that drift hits them alike.
func sample(n int, steps ...func() error) ([][]time.Duration, error) {
	timings := make([][]time.Duration, len(steps))
	for range n {
		for i, step := range steps {
			start := time.Now()
			if err := step(); err != nil {
				return nil, err
			}
			timings[i] = append(timings[i], time.Since(start))
		}
	}
	return timings, nil
}

// inRoundTrips times a step beside a plain commit of another player.
func (r *rig) inRoundTrips(ctx context.Context, name string, target goal, step func() error) ([]figure, error) {
	const bystander = 99
	commit, err := r.caller(ctx, requests[grant], bystander)
	if err != nil {
		return nil, err
	}
	timings, err := sample(r.Samples, step, commit)
	if err != nil {
		return nil, err
	}
	took := percentile(timings[0], 50)
	return []figure{
		timeFigure(name+", p50", took),
		{name + ", p50 / commit p50", ratio(took, percentile(timings[1], 50)), "round trips", target},
	}, nil
}

func timeFigure(name string, d time.Duration) figure {
	return figure{Name: name, Value: milliseconds(d), Unit: "ms"}
}

func ratio(of, to time.Duration) float64 { return float64(of) / float64(to) }
