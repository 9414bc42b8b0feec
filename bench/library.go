package main

import (
	"context"
	"io"
	"log/slog"
	"os"
	"runtime/pprof"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/playerkeep/playerkeep"
	"github.com/playerkeep/playerkeep/internal/stores"
)

// library is Playerkeep inside this process, so its CPU and memory include the load generator's.
type library struct {
	site       site
	cacheBytes uint64
	keep       *playerkeep.Keep
	// sessions has one for each player, until a restart.
	sessions []*playerkeep.Session[profile]
}

func (b *bench) startLibrary(ctx context.Context, on system) (target, error) {
	at, err := b.newSite(on)
	if err != nil {
		return nil, err
	}
	l := &library{site: at, cacheBytes: b.cacheBytes(), sessions: make([]*playerkeep.Session[profile], b.Players)}
	l.keep, err = openKeep(ctx, at, l.cacheBytes)
	return l, err
}

func openKeep(ctx context.Context, at site, cacheBytes uint64) (*playerkeep.Keep, error) {
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	opened, err := stores.Open(ctx, at.store, logger)
	if err != nil {
		return nil, err
	}
	return playerkeep.Open(ctx, opened, playerkeep.Options{ConfigFile: at.configFile, CacheBytes: int64(cacheBytes), Logger: logger})
}

func (l *library) create(ctx context.Context, player int, data []byte) error {
	session, err := playerkeep.OpenSession[profile](ctx, l.keep, playerID(player))
	if err != nil {
		return err
	}
	l.sessions[player] = session
	return session.Update(ctx, func(tx *playerkeep.Tx[profile]) error { return json.Unmarshal(data, &tx.Data) })
}

func (l *library) total(ctx context.Context, player int, of action) (int64, error) {
	state, err := l.keep.State(ctx, playerID(player))
	if err != nil {
		return 0, err
	}
	return totalIn(state, of)
}

func (l *library) populate(ctx context.Context, players, profileKB int) error {
	return createEach(ctx, players, profileKB, l.create)
}

func (l *library) totals(ctx context.Context, players int, of action) ([]int64, error) {
	return totalOfEach(ctx, players, of, l.total)
}

func (l *library) restart(ctx context.Context) error {
	if err := l.keep.Close(); err != nil {
		return err
	}
	keep, err := openKeep(ctx, l.site, l.cacheBytes)
	if err == nil {
		l.keep = keep
	}
	return err
}

func (l *library) pid() int { return os.Getpid() }

func (l *library) profile(_ context.Context, to io.Writer, seconds int) error {
	if err := pprof.StartCPUProfile(to); err != nil {
		return err
	}
	time.Sleep(time.Duration(seconds) * time.Second)
	pprof.StopCPUProfile()
	return nil
}

func (l *library) close() {
	_ = l.keep.Close()
	_ = os.RemoveAll(l.site.folder)
}

func (l *library) connect(ctx context.Context, w workload) (worker, error) {
	if w.action == change {
		return libraryWorker(func(player int) error {
			return l.sessions[player].Update(ctx, func(tx *playerkeep.Tx[profile]) error {
				tx.Data.Stats.Score++
				return nil
			})
		}), nil
	}
	keys := newKeys()
	return libraryWorker(func(player int) error {
		_, err := l.keep.Grant(ctx, playerID(player), string(keys.appendNext(nil)), "coins", 1)
		return err
	}), nil
}

type libraryWorker func(player int) error

func (w libraryWorker) do(players []int) error { return w(players[0]) }

func (libraryWorker) close() {}
