package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/internal/rules"
)

// maxSampleBytes bounds the changes that one sample of a dry run shows.
const maxSampleBytes = 16 << 10

func init() { direct((*Engine).tryMigrations) }

// tryMigrations reads its own copies, so it takes no turn, folds in no inbox and leaves the cache alone.
func (e *Engine) tryMigrations(ctx context.Context, job *Job, request *api.TryMigrations) (any, error) {
	cfg, err := e.configToTry(request.Source)
	if err != nil {
		return nil, err
	}
	listed, err := e.listPlayers(ctx, job, &api.ListPlayers{After: request.After, Limit: cmp.Or(request.Limit, api.MaxPage)})
	if err != nil {
		return nil, err
	}
	players := listed.(*api.Players)
	trials := make([]api.MigrationTrial, len(players.Players))
	var group errgroup.Group
	group.SetLimit(scanWidth)
	for i, id := range players.Players {
		group.Go(func() error {
			if ctx.Err() == nil {
				trials[i] = e.tryMigration(cfg, id)
			}
			return ctx.Err()
		})
	}
	err = group.Wait()
	page := &api.MigrationTrial{Version: cfg.Version, Next: players.Next}
	for i := range trials {
		page.Add(&trials[i])
	}
	return page, err
}

// configToTry joins a config with what the game ships in its code, as publishing it would.
func (e *Engine) configToTry(source *config.Source) (*config.Config, error) {
	if source == nil {
		return e.Config(), nil
	}
	cfg, err := config.Parse(*source)
	if err != nil {
		return nil, problem.InvalidConfig.With("%v", err).Because(err)
	}
	return cfg, e.joinGameCode(cfg)
}

func (e *Engine) tryMigration(cfg *config.Config, id string) api.MigrationTrial {
	failed := func(err error) api.MigrationTrial {
		return api.MigrationTrial{Players: 1, Failed: map[string]string{id: cmp.Or(errors.Unwrap(err), err).Error()}}
	}
	copied := &player{log: e.namespace.player(id)}
	if err := e.load(copied); err != nil {
		return failed(err)
	}
	tx := rules.Tx{Doc: copied.Doc, Config: cfg}
	if !tx.Exists() {
		return api.MigrationTrial{}
	}
	stored := tx.Savepoint()
	if err := tx.Migrate(); err != nil {
		return failed(err)
	}
	patch := tx.Since(stored)
	if len(patch) == 0 {
		return api.MigrationTrial{Players: 1}
	}
	shown, bytes := 0, 0
	for ; shown < len(patch) && bytes < maxSampleBytes; shown++ {
		bytes += patchBytes(patch[shown : shown+1])
	}
	return api.MigrationTrial{Players: 1, Changing: 1, Samples: []api.MigrationSample{{Player: id, Patch: slices.Clone(patch[:shown])}}}
}
