package playerkeep

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/engine"
	"github.com/playerkeep/playerkeep/internal/problem"
)

// Update runs a transaction on a player with no session, creating or migrating them as needed. While
// somebody holds the session it can still grant, spend, add XP and send, but not change Data or take
// messages. It does nothing if a commit was ever made for the player under key; an empty key is always new.
// change must not start another transaction on the same player.
func Update[T any](ctx context.Context, keep *Keep, player, key string, change func(*Tx[T]) error) error {
	return transaction[T]{keep: keep, player: player, key: key, change: change}.run(ctx)
}

// transaction reads a player, lets the game decide, and commits if what was read still stands.
type transaction[T any] struct {
	keep    *Keep
	player  string
	session string
	key     string
	// releases ends the session in the same commit.
	releases bool
	change   func(*Tx[T]) error
}

func (t transaction[T]) run(ctx context.Context) error {
	unlock, err := t.keep.updating.Lock(ctx, t.player)
	if err != nil {
		return err
	}
	defer unlock()
	if t.key != "" {
		if use, err := call[api.KeyUse](ctx, t.keep, t.player, &api.FindKey{Key: t.key}); err != nil || use.Seq != 0 {
			return err
		}
	}
	for range engine.MaxReruns {
		commit, err := t.decide(ctx)
		if err != nil {
			return err
		}
		// A reused key here means that another process has just run the same transaction.
		if err = t.send(ctx, commit); errors.Is(err, ErrKeyReused) {
			return nil
		} else if !errors.Is(err, problem.Changed) {
			return err
		}
	}
	return problem.Changed.With("the player kept changing while the transaction ran")
}

func (t transaction[T]) decide(ctx context.Context) (*api.Commit, error) {
	state, err := call[api.EncodedState](ctx, t.keep, t.player, &api.Read{Session: t.session, OrNew: true})
	if err != nil {
		return nil, err
	}
	tx, err := beginTx[T](ctx, t.keep, t.player, *state)
	if err == nil {
		err = t.change(tx)
	}
	if err != nil {
		return nil, err
	}
	return tx.commit()
}

func (t transaction[T]) send(ctx context.Context, commit *api.Commit) error {
	commit.Session, commit.Key = t.session, cmp.Or(t.key, rand.Text())
	var request api.Request = commit
	switch {
	case t.releases:
		request = (*api.Release)(commit)
	case len(commit.Ops) == 0 && t.key == "":
		return nil
	case len(commit.Ops) == 0:
		// The key must be used up all the same.
		commit.Ops = api.Ops{{Op: api.OpPatch, Patch: []document.Operation{}}}
	}
	_, err := call[api.Committed](ctx, t.keep, t.player, request)
	return err
}

// RegisterCommand lets clients, and servers, ask for a transaction by name. Args come from the client, so
// check them. The result goes back to the client, also when it repeats its key. Return [Refuse] to turn
// it down. A command can change Data unless a remote server holds the session. It panics on a Keep that
// is not embedded.
func RegisterCommand[T, Args, Result any](keep *Keep, name string, run func(ctx context.Context, tx *Tx[T], args Args) (Result, error)) {
	if keep.engine() == nil {
		panic("playerkeep: commands run in the process that embeds the engine")
	}
	keep.engine().Register(name, func(ctx context.Context, player string, state api.EncodedState, encodedArgs JSON) (*api.Commit, JSON, error) {
		var args Args
		if err := api.DecodeValue(encodedArgs, &args); err != nil {
			return nil, "", problem.Within("/args", err)
		}
		tx, err := beginTx[T](ctx, keep, player, state)
		if err != nil {
			return nil, "", err
		}
		result, err := run(ctx, tx, args)
		if err != nil {
			return nil, "", err
		}
		encodedResult, err := encode("/result", result)
		if err != nil {
			return nil, "", err
		}
		commit, err := tx.commit()
		return commit, encodedResult, err
	})
}
