package playerkeep

import (
	"context"
	"errors"
	"iter"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/engine"
	"github.com/playerkeep/playerkeep/internal/wake"
)

// Follow yields what a player's client may see, for games that carry it over their own connection: a
// snapshot, then every patch, and a new snapshot when the loop has fallen too far behind. It ends with
// ctx or an error, and needs an embedded Keep.
func (k *Keep) Follow(ctx context.Context, player string) iter.Seq2[ReplicaUpdate, error] {
	return func(yield func(ReplicaUpdate, error) bool) {
		if err := k.follow(ctx, player, yield); err != nil && ctx.Err() == nil {
			yield(ReplicaUpdate{}, err)
		}
	}
}

func (k *Keep) follow(ctx context.Context, player string, yield func(ReplicaUpdate, error) bool) error {
	if k.engine() == nil {
		return errors.New("playerkeep: a remote Keep cannot follow; let the client connect to the stream")
	}
	news := make(chan struct{}, 1)
	follower, err := k.engine().Follow(ctx, engine.Game, player, nil, func() { wake.Signal(news) })
	if err != nil {
		return err
	}
	defer follower.Close()
	for {
		updates, err := follower.Next(ctx)
		if err != nil {
			return err
		}
		for _, update := range updates {
			if !yield(update, nil) {
				return nil
			}
		}
		select {
		case <-news:
		case <-ctx.Done():
			return nil
		}
	}
}

// Emit sends one of the config's events, packed in binary, to the clients that follow a player now. It
// is not stored. fields marshals to a JSON object.
func (k *Keep) Emit(ctx context.Context, player, event string, fields any) error {
	encoded, err := encode("/fields", fields)
	if err == nil {
		// Not repeated, since a client could then get it twice.
		_, err = k.backend.do(ctx, player, &api.Emit{Name: event, Fields: encoded})
	}
	return err
}
