package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/journal"
)

const (
	historyPage = 128
	// maxLedgerScan bounds the commits read for one page, since most may have no lines that match.
	maxLedgerScan = 8192
)

func (e *Engine) listLedger(ctx context.Context, job *Job, request *api.ListLedger) (any, error) {
	last, err := e.headOf(ctx, job)
	if err != nil {
		return nil, err
	}
	if request.Before > 0 {
		last = min(last, request.Before-1)
	}
	page := &api.Ledger{}
	for scanned := 0; last > 0; {
		commits, err := e.storedHistory(e.namespace.player(job.Player), last-min(last, historyPage)+1, last)
		if err != nil || len(commits) == 0 {
			return page, err
		}
		for _, commit := range slices.Backward(commits) {
			if scanned++; len(page.Lines) >= cmp.Or(request.Limit, api.DefaultPage) || scanned > maxLedgerScan {
				page.Next = commit.Seq + 1
				return page, nil
			}
			for _, line := range slices.Backward(commit.Ledger) {
				if request.Asset+request.Track == "" || line.Asset != "" && line.Asset == request.Asset || line.Track != "" && line.Track == request.Track {
					page.Lines = append(page.Lines, ledgerLine(commit, line))
				}
			}
		}
		last = commits[0].Seq - 1
	}
	return page, nil
}

func ledgerLine(commit *journal.Commit, line journal.Line) api.LedgerLine {
	return api.LedgerLine{
		Seq: commit.Seq, At: time.UnixMilli(cmp.Or(line.AtMS, commit.AtMS)).UTC(),
		Asset: line.Asset, Track: line.Track, Subject: line.Subject, Amount: line.Amount, Total: line.Total,
		Cause: cmp.Or(line.Cause, commit.Cause), Reason: cmp.Or(line.Reason, commit.Reason),
		Key: cmp.Or(line.Key, commit.Key), With: line.With,
	}
}
