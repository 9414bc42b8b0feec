package main

import (
	"context"
	"crypto/rand"
	"os"
	"slices"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/client"
	"github.com/playerkeep/playerkeep/internal/document"
)

// node is a Playerkeep server.
type node struct {
	*child
	site site
	// perBatch is how many of its players fit in a batch.
	perBatch int
}

func (b *bench) startNothing(ctx context.Context, _ system) (target, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := newChild(self, nil, roleVariable+"=nothing")
	return c, c.start(ctx)
}

func (b *bench) startServer(ctx context.Context, on system) (target, error) {
	return b.startNode(ctx, on)
}

// startCrowded returns a server that has just written a crowd of players, whom no workload then touches.
func (b *bench) startCrowded(ctx context.Context, on system) (target, error) {
	n, err := b.startNode(ctx, on)
	if err != nil {
		return nil, err
	}
	crowd := make([]int, b.Crowd)
	for i := range crowd {
		crowd[i] = b.Players + i
	}
	const writers = 4
	shares := slices.Collect(slices.Chunk(crowd, len(crowd)/writers+1))
	if err := inParallel(ctx, len(shares), func(ctx context.Context, i int) error { return n.inBatches(ctx, grant, shares[i]) }); err != nil {
		n.close()
		return nil, err
	}
	return n, nil
}

func (n *node) inBatches(ctx context.Context, a action, players []int) error {
	w, err := n.connect(ctx, workload{action: a, transport: overBatch})
	if err != nil {
		return err
	}
	defer w.close()
	for batch := range slices.Chunk(players, api.MaxBatch) {
		if err := w.do(batch); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) startNode(ctx context.Context, on system) (*node, error) {
	at, err := b.newSite(on)
	if err != nil {
		return nil, err
	}
	var path string
	env := []string{"PLAYERKEEP_CONFIG=" + at.configFile, "PLAYERKEEP_STORE=" + at.store, "PLAYERKEEP_CACHE=" + b.Cache, "PLAYERKEEP_WEBHOOK_SECRET=" + rand.Text()[:16] + rand.Text()[:16]}
	if b.CPUProfile != "" {
		env = append(env, roleVariable+"=library")
		path, err = os.Executable()
	} else {
		path, err = b.binary(ctx)
	}
	if err != nil {
		return nil, err
	}
	n := &node{child: newChild(path, []string{"serve", "--listen", "127.0.0.1:0", "--log-level", "warn"}, env...), site: at}
	return n, n.start(ctx)
}

func (n *node) create(ctx context.Context, player int, profile []byte) error {
	_, err := n.api.Do(ctx, playerID(player), &api.Commit{
		Key: "create", Ops: api.Ops{{Op: api.OpSet, Path: new(""), Value: document.Value(profile)}},
	})
	return err
}

func (n *node) total(ctx context.Context, player int, of action) (int64, error) {
	encoded, err := client.Call[api.EncodedState](ctx, n.api, playerID(player), &api.Read{})
	if err != nil {
		return 0, err
	}
	state, err := encoded.Decode()
	if err != nil {
		return 0, err
	}
	return totalIn(state, of)
}

func (n *node) restart(ctx context.Context) error {
	n.child.close()
	return n.start(ctx)
}

func (n *node) close() {
	n.child.close()
	_ = os.RemoveAll(n.site.folder)
}
