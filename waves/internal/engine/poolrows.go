package engine

import (
	"fmt"
	"slices"
	"time"

	"landfall/waves/internal/contract"
	"landfall/waves/internal/share"
)

// PoolRow is one pool of routes.
type PoolRow struct {
	Name string `json:"name"`
	// Home is the extended repository that shares the pool out, or "". With one, the figures are of all who extend it.
	Home string `json:"home,omitempty"`
	// Load is the lanes that are taken, of Lanes. That is 0 for a shared pool with no limit.
	Load    int  `json:"load"`
	Lanes   int  `json:"lanes"`
	Resting bool `json:"resting"`
	// Until is the end of the rest, or zero if nobody knows.
	Until time.Time `json:"until,omitzero"`
	// SpentToday counts from midnight UTC, and Daily is the most that it may come to.
	SpentToday contract.Spend `json:"spent_today"`
	Daily      contract.Spend `json:"daily"`
	// Waiting lists the repositories that wait for a lane of a shared pool, in their order.
	Waiting []string `json:"waiting,omitempty"`
	// Holders lists the waves that have its lanes, as "acme/app#12".
	Holders []string `json:"holders,omitempty"`
}

// poolRows sums the routes up by pool, in the config's order.
func (s standings) poolRows(routes []RouteRow) []PoolRow {
	rows := []PoolRow{}
	for _, r := range routes {
		i := slices.IndexFunc(rows, func(row PoolRow) bool { return row.Name == r.Pool })
		if i < 0 {
			i = len(rows)
			rows = append(rows, PoolRow{Name: r.Pool, Resting: r.Resting, Until: r.Until, SpentToday: r.SpentToday})
		}
		rows[i].Load += r.Load
		rows[i].Lanes += r.Cap
	}
	for i := range rows {
		limits := s.facts.Config.Waves.Pools[rows[i].Name]
		rows[i].Daily = contract.Limit(limits.Daily)
		if limits.Lanes > 0 {
			rows[i].Lanes = min(rows[i].Lanes, limits.Lanes)
		}
	}
	for _, v := range s.facts.Shared {
		pools := v.CheckedIn(s.facts.Ledger, s.facts.Config.Waves)
		for _, name := range pools.Names() {
			i := slices.IndexFunc(rows, func(row PoolRow) bool { return row.Name == name })
			switch {
			case i >= 0:
				rows[i] = sharedRow(v.Home, name, pools)
			case v.Own.Repo == share.Home: // it may have no route of its own
				rows = append(rows, sharedRow(v.Home, name, pools))
			}
		}
	}
	return rows
}

func sharedRow(home, name string, pools *share.Pools) PoolRow {
	pool, limits := pools.State.Pools[name], pools.Limits[name]
	row := PoolRow{
		Name: name, Home: home, Load: len(pool.Lanes), Lanes: limits.Lanes,
		SpentToday: pool.SpentOn(pools.Now), Daily: contract.Limit(limits.Daily),
	}
	row.Until, row.Resting = pool.Rest(limits.Daily, pools.Now)
	for _, repo := range pool.Waiting() {
		row.Waiting = append(row.Waiting, share.Named(repo, home))
	}
	for _, lane := range pool.Lanes {
		row.Holders = append(row.Holders, fmt.Sprint(share.Named(lane.Repo, home), "#", lane.Issue))
	}
	return row
}

// spentToday is what a pool has spent since midnight UTC, in all the repositories that share it.
func (s standings) spentToday(pool string) contract.Spend {
	for _, v := range s.facts.Shared {
		if _, shared := v.Pools.Limits[pool]; shared {
			return v.CheckedIn(s.facts.Ledger, s.facts.Config.Waves).State.Pools[pool].SpentOn(s.facts.Now)
		}
	}
	return s.facts.Ledger.Routes.SpentOn(pool, s.facts.Now)
}

// poolFaults says which shared pools cannot be read as they stand.
func (s standings) poolFaults() (texts []string) {
	for _, v := range s.facts.Shared {
		if v.Fault != nil {
			texts = append(texts, v.Fault.Error())
		} else if fault := v.Pools.State.Fault; fault != nil {
			texts = append(texts, fmt.Sprintf("on the ledger of %s, %v", v.Home, fault))
		}
	}
	return texts
}
