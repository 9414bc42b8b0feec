// Package calendar decides when a calendar's claim is due and which reward it gives.
// Everything here is a pure function of the rules, the last claim and the time.
package calendar

import (
	"slices"
	"time"
)

// Missed says what a broken streak does to the place in the calendar.
type Missed string

// The policies for a broken streak.
const (
	Restart Missed = "restart"
	Keep    Missed = "keep"
)

// End says what follows the last reward.
type End string

// The policies for the end of a calendar.
const (
	Loop       End = "loop"
	RepeatLast End = "repeat_last"
	Stop       End = "stop"
)

// Rules describe one calendar. Their zero values are a reset at midnight UTC, Restart and Loop.
type Rules struct {
	// Every makes the calendar rolling. At and Zone are then unused.
	Every time.Duration
	// At is the wall-clock time of the reset, counted from 00:00.
	At   time.Duration
	Zone *time.Location
	// Grace is how many periods in a row may be missed without breaking the streak.
	Grace     int
	Missed    Missed
	End       End
	RewardIDs []string
}

// Marker records a player's last claim. It is zero if there was none.
type Marker struct {
	Period   string
	Streak   int64
	Reward   string
	Position int
	At       time.Time
	// Finished is set when the claim stopped the calendar. No claim was due afterwards,
	// so none has been missed when rewards are appended.
	Finished bool
}

// Status says whether a claim would be granted.
type Status string

// The statuses of a calendar.
const (
	Due            Status = "due"
	AlreadyClaimed Status = "already_claimed"
	Finished       Status = "finished"
)

// Standing is where a player is in a calendar at one moment.
type Standing struct {
	Status Status
	// Period names the current period. For a rolling calendar it is the name that a claim
	// now would get, or the last claim's when none is due.
	Period string
	// Streak is the live streak: 0 once it is broken.
	Streak int64
	// Next is the index of the reward that the next claim gives, or -1 if there is none.
	Next int
	// NextAt is when the next period opens, in UTC. It is set only with AlreadyClaimed.
	NextAt time.Time
}

// timing is what the reset policy says about the time since a claim.
type timing struct {
	period string
	// opens is when the first period after the claim begins.
	opens  time.Time
	lapsed bool
}

// Standing returns where a player whose last claim was last stands at now.
func (r Rules) Standing(last Marker, now time.Time) Standing {
	t := r.timing(last, now)
	s := Standing{Status: Due, Period: t.period, Streak: last.Streak, Next: r.following(last)}
	switch {
	case now.Before(t.opens):
		s.Status, s.NextAt = AlreadyClaimed, t.opens.UTC()
	case s.Next < 0:
		s.Status = Finished
	case t.lapsed && !last.Finished:
		s.Streak = 0
		if r.Missed != Keep {
			s.Next = 0
		}
	}
	if r.Every > 0 && s.Status != Due {
		s.Period = last.Period
	}
	return s
}

// Claim returns the marker of a claim at now. If none is due it returns last.
func (r Rules) Claim(last Marker, now time.Time) Marker {
	s := r.Standing(last, now)
	if s.Status != Due {
		return last
	}
	return Marker{
		Period:   s.Period,
		Streak:   s.Streak + 1,
		Reward:   r.RewardIDs[s.Next],
		Position: s.Next,
		At:       now.UTC(),
		Finished: r.End == Stop && s.Next == len(r.RewardIDs)-1,
	}
}

// following returns the index of the reward after the last one claimed, or -1.
func (r Rules) following(last Marker) int {
	next := last.Position
	if i := slices.Index(r.RewardIDs, last.Reward); i >= 0 {
		next = i + 1
	}
	switch count := len(r.RewardIDs); {
	case next < count:
		return next
	case count == 0 || r.End == Stop:
		return -1
	case r.End == RepeatLast:
		return count - 1
	}
	return 0
}

func (r Rules) timing(last Marker, now time.Time) timing {
	if r.Every == 0 {
		return r.dailyTiming(last, now)
	}
	t := timing{period: now.UTC().Format(time.RFC3339)}
	if last.Period != "" {
		t.opens = last.At.Add(r.Every)
		t.lapsed = int64(now.Sub(t.opens)/r.Every) > int64(r.Grace)
	}
	return t
}
