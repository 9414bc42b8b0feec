package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/client"
	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/roblox"
)

const (
	importBatchBytes = 1 << 20
	// maxRecordBytes leaves room in a request for the calls around the records.
	maxRecordBytes = api.MaxRequestBytes - 1<<10
	statusFailed   = "failed"
)

type importCommand struct {
	ProfileStore importProfileStoreCommand `cmd:"" name:"profilestore" help:"Import a JSON Lines dump of a ProfileStore data store."`
}

type importProfileStoreCommand struct {
	File   *os.File `arg:"" help:"The dump, or - for standard input."`
	DryRun bool     `help:"Report what would happen, and write nothing."`
	serverFlags
}

type importSummary struct {
	DryRun       bool `json:"dry_run"`
	Imported     int  `json:"imported"`
	Exists       int  `json:"exists"`
	StillPlaying int  `json:"still_playing"`
	Failed       int  `json:"failed"`
	// Lines holds those that were not imported whole. Only JSON output keeps them until the end.
	Lines []importedLine `json:"lines"`
}

type importedLine struct {
	Line    int      `json:"line"`
	Key     string   `json:"key,omitzero"`
	Status  string   `json:"status"`
	Reasons []string `json:"reasons"`
}

// importer sends a dump's records in batches, and reports on its lines in order.
type importer struct {
	*importProfileStoreCommand
	server  *client.Client
	bar     *progressbar.ProgressBar
	summary importSummary

	// lines is the batch. Each one without a status has a call.
	lines []importedLine
	calls []batchCall
	bytes int
	// settle waits for the batch before, which the server works on while this one is read, and reports it.
	settle func() error
}

func (c *importProfileStoreCommand) Run(ctx context.Context) error {
	defer c.File.Close()
	server, err := c.client()
	if err != nil {
		return err
	}
	live, err := client.Call[api.Publication](ctx, server, "", &api.ReadConfig{})
	if err != nil {
		return err
	}
	cfg, err := config.Parse(live.Source)
	if err != nil {
		return err
	}
	run := &importer{importProfileStoreCommand: c, server: server, bar: newFileBar(c.File), summary: importSummary{DryRun: c.DryRun}}
	stopped := run.importAll(ctx, cfg.ProfileStore.KeyPrefix)
	_ = run.bar.Finish() // The bar is only a courtesy.

	total := run.summary
	err = c.print(total, func() {
		fmt.Printf("%d imported, %d already here, %d still playing, %d failed.\n", total.Imported, total.Exists, total.StillPlaying, total.Failed)
		if c.DryRun {
			fmt.Println("This was a dry run: nothing was written.")
		}
	})
	if left := total.Failed + total.StillPlaying; left > 0 {
		err = fmt.Errorf("lines not imported: %d; it is safe to run the import again", left)
	} else if total.Imported+total.Exists == 0 {
		err = fmt.Errorf("%s holds no entries", c.File.Name())
	}
	return cmp.Or(stopped, err)
}

func newFileBar(file *os.File) *progressbar.ProgressBar {
	size := int64(-1)
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		size = info.Size()
	}
	return progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}

func (run *importer) importAll(ctx context.Context, keyPrefix string) error {
	run.settle = func() error { return nil }
	for entry, err := range roblox.ReadDump(io.TeeReader(run.File, run.bar)) {
		if err != nil {
			return cmp.Or(run.finish(ctx), err)
		}
		if len(run.lines) == api.MaxBatch || run.bytes+len(entry.Value) > importBatchBytes {
			if err := run.send(ctx); err != nil {
				return err
			}
		}
		run.add(entry, keyPrefix)
	}
	return run.finish(ctx)
}

func (run *importer) add(entry roblox.Entry, keyPrefix string) {
	line := importedLine{Line: entry.Line, Key: fmt.Sprintf("%.80s", entry.Key)}
	player, err := roblox.PlayerOfKey(entry.Key, keyPrefix)
	if len(entry.Value) > maxRecordBytes {
		err = fmt.Errorf("the record is more than %d bytes", maxRecordBytes)
	}
	if err = cmp.Or(entry.Fault, err); err != nil {
		line.Status, line.Reasons = statusFailed, []string{err.Error()}
	} else {
		run.calls = append(run.calls, newBatchCall(player, &api.Import{Record: entry.Value, DryRun: run.DryRun}))
		run.bytes += len(entry.Value)
	}
	run.lines = append(run.lines, line)
}

// send starts the batch, once the one before has been answered, so a player's lines stay in order.
func (run *importer) send(ctx context.Context) error {
	if err := run.settle(); err != nil {
		return err
	}
	lines, calls := run.lines, run.calls
	run.lines, run.calls, run.bytes = nil, nil, 0
	var results []batchResult
	var sending errgroup.Group
	sending.Go(func() (err error) {
		results, err = callBatch(ctx, run.server, calls)
		return err
	})
	run.settle = func() error {
		if err := sending.Wait(); err != nil {
			return fmt.Errorf("stopped at line %d; it is safe to run the import again: %w", lines[0].Line, err)
		}
		run.reportAll(lines, results)
		return nil
	}
	return nil
}

func (run *importer) finish(ctx context.Context) error {
	if err := run.send(ctx); err != nil {
		return err
	}
	return run.settle()
}

func (run *importer) reportAll(lines []importedLine, results []batchResult) {
	for _, line := range lines {
		if line.Status == "" {
			var imported api.Imported
			if err := results[0].decode(&imported); err != nil {
				imported = api.Imported{Status: statusFailed, Skipped: []string{err.Error()}}
			}
			line.Status, line.Reasons, results = imported.Status, imported.Skipped, results[1:]
		}
		run.report(line)
	}
}

func (run *importer) report(line importedLine) {
	switch line.Status {
	case api.StatusImported:
		run.summary.Imported++
	case api.StatusExists:
		if run.summary.Exists++; len(line.Reasons) == 0 {
			line.Reasons = []string{"the player was imported before"}
		}
	case api.StatusStillPlaying:
		run.summary.StillPlaying++
		line.Reasons = append(line.Reasons, "a server of the old game holds the record; dump it again later")
	default:
		run.summary.Failed++
	}
	if len(line.Reasons) == 0 {
		return
	}
	if run.JSON {
		run.summary.Lines = append(run.summary.Lines, line)
		return
	}
	_ = run.bar.Clear() // It is drawn again below the line.
	for _, reason := range line.Reasons {
		fmt.Printf("line %d: %q: %s: %s\n", line.Line, line.Key, line.Status, reason)
	}
}
