package engine

import (
	"context"
	"slices"
	"strconv"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/internal/rules"
)

func init() {
	direct(func(e *Engine, ctx context.Context, job *Job, request *api.PreviewRestore) (any, error) {
		preview, _, err := e.planRestore(ctx, job, request)
		return preview, err
	})
	direct((*Engine).restorePaths)
}

// planRestore also returns the last of the later commits that changed the profile, or 0.
func (e *Engine) planRestore(ctx context.Context, job *Job, request *api.PreviewRestore) (preview *api.RestorePreview, dataSeq uint64, err error) {
	p, err := e.openPast(ctx, job)
	if err == nil {
		err = p.seek(ctx, request.Seq)
	}
	if err != nil {
		return nil, 0, err
	}
	traces := make([]*rules.Trace, len(request.Paths))
	for i, chosen := range request.Paths {
		if traces[i], err = rules.NewTrace(p.Doc, chosen); err != nil {
			return nil, 0, problem.Within("/paths/"+strconv.Itoa(i), err)
		}
	}
	touchesData := func(patch document.Patch) bool { return slices.ContainsFunc(patch, rules.TouchesData) }
	err = p.advance(ctx, p.head, touchesData, func(commit *journal.Commit) error {
		dataSeq = commit.Seq
		return rules.Follow(p.Doc, commit, traces)
	})
	if err != nil {
		return nil, 0, err
	}
	preview = &api.RestorePreview{Head: p.head, Paths: make([]api.PathPreview, len(traces))}
	for i, trace := range traces {
		if preview.Paths[i], err = trace.Preview(p.Doc, describeCommit); err != nil {
			return nil, 0, problem.Within("/paths/"+strconv.Itoa(i), err)
		}
	}
	return preview, dataSeq, nil
}

// restorePaths makes the preview again, so it trusts the caller for nothing but the confirmations.
func (e *Engine) restorePaths(ctx context.Context, job *Job, request *api.Restore) (any, error) {
	preview, dataSeq, refusal := e.planRestore(ctx, job, &request.PreviewRestore)
	if refusal == nil {
		refusal = vetRestore(request, preview, dataSeq)
	}
	identity := api.Identity{}.Number(int64(request.Seq))
	for _, chosen := range request.Paths {
		identity = identity.Text(chosen.Path, strconv.FormatBool(chosen.Append))
	}
	return e.runFor(ctx, job, repair{Repair: request.Repair, cause: rules.RestoreCause, identity: identity, apply: func(s *step) error {
		// Only now, since a stored key answers first.
		if refusal != nil {
			return refusal
		}
		if err := s.refuseDataChangedAfter(preview.Head); err != nil {
			return err
		}
		if err := s.takeData(); err != nil {
			return err
		}
		return s.applyOps(s.RestoreOps(preview.Paths), true, false)
	}}.task(job))
}

func vetRestore(request *api.Restore, preview *api.RestorePreview, dataSeq uint64) error {
	if request.Previewed > preview.Head || request.Previewed < request.Seq {
		return problem.Invalid.At("/previewed", "must be the head of a preview")
	}
	if dataSeq > request.Previewed {
		return dataChanged(request.Previewed)
	}
	for _, path := range preview.Paths {
		if path.Flagged && !slices.Contains(request.Confirm, path.Path) {
			return problem.Refused.At("/confirm", "commit %d changed %.200q as it moved value, so restoring could duplicate what was sold or given away; confirm the path", path.Trades[0].Seq, path.Path)
		}
	}
	if !slices.ContainsFunc(preview.Paths, func(path api.PathPreview) bool { return path.Action != api.RestoreNone }) {
		return problem.Refused.At("/paths", "they already are as they were")
	}
	return nil
}
