package main

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playerkeep/playerkeep/internal/engine"
	"github.com/playerkeep/playerkeep/internal/stores"
)

const (
	generatedKeyPrefix = "pk_"
	// safeKeyBytes is the least that can stand up to guessing over the network.
	safeKeyBytes = 16
)

// serverKeys returns the keys that were set, or else the store's own. That one goes to a file, and never
// to the output, which ends up in logs.
func (c *serveCommand) serverKeys(running *engine.Engine, logger *slog.Logger) ([]string, error) {
	if len(c.ServerKey) > 0 {
		if slices.ContainsFunc(c.ServerKey, func(key string) bool { return len(key) < safeKeyBytes }) {
			logger.Warn("a server key is short enough to guess; make one with: openssl rand -hex 32")
		}
		return c.ServerKey, nil
	}
	path := c.KeyFile
	if path == "" {
		path = defaultKeyFile(c.Store)
	}
	key := generatedKeyPrefix + running.Derive("server key")
	if err := writeKey(path, key); err != nil {
		return nil, fmt.Errorf("writing the server key: %w", err)
	}
	c.announce("The server key is in %s", path)
	return []string{key}, nil
}

// writeKey replaces only a key that was generated, and leaves the file readable by its owner alone.
func writeKey(path, key string) error {
	if old, err := os.ReadFile(path); err == nil {
		if len(old) > 0 && !strings.HasPrefix(string(old), generatedKeyPrefix) {
			return fmt.Errorf("%s holds something else, and was left as it is; to use a key of your own, set PLAYERKEEP_SERVER_KEY", path)
		}
		if err := os.Chmod(path, 0o600); err != nil {
			return err
		}
	}
	return os.WriteFile(path, []byte(key+"\n"), 0o600)
}

func defaultKeyFile(location string) string {
	if stores.IsFolder(location) {
		return filepath.Join(location, "server.key")
	}
	return "playerkeep.key"
}
