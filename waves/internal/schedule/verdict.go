package schedule

import (
	"fmt"
	"slices"

	"landfall/internal/markdown"
	"landfall/waves/internal/scope"
)

// The decisions of a Verdict.
const (
	Solo        = "SOLO"
	Parallel    = "PARALLEL"
	QueueBehind = "QUEUE-BEHIND"
)

// Verdict says how a scope stands to the waves that are under way. No list in it is nil.
type Verdict struct {
	Decision string `json:"decision"`
	// Reason is Markdown.
	Reason      string   `json:"reason"`
	Surfaces    []string `json:"surfaces"`
	LocksToTake []string `json:"locks_to_take"`
	// Behind is set for QUEUE-BEHIND.
	Behind []Conflict `json:"behind"`
	// Split is set for PARALLEL: groups of surfaces, of which no two overlap.
	Split [][]string `json:"split"`
	// FreeLanes is nil when capacity is unknown.
	FreeLanes *int `json:"free_lanes"`
}

// Classify gives the verdict on a scope. issue is the wave that it belongs to, or 0.
func (b Board) Classify(issue int, patterns []string) Verdict {
	l := b.locker()
	locks := l.locks(patterns)
	v := Verdict{
		Decision: Solo, Surfaces: scope.Surfaces(patterns), LocksToTake: texts(locks),
		Behind: conflicts(l.held(b.Waves), issue, locks), Split: [][]string{}, FreeLanes: b.freeLanes(),
	}
	var solo []string
	for _, surface := range v.Surfaces {
		solo = append(solo, l.solo.Overlapping(surface)...)
	}
	switch groups := disjoint(locks); {
	case len(v.Behind) > 0 && len(solo) > 0:
		v.Decision = QueueBehind
		v.Reason = fmt.Sprintf("It may touch the solo path %s, so it waits for %s.", sentence(unique(solo), markdown.Code), holders(v.Behind))
	case len(v.Behind) > 0:
		v.Decision, v.Reason = QueueBehind, "It overlaps the locks of "+holders(v.Behind)+"."
	case len(solo) > 0:
		v.Reason = "It may touch the solo path " + sentence(unique(solo), markdown.Code) + ", so it locks everything and runs alone."
	case len(groups) > 1:
		v.Decision, v.Split = Parallel, groups
		v.Reason = fmt.Sprintf("It has %d disjoint surfaces and could be split into: %s. %s", len(groups),
			sentence(groups, func(group []string) string { return "(" + sentence(group, markdown.Code) + ")" }), capacity(v.FreeLanes))
	case len(groups) == 0:
		v.Reason = "All its paths are shared, so it takes no lock."
	default:
		v.Reason = "It is one surface, and no wave holds a lock on it."
	}
	return v
}

func (b Board) freeLanes() *int {
	if len(b.Routes) == 0 {
		return nil
	}
	l, free := newLanes(b), 0
	for _, r := range b.Routes {
		lanes := l.free(r)
		free += lanes
		l.load[r.Name] += lanes // or the routes of a pool would each count its lanes
	}
	return &free
}

func capacity(free *int) string {
	switch {
	case free == nil:
		return "Capacity is unknown, since no routes are configured."
	case *free == 0:
		return "No lanes are free."
	case *free == 1:
		return "1 lane is free."
	}
	return fmt.Sprintf("%d lanes are free.", *free)
}

// disjoint groups the surfaces that overlap, directly or through others.
func disjoint(surfaces []*scope.Pattern) [][]string {
	var groups [][]string
	for rest := slices.Clone(surfaces); len(rest) > 0; {
		group := []*scope.Pattern{rest[0]}
		rest = rest[1:]
		for i := 0; i < len(group); i++ {
			rest = slices.DeleteFunc(rest, func(p *scope.Pattern) bool {
				joins := group[i].Overlaps(p)
				if joins {
					group = append(group, p)
				}
				return joins
			})
		}
		groups = append(groups, unique(texts(group)))
	}
	return groups
}
