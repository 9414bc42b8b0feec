package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/client"
)

// serverFlags are for the commands that talk to a running server.
type serverFlags struct {
	Server    string   `default:"http://127.0.0.1:7420" help:"The server's address."`
	ServerKey []string `placeholder:"KEY" help:"A server key. Without one, the key file is read."`
	KeyFile   string   `default:"playerkeep-data/server.key" help:"A file that holds a server key."`
	JSON      bool     `help:"Print JSON."`
}

func (f serverFlags) client() (*client.Client, error) {
	if len(f.ServerKey) > 0 {
		return client.New(f.Server, f.ServerKey[0])
	}
	key, err := os.ReadFile(f.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("a server key is needed: set PLAYERKEEP_SERVER_KEY or --key-file (%w)", err)
	}
	return client.New(f.Server, strings.TrimSpace(string(key)))
}

// print writes value as JSON if that was asked for, and otherwise lets plain describe it.
func (f serverFlags) print(value any, plain func()) error {
	if !f.JSON {
		plain()
		return nil
	}
	text, err := json.Marshal(value, jsontext.WithIndent("  "), json.Deterministic(true))
	if err == nil {
		_, err = fmt.Printf("%s\n", text)
	}
	return err
}

// ask makes one call to the server.
func ask[Reply any](ctx context.Context, f serverFlags, player string, request api.Request) (*Reply, error) {
	server, err := f.client()
	if err != nil {
		return nil, err
	}
	return client.Call[Reply](ctx, server, player, request)
}
