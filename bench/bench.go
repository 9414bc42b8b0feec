package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/playerkeep/playerkeep/internal/stores"
)

// gameConfig has defaults but for the calendar's period and the limit on claims and offers, which
// let a player claim once in every turn and take offers without pause.
const gameConfig = `game: %s
assets:
  coins: {}
tracks:
  angler: {curve: [10, 25, 60, 150, 400]}
calendars:
  daily:
    reset: {every: %s}
    rewards:
      - {id: day1, give: {coins: 1}}
      - {id: day2, give: {coins: 1}}
offers:
  badge: {deliver: {badge: true}}
  coin: {give: {coins: 1}}
codes:
  COIN: {give: {coins: 1}}
products:
  coin: {give: {coins: 1}}
preferences:
  volume: {type: number, default: 0}
import:
  profilestore: {balances: {coins: /Coins}, xp: {angler: /XP}}
limits:
  relayed_intents: {per_minute: 600000, burst: 10000}
`

// bench is one run.
type bench struct {
	*settings
	folder   string
	progress io.Writer
	began    time.Time
}

func (b *bench) say(format string, args ...any) {
	fmt.Fprintf(b.progress, "%4.0fs %s\n", time.Since(b.began).Seconds(), fmt.Sprintf(format, args...))
}

func newBench(s *settings, progress io.Writer) (*bench, error) {
	var parent string
	for _, store := range s.Stores {
		if store != embedded && stores.IsFolder(store) {
			parent = store
		}
	}
	folder, err := os.MkdirTemp(parent, "playerkeep-bench-")
	return &bench{settings: s, folder: folder, progress: progress, began: time.Now()}, err
}

func (b *bench) close() { _ = os.RemoveAll(b.folder) }

// run goes on after a heat or a probe fails, and reports no figure of that one.
func (b *bench) run(ctx context.Context) (*report, error) {
	sync, err := b.timeSync()
	found, failures := newReport(b.settings, sync), []error{err}
	// Probes go first, because a peer's memory says little once it has been under load.
	for _, p := range probes {
		for _, on := range b.systems() {
			if b.wants(p.name) && ctx.Err() == nil {
				figures, err := b.runProbe(ctx, p, on)
				found.Probes, failures = append(found.Probes, judge(on.name, figures...)...), append(failures, err)
			}
		}
	}
	for _, heat := range heats {
		chosen := slices.DeleteFunc(slices.Clone(heat), func(w workload) bool { return !b.wants(w.name) })
		if len(chosen) > 0 && ctx.Err() == nil {
			results, err := b.runHeat(ctx, chosen)
			found.Workloads, failures = append(found.Workloads, results...), append(failures, err)
		}
	}
	found.Ratios = found.ratios(b.settings)
	return found, errors.Join(append(failures, ctx.Err())...)
}

// timeSync returns the median time of a small write and its sync, beside the embedded stores.
func (b *bench) timeSync() (time.Duration, error) {
	file, err := os.Create(filepath.Join(b.folder, "sync"))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	timings, err := sample(21, func() error {
		_, err := file.WriteAt([]byte{1}, 0)
		return errors.Join(err, file.Sync())
	})
	if err != nil {
		return 0, err
	}
	return percentile(timings[0], 50), nil
}

// site is where one game lives, apart from all others.
type site struct{ folder, configFile, store string }

func newGameName() string { return "bench-" + rand.Text()[:8] }

func (b *bench) newSite(on system) (site, error) {
	game := newGameName()
	folder := filepath.Join(b.folder, game)
	s := site{folder: folder, configFile: filepath.Join(folder, "game.yaml"), store: filepath.Join(folder, "store")}
	if on.usesDatabase() {
		s.store = on.location
	}
	if err := os.Mkdir(folder, 0o700); err != nil {
		return s, err
	}
	return s, os.WriteFile(s.configFile, fmt.Appendf(nil, gameConfig, game, claimPeriod), 0o600)
}

func (b *bench) binary(ctx context.Context) (string, error) {
	if b.Binary != "" {
		return b.Binary, nil
	}
	b.say("building playerkeep")
	path := filepath.Join(b.folder, "playerkeep.exe") // Windows needs the suffix, and the others allow it.
	output, err := exec.CommandContext(ctx, "go", "build", "-o", path, "github.com/playerkeep/playerkeep/cmd/playerkeep").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building playerkeep: %w\n%s", err, output)
	}
	b.Binary = path
	return path, nil
}
