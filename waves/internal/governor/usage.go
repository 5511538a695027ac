package governor

import (
	"time"

	"landfall/waves/internal/contract"
)

// Usage is what the agents of one pool have reported.
type Usage struct {
	// Day is the date, by UTC, that Spend is of.
	Day   string         `json:"day,omitempty"`
	Spend contract.Spend `json:"spend,omitzero"`
	// Windows are the last that an agent reported, at Seen.
	Windows []Window  `json:"windows,omitempty"`
	Seen    time.Time `json:"seen,omitzero"`
	// Succeeded is when an attempt last did, which ends an assumed rest in the other repositories of a shared pool.
	Succeeded time.Time `json:"succeeded,omitzero"`
}

func dayOf(at time.Time) string { return at.UTC().Format(time.DateOnly) }

// Midnight is the end of a time's day, by UTC.
func Midnight(at time.Time) time.Time { return at.UTC().Truncate(24 * time.Hour).Add(24 * time.Hour) }

// SpentOn is what a pool has spent on a time's day.
func (s *State) SpentOn(pool string, at time.Time) contract.Spend {
	if usage := s.Usage[pool]; usage.Day == dayOf(at) {
		return usage.Spend
	}
	return contract.Spend{}
}

// Use takes in what an agent has reported at a time. A report that is heard late replaces no newer one.
func (s *State) Use(pool string, at time.Time, spend contract.Spend, windows []Window) {
	usage, changed := s.Usage[pool], false
	if !spend.IsZero() && dayOf(at) >= usage.Day {
		usage.Day, usage.Spend, changed = dayOf(at), s.SpentOn(pool, at).Plus(spend), true
	}
	if len(windows) > 0 && !at.Before(usage.Seen) {
		usage.Windows, usage.Seen, changed = nil, at.UTC(), true
		for _, w := range windows {
			if w.ResetsAt.IsZero() { // no agent reports while its pool rests, so the rest needs an end
				w.ResetsAt.Time = at.Add(AssumedRest).UTC()
			}
			usage.Windows = append(usage.Windows, w)
		}
	}
	if changed {
		s.setUsage(pool, usage)
	}
}

func (s *State) setUsage(pool string, usage Usage) {
	if s.Usage == nil {
		s.Usage = map[string]Usage{}
	}
	s.Usage[pool] = usage
}

// Outage takes a route out of service until its worker is ready again, or a writer sends a wave to it.
type Outage struct {
	// Reason is the worker's own text, and names the mend.
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	// Issue and Attempt are where it was found, and where the worker says that it is ready again.
	Issue   int `json:"issue"`
	Attempt int `json:"attempt"`
}

// Withdraw takes a route out of service.
func (s *State) Withdraw(route string, outage Outage) {
	if s.Outages == nil {
		s.Outages = map[string]Outage{}
	}
	s.Outages[route] = outage
}
