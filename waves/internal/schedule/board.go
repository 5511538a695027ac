// Package schedule decides which waves start, and says what each of the others waits for. It is
// pure: the same board always gives the same plan, so racing dispatchers need only agree on the board.
package schedule

import (
	"cmp"
	"slices"
	"time"

	"landfall/waves/internal/scope"
)

// MaxPasses is how often a waiting wave can be passed by priority.
const MaxPasses = 3

// Wave is what the scheduler needs to know of one wave.
type Wave struct {
	Issue  int
	Scope  []string
	Queued bool
	// Locks is set while the wave holds its locks, as a queued one does whose work was under way.
	Locks bool
	// Lane is the route whose lane the wave takes, or "".
	Lane string
	// Cancelled is set where only the run of an attempt that was called off is left in the lane.
	Cancelled bool
	QueuedAt  time.Time
	// Priority lets a wave pass older ones that have a lower one.
	Priority int
	// Passed counts the times that it was passed by priority.
	Passed int
	Held   bool
	// After lists the issues that must close first and are still open.
	After []int
	// Route, if set, is the only one that the wave may take.
	Route      string
	Difficulty string
}

// Route is a route as it stands now.
type Route struct {
	Name, Pool string
	Tier, Cap  int
	// Off takes no waves. Back is tried after all others.
	Off, Back bool
	// Resting lasts until Until, which is zero if nobody knows.
	Resting bool
	Until   time.Time
	// PoolCap, unless it is 0, bounds the lanes of all the pool's routes together.
	PoolCap int
	// Outage is why a worker has taken the route out of service. DaySpent says that its pool rests for its daily budget.
	Outage   string
	DaySpent bool
	// Share is set if other repositories use its pool too.
	Share *Share
}

// Share is this repository's part of a shared pool.
type Share struct {
	// Home is the repository that shares the pool out.
	Home string
	// Free is how many more of its lanes this repository may take now.
	Free int
	// Fault is why no lane can be recorded, or "".
	Fault string
	// Overdue is when every attempt that now has a lane should long have ended. Stalled says that each waits for a person.
	Overdue time.Time
	Stalled bool
}

// Board is everything that a decision rests on.
type Board struct {
	Waves []Wave
	// Routes is in the config's order. With none, there is no lane limit.
	Routes       []Route
	Difficulty   map[string][]string
	Shared, Solo []string
}

// Conflict is the locks of one wave that stand in the way.
type Conflict struct {
	Issue int      `json:"issue"`
	Paths []string `json:"paths"`
}

// Locks returns what a scope locks: its surfaces less the shared ones, or everything if it may
// touch a solo path.
func (b Board) Locks(patterns []string) []string { return texts(b.locker().locks(patterns)) }

// Conflicts lists the locks of other waves that overlap those of a scope.
func (b Board) Conflicts(issue int, patterns []string) []Conflict {
	l := b.locker()
	return conflicts(l.held(b.Waves), issue, l.locks(patterns))
}

type locker struct{ shared, solo *scope.Set }

func (b Board) locker() locker { return locker{scope.NewSet(b.Shared...), scope.NewSet(b.Solo...)} }

func (l locker) locks(patterns []string) []*scope.Pattern {
	surfaces := scope.Maximal(patterns)
	if slices.ContainsFunc(surfaces, l.solo.Meets) {
		return []*scope.Pattern{scope.Compile(scope.Everything)}
	}
	return slices.DeleteFunc(surfaces, l.shared.Covers)
}

func (l locker) held(waves []Wave) *scope.Index[int] {
	held := &scope.Index[int]{}
	for _, w := range waves {
		if w.Locks {
			for _, lock := range l.locks(w.Scope) {
				held.Add(lock, w.Issue)
			}
		}
	}
	return held
}

func conflicts(held *scope.Index[int], self int, locks []*scope.Pattern) []Conflict {
	paths := map[int][]string{}
	for _, lock := range locks {
		for other, holders := range held.Overlapping(lock) {
			for _, holder := range holders {
				if holder != self {
					paths[holder] = append(paths[holder], other.String())
				}
			}
		}
	}
	found := make([]Conflict, 0, len(paths))
	for issue, list := range paths {
		found = append(found, Conflict{Issue: issue, Paths: unique(list)})
	}
	slices.SortFunc(found, func(a, b Conflict) int { return cmp.Compare(a.Issue, b.Issue) })
	return found
}

func texts(patterns []*scope.Pattern) []string {
	list := make([]string, len(patterns))
	for i, p := range patterns {
		list[i] = p.String()
	}
	return list
}

func unique[T cmp.Ordered](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}

// Cycle returns a shortest chain of After that leads from an issue back to it, as in [5 7 5], or nil.
func Cycle(issue int, after map[int][]int) []int {
	from := map[int]int{}
	for pending := []int{issue}; len(pending) > 0; pending = pending[1:] {
		for _, next := range after[pending[0]] {
			if next == issue {
				chain := []int{issue}
				for at := pending[0]; at != issue; at = from[at] {
					chain = append(chain, at)
				}
				chain = append(chain, issue)
				slices.Reverse(chain)
				return chain
			}
			if _, seen := from[next]; !seen {
				from[next], pending = pending[0], append(pending, next)
			}
		}
	}
	return nil
}
