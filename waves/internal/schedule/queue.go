package schedule

import (
	"cmp"
	"slices"

	"landfall/waves/internal/scope"
)

// Start is a wave that may begin to build.
type Start struct {
	Issue int
	// Route is "" for a claim, and where there are no routes.
	Route string
	Locks []string
	// Passed lists the waves that this one passes by priority. Add one to each one's Passed.
	Passed []int
}

// Plan is one decision. Each queued wave is in either Starts or Waits.
type Plan struct {
	Starts []Start
	Waits  map[int]Wait
}

// Decide starts every wave that can start. Deciding again once the starts are made starts nothing.
func Decide(b Board) Plan { return newQueue(b, 0).decide() }

// Claim decides on one queued wave whose worker brings its own machine, and so needs no lane. It
// keeps its place in the queue. The Wait is nil if the wave may start.
func (b Board) Claim(issue int) (Start, *Wait) {
	plan := newQueue(b, issue).decide()
	if len(plan.Starts) > 0 {
		return plan.Starts[0], nil
	}
	wait, queued := plan.Waits[issue]
	if !queued {
		wait = Wait{Kind: WaitQueue, Text: "a dispatch"}
	}
	return Start{}, &wait
}

// place is a wave that waits in line.
type place struct {
	Wave
	locks []*scope.Pattern
	// age is its rank by time, and turn its rank once priorities count.
	age, turn int
	started   bool
}

func (p *place) overlaps(other *place) bool {
	return slices.ContainsFunc(p.locks, func(lock *scope.Pattern) bool { return slices.ContainsFunc(other.locks, lock.Overlaps) })
}

type queue struct {
	// line is oldest first.
	line  []*place
	held  *scope.Index[int]
	lanes *lanes
	// claim, if set, is the only wave that may start.
	claim int
	plan  Plan
	// lowest is the lowest priority in the line, which passes nobody.
	lowest int
	// everyone indexes the line, once a priority needs it.
	everyone *scope.Index[*place]
}

func newQueue(b Board, claim int) *queue {
	l := b.locker()
	q := &queue{held: l.held(b.Waves), lanes: newLanes(b), claim: claim, plan: Plan{Waits: make(map[int]Wait, len(b.Waves))}}
	for _, w := range b.Waves {
		switch {
		case !w.Queued:
		case w.Held:
			q.plan.Waits[w.Issue] = heldWait()
		case len(w.After) > 0:
			q.plan.Waits[w.Issue] = afterWait(w.After)
		default:
			q.line = append(q.line, &place{Wave: w, locks: l.locks(w.Scope)})
		}
	}
	slices.SortFunc(q.line, func(a, b *place) int { return cmp.Or(a.QueuedAt.Compare(b.QueuedAt), cmp.Compare(a.Issue, b.Issue)) })
	for i, p := range q.line {
		p.age = i
		if i == 0 || p.Priority < q.lowest {
			q.lowest = p.Priority
		}
	}
	return q
}

// decide ends on a round that starts nothing, so that every Wait describes the board as it is left.
func (q *queue) decide() Plan {
	for q.round() {
	}
	started := map[int]bool{}
	for _, start := range q.plan.Starts {
		started[start.Issue] = true
	}
	for i := range q.plan.Starts {
		start := &q.plan.Starts[i]
		start.Passed = slices.DeleteFunc(start.Passed, func(issue int) bool { return started[issue] })
	}
	return q.plan
}

// order sorts by priority, but moves nobody past a wave that has been passed enough.
func (q *queue) order() []*place {
	order := slices.DeleteFunc(slices.Clone(q.line), func(p *place) bool { return p.started })
	from := 0
	for i, p := range order {
		if p.Passed >= MaxPasses || i == len(order)-1 {
			slices.SortFunc(order[from:i+1], func(a, b *place) int {
				return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.age, b.age))
			})
			from = i + 1
		}
	}
	for i, p := range order {
		p.turn = i
	}
	return order
}

// round gives each wave its turn, and reports whether any started. One that must wait reserves its
// paths against those behind it.
func (q *queue) round() (progress bool) {
	var reserved scope.Index[*place]
	order := q.order()
	for _, p := range order {
		wait := q.obstacle(p, &reserved)
		if wait.Kind == "" && (q.claim == 0 || q.claim == p.Issue) {
			if q.start(p, order) {
				progress = true
				if q.lanes.full() {
					return true
				}
				continue
			}
			if !q.lanes.unlimited() {
				return progress // all who want a lane are now out of order, and each refusal reads the whole line
			}
		}
		q.plan.Waits[p.Issue] = wait
		for _, lock := range p.locks {
			reserved.Add(lock, p)
		}
	}
	return progress
}

// obstacle returns the zero Wait if nothing stands in the wave's way.
func (q *queue) obstacle(p *place, reserved *scope.Index[*place]) Wait {
	if found := conflicts(q.held, p.Issue, p.locks); len(found) > 0 {
		return locksWait(found)
	}
	// One wave ahead is named, the last to have reserved the first such path: listing all is quadratic.
	for _, lock := range p.locks {
		if p.Locks {
			break // those who have reserved its paths wait for it
		}
		for path, ahead := range reserved.Overlapping(lock) {
			return queueWait(ahead[len(ahead)-1].Issue, path.String())
		}
	}
	if q.claim != 0 || q.lanes.unlimited() || q.lanes.pick(p.Wave) != "" {
		return Wait{}
	}
	return q.lanes.wait(p.Wave)
}

// start refuses a wave that would pass one whose passes ran out in this round. The next round
// puts the two in their new order.
func (q *queue) start(p *place, order []*place) bool {
	start := Start{Issue: p.Issue, Locks: texts(p.locks)}
	if q.claim == 0 {
		start.Route = q.lanes.pick(p.Wave)
	}
	passed := q.passedBy(p, start.Route, order)
	if slices.ContainsFunc(passed, func(other *place) bool { return other.Passed >= MaxPasses }) {
		return false
	}
	for _, other := range passed {
		other.Passed++
		start.Passed = append(start.Passed, other.Issue)
	}
	for _, lock := range p.locks {
		q.held.Add(lock, p.Issue)
	}
	p.started = true
	q.lanes.load[start.Route]++
	q.plan.Starts = append(q.plan.Starts, start)
	delete(q.plan.Waits, p.Issue)
	return true
}

// passedBy lists the older waves that priority put behind p, and that want its paths or its lane.
func (q *queue) passedBy(p *place, route string, order []*place) []*place {
	var passed []*place
	behind := func(other *place) bool { return !other.started && other.age < p.age && other.turn > p.turn }
	if p.Priority == q.lowest {
		return nil
	}
	if route != "" {
		// There are no more such starts than lanes, so each may read the whole line.
		for _, other := range order[p.turn:] {
			if behind(other) && (q.lanes.serves(route, other.Wave) || p.overlaps(other)) {
				passed = append(passed, other)
			}
		}
		return passed
	}
	if q.everyone == nil {
		q.everyone = &scope.Index[*place]{}
		for _, other := range q.line {
			for _, lock := range other.locks {
				q.everyone.Add(lock, other)
			}
		}
	}
	for _, lock := range p.locks {
		for _, others := range q.everyone.Overlapping(lock) {
			for _, other := range others {
				if behind(other) {
					passed = append(passed, other)
				}
			}
		}
	}
	slices.SortFunc(passed, func(a, b *place) int { return cmp.Compare(a.age, b.age) })
	return slices.Compact(passed)
}
