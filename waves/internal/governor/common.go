package governor

import (
	"maps"
	"slices"
	"time"

	"landfall/internal/config"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/schedule"
)

// Common is what several repositories have learned of one pool. Each figure only ever grows, so a
// repository's figures can be added any number of times, and in any order.
type Common struct {
	// Stated and Assumed are the latest ends of the two kinds of rest.
	Stated    time.Time `json:"rests_until,omitzero"`
	Assumed   time.Time `json:"assumed_until,omitzero"`
	Succeeded time.Time `json:"succeeded,omitzero"`
	Windows   []Window  `json:"windows,omitempty"`
	Seen      time.Time `json:"seen,omitzero"`
	// Spend holds each repository's total on Day.
	Day   string                    `json:"day,omitempty"`
	Spend map[string]contract.Spend `json:"spend,omitempty"`
}

// Common is what one repository's ledger knows of a pool that still counts.
func (s *State) Common(repo, pool string, now time.Time) Common {
	usage := s.Usage[pool]
	c := Common{Succeeded: usage.Succeeded, Windows: usage.Windows, Seen: usage.Seen}
	if rest := s.Pools[pool]; rest.Assumed {
		c.Assumed = rest.RestsUntil
	} else {
		c.Stated = rest.RestsUntil
	}
	if usage.Day >= dayOf(now) {
		c.Day, c.Spend = usage.Day, map[string]contract.Spend{repo: usage.Spend}
	}
	return c
}

// With joins two accounts of a pool, and changes neither.
func (c Common) With(other Common) Common {
	c.Stated, c.Assumed = later(c.Stated, other.Stated), later(c.Assumed, other.Assumed)
	c.Succeeded = later(c.Succeeded, other.Succeeded)
	if other.Seen.After(c.Seen) {
		c.Windows, c.Seen = other.Windows, other.Seen
	}
	switch {
	case other.Day > c.Day:
		c.Day, c.Spend = other.Day, other.Spend
	case other.Day == c.Day && len(other.Spend) > 0:
		joined := maps.Clone(other.Spend)
		for repo, spend := range c.Spend {
			joined[repo] = spend.Plus(joined[repo].Beyond(spend))
		}
		c.Spend = joined
	}
	return c
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Renamed has a repository's spend under its new name, and there only once.
func (c Common) Renamed(old, name string) Common {
	spend, spent := c.Spend[old]
	if !spent {
		return c
	}
	c.Spend = maps.Clone(c.Spend)
	delete(c.Spend, old)
	return c.With(Common{Day: c.Day, Spend: map[string]contract.Spend{name: spend}})
}

// SpentOn is what all have spent on a time's day.
func (c Common) SpentOn(at time.Time) contract.Spend {
	var sum contract.Spend
	if c.Day != dayOf(at) {
		return sum
	}
	for _, repo := range slices.Sorted(maps.Keys(c.Spend)) {
		sum = sum.Plus(c.Spend[repo])
	}
	return sum
}

// restsUntil follows the rules of State.Rest and State.Succeeded.
func (c Common) restsUntil() time.Time {
	began := c.Assumed.Add(-AssumedRest)
	if c.Assumed.IsZero() || c.Stated.After(began) || c.Succeeded.Unix() >= began.Unix() {
		return c.Stated
	}
	return c.Assumed
}

// Rest says whether the pool rests, and until when.
func (c Common) Rest(daily config.Budget, now time.Time) (until time.Time, resting bool) {
	var r schedule.Route
	c.heed(&r, daily, now)
	return r.Until, r.Resting
}

func (c Common) heed(r *schedule.Route, daily config.Budget, now time.Time) {
	rest(r, c.restsUntil(), now)
	if c.SpentOn(now).Reaches(daily) {
		r.DaySpent = true
		rest(r, Midnight(now), now)
	}
	heed(r, c.Windows, now)
}
