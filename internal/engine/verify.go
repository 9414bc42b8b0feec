package engine

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/rules"
	"github.com/playerkeep/playerkeep/store"
)

const (
	// scanWidth is how many logs a scan reads at once.
	scanWidth       = 32
	maxFaultsPerLog = 10
)

func init() {
	direct(func(e *Engine, ctx context.Context, _ *Job, request *api.Verify) (any, error) {
		page, err := VerifyLogs(ctx, e.store, e.namespace.player(""), e.namespace.player(request.After), cmp.Or(request.Limit, api.MaxPage))
		if err != nil {
			return nil, storeProblem(err)
		}
		if page.Next != "" {
			page.Next = e.namespace.id(page.Next)
		}
		return page, nil
	})
}

// VerifyLogs checks the next logs that start with prefix, and only reads. The last page adds the inboxes of
// players who have no log yet. Damage goes in the report; an error means that the store did not answer.
func VerifyLogs(ctx context.Context, logs store.Store, prefix, after string, limit int) (*api.Verified, error) {
	names, err := logs.Names(ctx, prefix, after, limit)
	if err != nil {
		return nil, err
	}
	audits := make([]audit, len(names))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(scanWidth)
	for i, name := range names {
		audits[i] = audit{logs: logs, log: name}
		group.Go(func() error {
			if err := audits[i].run(groupCtx); err != nil {
				return err
			}
			return audits[i].checkRecords(groupCtx)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	page := &api.Verified{}
	for _, done := range audits {
		if page.Commits += done.commits; kindOfLog(done.log) == "p" {
			page.Players++
		}
		if len(done.faults) > 0 {
			page.Damaged = append(page.Damaged, api.Damage{Log: done.log, Faults: done.faults})
		}
	}
	if len(names) == limit {
		page.Next = names[limit-1]
		return page, nil
	}
	unwritten, err := verifyInboxesWithNoLog(ctx, logs, prefix)
	page.Damaged = append(page.Damaged, unwritten...)
	return page, err
}

// kindOfLog returns the letter after the namespace, or "".
func kindOfLog(log string) string {
	if parts := strings.SplitN(log, "/", 4); len(parts) == 4 {
		return parts[2]
	}
	return ""
}

// audit is the check of one log, which may be written and trimmed meanwhile.
type audit struct {
	logs    store.Store
	log     string
	commits int64
	faults  []string
}

func (a *audit) note(faults ...string) {
	a.faults = append(a.faults, faults[:min(len(faults), maxFaultsPerLog-len(a.faults))]...)
}

func (a *audit) run(ctx context.Context) error {
	for {
		base, err := a.logs.Base(ctx, a.log)
		if err == nil {
			err = a.check(ctx, base)
		}
		if isDamage(err) {
			a.note(err.Error())
		} else if err != nil || len(a.faults) == 0 {
			return err
		}
		if now, _ := a.logs.Base(ctx, a.log); now.Seq <= base.Seq {
			return nil
		}
		a.commits, a.faults = 0, nil
	}
}

func (a *audit) check(ctx context.Context, base store.Snapshot) error {
	head, err := a.logs.Head(ctx, a.log)
	if err != nil {
		return err
	}
	snapshot, recent, err := a.logs.Load(ctx, a.log)
	if err != nil {
		return err
	}
	loaded := snapshot.Seq + uint64(len(recent))
	if loaded < head {
		a.note(fmt.Sprintf("the head is commit %d, but the log loads only to %d", head, loaded))
	} else if loaded > head {
		// It may have been written since.
		if head, err = a.logs.Head(ctx, a.log); err != nil {
			return err
		} else if loaded > head {
			a.note(fmt.Sprintf("the head is commit %d, but the log goes on to %d", head, loaded))
		}
	}
	if kind := kindOfLog(a.log); kind != "p" && kind != "c" {
		// The last record of any other log is its whole state.
		if snapshot.Seq == 0 {
			return nil
		}
		return journal.Decode(snapshot.Seq, snapshot.Data, new(jsontext.Value))
	}
	return a.replay(ctx, base, snapshot, loaded)
}

func (a *audit) replay(ctx context.Context, base, snapshot store.Snapshot, head uint64) error {
	state, err := journal.Restore(base)
	if err != nil {
		return err
	}
	saved, err := journal.Restore(snapshot)
	if err != nil {
		a.note(err.Error())
	}
	books := rules.BooksOf(state.Doc)
	read := func(first, last uint64) ([]*journal.Commit, error) {
		return journal.History(ctx, a.logs, a.log, first, last)
	}
	for commits, err := range journal.Pages(read, state.Seq+1, head) {
		if err == nil {
			err = a.checkKeys(ctx, commits)
		}
		if err != nil {
			return err
		}
		for _, commit := range commits {
			if err := state.Advance(commit); err != nil {
				return err
			}
			a.commits++
			a.note(books.Enter(commit)...)
			if !(&rules.Tx{Doc: state.Doc}).Exists() {
				// An erasure ends the ledger too.
				clear(books)
			}
			if state.Seq == saved.Seq && state.Doc.Get(nil) != saved.Doc.Get(nil) {
				a.note(fmt.Sprintf("the snapshot at commit %d is not what the commits add up to", saved.Seq))
			}
		}
	}
	a.note(books.Compare(state.Doc)...)
	return nil
}

// checkKeys looks for each commit's key, whose scope the commit does not record, and for the keys of the
// entries that it consumed. Without them, a repeat would be granted again.
func (a *audit) checkKeys(ctx context.Context, commits []*journal.Commit) error {
	type wanted struct {
		seq    uint64
		name   string
		hashes []store.Hash
	}
	var missing []wanted
	for _, commit := range commits {
		if commit.Key != "" {
			key := wanted{seq: commit.Seq, name: fmt.Sprintf("its key %q", commit.Key)}
			for _, scope := range [...]journal.Scope{journal.ServerKeys, journal.TokenKeys, journal.RuleKeys, journal.OperatorKeys, journal.InboxKeys} {
				key.hashes = append(key.hashes, scope.Hash(commit.Key))
			}
			missing = append(missing, key)
		}
		for _, id := range commit.Consumed {
			var hash store.Hash
			decoded, _ := hex.DecodeString(id) // A malformed id is not found.
			copy(hash[:], decoded)
			missing = append(missing, wanted{commit.Seq, "the key of the entry " + id, []store.Hash{hash}})
		}
	}
	for len(missing) > 0 {
		hashes := make([]store.Hash, min(len(missing), api.MaxPage))
		for i := range hashes {
			hashes[i] = missing[i].hashes[0]
		}
		values, err := a.logs.Keys(ctx, a.log, hashes)
		if err != nil {
			return err
		}
		for i, key := range missing[:len(hashes)] {
			if use, _ := journal.DecodeKeyUse(values[i]); use.Seq == key.seq {
				continue
			} else if key.hashes = key.hashes[1:]; len(key.hashes) > 0 {
				missing = append(missing, key)
			} else {
				a.note(fmt.Sprintf("commit %d: %s is not stored", key.seq, key.name))
			}
		}
		missing = slices.Delete(missing, 0, len(hashes))
	}
	return nil
}
