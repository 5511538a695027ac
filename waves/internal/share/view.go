package share

import (
	"slices"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/store"
)

// View is one home's pools as one repository finds them. Its users change only copies.
type View struct {
	// Home is the repository that shares them out.
	Home  string
	Pools *Pools
	// Own is what the repository's ledger says.
	Own Report
	// Fault is why no lane can be recorded, or nil.
	Fault error
}

// CheckedIn is the pools once the repository's ledger, as it stands or as a decision leaves it, has been heard.
func (v View) CheckedIn(ledger store.Snapshot, settings config.Waves) *Pools {
	p := v.Pools.Clone()
	p.CheckIn(p.Report(v.Own.Repo, v.Own.Head, ledger, settings))
	return p
}

// Shared is the governor's view of each pool.
func (v View) Shared(ledger store.Snapshot, settings config.Waves) map[string]governor.Shared {
	p, shared := v.CheckedIn(ledger, settings), map[string]governor.Shared{}
	for name, limits := range p.Limits {
		pool := p.State.Pools[name]
		share := schedule.Share{Home: v.Home, Free: p.Free(v.Own.Repo, name)}
		share.Overdue = pool.lastTaken(p.Now).Add(settings.MaxDuration + settings.IdleTimeout)
		share.Stalled = p.vacant(name) == 0 && !slices.ContainsFunc(pool.Lanes, func(l Lane) bool { return !l.Stalled })
		if v.Fault != nil {
			share.Free = 0
		}
		if v.Fault != nil && !forge.Passing(v.Fault) {
			share.Fault = v.Fault.Error()
		}
		shared[name] = governor.Shared{Common: pool.Common, Daily: limits.Daily, Share: share}
	}
	return shared
}

func (pool *Pool) lastTaken(now time.Time) time.Time {
	if len(pool.Lanes) == 0 {
		return now
	}
	return slices.MaxFunc(pool.Lanes, func(a, b Lane) int { return a.Since.Compare(b.Since) }).Since
}
