//go:build unix

package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/waves"
)

// sharedPool is a repository that shares out the pool "vendor", and those that extend it. Each has a bot of its own.
type sharedPool struct {
	t    *testing.T
	home *agentRepo
}

func newSharedPool(t *testing.T, limits string) *sharedPool {
	t.Helper()
	settings := "waves:\n  routes: [{name: mine, agent: command, run: sh agent.sh, lanes: 3, pool: vendor}]\n  pools: {vendor: " + limits + "}\n"
	return &sharedPool{t: t, home: newAgentRepo(t, unitProof+settings)}
}

func (f *sharedPool) member() *agentRepo {
	f.t.Helper()
	return newAgentRepo(f.t, "extends: "+f.home.Name.String()+"\n")
}

// board is what a process with no memory reads.
func (d *agentRepo) board() waves.Board {
	d.t.Helper()
	return giteatest.Must(waves.New(waves.Options{}).Board(d.t.Context(), d.View(giteatest.Reader)))(d.t)
}

func (d *agentRepo) phases() string {
	d.t.Helper()
	var phases []string
	for _, row := range d.board().Waves {
		phases = append(phases, string(row.Phase))
	}
	return strings.Join(phases, " ")
}

// wantLanes checks who has the pool's lanes, as its home sees them.
func (f *sharedPool) wantLanes(holders ...string) waves.PoolRow {
	f.t.Helper()
	pool := f.home.board().Pools[0]
	if !slices.Equal(pool.Holders, holders) || pool.Load != len(holders) || pool.Home != f.home.Name.String() {
		f.t.Fatalf("the pool is %+v, and its lanes should be with %q", pool, holders)
	}
	return pool
}

func (d *agentRepo) lane(issue int) string { return fmt.Sprint(d.Name, "#", issue) }

// calls makes a pass, and returns whom that wakes at once.
func (d *agentRepo) calls() string {
	d.t.Helper()
	var called []string
	ctx := waves.OnTurn(d.t.Context(), func(repo forge.RepoName, after time.Duration) {
		if after == 0 {
			called = append(called, repo.String())
		}
	})
	giteatest.Must(d.bot.Handle(ctx, d.Name))(d.t)
	return strings.Join(called, " ")
}
