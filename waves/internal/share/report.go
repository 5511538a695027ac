package share

import (
	"cmp"
	"time"

	"landfall/internal/config"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/store"
)

// Report is what one commit of a repository's own ledger says of the pools.
type Report struct {
	Repo string
	// Head is that commit.
	Head string
	// Running holds the attempts that take a lane, those that were called off and have yet to stop included.
	Running []Attempt
	// Next holds the number of each queued wave's next attempt.
	Next map[int]int
	// Usage is by pool.
	Usage map[string]governor.Common
	// Left says that the repository no longer extends the home.
	Left bool
}

// Attempt is one that takes a lane, or is about to.
type Attempt struct {
	Pool          string
	Issue, Number int
	Started       time.Time
	Stalled       bool
}

// Report reads a repository's ledger under its config.
func (p *Pools) Report(repo, head string, ledger store.Snapshot, settings config.Waves) Report {
	r := Report{Repo: repo, Head: head, Next: map[int]int{}, Usage: map[string]governor.Common{}}
	pools := map[string]string{}
	for _, route := range settings.Routes {
		pools[route.Name] = cmp.Or(route.Pool, route.Name)
	}
	running := func(issue int, a *contract.Attempt, stalled bool) {
		r.Running = append(r.Running, Attempt{Pool: pools[a.Route], Issue: issue, Number: a.Number, Started: a.Started.UTC(), Stalled: stalled})
	}
	for _, e := range ledger.Open {
		if e.Contract == nil {
			continue
		}
		switch w := e.Contract.Wave(); {
		case e.Contract.Lane() != "" && w.Running() != nil:
			running(e.Issue, w.Running(), w.Running().ByPerson() || w.Wait != nil && w.Wait.NeedsPerson(p.Now))
		case e.Contract.Phase == contract.Queued && !w.HeldFromStart():
			r.Next[e.Issue] = w.LastNumber() + 1
		}
	}
	for _, d := range ledger.State.Draining {
		running(d.Issue, &d.Attempt, false)
	}
	for name, limits := range p.Limits {
		usage := ledger.Routes.Common(repo, name, p.Now)
		// A rest for a daily budget that the repository has set for itself is nobody else's.
		if settings.Pools[name].Daily != limits.Daily && usage.Stated.Equal(usage.Stated.Truncate(24*time.Hour)) {
			usage.Stated = time.Time{}
		}
		r.Usage[name] = usage
	}
	return r
}
