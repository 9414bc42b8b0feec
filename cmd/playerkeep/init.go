package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/playerkeep/playerkeep/internal/config"
)

type initCommand struct {
	File string `arg:"" default:"game.yaml" help:"Where to write it."`
	Game string `default:"my-game" help:"The game's name, under which its data is stored."`
}

func (c *initCommand) Run() error {
	starter := config.Starter(c.Game)
	if cfg, err := config.Parse(config.Source{YAML: starter}); err != nil || cfg.Game != c.Game {
		return errors.New("--game must be 1 to 64 letters, digits, - or _")
	}
	file, err := os.OpenFile(c.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is already there, and was left as it is", c.File)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(starter)
	if err = errors.Join(err, file.Close()); err == nil {
		fmt.Printf("Wrote %s. Run it with: playerkeep serve --dev --config %[1]s\n", c.File)
	}
	return err
}
