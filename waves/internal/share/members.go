package share

import (
	"maps"
	"slices"
	"strings"
)

func (p *Pools) holdsLane(repo string) bool {
	return p.hasLane(func(l Lane) bool { return l.Repo == repo })
}

func (p *Pools) involves(repo string) bool {
	for _, pool := range p.State.Pools {
		if pool.place(repo) >= 0 {
			return true
		}
	}
	return p.holdsLane(repo)
}

// Holders lists the repositories that keep a lane from the others: by having it, or by being offered it.
func (p *Pools) Holders() []string {
	repos := map[string]bool{}
	for _, pool := range p.State.Pools {
		for _, lane := range pool.Lanes {
			repos[lane.Repo] = true
		}
		for _, turn := range pool.Line {
			if !turn.Offered.IsZero() {
				repos[turn.Repo] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(repos))
}

// Counted lists the repositories that have a lane, or have spent something today.
func (p *Pools) Counted() []string {
	repos := map[string]bool{}
	for _, pool := range p.State.Pools {
		for _, lane := range pool.Lanes {
			repos[lane.Repo] = true
		}
		if pool.SpentOn(p.Now).IsZero() {
			continue
		}
		for repo := range pool.Spend {
			repos[repo] = true
		}
	}
	return slices.Sorted(maps.Keys(repos))
}

// IsStranger reports whether a repository brings lanes or spend that the State has never counted under its name.
// It may have counted them under an earlier one.
func (p *Pools) IsStranger(r Report) bool {
	heard := p.Clone()
	heard.Sync(r)
	return !slices.Contains(p.Counted(), r.Repo) && slices.Contains(heard.Counted(), r.Repo)
}

// Drop frees all that a repository holds. What it has spent stays spent.
func (p *Pools) Drop(repo string) {
	for _, pool := range p.State.Pools {
		pool.Lanes = slices.DeleteFunc(pool.Lanes, func(l Lane) bool { return l.Repo == repo })
		pool.leave(repo)
	}
}

// Missing takes in that the forge shows an account no such repository. That is its word that the repository is
// deleted only to the account that could see it before.
func (p *Pools) Missing(repo, account string) {
	if m, known := p.State.Members[repo]; known && strings.EqualFold(m.Bot, account) {
		p.Drop(repo)
		return
	}
	p.Unreadable(repo)
}

// Unreadable takes in that a repository's ledger cannot be read. Its attempts may be running, so its lanes hold until GiveUp.
func (p *Pools) Unreadable(repo string) {
	switch m := p.State.Members[repo]; {
	case !p.holdsLane(repo):
	case m.Unread.IsZero():
		m.Unread = p.Now
		p.State.Members[repo] = m
	case p.Now.Sub(m.Unread) >= GiveUp:
		p.Drop(repo)
	}
}

// Rename moves what a repository holds to its new name. What is there under both counts once.
func (p *Pools) Rename(old, name string) {
	if old == name {
		return
	}
	for _, pool := range p.State.Pools {
		var lanes []Lane
		for _, lane := range pool.Lanes {
			if lane.Repo == old {
				lane.Repo = name
			}
			a := Attempt{Issue: lane.Issue, Number: lane.Attempt}
			if !slices.ContainsFunc(lanes, func(l Lane) bool { return l.isFor(lane.Repo, a) }) {
				lanes = append(lanes, lane)
			}
		}
		pool.Lanes, pool.Common = lanes, pool.Renamed(old, name)
		if pool.place(old) >= 0 {
			pool.leave(name)
			pool.Line[pool.place(old)].Repo = name
		}
	}
	if m, known := p.State.Members[old]; known {
		p.State.Members[name] = m
		delete(p.State.Members, old)
	}
}
