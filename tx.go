package playerkeep

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/internal/profile"
)

// Tx is a transaction on one player, whose profile the game sees as a T. All of it is one commit, or
// nothing happens. The function that gets it may run again if the player changes meanwhile, so it should
// have no other effects.
type Tx[T any] struct {
	// Data is the profile. Change it freely: the difference is what is stored and replicated. Stored
	// fields that T lacks are kept.
	Data T
	// Player is the player's id.
	Player string
	// Reason is shown in the ledger and the history.
	Reason string

	state State
	// fitted is the stored profile less what a client wrote and T cannot hold.
	fitted JSON
	// before is Data as the game was given it.
	before document.View
	ops    []api.Op
	// readsRules makes the commit depend on the balances and XP too, not on the profile alone.
	readsRules bool
	err        error
}

func beginTx[T any](ctx context.Context, keep *Keep, player string, encoded api.EncodedState) (tx *Tx[T], err error) {
	tx = &Tx[T]{Player: player}
	if tx.state, err = encoded.Decode(); err != nil {
		return nil, err
	}
	if tx.fitted, tx.before, err = viewProfile(ctx, keep, tx.state.Data, &tx.Data); err != nil {
		return nil, err
	}
	return tx, nil
}

// Balance returns how much of an asset the player has, counting this transaction's grants, spends and sends.
func (tx *Tx[T]) Balance(asset string) int64 {
	tx.readsRules = true
	return tx.state.Balances[asset]
}

// Level returns where a subject of a track stood when the transaction began. An empty subject is "self".
// A subject with no XP is at level 1, with ToNext unknown and 0.
func (tx *Tx[T]) Level(track, subject string) Progress {
	tx.readsRules = true
	return cmp.Or(tx.state.XP[track][cmp.Or(subject, config.DefaultSubject)], Progress{Level: 1})
}

// Grant adds to a balance. Passing the asset's max fails the transaction with [ErrOverLimit].
func (tx *Tx[T]) Grant(asset string, amount int64) {
	tx.state.Balances[asset] += amount
	tx.ops = append(tx.ops, api.Op{Op: api.OpGrant, Asset: asset, Amount: amount})
}

// Spend takes from a balance. Too low a balance fails the transaction with [ErrInsufficient].
func (tx *Tx[T]) Spend(asset string, amount int64) {
	tx.state.Balances[asset] -= amount
	tx.ops = append(tx.ops, api.Op{Op: api.OpSpend, Asset: asset, Amount: amount})
}

// AddXP adds XP and pays the levels that it reaches. A negative amount corrects a total, down to 0.
func (tx *Tx[T]) AddXP(track, subject string, amount int64) {
	tx.ops = append(tx.ops, api.Op{Op: api.OpXP, Track: track, Subject: subject, Amount: amount})
}

// Send debits give and queues it for another player. With a body, which marshals to a JSON object, it
// waits as a message that can be declined. To send an item, take it out of Data and put it in the body.
func (tx *Tx[T]) Send(to string, give map[string]int64, body any) {
	encoded, err := encode("/body", body)
	tx.err = cmp.Or(tx.err, err)
	for asset, amount := range give {
		tx.state.Balances[asset] -= amount
	}
	tx.ops = append(tx.ops, api.Op{Op: api.OpSend, To: to, Give: maps.Clone(give), Body: encoded})
}

// Consume takes a message and credits what it carries. If it is not waiting, the transaction fails with
// [ErrMessageGone].
func (tx *Tx[T]) Consume(messageID string) {
	tx.ops = append(tx.ops, api.Op{Op: api.OpConsume, Message: messageID})
}

// Decline sends a gift back, whole. One that has come back cannot be declined.
func (tx *Tx[T]) Decline(messageID string) {
	tx.ops = append(tx.ops, api.Op{Op: api.OpDecline, Message: messageID})
}

func (tx *Tx[T]) settles(messageID string) bool {
	return slices.ContainsFunc(tx.ops, func(op api.Op) bool { return op.Message == messageID })
}

// commit returns the transaction's ops, with the condition that what it read still stands.
func (tx *Tx[T]) commit() (*api.Commit, error) {
	if tx.err != nil {
		return nil, tx.err
	}
	edits, err := tx.edits()
	if err != nil {
		return nil, problem.Invalid.At("/data", "%v", err).Because(err)
	}
	commit := &api.Commit{Ops: append(edits, tx.ops...), Reason: tx.Reason, IfDataSeq: &tx.state.Seq}
	if tx.readsRules {
		commit.IfSeq = &tx.state.Seq
	}
	return commit, nil
}

// edits returns the ops that do to the stored profile what the game did to Data.
func (tx *Tx[T]) edits() ([]api.Op, error) {
	after, err := document.ViewOf(&tx.Data)
	if err != nil || after == tx.before {
		return nil, err
	}
	edited, err := document.RebaseViews(tx.fitted, tx.before, after)
	if err != nil {
		return nil, err
	}
	return difference(tx.state.Data, profile.WithUnfit(tx.state.Data, tx.fitted, edited))
}

// difference returns the ops that turn one profile into another.
func difference(from, to document.Value) ([]api.Op, error) {
	doc := document.New(from)
	start := doc.Mark()
	if err := doc.Set(nil, to); err != nil {
		return nil, err
	}
	changes := doc.Since(start)
	if len(changes) == 0 {
		return nil, nil
	}
	if len(changes) > api.MaxOps/2 {
		return []api.Op{{Op: api.OpSet, Path: new(""), Value: to}}, nil
	}
	patch := make([]document.Operation, len(changes))
	for i, change := range changes {
		patch[i] = document.Operation{Op: change.Op, Path: new(change.Path.String()), Value: change.Value}
	}
	return []api.Op{{Op: api.OpPatch, Patch: patch}}, nil
}
