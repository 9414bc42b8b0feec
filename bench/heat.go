package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// entrant adds up a workload's timed turns.
type entrant struct {
	*load
	on      system
	line    lifeline
	failure error
	// database is the process of its database server, or 0.
	database    int
	databaseCPU time.Duration
	sum         turn
	rates       []float64
	cpu         time.Duration
	memory      uint64
	// rollUp is the time after the turns that it took to have all XP folded in.
	rollUp time.Duration
}

// runHeat gives workloads short turns in rotation on every system that has them, so that the machine's
// drift hits them alike. One that fails drops out, and has no result.
func (b *bench) runHeat(ctx context.Context, workloads []workload) (results []result, err error) {
	defer debug.FreeOSMemory()
	var entrants []*entrant
	for _, w := range workloads {
		for _, on := range b.systems() {
			w := on.variantOf(w)
			if w.start == nil {
				continue
			}
			b.say("warming up %s on %s", w.name, on.name)
			e := &entrant{on: on, line: newLifeline(ctx), load: &load{workload: w}}
			entrants = append(entrants, e)
			defer e.line.cut(nil)
			var t target
			e.step(b.Timeout, func(ctx context.Context) (err error) {
				t, err = w.start(b, ctx, on)
				return err
			})
			if e.failure == nil {
				defer t.close()
			}
			e.step(b.Timeout+w.warmUpLength(b.settings), func(ctx context.Context) error { return e.warmUp(ctx, b.settings, t) })
		}
	}
	order := slices.Clone(entrants)
	for round := range b.Rounds {
		b.say("round %d of %d", round+1, b.Rounds)
		for _, e := range order {
			e.step(b.Timeout+b.turnLength(), func(ctx context.Context) error { return e.takeTurn(ctx, b.turnLength()) })
		}
		slices.Reverse(order)
	}
	b.say("checking totals")
	for _, e := range entrants {
		if b.CPUProfile != "" {
			e.step(b.Timeout+b.Duration, func(ctx context.Context) error { return b.profile(ctx, e.load) })
		}
	}
	// At once, since a restart on a database mostly waits.
	var checks sync.WaitGroup
	for _, e := range entrants {
		checks.Go(func() { e.step(b.Timeout, e.checkAfterRestart) })
	}
	checks.Wait()
	for _, e := range entrants {
		if e.failure != nil {
			err = errors.Join(err, fmt.Errorf("%s on %s: %w", e.name, e.on.name, e.failure))
		} else {
			results = append(results, e.result())
		}
	}
	return results, err
}

// step does nothing once one has failed.
func (e *entrant) step(limit time.Duration, do func(context.Context) error) {
	if e.failure == nil {
		e.failure = e.line.within(limit, do)
	}
}

func (e *entrant) warmUp(ctx context.Context, s *settings, t target) (err error) {
	if e.load, err = newLoad(ctx, s, e.workload, t); err != nil {
		return err
	}
	if err := (&entrant{load: e.load}).takeTurn(ctx, e.warmUpLength(s)); err != nil {
		return err
	}
	e.database = e.on.databaseOf(t.pid())
	return nil
}

// takeTurn counts the CPU of the work that a turn leaves behind too, and keeps that work out of the next.
func (e *entrant) takeTurn(ctx context.Context, length time.Duration) error {
	if err := e.ready(ctx); err != nil {
		return err
	}
	before, err := settledUsage(e.target.pid())
	if err != nil {
		return err
	}
	databaseBefore := familyCPU(e.database)
	t, err := e.drive(ctx, length, 0, nil)
	if err != nil {
		return err
	}
	if e.action == appendXP {
		// Reading a player folds their entries in.
		if err := e.checkTotals(ctx); err != nil {
			return err
		}
		e.rollUp += time.Since(e.lastTurn)
	}
	after, err := settledUsage(e.target.pid())
	e.databaseCPU += spentSince(databaseBefore, familyCPU(e.database))
	e.sum = turn{e.sum.ops + t.ops, e.sum.elapsed + t.elapsed, append(e.sum.latencies, t.latencies...)}
	e.rates, e.cpu, e.memory = append(e.rates, t.rate()), e.cpu+after.cpu-before.cpu, max(e.memory, after.resident)
	return err
}

func (e *entrant) result() result {
	_, keeps := e.target.(keeper)
	r := result{
		Name: e.name, System: e.on.name, Players: len(e.acknowledged), Ops: e.sum.ops, Rate: e.sum.rate(), RoundRates: e.rates,
		P50MS: milliseconds(percentile(e.sum.latencies, 50)), P99MS: milliseconds(percentile(e.sum.latencies, 99)),
		CPUMicrosPerOp: float64(e.cpu.Microseconds()) / float64(e.sum.ops), ResidentBytes: e.memory, TotalsChecked: keeps,
		DatabaseCPUMicrosPerOp: float64(e.databaseCPU.Microseconds()) / float64(e.sum.ops),
	}
	if e.rollUp > 0 {
		r.RateWithRollUp = float64(e.sum.ops) / (e.sum.elapsed + e.rollUp).Seconds()
	}
	return r
}

func (b *bench) profile(ctx context.Context, l *load) error {
	if err := l.ready(ctx); err != nil {
		return err
	}
	file, err := os.Create(b.CPUProfile)
	if err != nil {
		return err
	}
	seconds := int(math.Ceil(b.Duration.Seconds()))
	var profiling errgroup.Group
	profiling.Go(func() error { return l.target.(profiler).profile(ctx, file, seconds) })
	_, err = l.drive(ctx, time.Duration(seconds)*time.Second, 0, nil)
	return errors.Join(err, profiling.Wait(), file.Close())
}
