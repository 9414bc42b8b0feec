package engine

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/internal/rules"
	"github.com/playerkeep/playerkeep/store"
)

func (e *Engine) listDeliveries(ctx context.Context, _ *Job, request *api.ListDeliveries) (any, error) {
	limit, page, seen := cmp.Or(request.Limit, api.DefaultPage), &api.Deliveries{}, map[string]bool{}
	var logs []string
	var failure error
	read := func() (more bool) {
		var found []api.Delivery
		found, failure = e.deliveriesOf(logs, limit+1-len(page.Deliveries))
		page.Deliveries, logs = append(page.Deliveries, found...), nil
		return failure == nil && len(page.Deliveries) <= limit
	}
	err := e.store.Owners(ctx, store.Due, e.namespace.player(""), func(log string) bool {
		if !seen[log] {
			seen[log], logs = true, append(logs, log)
		}
		return len(logs) < scanWidth || read()
	})
	if err != nil {
		return nil, storeProblem(err)
	}
	if len(logs) > 0 {
		read()
	}
	if page.More = len(page.Deliveries) > limit; page.More {
		page.Deliveries = page.Deliveries[:limit]
	}
	return page, failure
}

// deliveriesOf reads several logs at once, and returns up to limit deliveries of each.
func (e *Engine) deliveriesOf(logs []string, limit int) (all []api.Delivery, err error) {
	waiting := make([][]rules.Queued[api.Delivery], len(logs))
	var reads errgroup.Group
	for i, log := range logs {
		reads.Go(func() error {
			err := e.work(log, &task{run: func(s *step) (_ any, err error) {
				waiting[i], err = s.Deliveries(limit)
				return nil, err
			}})
			if errors.Is(err, problem.Unreadable) {
				// It must not hide everyone else's deliveries from the operator.
				e.warn(log, err)
				return nil
			}
			return err
		})
	}
	err = reads.Wait()
	for i, log := range logs {
		for _, queued := range waiting[i] {
			queued.Value.Player = e.namespace.id(log)
			all = append(all, queued.Value)
		}
	}
	return all, err
}
