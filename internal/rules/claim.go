package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/playerkeep/playerkeep/internal/api"
	"github.com/playerkeep/playerkeep/internal/calendar"
	"github.com/playerkeep/playerkeep/internal/config"
	"github.com/playerkeep/playerkeep/internal/document"
	"github.com/playerkeep/playerkeep/internal/journal"
	"github.com/playerkeep/playerkeep/internal/problem"
)

// CheckCalendar refuses a claim that the config alone rules out.
func CheckCalendar(cfg *config.Config, name string, now time.Time) error {
	found, known := cfg.Calendars[name]
	if !known {
		return Unknown("calendar", "calendar", name, cfg.Calendars)
	}
	if !found.Contains(now) {
		return problem.NotAvailable.With("the calendar %q is not on at this time", name)
	}
	return nil
}

// Claim grants a calendar's next reward, if one is due.
func (tx *Tx) Claim(name string) (*api.Claimed, error) {
	if err := CheckCalendar(tx.Config, name, tx.Now); err != nil {
		return nil, err
	}
	found := tx.Config.Calendars[name]
	last, err := tx.lastClaim(name)
	if err != nil {
		return nil, err
	}
	standing := found.Rules.Standing(last, tx.Now)
	claimed := &api.Claimed{Status: string(standing.Status)}
	if standing.Status == calendar.Due {
		last = found.Rules.Claim(last, tx.Now)
		claimed.Status, claimed.Granted = api.StatusClaimed, &found.Rewards[last.Position]
		standing = found.Rules.Standing(last, tx.Now)
	}
	claimed.Period, claimed.Streak, claimed.Reward, claimed.NextAt = last.Period, last.Streak, last.Reward, nextOpening(found, standing)
	if last.Period != "" {
		claimed.Transaction = tx.transactionOfLife("claim", name, last.Period)
	}
	if claimed.Granted == nil {
		return claimed, nil
	}
	if err := cmp.Or(tx.Create(), tx.markClaim(name, last)); err != nil {
		return nil, err
	}
	return claimed, tx.Award(*claimed.Granted, journal.Origin{Cause: "claim:" + name}, claimed.Transaction)
}

// Calendar describes the player's standing in a calendar.
func (tx *Tx) Calendar(name string) (*api.Calendar, error) {
	found, known := tx.Config.Calendars[name]
	if !known {
		return nil, Unknown("calendar", "calendar", name, tx.Config.Calendars)
	}
	last, err := tx.lastClaim(name)
	if err != nil {
		return nil, err
	}
	standing := found.Rules.Standing(last, tx.Now)
	view := &api.Calendar{
		Status: string(standing.Status), Period: standing.Period, Streak: standing.Streak,
		Today: slices.Index(found.Rules.RewardIDs, last.Reward), Next: standing.Next, NextAt: nextOpening(found, standing),
		From: found.From, Until: found.Until,
	}
	if !found.Contains(tx.Now) {
		view.Status, view.NextAt = problem.NotAvailable.Code, time.Time{}
		if tx.Now.Before(found.From) {
			view.NextAt = found.From
		}
	} else if standing.Status == calendar.Due {
		view.Due, view.Today = true, standing.Next
	}
	for i, id := range found.Rules.RewardIDs {
		view.Rewards = append(view.Rewards, api.CalendarReward{ID: id, Reward: found.Rewards[i]})
	}
	return view, nil
}

// nextOpening is zero when the calendar is over by then, so that no screen counts down to a refusal.
func nextOpening(found config.Calendar, standing calendar.Standing) time.Time {
	if !found.Contains(standing.NextAt) {
		return time.Time{}
	}
	return standing.NextAt
}

// A marker is kept in two parts, since replicas carry only what a screen needs. Every claim reads and writes
// both, so they go without a decoder.
func (tx *Tx) lastClaim(name string) (last calendar.Marker, err error) {
	for _, section := range [...]string{calendarsSection, claimsSection} {
		for member, value := range tx.Doc.Get(document.Path{section, name}).Members() {
			switch number, _ := value.Int(); member {
			case "period":
				last.Period = value.Text()
			case "reward":
				last.Reward = value.Text()
			case "streak":
				last.Streak = number
			case "position":
				last.Position = int(number)
			case "finished":
				last.Finished = value == "true"
			case "claimed_at":
				if last.At, err = time.Parse(time.RFC3339, value.Text()); err != nil {
					return last, problem.Unreadable.Because(err)
				}
			}
		}
	}
	return last, nil
}

func (tx *Tx) markClaim(name string, last calendar.Marker) error {
	shown := `{"period":` + document.String(last.Period) + `,"reward":` + document.String(last.Reward) + `,"streak":` + document.Int(last.Streak) + `}`
	var finished document.Value
	if last.Finished {
		finished = `,"finished":true`
	}
	hidden := `{"claimed_at":` + document.String(last.At.Format(time.RFC3339Nano)) + finished + `,"position":` + document.Int(int64(last.Position)) + `}`
	return cmp.Or(tx.Doc.Overwrite(document.Path{calendarsSection, name}, shown), tx.Doc.Overwrite(document.Path{claimsSection, name}, hidden))
}
