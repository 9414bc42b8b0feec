package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/store"
)

// auditPage is small, since messages can be large and many audits run at once.
const auditPage = 64

// checkRecords reads what a player has beside their log.
func (a *audit) checkRecords(ctx context.Context) error {
	if kindOfLog(a.log) != "p" {
		return nil
	}
	return cmp.Or(
		checkShelf[journal.Entry](ctx, a, store.Tail, "the inbox entry %x: %v"),
		checkShelf[journal.Entry](ctx, a, store.Mail, "the message %x: %v"),
		checkShelf[document.Value](ctx, a, store.Preferences, "the preference %q: %v"),
	)
}

// checkShelf words a fault by format, from the record's id and the error.
func checkShelf[T any](ctx context.Context, a *audit, shelf store.Shelf, format string) error {
	for after := ""; ; {
		records, err := a.logs.List(ctx, shelf, a.log, after, auditPage)
		if isDamage(err) {
			a.note(err.Error())
			return nil
		}
		for _, record := range records {
			if err := journal.Decode(0, record.Data, new(T)); err != nil {
				a.note(fmt.Sprintf(format, record.ID, err))
			}
			after = record.ID
		}
		if err != nil || len(records) < auditPage {
			return err
		}
	}
}

// verifyInboxesWithNoLog finds what no page of logs can: an entry that cannot be read never starts one.
func verifyInboxesWithNoLog(ctx context.Context, s store.Store, prefix string) (damaged []api.Damage, err error) {
	faults := map[string][]string{}
	visit := func(log string) bool {
		var head uint64
		// A log whose head is damaged has been reported with its page.
		if head, err = s.Head(ctx, log); isDamage(err) {
			err = nil
		} else if err == nil && head == 0 {
			a := audit{logs: s, log: log}
			if err = a.checkRecords(ctx); len(a.faults) > 0 {
				faults[log] = a.faults
			}
		}
		return err == nil
	}
	for _, shelf := range []store.Shelf{store.Tail, store.Mail} {
		if listing := s.Owners(ctx, shelf, prefix, visit); listing != nil || err != nil {
			return nil, cmp.Or(err, listing)
		}
	}
	for _, log := range slices.Sorted(maps.Keys(faults)) {
		damaged = append(damaged, api.Damage{Log: log, Faults: faults[log]})
	}
	return damaged, nil
}
