package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// chore is something that an operator waits for, on an input of some size.
type chore struct {
	name string
	size int
	// growth is the most that ten times the input should cost.
	growth goal
	took   time.Duration
}

// Work on everything may grow with it, and a page may not.
var inProportion, constant = atMost(12), atMost(2)

// growthProbe times chores on a tenth of --players and --history, and then on all, each in a store of its own.
func growthProbe(timeChores func(context.Context, *rig) ([]chore, error)) func(context.Context, *rig) ([]figure, error) {
	return func(ctx context.Context, r *rig) (figures []figure, err error) {
		var timed [2][]chore
		for i, divisor := range []int{10, 1} {
			b, scaled := *r.bench, *r.settings
			b.settings, scaled.Players, scaled.History = &scaled, max(r.Players/divisor, 1), max(r.History/divisor, 1)
			if err := r.on.withEmptyStore(ctx, func(on system) error {
				n, err := b.startNode(ctx, on)
				if err == nil {
					defer n.close()
					timed[i], err = timeChores(ctx, &rig{n, &b, on})
				}
				return err
			}); err != nil {
				return nil, err
			}
		}
		for i, large := range timed[1] {
			small := timed[0][i]
			name := fmt.Sprintf(large.name, large.size)
			figures = append(figures, timeFigure(fmt.Sprintf(small.name, small.size), small.took), timeFigure(name, large.took),
				figure{fmt.Sprintf("%s / %d", name, small.size), ratio(large.took, small.took), "x", large.growth})
		}
		return figures, nil
	}
}

// withEmptyStore gives a database or keyspace of its own, since a backup holds every game in one.
func (s system) withEmptyStore(ctx context.Context, use func(system) error) error {
	if !s.usesDatabase() {
		return use(s)
	}
	name := "bench_" + strings.ToLower(rand.Text()[:8])
	address, err := url.Parse(s.location)
	if err != nil {
		return errors.New("--store cannot be read as a URL")
	}
	if address.Path = name; s.name == postgres {
		conn, err := pgx.Connect(ctx, s.location)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		if _, err := conn.Exec(ctx, "CREATE DATABASE "+name); err != nil {
			return err
		}
		defer func() { _, _ = conn.Exec(ctx, "DROP DATABASE "+name+" WITH (FORCE)") }() // At worst it is left behind.
	}
	return use(system{s.name, address.String()})
}
