package web

import (
	"cmp"
	"slices"
	"strings"

	"landfall/cmd/internal/inbox"
	"landfall/internal/forge"
	"landfall/waves"
)

// board is one repository's waves, as they were last read.
type board struct {
	Repo  string
	Links forge.Links
	reading[waves.Board]
}

// summary is what some repositories need of people, and how their pools stand.
type summary struct {
	// Needs holds the waves that wait for a person, the longest wait first.
	Needs []need
	// Troubles holds what needs the operator, and belongs to no one wave.
	Troubles []trouble
	Pools    []pool
	// IdlePools holds those of Pools that are folded away.
	IdlePools []pool
	// Unread counts the repositories of which nothing is known yet, and Stale those known only from an earlier reading.
	Unread, Stale int
}

type need struct {
	Repo, Link string
	waves.Row
}

type trouble struct{ Repo, Why, Do string }

// pool is a pool and its Owner: the repository that shares it out, or else the one that has it to itself.
type pool struct {
	waves.PoolRow
	Owner string
}

func summarise(boards ...board) summary {
	var s summary
	for _, b := range boards {
		if b.At.IsZero() {
			s.Unread++
		} else if b.Stale {
			s.Stale++
		}
		for _, w := range b.Value.Waves {
			if w.Needs != nil {
				s.Needs = append(s.Needs, need{Repo: b.Repo, Link: b.Links.Issue(w.Issue), Row: w})
			}
		}
		for _, r := range b.Value.Routes {
			if r.Outage != "" {
				s.Troubles = append(s.Troubles, trouble{
					Repo: b.Repo, Why: "The route " + r.Name + " is out of service: " + r.Outage,
					Do: "mend that, then restart its worker or give /retry",
				})
			}
		}
		for _, fault := range b.Value.Faults {
			s.Troubles = append(s.Troubles, trouble{Repo: b.Repo, Why: fault, Do: doctor(b.Repo)})
		}
		for _, row := range b.Value.Pools {
			s.addPool(pool{PoolRow: row, Owner: cmp.Or(row.Home, b.Repo)})
		}
	}
	slices.SortStableFunc(s.Needs, func(a, b need) int { return a.Since.Compare(b.Since) })
	s.foldIdlePools()
	return s
}

func doctor(repo string) string { return "landfall doctor --repo " + repo }

// addFailing adds the repositories whose passes fail.
func (s *summary) addFailing(repos []inbox.Repo) {
	for _, r := range repos {
		if r.Failures > 0 {
			s.Troubles = append(s.Troubles, trouble{Repo: r.Name, Why: "Its passes fail: " + r.Error, Do: doctor(r.Name)})
		}
	}
}

// addPool lists a shared pool once, however many repositories tell of it.
func (s *summary) addPool(p pool) {
	same := func(other pool) bool { return other.Name == p.Name && strings.EqualFold(other.Owner, p.Owner) }
	i := slices.IndexFunc(s.Pools, same)
	if i < 0 {
		s.Pools = append(s.Pools, p)
	} else if s.Pools[i].Home == "" { // the extended repository's own view of it
		s.Pools[i] = p
	}
}

func (s *summary) foldIdlePools() {
	const listed = 8
	if len(s.Pools) <= listed {
		return
	}
	all := s.Pools
	s.Pools = nil
	for _, p := range all {
		if p.Home == "" && p.Load == 0 && !p.Resting && p.SpentToday.IsZero() {
			s.IdlePools = append(s.IdlePools, p)
		} else {
			s.Pools = append(s.Pools, p)
		}
	}
}

// State is one word on whether the pool takes a wave now.
func (p pool) State() string {
	switch {
	case p.Resting:
		return "resting"
	case p.Lanes > 0 && p.Load >= p.Lanes:
		return "full"
	}
	return "ready"
}
