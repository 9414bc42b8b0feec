package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// shell times the binary's commands, until one fails or does not print what it should.
type shell struct {
	*rig
	chores []chore
	err    error
}

func (s *shell) run(ctx context.Context, name string, size int, want string, args ...string) {
	if s.err != nil {
		return
	}
	command := exec.CommandContext(ctx, s.path, args...)
	command.Dir, command.Env = s.site.folder, append(s.env[:len(s.env):len(s.env)], "PLAYERKEEP_STORE=", "PLAYERKEEP_SERVER=http://"+s.address)
	start := time.Now()
	output, err := command.CombinedOutput()
	s.chores = append(s.chores, chore{name, size, inProportion, time.Since(start)})
	if err != nil || !bytes.Contains(output, []byte(want)) {
		s.err = errors.Join(fmt.Errorf("%s should print %q: %.300s", args[0], want, output), err)
	}
}

func (r *rig) writeInputs() error {
	var dump, list []byte
	for player := range r.Players {
		dump = fmt.Appendf(dump, `{"key":"Player_%d","value":{"Data":{"Coins":5,"XP":40,%s,"MetaData":{},"GlobalUpdates":[0,[]]}}`+"\n", player+1, newProfile(player, 2)[1:])
		list = fmt.Appendln(list, player+1)
	}
	write := func(name string, text []byte) error {
		return os.WriteFile(filepath.Join(r.site.folder, name), text, 0o600)
	}
	return errors.Join(write("dump.jsonl", dump), write("players.txt", list), write("curve.csv", []byte("level,xp\n1,20\n2,50\n")))
}

func timeCommands(ctx context.Context, r *rig) ([]chore, error) {
	s, n := &shell{rig: r, err: r.writeInputs()}, r.Players
	all := func(format string) string { return fmt.Sprintf(format, n) }
	s.run(ctx, "import of %d players", n, all("%d imported"), "import", "profilestore", "dump.jsonl")
	s.run(ctx, "grant to a list of %d", n, all("%d granted"), "grant", "--campaign=listed", "--give=coins=1", "--players=players.txt")
	s.run(ctx, "grant to all %d", n, all("%d granted"), "grant", "--campaign=all", "--give=coins=1", "--all")
	s.run(ctx, "curve preview of %d players", n, all("%d lose"), "curve", "angler", "curve.csv")
	s.run(ctx, "migrate --dry-run of %d players", n, all("of %d players"), "migrate", "--dry-run")
	s.run(ctx, "verify of %d players", n, all("%d players. Damaged: 0"), "verify")

	// A move between stores is these two. The server stops in good order, or a database would seem in use.
	r.stop()
	s.run(ctx, "backup of %d players", n, "Saved", "backup", "--store", r.site.store, "game.backup")
	if err := r.on.withEmptyStore(ctx, func(on system) error {
		into, err := r.newSite(on)
		if err == nil {
			s.run(ctx, "restore of %d players", n, "Restored", "restore", "--store", into.store, "game.backup")
		}
		return errors.Join(s.err, err)
	}); err != nil {
		return nil, err
	}

	s.err = r.start(ctx)
	if s.err == nil {
		s.err = r.repeat(ctx, grant, veteran, r.History)
	}
	id, n := playerID(veteran), r.History
	s.run(ctx, "player export of %d commits", n, fmt.Sprintf("Wrote %d records", n+1), "player", "export", id, "--out=export.json")
	s.run(ctx, "player erase of %d commits", n, "Erased", "player", "erase", id, "--yes")
	return s.chores, s.err
}
