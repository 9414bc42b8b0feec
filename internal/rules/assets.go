package rules

import (
	"iter"
	"maps"
	"slices"

	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/problem"
)

// Unknown refuses a name that is not among the known ones.
func Unknown[V any](field, what, name string, known map[string]V) error {
	return problem.NotInConfig.At(field, "unknown %s %q%s", what, name, config.Suggest(name, maps.Keys(known)))
}

// checkAmount refuses an unknown asset, and more than one call may move of it.
func checkAmount(cfg *config.Config, nameField, field, name string, amount int64) error {
	asset, known := cfg.Assets[name]
	if !known {
		return Unknown(nameField, "asset", name, cfg.Assets)
	}
	if amount > asset.MaxGrant {
		return problem.OverLimit.At(field, "%d %s is more than its max_grant of %d", amount, name, asset.MaxGrant)
	}
	return nil
}

// CheckGive applies [checkAmount] to each asset of a give.
func CheckGive(cfg *config.Config, give map[string]int64) error {
	for name, amount := range inOrder(give) {
		field := document.Path{"give", name}.String()
		if err := checkAmount(cfg, field, field, name, amount); err != nil {
			return err
		}
	}
	return nil
}

// Grant adds to a balance, up to the asset's max.
func (tx *Tx) Grant(name string, amount int64) error {
	if err := checkAmount(tx.Config, "/asset", "/amount", name, amount); err != nil {
		return err
	}
	if err := tx.checkRoom(name, amount); err != nil {
		return err
	}
	return tx.changeBalance(name, amount, journal.Origin{})
}

// Spend takes from a balance.
func (tx *Tx) Spend(name string, amount int64) error {
	if err := checkAmount(tx.Config, "/asset", "/amount", name, amount); err != nil {
		return err
	}
	return tx.changeBalance(name, -amount, journal.Origin{})
}

func (tx *Tx) checkRoom(name string, amount int64) error {
	limit := tx.Config.Assets[name].Max
	if limit < config.MaxAmount && tx.number(document.Path{balancesSection, name}) > limit-amount {
		return problem.OverLimit.With("%d more %s would pass its max of %d", amount, name, limit)
	}
	return nil
}

func (tx *Tx) debit(amounts map[string]int64, origin journal.Origin) error {
	for name, amount := range inOrder(amounts) {
		if err := tx.changeBalance(name, -amount, origin); err != nil {
			return err
		}
	}
	return nil
}

// changeBalance is the only writer of balances, so the ledger always adds up to them.
func (tx *Tx) changeBalance(name string, amount int64, origin journal.Origin) error {
	path := document.Path{balancesSection, name}
	balance := tx.number(path)
	total := balance + amount
	if total < 0 {
		return problem.Insufficient.With("needs %d %s, but has %d", -amount, name, balance)
	}
	if total > config.MaxAmount {
		return problem.OverLimit.With("%d more %s would pass the largest balance, %d", amount, name, config.MaxAmount)
	}
	tx.Ledger = append(tx.Ledger, journal.Line{Asset: name, Amount: amount, Total: total, Origin: origin})
	return tx.Doc.Set(path, document.Int(total))
}

func inOrder(amounts map[string]int64) iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		if len(amounts) <= 1 {
			maps.All(amounts)(yield)
			return
		}
		for _, name := range slices.Sorted(maps.Keys(amounts)) {
			if !yield(name, amounts[name]) {
				return
			}
		}
	}
}
