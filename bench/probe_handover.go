package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/playerkeep/playerkeep/internal/api"
)

var holders = [2]string{"east", "west"}

// probeHandover passes one player back and forth between two holders that long-poll their feeds.
func probeHandover(ctx context.Context, r *rig) ([]figure, error) {
	if err := r.create(ctx, 0, newProfile(0, 2)); err != nil {
		return nil, err
	}
	opener, err := r.dial(ctx)
	if err != nil {
		return nil, err
	}
	defer opener.close()
	holding, stop := context.WithCancel(ctx)
	var group errgroup.Group
	for _, holder := range holders {
		group.Go(func() error {
			if err := r.releaseWhenAsked(holding, holder); !closed(holding.Done()) {
				return err
			}
			return nil
		})
	}
	opens := 0
	open := func() error {
		opens++
		// Well under steal_after, so that a steal cannot pass for a handover.
		_, err := opener.call([]byte("POST /v1/players/p0/session"), fmt.Appendf(nil, `{"holder":%q,"wait_ms":5000}`, holders[opens%2]), "200")
		return err
	}
	var figures []figure
	if err = open(); err == nil {
		figures, err = r.inRoundTrips(ctx, "handover", under(5), open)
	}
	stop()
	return figures, errors.Join(err, group.Wait())
}

func (r *rig) releaseWhenAsked(ctx context.Context, holder string) error {
	c, err := r.dial(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	for cursor := ""; ; {
		reply, err := c.call([]byte("POST /v1/holders/"+holder+"/feed"), fmt.Appendf(nil, `{"cursor":%q,"wait_ms":10000}`, cursor), "200")
		if err != nil {
			return err
		}
		var feed api.Feed
		if err := json.Unmarshal(reply, &feed); err != nil {
			return err
		}
		cursor = feed.Cursor
		for _, event := range feed.Events {
			if event.Type != api.EventHandover {
				continue
			}
			if _, err := c.call([]byte("DELETE /v1/players/"+event.Player+"/session/"+event.Session), nil, "204"); err != nil {
				return err
			}
		}
	}
}
