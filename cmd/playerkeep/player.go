package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/playerkeep/playerkeep/internal/api"
)

type playerCommand struct {
	Show    showCommand    `cmd:"" help:"Show a player's state, session and waiting messages."`
	History historyCommand `cmd:"" help:"List a player's commits, newest first."`
	Export  exportCommand  `cmd:"" help:"Write out all that is held on a player."`
	Erase   eraseCommand   `cmd:"" help:"Erase a player from every generation."`
}

type showCommand struct {
	Player string `arg:"" help:"The player's id."`
	At     uint64 `env:"-" placeholder:"SEQ" help:"Show the state after this commit, and nothing else."`
	serverFlags
}

type shownPlayer struct {
	State    *api.EncodedState `json:"state"`
	Presence *api.Presence     `json:"presence,omitzero"`
	Inbox    *api.Messages     `json:"inbox,omitzero"`
}

func (c *showCommand) Run(ctx context.Context) error {
	shown, err := c.read(ctx)
	if err != nil {
		return err
	}
	state, err := shown.State.Decode()
	if err != nil {
		return err
	}
	return c.print(shown, func() {
		say("Player %s at commit %d", c.Player, state.Seq)
		if shown.Presence != nil {
			describePresence(shown.Presence)
		}
		describeState(state)
		if shown.Inbox != nil {
			describeInbox(shown.Inbox)
		}
	})
}

func (c *showCommand) read(ctx context.Context) (shown shownPlayer, err error) {
	if c.At > 0 {
		shown.State, err = ask[api.EncodedState](ctx, c.serverFlags, c.Player, &api.ReadPast{Seq: c.At})
		return shown, err
	}
	if shown.State, err = ask[api.EncodedState](ctx, c.serverFlags, c.Player, &api.Read{}); err != nil {
		return shown, err
	}
	if shown.Presence, err = ask[api.Presence](ctx, c.serverFlags, c.Player, &api.ReadPresence{}); err != nil {
		return shown, err
	}
	shown.Inbox, err = ask[api.Messages](ctx, c.serverFlags, c.Player, &api.ListMessages{})
	return shown, err
}

func describePresence(presence *api.Presence) {
	if presence.Online {
		say("Session: held by %s since %s", presence.Holder, presence.OpenedAt.Format(time.RFC3339))
	} else if !presence.LastSeen.IsZero() {
		say("Offline, last seen %s", presence.LastSeen.Format(time.RFC3339))
	} else {
		say("Has never had a session")
	}
}

func describeState(state api.State) {
	say("Balances: %s", cmp.Or(describeAmounts(state.Balances), "none"))
	for _, track := range slices.Sorted(maps.Keys(state.XP)) {
		for _, subject := range slices.Sorted(maps.Keys(state.XP[track])) {
			progress := state.XP[track][subject]
			say("XP %s/%s: level %d, %d in all, %d to the next", track, subject, progress.Level, progress.Total, progress.ToNext)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(state.Calendars)) {
		last := state.Calendars[name]
		say("Calendar %s: streak %d, last claimed %s in %s", name, last.Streak, last.Reward, last.Period)
	}
	data := jsontext.Value(state.Data)
	_ = data.Indent(jsontext.WithIndent("  ")) // It has been parsed.
	for line := range strings.SplitSeq("Data: "+string(data), "\n") {
		say("%s", line)
	}
}

func describeInbox(inbox *api.Messages) {
	for _, message := range inbox.Messages {
		say("Message from %s at %s: %.200s %s", cmp.Or(message.From, "the game"), message.At.Format(time.RFC3339), message.Body, describeAmounts(message.Give))
	}
	if inbox.Next != "" {
		say("More messages are waiting.")
	}
}

func describeAmounts(amounts map[string]int64) string {
	var parts []string
	for _, asset := range slices.Sorted(maps.Keys(amounts)) {
		parts = append(parts, fmt.Sprintf("%d %s", amounts[asset], asset))
	}
	return strings.Join(parts, ", ")
}

type historyCommand struct {
	Player string `arg:"" help:"The player's id."`
	Path   string `env:"-" placeholder:"POINTER" help:"Only the commits that changed this path of data, such as /fish."`
	Before uint64 `env:"-" placeholder:"SEQ" help:"Only the commits before this one."`
	Limit  int    `env:"-" default:"20" help:"How many commits to show, up to 1000."`
	serverFlags
}

func (c *historyCommand) Run(ctx context.Context) error {
	page, err := ask[api.History](ctx, c.serverFlags, c.Player, &api.ListHistory{Before: c.Before, Limit: c.Limit, Path: c.Path})
	if err != nil {
		return err
	}
	return c.print(page, func() {
		for i := range page.Commits {
			describePastCommit(&page.Commits[i])
		}
		if len(page.Commits) == 0 {
			say("No commit matches.")
		}
		if page.Next > 0 {
			say("There are more: add --before %d.", page.Next)
		} else if page.Oldest > 1 {
			say("The commits up to %d are no longer kept.", page.Oldest)
		}
	})
}

func describePastCommit(commit *api.PastCommit) {
	say("#%d  %s  %s  by %s", commit.Seq, commit.At.Format(time.RFC3339), commit.Cause, commit.Author)
	for _, field := range [][2]string{{"reason", commit.Reason}, {"key", commit.Key}, {"holder", commit.Holder}} {
		if field[1] != "" {
			say("    %s: %s", field[0], field[1])
		}
	}
	for _, change := range commit.Changes {
		inLedger := strings.HasPrefix(change.Path, "/balances") || strings.HasPrefix(change.Path, "/xp")
		if noClaimsYet := change.Path == "/calendars" && change.Value == "{}"; !inLedger && !noClaimsYet {
			say("    %s: %s -> %s", change.Path, clipValue(string(change.Old)), clipValue(string(change.Value)))
		}
	}
	for _, line := range commit.Ledger {
		say("    %+d %s, now %d (%s)", line.Amount, cmp.Or(line.Asset, "XP "+line.Track+"/"+line.Subject), line.Total, line.Cause)
	}
	for _, gift := range commit.Sent {
		say("    sent to %s: %s", gift.To, strings.TrimSpace(fmt.Sprintf("%.200s %s", gift.Body, describeAmounts(gift.Give))))
	}
	if len(commit.Consumed) > 0 {
		say("    inbox entries consumed: %d", len(commit.Consumed))
	}
}

func clipValue(value string) string {
	if short := fmt.Sprintf("%.200s", value); short != value {
		return short + "..."
	}
	return cmp.Or(value, "(none)")
}
