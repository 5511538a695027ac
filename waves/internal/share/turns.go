package share

import (
	"maps"
	"slices"
	"time"
)

const (
	// Patience is how long a free lane is kept for the repository whose turn it is. It doubles with each offer that
	// has lapsed, so that a repository whose passes are minutes apart gets a lane in the end.
	Patience     = 30 * time.Second
	mostDoubling = 5
	// forgetAfter is how long a repository that is away keeps its place.
	forgetAfter = 24 * time.Hour
)

// Request is what a decision in one repository needs of the pools.
type Request struct {
	Starts []Attempt
	// Wants names the pools of which a further lane would start a wave.
	Wants []string
	// Bot is the account that asks.
	Bot string
}

// CheckIn is Sync in the repository's own pass, which shows that it is there to take its turn.
func (p *Pools) CheckIn(r Report) {
	p.Sync(r)
	p.Offer()
	for _, pool := range p.State.Pools {
		if i := pool.place(r.Repo); i >= 0 {
			pool.Line[i].Away = time.Time{}
		}
	}
	p.Offer()
}

// Apply is all that a repository's own pass changes. Whoever takes a lane goes to the end of the line.
func (p *Pools) Apply(r Report, req Request) error {
	p.CheckIn(r)
	for _, name := range p.Names() {
		err := p.take(r, name, slices.DeleteFunc(slices.Clone(req.Starts), func(a Attempt) bool { return a.Pool != name }))
		if err != nil {
			return err
		}
		switch pool, wanted := p.State.Pools[name], slices.Contains(req.Wants, name); {
		case wanted && pool.place(r.Repo) < 0:
			pool.Line = append(pool.Line, Turn{Repo: r.Repo})
		case !wanted && !p.rests(name): // nobody wants a pool that rests, and the line outlasts that
			pool.leave(r.Repo)
		}
	}
	if m := p.State.Members[r.Repo]; m.Bot == "" || len(req.Starts) > 0 {
		p.State.Members[r.Repo] = Member{Bot: req.Bot}
	}
	p.Offer()
	return nil
}

// Offer keeps each vacant lane for the next in line, and passes over those who have let an offer lapse.
func (p *Pools) Offer() {
	for name := range p.Limits {
		pool, vacant := p.State.Pools[name], p.vacant(name)
		pool.Line = slices.DeleteFunc(pool.Line, func(t Turn) bool { return !t.Away.IsZero() && p.Now.Sub(t.Away) > forgetAfter })
		for i := range pool.Line {
			turn := &pool.Line[i]
			if vacant > 0 && !turn.Offered.IsZero() && !p.Now.Before(turn.lapses()) {
				turn.Away = p.Now
				turn.Missed++
			}
			if vacant == 0 || !turn.Away.IsZero() {
				turn.Offered = time.Time{}
				continue
			}
			vacant--
			if turn.Offered.IsZero() {
				turn.Offered = p.Now
			}
		}
	}
	maps.DeleteFunc(p.State.Members, func(repo string, _ Member) bool { return !p.involves(repo) })
}

func (t Turn) lapses() time.Time {
	return t.Offered.Add(Patience << min(max(t.Missed, 0), mostDoubling))
}

func (pool *Pool) place(repo string) int {
	return slices.IndexFunc(pool.Line, func(t Turn) bool { return t.Repo == repo })
}

func (pool *Pool) leave(repo string) (wasInLine bool) {
	wasInLine = pool.place(repo) >= 0
	pool.Line = slices.DeleteFunc(pool.Line, func(t Turn) bool { return t.Repo == repo })
	return wasInLine
}

// Waiting lists the repositories in a pool's line that are not away.
func (pool *Pool) Waiting() []string {
	var repos []string
	for _, turn := range pool.Line {
		if turn.Away.IsZero() {
			repos = append(repos, turn.Repo)
		}
	}
	return repos
}

// IsNear reports whether a repository may be offered one of the next lanes to be freed.
func (p *Pools) IsNear(repo string) bool {
	return slices.ContainsFunc(p.Names(), func(name string) bool {
		i := slices.Index(p.State.Pools[name].Waiting(), repo)
		return i >= 0 && i < p.Limits[name].Lanes && !p.rests(name)
	})
}

// Call asks for a pass in a repository: now if At is zero.
type Call struct {
	Repo string
	At   time.Time
}

// Calls lists those whose turn it is, and for when the first of those offers would lapse, who is next.
func (p *Pools) Calls() []Call {
	var calls []Call
	for _, name := range p.Names() {
		var lapse time.Time
		for _, turn := range p.State.Pools[name].Line {
			if !turn.Offered.IsZero() {
				calls = append(calls, Call{Repo: turn.Repo})
				if lapse.IsZero() || turn.lapses().Before(lapse) {
					lapse = turn.lapses()
				}
			} else if turn.Away.IsZero() && !lapse.IsZero() {
				calls = append(calls, Call{Repo: turn.Repo, At: lapse})
				break
			}
		}
	}
	return calls
}
