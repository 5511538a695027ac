package share

import (
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"landfall/internal/config"
)

const (
	// Lease is how long a lane is kept for an attempt that does not start. One that is older than renewAfter is recorded anew.
	Lease      = 3 * time.Minute
	renewAfter = time.Minute
	// GiveUp is how long the lanes of a repository that cannot be read are kept.
	GiveUp = 2 * time.Hour
)

// ErrTaken means that the pool no longer has the lanes that a decision counted on.
var ErrTaken = errors.New("another repository has taken the lane")

// Pools is a State while one decision is being made on it.
type Pools struct {
	State *State
	// Limits is the home's waves.pools.
	Limits map[string]config.Pool
	Now    time.Time
}

// Open starts from a copy of a state.
func Open(state *State, limits map[string]config.Pool, now time.Time) *Pools {
	p := &Pools{State: state.Clone(), Limits: limits, Now: now}
	for name := range limits {
		if p.State.Pools[name] == nil {
			p.State.Pools[name] = &Pool{}
		}
	}
	return p
}

// Clone returns a copy that can be changed.
func (p *Pools) Clone() *Pools { return Open(p.State, p.Limits, p.Now) }

// Names lists the pools that the home's config has.
func (p *Pools) Names() []string { return slices.Sorted(maps.Keys(p.Limits)) }

func (l Lane) isFor(repo string, a Attempt) bool {
	return l.Repo == repo && l.Issue == a.Issue && l.Attempt == a.Number
}

// Sync makes a repository's lanes what its ledger says, and adds its rests and spend.
// The result may be stored only if the ledger was read after the State.
func (p *Pools) Sync(r Report) {
	for name, pool := range p.State.Pools {
		p.freeEnded(pool, r)
		if len(r.Next) == 0 || r.Left {
			pool.leave(r.Repo)
		}
		if _, shared := p.Limits[name]; shared && !r.Left {
			pool.Common = pool.With(r.Usage[name])
		}
	}
	for _, a := range r.Running {
		_, shared := p.Limits[a.Pool]
		if shared && !r.Left && !p.hasLane(func(l Lane) bool { return l.isFor(r.Repo, a) }) {
			p.State.Pools[a.Pool].adopt(r, a)
		}
	}
	// Where only some bots can read it, the mark is set and cleared once an hour, and not at every pass.
	if m := p.State.Members[r.Repo]; !m.Unread.IsZero() && p.Now.Sub(m.Unread) > GiveUp/2 {
		p.State.Members[r.Repo] = Member{Bot: m.Bot}
	}
}

func (p *Pools) freeEnded(pool *Pool, r Report) {
	var kept []Lane
	for _, lane := range pool.Lanes {
		i := slices.IndexFunc(r.Running, func(a Attempt) bool { return lane.isFor(r.Repo, a) })
		// A start can still be on its way, or has lost a race for its own ledger and will be tried again.
		mayStart := lane.After == r.Head || r.Next[lane.Issue] == lane.Attempt
		switch {
		case lane.Repo != r.Repo:
		case i >= 0:
			lane.unused, lane.Stalled = false, r.Running[i].Stalled
		case mayStart && p.Now.Before(lane.Since.Add(Lease)):
			lane.unused = true
		default:
			continue
		}
		kept = append(kept, lane)
	}
	pool.Lanes = kept
}

// adopt records an attempt that runs with no lane: the home's own, one from before the pool was shared,
// or one whose lane a racing bot has given to another wave.
func (pool *Pool) adopt(r Report, a Attempt) {
	lane := Lane{Repo: r.Repo, Issue: a.Issue, Attempt: a.Number, Since: a.Started, Stalled: a.Stalled}
	i := slices.IndexFunc(pool.Lanes, func(l Lane) bool { return l.Repo == r.Repo && l.unused && l.After != r.Head })
	if i >= 0 {
		pool.Lanes[i] = lane
		return
	}
	pool.Lanes = append(pool.Lanes, lane)
	if pool.leave(r.Repo) {
		pool.Line = append(pool.Line, Turn{Repo: r.Repo})
	}
}

func (p *Pools) hasLane(fits func(Lane) bool) bool {
	for _, pool := range p.State.Pools {
		if slices.ContainsFunc(pool.Lanes, fits) {
			return true
		}
	}
	return false
}

func (p *Pools) rests(name string) bool {
	_, resting := p.State.Pools[name].Rest(p.Limits[name].Daily, p.Now)
	return resting
}

// vacant counts the lanes that nobody has.
func (p *Pools) vacant(name string) int {
	const unlimited = math.MaxInt32 / 2
	switch {
	case p.rests(name):
		return 0
	case p.Limits[name].Lanes == 0:
		return unlimited
	}
	return max(0, p.Limits[name].Lanes-len(p.State.Pools[name].Lanes))
}

// Free is how many attempts a repository may start on a pool, once it has attended: on the lanes that it has
// and does not use, on the one that it is offered, and on those that are offered to nobody.
func (p *Pools) Free(repo, name string) int {
	if p.rests(name) {
		return 0
	}
	pool, free := p.State.Pools[name], p.vacant(name)
	for _, turn := range pool.Line {
		if turn.Repo != repo && !turn.Offered.IsZero() {
			free--
		}
	}
	for _, lane := range pool.Lanes {
		if lane.Repo == repo && lane.unused {
			free++
		}
	}
	return free
}

// take records the lanes of some starts on one pool. Only one commit can follow a head, so an unused lane
// may go to another wave: whichever bot wins that commit, the count is right.
func (p *Pools) take(r Report, name string, starts []Attempt) error {
	if len(starts) > p.Free(r.Repo, name) {
		return ErrTaken
	}
	pool := p.State.Pools[name]
	for _, a := range starts {
		spare := func(l Lane) bool {
			return l.Repo == r.Repo && l.unused && !slices.ContainsFunc(starts, func(other Attempt) bool { return l.isFor(r.Repo, other) })
		}
		i := slices.IndexFunc(pool.Lanes, func(l Lane) bool { return l.isFor(r.Repo, a) })
		if i >= 0 && pool.Lanes[i].After == r.Head && p.Now.Sub(pool.Lanes[i].Since) < renewAfter {
			continue
		}
		if i < 0 {
			i = slices.IndexFunc(pool.Lanes, spare)
		}
		lane := Lane{Repo: r.Repo, Issue: a.Issue, Attempt: a.Number, Since: p.Now, After: r.Head}
		if i >= 0 {
			pool.Lanes[i] = lane
			continue
		}
		pool.Lanes = append(pool.Lanes, lane)
		pool.leave(r.Repo)
	}
	return nil
}
