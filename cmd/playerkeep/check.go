package main

import (
	"fmt"
	"time"

	"github.com/playerkeep/playerkeep/internal/config"
)

type checkCommand struct {
	File string `arg:"" default:"game.yaml" help:"The config."`
}

func (c *checkCommand) Run() error {
	cfg, err := readConfig(c.File)
	if err != nil {
		return err
	}
	if faults := cfg.Expired(time.Now(), nil); len(faults) > 0 {
		return faults
	}
	fmt.Printf("%s is valid: game %s, version %s\n", c.File, cfg.Game, cfg.Version)
	return nil
}

func readConfig(path string) (*config.Config, error) {
	source, err := config.ReadSource(path)
	if err != nil {
		return nil, err
	}
	return config.Parse(source)
}
