package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/schollz/progressbar/v3"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/client"
	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/problem"
)

// grantsAtOnce is enough calls in a batch to share the store's syncs, and leaves room for the game's own.
const grantsAtOnce = 250

// What is granted, and to whom, has no variables, so that a leftover one cannot change it.
type grantCommand struct {
	Campaign string           `env:"-" required:"" placeholder:"KEY" help:"Names the grant. Each player gets it once, however often this is run."`
	Give     map[string]int64 `env:"-" mapsep:"," placeholder:"ASSET=N" help:"Assets to give, such as coins=5,pearls=1."`
	XP       map[string]int64 `env:"-" mapsep:"," name:"xp" placeholder:"TRACK=N" help:"XP to give, such as angler=10 or minis/gnoll=3."`
	Players  *os.File         `env:"-" required:"" xor:"who" placeholder:"FILE" help:"A text or CSV file of ids, or - for standard input."`
	All      bool             `env:"-" required:"" xor:"who" help:"Every stored player."`
	Column   string           `env:"-" placeholder:"HEADING" help:"The file's column of ids. The default is player, player id, user id or id."`
	Create   bool             `env:"-" help:"Create the listed players who do not exist."`
	Reason   string           `env:"-" help:"Shown in each player's history. The default names the campaign."`
	Operator string           `placeholder:"NAME" help:"Who you are. It is recorded as the author server:NAME."`
	serverFlags
}

type campaignSummary struct {
	Granted    int               `json:"granted"`
	AlreadyHad int               `json:"already_had"`
	Erased     int               `json:"erased"`
	NotFound   []string          `json:"not_found"`
	Failed     map[string]string `json:"failed"`
}

// campaign keeps no record of its progress: the key in each player's log is that record.
type campaign struct {
	server  *client.Client
	request *api.Adjust
	bar     *progressbar.ProgressBar
	summary campaignSummary
}

func (c *grantCommand) Validate() error {
	if len(c.Give)+len(c.XP) == 0 {
		return errors.New("give --give, --xp or both")
	}
	for _, amounts := range []map[string]int64{c.Give, c.XP} {
		for name, amount := range amounts {
			if amount < 1 {
				return fmt.Errorf("the amount of %s must be at least 1", name)
			}
		}
	}
	return nil
}

func (c *grantCommand) adjustment() (*api.Adjust, error) {
	if strings.TrimSpace(c.Campaign) == "" {
		return nil, errors.New("--campaign must not be empty")
	}
	request := &api.Adjust{Give: c.Give, Campaign: true, Create: c.Create, Repair: api.Repair{
		Key: "campaign:" + c.Campaign, Reason: cmp.Or(c.Reason, "campaign "+c.Campaign), Operator: c.Operator,
	}}
	for _, name := range slices.Sorted(maps.Keys(c.XP)) {
		track, subject, _ := strings.Cut(name, "/")
		request.XP = append(request.XP, config.XP{Track: track, Subject: subject, Amount: c.XP[name]})
	}
	return request, request.Check()
}

func (c *grantCommand) Run(ctx context.Context) (err error) {
	run := &campaign{summary: campaignSummary{Failed: map[string]string{}}}
	if run.request, err = c.adjustment(); err != nil {
		return err
	}
	if run.server, err = c.client(); err != nil {
		return err
	}
	var stopped error
	if c.All {
		run.bar = newPlayerBar(-1)
		stopped = run.grantToAll(ctx)
	} else {
		defer c.Players.Close()
		players, err := readPlayerList(c.Players, c.Column, os.Stderr)
		if err != nil {
			return fmt.Errorf("%s: %w", c.Players.Name(), err)
		}
		run.bar = newPlayerBar(len(players))
		stopped = run.grantTo(ctx, players)
	}
	_ = run.bar.Finish() // Only drawing can fail.

	total := &run.summary
	slices.Sort(total.NotFound)
	err = c.print(total, total.describe)
	if left := len(total.NotFound) + len(total.Failed); stopped != nil {
		return fmt.Errorf("stopped, and safe to run again: %w", stopped)
	} else if left > 0 {
		return fmt.Errorf("players left out: %d; it is safe to run this again", left)
	}
	return err
}

func (run *campaign) grantToAll(ctx context.Context) error {
	for list := (&api.ListPlayers{Limit: api.MaxPage}); ; {
		page, err := client.Call[api.Players](ctx, run.server, "", list)
		if err != nil {
			return err
		}
		if err := run.grantTo(ctx, page.Players); err != nil || page.Next == "" {
			return err
		}
		list.After = page.Next
	}
}

func (run *campaign) grantTo(ctx context.Context, players []string) error {
	for batch := range slices.Chunk(players, grantsAtOnce) {
		calls := make([]batchCall, len(batch))
		for i, player := range batch {
			calls[i] = newBatchCall(player, run.request)
		}
		results, err := callBatch(ctx, run.server, calls)
		if err != nil {
			return err
		}
		for i, result := range results {
			err = cmp.Or(err, run.count(batch[i], result))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// count returns an error that is not this player's alone, and so ends the run.
func (run *campaign) count(player string, result batchResult) error {
	var reply struct {
		Duplicate bool `json:"duplicate"`
	}
	err := result.decode(&reply)
	_ = run.bar.Add(1) // Only drawing can fail.
	switch refusal := problem.From(err); {
	case err == nil && reply.Duplicate:
		run.summary.AlreadyHad++
	case err == nil:
		run.summary.Granted++
	case refusal.Status == http.StatusGone:
		run.summary.Erased++
	case refusal.Is(problem.NotFound):
		run.summary.NotFound = append(run.summary.NotFound, player)
	case refusal.Is(problem.Unreadable), refusal.Is(problem.OverLimit) && refusal.Field == "":
		run.summary.Failed[player] = refusal.Error()
	case refusal.Is(problem.KeyReused):
		return fmt.Errorf("this campaign gave %q other amounts; give those, or choose another --campaign", player)
	default:
		return err
	}
	return nil
}

func (s *campaignSummary) describe() {
	for _, player := range s.NotFound {
		say("Not found: %s", player)
	}
	for _, player := range slices.Sorted(maps.Keys(s.Failed)) {
		say("Failed for %s: %s", player, s.Failed[player])
	}
	say("%d granted, %d already had it, %d erased, %d not found, %d failed.", s.Granted, s.AlreadyHad, s.Erased, len(s.NotFound), len(s.Failed))
}
