package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/rules"
)

// maxHistoryBytes is about the size at which a page of history ends early.
const maxHistoryBytes = 4 << 20

func init() {
	direct((*Engine).listHistory)
	direct((*Engine).readPast)
}

func (e *Engine) readPast(ctx context.Context, job *Job, request *api.ReadPast) (any, error) {
	p, err := e.openPast(ctx, job)
	if err == nil {
		err = p.seek(ctx, request.Seq)
	}
	if err != nil {
		return nil, err
	}
	return new(rules.View{Config: e.Config()}.State(p.Doc, p.Seq)), nil
}

// listHistory replays the commits that it shows, since they do not hold the values they displace. With a
// path it reaches further and further back, until the page is full.
func (e *Engine) listHistory(ctx context.Context, job *Job, request *api.ListHistory) (any, error) {
	p, err := e.openPast(ctx, job)
	if err != nil {
		return nil, err
	}
	last, limit := p.head, cmp.Or(request.Limit, api.DefaultPage)
	if request.Before > 0 {
		last = max(min(last, request.Before-1), p.base)
	}
	var watched document.Path
	if request.Path != "" {
		watched, _ = rules.DataPath(request.Path) // Check has parsed it.
	}
	newest := &historyWindow{limit: limit}
	for reach := uint64(limit) + 1; last > p.base && !newest.more; reach *= 2 {
		after := last - min(reach, last-p.base)
		if err := p.addEarlier(ctx, newest, after, last, watched); err != nil {
			return nil, err
		}
		last = after
	}
	page := &api.History{Commits: newest.commits, Head: p.head, Oldest: p.oldest}
	if newest.more && len(page.Commits) > 0 {
		page.Next = page.Commits[0].Seq
	}
	slices.Reverse(page.Commits)
	return page, nil
}

// addEarlier puts the commits between after and last that changed a path in front of those in a window.
func (p *past) addEarlier(ctx context.Context, window *historyWindow, after, last uint64, watched document.Path) error {
	if err := p.moveTo(ctx, after); err != nil {
		return err
	}
	later, view := window.commits, rules.View{Config: p.engine.Config()}
	*window = historyWindow{limit: window.limit}
	wanted := func(patch document.Patch) bool { return watched == nil || rules.MayChange(patch, watched) }
	err := p.advance(ctx, last, wanted, func(commit *journal.Commit) error {
		holder := rules.HolderIn(p.Doc)
		changes, changed, err := view.Replay(p.Doc, commit.Patch, watched)
		if changed || watched == nil {
			window.add(api.PastCommit{CommitInfo: describeCommit(commit), Holder: cmp.Or(rules.HolderIn(p.Doc), holder), Changes: changes})
		}
		return err
	})
	for _, commit := range later {
		window.add(commit)
	}
	return err
}

// historyWindow keeps the last commits that it is given, as many as fit in a page.
type historyWindow struct {
	commits      []api.PastCommit
	limit, bytes int
	more         bool
}

func (w *historyWindow) add(commit api.PastCommit) {
	w.commits, w.bytes = append(w.commits, commit), w.bytes+pastBytes(&commit)
	for len(w.commits) > w.limit || w.bytes > maxHistoryBytes && len(w.commits) > 1 {
		w.bytes -= pastBytes(&w.commits[0])
		w.commits[0] = api.PastCommit{}
		w.commits, w.more = w.commits[1:], true
	}
}

func pastBytes(commit *api.PastCommit) int {
	bytes := 256 * (len(commit.Ledger) + len(commit.Consumed))
	for _, change := range commit.Changes {
		bytes += 64 + len(change.Path) + len(change.Old) + len(change.Value)
	}
	for _, gift := range commit.Sent {
		bytes += 256 + len(gift.Body)
	}
	return bytes
}

func describeCommit(commit *journal.Commit) api.CommitInfo {
	info := api.CommitInfo{
		Seq: commit.Seq, At: commit.At(), Author: commit.Author, Cause: commit.Cause, Reason: commit.Reason,
		Key: commit.Key, Config: commit.Config, Sent: rules.Sent(commit.Patch), Consumed: commit.Consumed,
	}
	for _, line := range commit.Ledger {
		info.Ledger = append(info.Ledger, ledgerLine(commit, line))
	}
	return info
}
