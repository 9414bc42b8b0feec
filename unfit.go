package playerkeep

import (
	"context"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/problem"
)

// viewProfile decodes a profile, and returns what it decoded, also as the game's type encodes it. What a client
// wrote and T cannot hold counts as absent. No check of the write could stand in for this, since only the game knows T.
func viewProfile[T any](ctx context.Context, keep *Keep, stored JSON, into *T) (fitted JSON, view document.View, err error) {
	if view, err = roundTrip(stored, into); err == nil {
		return stored, view, nil
	}
	cfg, err := keep.liveConfig(ctx)
	if err != nil {
		return "", "", err
	}
	fitted = cfg.Profile.WithoutUnfit(stored, func(part JSON) bool {
		_, err := roundTrip(part, new(T))
		return err == nil
	})
	*into = *new(T)
	if view, err = roundTrip(fitted, into); err != nil {
		return "", "", problem.Unreadable.With("the profile does not fit the game's type").Because(err)
	}
	return fitted, view, nil
}

func roundTrip[T any](data JSON, into *T) (document.View, error) {
	if err := data.Decode(into); err != nil {
		return "", err
	}
	return document.ViewOf(into)
}

func (k *Keep) liveConfig(ctx context.Context) (*config.Config, error) {
	if local := k.engine(); local != nil {
		return local.Config(), nil
	}
	live, err := call[api.Publication](ctx, k, "", &api.ReadConfig{})
	if err != nil {
		return nil, err
	}
	return config.Parse(live.Source)
}
