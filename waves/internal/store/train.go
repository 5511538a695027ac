package store

import (
	"slices"
	"time"

	"landfall/waves/internal/contract"
)

// Line is how the finished waves of one base land by train. It is replaced whole, and its lists are never changed in place.
type Line struct {
	Base string `json:"base"`
	// Train is the one that is under way. It has no cars if there is none.
	Train Train `json:"train,omitzero"`

	// Suspects are the waves of a train that failed or stopped, and have yet to land. They go before all others.
	Suspects []int `json:"suspects,omitempty"`
	// Failing is how many of the first suspects are known to fail together.
	Failing int `json:"failing,omitempty"`
	// Landed are those of that train that have landed since. The suspects must pass Proofs too: those waves', and those that failed.
	Landed []int    `json:"landed,omitempty"`
	Proofs []string `json:"proofs,omitempty"`

	// SinglyUntil is set after the base's protection has refused a branch for being behind. Until then no train runs.
	SinglyUntil time.Time `json:"singly_until,omitzero"`
}

// Train is some waves that are proved together, and then land in order.
type Train struct {
	// BaseCommit is the tip that it is built on. The first car's wave has the proving attempt, whose number is Attempt.
	BaseCommit string         `json:"base_commit"`
	Cars       []contract.Car `json:"cars"`
	Attempt    int            `json:"attempt"`
	// Commit is set once the proofs have passed on it.
	Commit string `json:"commit,omitempty"`
}

// UnderWay reports whether there is a train.
func (t Train) UnderWay() bool { return len(t.Cars) > 0 }

// Waves lists all the waves that a line's next step may read or change.
func (l Line) Waves() []int {
	return slices.Concat(contract.Issues(l.Train.Cars), l.Suspects, l.Landed)
}

// Line returns a base's line.
func (s *State) Line(base string) Line {
	if i := slices.IndexFunc(s.Lines, func(l Line) bool { return l.Base == base }); i >= 0 {
		return s.Lines[i]
	}
	return Line{Base: base}
}

// SetLine replaces a base's line. One that has nothing to say is dropped.
func (s *State) SetLine(l Line) {
	if len(l.Suspects) == 0 && !l.Train.UnderWay() {
		l = Line{Base: l.Base, SinglyUntil: l.SinglyUntil}
	}
	s.Lines = slices.DeleteFunc(s.Lines, func(old Line) bool { return old.Base == l.Base })
	if len(l.Suspects) > 0 || l.Train.UnderWay() || !l.SinglyUntil.IsZero() {
		s.Lines = append(s.Lines, l)
	}
}
