package share

import (
	"fmt"
	"maps"
	"slices"

	"landfall/internal/change"
)

// Named is a repository of the State as people know it.
func Named(repo, home string) string {
	if repo == Home {
		return home
	}
	return repo
}

// Steps words what has changed since an earlier copy of the same State. There is at least one.
func (p *Pools) Steps(before *Pools, home string) []change.Change {
	var steps []change.Change
	for _, name := range slices.Sorted(maps.Keys(p.State.Pools)) {
		step := func(action, reason string) {
			steps = append(steps, change.Change{Action: action, Subject: "pool " + name + " of " + home, Reason: reason})
		}
		was, is := before.State.Pools[name], p.State.Pools[name]
		for _, lane := range was.lanesBeyond(is) {
			step("free lane", lane.describe(home))
		}
		for _, lane := range is.lanesBeyond(was) {
			step("take lane", lane.describe(home))
		}
		for _, turn := range is.Line {
			if i := was.place(turn.Repo); i < 0 {
				step("join line", Named(turn.Repo, home)+" waits for a lane")
			} else if turn.Missed > was.Line[i].Missed {
				step("pass over", Named(turn.Repo, home)+" has not taken its turn")
			}
		}
		for _, turn := range was.Line {
			if is.place(turn.Repo) < 0 {
				step("leave line", Named(turn.Repo, home)+" waits no more")
			}
		}
		if len(steps) == 0 && !same(was.Common, is.Common) {
			step("note", "its rest or its spend has changed")
		}
	}
	if len(steps) == 0 {
		return []change.Change{{Action: "note", Subject: "pools of " + home, Reason: "how their lanes and turns stand"}}
	}
	return steps
}

func (pool *Pool) lanesBeyond(other *Pool) []Lane {
	return slices.DeleteFunc(slices.Clone(pool.Lanes), func(lane Lane) bool {
		a := Attempt{Issue: lane.Issue, Number: lane.Attempt}
		return slices.ContainsFunc(other.Lanes, func(l Lane) bool { return l.isFor(lane.Repo, a) })
	})
}

func (l Lane) describe(home string) string {
	return fmt.Sprintf("wave %d of %s, attempt %d", l.Issue, Named(l.Repo, home), l.Attempt)
}
