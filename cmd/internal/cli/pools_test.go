//go:build unix

package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/bot"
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

func TestRepositoriesTakeTurnsAtASharedPoolAndRestTogether(t *testing.T) {
	t.Parallel()
	f := newSharedPool(t, "{lanes: 1}")
	long, short := f.member(), f.member()
	first := long.order("src/a/", "/dispatch", `echo new >src/a/a.txt; result '{"usd": 0.25}'`)
	long.pass()
	only := short.order("src/a/", "/dispatch", `result '{"usd": 0.5, "limit": {"resets_at": "2099-01-01T00:00:00Z"}}'`)
	short.pass()
	second := long.order("src/b/", "/dispatch", "true")
	long.pass()
	pool := f.wantLanes(long.lane(first))
	long.equal("the line", strings.Join(pool.Waiting, " "), short.Name.String())
	short.holds(short.said(only), "the shared pool `vendor`", f.home.Name.String())

	long.runAttempt(first).Want(t, 0)
	long.equal("whom the freed lane wakes", long.calls(), short.Name.String())
	long.equal("the long queue", long.phases(), "review queued")
	f.wantLanes()
	short.pass()
	f.wantLanes(short.lane(only))

	short.runAttempt(only).Want(t, 1)
	short.equal("whom a lane wakes while its pool rests", short.calls(), "")
	long.pass()
	long.holds(long.said(second), "rests until 2099-01-01")
	before := f.home.ledger()
	for _, d := range []*agentRepo{long, short} {
		d.restart()
		d.pass()
	}
	long.equal("the home's ledger after further passes", f.home.ledger(), before)
	if pool = f.wantLanes(); !pool.Resting || pool.SpentToday.String() != "$0.75" {
		t.Errorf("the pool should rest, and have spent $0.75: %+v", pool)
	}

	// A round over both reads the home's refs once, and its pools not at all.
	both := bot.New(giteatest.NewClient(long.proxy.URL, long.Server.Token(giteatest.Bot)), bot.Options{})
	giteatest.Await(t, "a round asks the home for nothing but its refs", func() bool {
		long.proxy.Take()
		giteatest.Must(both.Handle(t.Context(), long.Name))(t)
		giteatest.Must(both.Handle(t.Context(), short.Name))(t)
		requests := long.proxy.Take()
		ofHome := func(request string) bool { return strings.Contains(request, f.home.Name.String()+".git/") }
		others := slices.DeleteFunc(slices.Clone(requests), ofHome)
		return len(requests) == len(others)+1
	})
}
