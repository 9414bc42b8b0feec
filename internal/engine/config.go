package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/gen"
	"github.com/playerkeep/playerkeep/internal/problem"
	"github.com/playerkeep/playerkeep/internal/profile"
	"github.com/playerkeep/playerkeep/store"
)

// liveConfig is a published config with this process's generation, template and migrations.
type liveConfig struct {
	*config.Config
	revision    uint64
	description func() *gen.Game
}

// publication is a commit of the config's log.
type publication struct {
	api.Publication
	// FileVersion is the last version published from a file, which a restart does not publish again.
	FileVersion string `json:"file_version"`
}

const (
	originFile     = "file"
	originPublish  = "publish"
	originRollback = "rollback"
)

func (e *Engine) start(ctx context.Context) (err error) {
	if e.options.Source == nil {
		if e.namespace, err = e.storedNamespace(ctx); err != nil {
			return err
		}
		return cmp.Or(e.register(ctx), e.refreshConfig(ctx))
	}
	cfg, err := config.Parse(*e.options.Source)
	if err != nil {
		return err
	}
	e.namespace = e.namespaceFor(cfg)
	if _, err := e.publish(ctx, cfg, originFile, originFile); err != nil {
		return err
	}
	return e.register(ctx)
}

func (e *Engine) namespaceFor(cfg *config.Config) namespace {
	if e.options.Dev {
		return namespaceOf(cfg.Game, DevGeneration)
	}
	return namespaceOf(cfg.Game, cfg.Generation)
}

// Reload publishes the config file as a start would: only if it differs from the file last published.
func (e *Engine) Reload(ctx context.Context, source config.Source) (*api.Publication, error) {
	return e.publishSource(ctx, source, originFile, originFile)
}

func (e *Engine) publishSource(ctx context.Context, source config.Source, origin, author string) (*api.Publication, error) {
	cfg, err := config.Parse(source)
	if err != nil {
		return nil, problem.InvalidConfig.With("%v", err).Because(err)
	}
	return e.publish(ctx, cfg, origin, author)
}

func (e *Engine) publish(ctx context.Context, cfg *config.Config, origin, author string) (*api.Publication, error) {
	if game, generation := e.namespace.parts(); e.namespaceFor(cfg) != e.namespace {
		return nil, problem.InvalidConfig.With("this server runs the game %q, generation %q; changing either needs a restart", game, generation)
	}
	e.publishing.Lock()
	defer e.publishing.Unlock()
	for faults := 0; ; {
		last, err := e.lastPublication()
		if err != nil {
			return nil, err
		}
		if origin == originFile && cfg.Version == last.FileVersion || origin != originFile && cfg.Version == last.Version {
			return last.summary(), e.adopt(last)
		}
		if err := e.vet(cfg, origin, last); err != nil {
			return nil, err
		}
		next := publication{FileVersion: last.FileVersion, Publication: api.Publication{
			Revision: last.Revision + 1, Version: cfg.Version, At: time.Now().UTC(), Author: author, Origin: origin, Source: cfg.Source,
		}}
		if origin == originFile {
			next.FileVersion = cfg.Version
		}
		if err = writeLatest(ctx, e.store, e.namespace.config(), next.Revision, next); err == nil {
			return next.summary(), e.adopt(next)
		}
		if !errors.Is(err, store.ErrConflict) {
			// The write may have landed all the same, which the next read shows.
			e.warn("", err)
			if faults++; faults == storeAttempts || ctx.Err() != nil || !e.sleep(retryPause(faults)) {
				return nil, storeProblem(err)
			}
		}
	}
}

// lastPublication is zero while nothing has been published.
func (e *Engine) lastPublication() (last publication, err error) {
	err = e.ask("", func(ctx context.Context) (err error) {
		last, _, err = readLatest[publication](ctx, e.store, e.namespace.config())
		return err
	})
	return last, err
}

// vet makes the checks that depend on the clock, the live config or this process.
func (e *Engine) vet(cfg *config.Config, origin string, live publication) error {
	if cfg.Delivery.Webhook != "" && e.webhook.signer == nil {
		return problem.InvalidConfig.With("%v", errNoWebhookSecret)
	}
	if origin == originRollback {
		return nil
	}
	faults := cfg.Expired(e.Now(), nil)
	if len(faults) == 0 {
		return nil
	}
	// An entry that has run out is no fault if it stands unchanged in the live config or in the last file.
	all, err := e.publications()
	if err != nil {
		return err
	}
	for _, version := range []string{live.Version, live.FileVersion} {
		if i := slices.IndexFunc(all, func(p api.Publication) bool { return p.Version == version }); i >= 0 {
			previous, _ := config.Parse(all[i].Source) // Without one, every entry counts as new.
			changed := cfg.Expired(e.Now(), previous)
			faults = slices.DeleteFunc(faults, func(fault config.Fault) bool { return !slices.Contains(changed, fault) })
		}
	}
	if len(faults) > 0 {
		return problem.InvalidConfig.With("%v", faults).Because(faults)
	}
	return nil
}

func (p publication) summary() *api.Publication {
	p.Source = config.Source{}
	return &p.Publication
}

// refreshConfig takes up what another node has published.
func (e *Engine) refreshConfig(ctx context.Context) error {
	e.publishing.Lock()
	defer e.publishing.Unlock()
	head, err := e.store.Head(ctx, e.namespace.config())
	if live := e.live.Load(); err != nil || live != nil && live.revision >= head {
		return err
	}
	last, _, err := readLatest[publication](ctx, e.store, e.namespace.config())
	if err != nil {
		return err
	}
	return e.adopt(last)
}

// refreshGroup lets a crowd of replicas share one look at the config's log.
func (e *Engine) refreshGroup(askers []struct{}) []error {
	return slices.Repeat([]error{e.ask("", e.refreshConfig)}, len(askers))
}

func (e *Engine) adopt(published publication) error {
	if live := e.live.Load(); live != nil && live.revision >= published.Revision {
		return nil
	}
	cfg, err := config.Parse(published.Source)
	if err != nil {
		return fmt.Errorf("the store's live config: %w", err)
	}
	_, cfg.Generation = e.namespace.parts()
	if err := e.joinGameCode(cfg); err != nil {
		return err
	}
	if e.live.Swap(&liveConfig{cfg, published.Revision, sync.OnceValue(func() *gen.Game { return gen.Describe(cfg) })}) != nil {
		e.options.Logger.Info("the config changed", "version", cfg.Version, "revision", published.Revision)
		e.followers.each((*Follower).fallBehind)
		e.holders.tellAll(api.Event{Type: api.EventConfig})
	}
	return nil
}

// joinGameCode adds the template and the migrations that the game ships in its code.
func (e *Engine) joinGameCode(cfg *config.Config) error {
	cfg.Profile.Migrations = slices.Concat(cfg.Profile.Migrations, e.options.Migrations)
	joined := document.New(e.options.Template)
	if err := (&profile.Rules{Template: cfg.Profile.Template}).Migrate(joined, nil); err != nil {
		return fmt.Errorf("joining the game's template with the config's: %w", err)
	}
	cfg.Profile.Template = joined.Get(nil)
	return nil
}
