package e2e

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/playerkeep/playerkeep/e2e/internal/binary"
	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/client"
	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/problem"
)

const (
	loadConfig = `game: load
assets: {coins: {}, pearls: {start: 1000000}}
profile: {template: {wins: 0}}
tracks: {skill: {curve: [10, 100]}}
`
	loadWorkers = 16
	loadPlayers = 6
)

// load writes as a game server should: a request with no answer is sent again under its key.
type load struct {
	t       *testing.T
	client  *client.Client
	workers sync.WaitGroup

	stopping             atomic.Bool
	acknowledged, resent atomic.Int64

	mu sync.Mutex
	// totals add up what was acknowledged, by "player/what".
	totals  map[string]int64
	commits []acknowledgedCommit
}

type acknowledgedCommit struct {
	player  string
	request api.Request
	seq     uint64
}

func startLoad(t *testing.T, c *client.Client) *load {
	l := &load{t: t, client: c, totals: map[string]int64{}}
	for worker := range uint64(loadWorkers) {
		l.workers.Go(func() {
			random := rand.New(rand.NewPCG(1, worker))
			for n := 0; !l.stopping.Load(); n++ {
				if err := l.write(random, fmt.Sprint(worker, "-", n)); err != nil {
					if t.Context().Err() == nil {
						t.Error(err)
					}
					return
				}
			}
		})
	}
	t.Cleanup(l.stop)
	return l
}

func (l *load) write(random *rand.Rand, key string) error {
	from := random.IntN(loadPlayers)
	player, friend := fmt.Sprint("p", from), fmt.Sprint("p", (from+1+random.IntN(loadPlayers-1))%loadPlayers)
	amount := 1 + random.Int64N(9)
	var request api.Request
	var effects map[string]int64
	switch random.IntN(3) {
	case 0:
		request = &api.Commit{Key: key, Ops: api.Ops{{Op: api.OpGrant, Asset: "coins", Amount: amount}, {Op: api.OpIncrement, Path: new("/wins"), By: "1"}}}
		effects = map[string]int64{player + "/coins": amount, player + "/wins": 1}
	case 1:
		request = &api.Commit{Key: key, Ops: api.Ops{{Op: api.OpSend, To: friend, Give: map[string]int64{"pearls": amount}}}}
		effects = map[string]int64{player + "/pearls": -amount, friend + "/pearls": amount}
	default:
		request = &api.Append{Key: key, XP: []config.XP{{Track: "skill", Amount: amount}}}
		effects = map[string]int64{player + "/xp": amount}
	}
	reply, err := l.client.Do(l.t.Context(), player, request)
	for errors.Is(err, problem.Unavailable) && l.t.Context().Err() == nil {
		l.resent.Add(1)
		time.Sleep(20 * time.Millisecond)
		reply, err = l.client.Do(l.t.Context(), player, request)
	}
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for name, change := range effects {
		l.totals[name] += change
	}
	if committed, isCommit := reply.(*api.Committed); isCommit {
		l.commits = append(l.commits, acknowledgedCommit{player, request, committed.Seq})
	}
	l.acknowledged.Add(1)
	return nil
}

func (l *load) awaitMore(writes int64) {
	l.t.Helper()
	goal := l.acknowledged.Load() + writes
	binary.Eventually(l.t, func() error {
		if done := l.acknowledged.Load(); done < goal && !l.t.Failed() {
			return fmt.Errorf("the load stalled at %d writes", done)
		}
		return nil
	})
}

func (l *load) stop() {
	l.stopping.Store(true)
	l.workers.Wait()
}

// verify ends the load, and checks that the store holds exactly what was acknowledged.
func (l *load) verify() {
	t := l.t
	t.Helper()
	l.stop()
	t.Logf("%d writes acknowledged, %d sent again", l.acknowledged.Load(), l.resent.Load())
	if l.resent.Load() == 0 {
		t.Error("no request was interrupted")
	}
	for i := 0; i < len(l.commits); i += 1 + len(l.commits)/200 {
		first := l.commits[i]
		if again := mustCall[api.Committed](t, l.client, first.player, first.request); !again.Duplicate || again.Seq != first.seq {
			t.Errorf("repeating commit %d of %s gave %+v", first.seq, first.player, again)
		}
	}
	// Gifts may still be on their way.
	binary.Eventually(t, func() error {
		stored := map[string]int64{}
		for i := range loadPlayers {
			player := fmt.Sprint("p", i)
			state := stateOf(t, l.client, player)
			var data map[string]int64
			if err := state.Data.Decode(&data); err != nil {
				return err
			}
			stored[player+"/wins"], stored[player+"/xp"] = data["wins"], state.XP["skill"]["self"].Total
			stored[player+"/coins"], stored[player+"/pearls"] = state.Balances["coins"], state.Balances["pearls"]-1_000_000
		}
		if !maps.Equal(stored, l.totals) {
			return fmt.Errorf("stored       %v\nacknowledged %v", stored, l.totals)
		}
		return nil
	})
}
