package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/config"
)

type configCommand struct {
	Publish  publishCommand  `cmd:"" help:"Make a config the live one, with no restart."`
	Diff     diffCommand     `cmd:"" help:"Show how a file, or a published version, differs from the live config."`
	Versions versionsCommand `cmd:"" help:"List what has been published, newest first."`
	Rollback rollbackCommand `cmd:"" help:"Make an earlier version the live one."`
}

type publishCommand struct {
	File string `arg:"" default:"game.yaml" help:"The config."`
	serverFlags
}

func (c *publishCommand) Run(ctx context.Context) error {
	cfg, err := readConfig(c.File)
	if err != nil {
		return err
	}
	return c.changeConfig(ctx, &api.Publish{Source: cfg.Source})
}

type rollbackCommand struct {
	Version string `arg:"" optional:"" help:"The version. The default is the one that was live before."`
	serverFlags
}

func (c *rollbackCommand) Run(ctx context.Context) error {
	return c.changeConfig(ctx, &api.Rollback{Version: c.Version})
}

func (f serverFlags) changeConfig(ctx context.Context, request api.Request) error {
	live, err := ask[api.Publication](ctx, f, "", request)
	if err != nil {
		return err
	}
	return f.print(live, func() { fmt.Printf("Version %s is live, as revision %d\n", live.Version, live.Revision) })
}

type diffCommand struct {
	Target string `arg:"" default:"game.yaml" help:"A file, or a version."`
	From   string `placeholder:"VERSION" help:"Compare with this version, not with the live one."`
	serverFlags
}

func (c *diffCommand) Run(ctx context.Context) error {
	from, err := ask[api.Publication](ctx, c.serverFlags, "", &api.ReadConfig{Version: c.From})
	if err != nil {
		return err
	}
	to, err := c.target(ctx)
	if err != nil {
		return err
	}
	diff := api.ConfigDiff{Diff: config.Diff(from.Source, to)}
	return c.print(diff, func() { fmt.Print(diff.Diff) })
}

func (c *diffCommand) target(ctx context.Context) (config.Source, error) {
	if _, err := os.Stat(c.Target); err == nil {
		return config.ReadSource(c.Target)
	}
	published, err := ask[api.Publication](ctx, c.serverFlags, "", &api.ReadConfig{Version: c.Target})
	if err != nil {
		return config.Source{}, fmt.Errorf("%s is neither a file nor a published version: %w", c.Target, err)
	}
	return published.Source, nil
}

type versionsCommand struct{ serverFlags }

func (c *versionsCommand) Run(ctx context.Context) error {
	list, err := ask[api.Versions](ctx, c.serverFlags, "", &api.ListVersions{})
	if err != nil {
		return err
	}
	return c.print(list, func() {
		table := newTable("REVISION\tVERSION\tAT\tORIGIN\tAUTHOR")
		for _, each := range list.Versions {
			fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\n", each.Revision, each.Version, each.At.Format(time.RFC3339), each.Origin, each.Author)
		}
		table.Flush()
	})
}
