//go:build real && unix

package cli_test

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"landfall/bot"
	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/giteatest"
)

func TestASharedDailyBudgetStopsAnAttemptAndEveryRepository(t *testing.T) {
	t.Parallel()
	f := newSharedPool(t, "{daily: {usd: 1}}")
	a, b := f.member(), f.member()
	cheap := a.order("src/a/", "/dispatch", `echo new >src/a/a.txt; result '{"usd": 0.7}'`)
	a.pass()
	a.runAttempt(cheap).Want(t, 0)
	a.pass()
	dear := b.order("src/a/", "/dispatch", `echo broken >src/a/a.txt; result '{"usd": 0.4}'`)
	b.workUntilIdle()
	b.equal("the turns of the wave that spent the rest", b.readScratch("turns.%d", dear), "turn\n")
	late := a.order("src/b/", "/dispatch", "true")
	a.pass()
	a.holds(a.said(late), "has spent its pool's daily budget")
	a.equal("the day's spend", f.wantLanes().SpentToday.String(), "$1.10")
	a.ahead = 24 * time.Hour
	a.pass()
	a.want(late, "building")
}

// killAtPushTo makes a pass that dies just before its first push to a repository that follows one to another.
func (d *agentRepo) killAtPushTo(victim, after *agentRepo) {
	d.t.Helper()
	ctx, kill := context.WithCancel(d.t.Context())
	defer kill()
	before := after.ledger()
	d.proxy.SetFaults(func(r *http.Request) giteatest.Fault {
		if r.URL.Path == "/"+victim.Name.String()+".git/git-receive-pack" && after.ledger() != before {
			kill()
			return giteatest.Refuse
		}
		return giteatest.Pass
	})
	if _, err := d.bot.Handle(ctx, d.Name); err == nil || ctx.Err() == nil {
		d.t.Fatalf("the pass was not killed: %v", err)
	}
	d.proxy.SetFaults(nil)
	d.restart()
}

func TestAKillBetweenTheTwoLedgersLeaksNoLaneAndOverfillsNone(t *testing.T) {
	t.Parallel()
	f := newSharedPool(t, "{lanes: 1}")
	a, b := f.member(), f.member()
	n, other := a.need("src/a/"), b.order("src/a/", "/dispatch", "true")
	a.writeScratch(fmt.Sprint("script.", n), `echo new >src/a/a.txt; result '{"usd": 0.5}'`)
	a.wave(giteatest.Maintainer, "dispatch", n).Want(t, 0, "next pass")
	pretended := a.wave(giteatest.Bot, "tick", 0, "--dry-run").Want(t, 0).Stdout
	a.equal("the lanes that a dry run would take", fmt.Sprint(strings.Count(pretended, "take lane")), "1")
	a.equal("the home's ledger after a terminal's command and a dry run", f.home.ledger(), "")

	a.killAtPushTo(a, f.home)
	b.pass()
	a.equal("the waves", a.phases()+" "+b.phases(), "queued queued")
	f.wantLanes(a.lane(n))
	a.pass()
	a.want(n, "building")
	f.wantLanes(a.lane(n))

	a.runAttempt(n).Want(t, 0)
	a.killAtPushTo(f.home, a)
	f.wantLanes(a.lane(n))
	b.ahead = time.Minute
	b.pass()
	f.wantLanes(b.lane(other))
	a.pass()
	a.equal("the day's spend", f.wantLanes(b.lane(other)).SpentToday.String(), "$0.50")

	// A bot that never comes back keeps the lane only for its lease.
	b.tell(giteatest.Maintainer, "/cancel", other)
	a.wave(giteatest.Maintainer, "dispatch", a.need("src/b/")).Want(t, 0)
	a.killAtPushTo(a, f.home)
	last := b.order("src/b/", "/dispatch", "true")
	b.ahead = 5 * time.Minute
	b.pass()
	f.wantLanes(b.lane(last))
}

func TestRacingBotsFillASharedPoolAndNoMore(t *testing.T) {
	t.Parallel()
	f := newSharedPool(t, "{lanes: 3}")
	repos := []*agentRepo{f.home, f.member(), f.member()}
	for _, d := range repos {
		for _, scope := range []string{"src/a/", "src/b/"} {
			d.order(scope, "/dispatch", "true")
		}
	}
	var racing sync.WaitGroup
	for _, d := range append(repos, repos[1:]...) {
		rival := bot.New(d.Server.Client(giteatest.Bot), bot.Options{})
		racing.Go(func() {
			if _, err := rival.Handle(t.Context(), d.Name); err != nil {
				t.Error(err)
			}
		})
	}
	racing.Wait()
	building := func() (count int) {
		for _, d := range repos {
			count += strings.Count(d.phases(), "building")
		}
		return count
	}
	if count := building(); count > 3 {
		t.Fatalf("%d waves build on 3 lanes", count)
	}
	for _, d := range repos {
		d.pass()
	}
	if count, pool := building(), f.home.board().Pools[0]; count != 3 || pool.Load != 3 {
		t.Errorf("%d waves build, and the pool is %+v", count, pool)
	}
}

func TestATokenThatCannotWriteTheSharedLedgerStartsNothingAndSaysSo(t *testing.T) {
	t.Parallel()
	f := newSharedPool(t, "{lanes: 1}")
	a := f.member()
	grant := func(right string) {
		f.home.API(giteatest.Maintainer, http.MethodPut, "/collaborators/"+giteatest.Bot, giteatest.JSON{"permission": right}, nil)
	}
	grant("read")
	n := a.order("src/a/", "/dispatch", "true")
	const finding = "this token may not push to its branch landfall/ledger"
	a.holds(strings.Join(a.pass().Warnings, "\n"), f.home.Name.String(), finding)
	a.want(n, "queued")
	a.holds(a.said(n), "@maintainer", finding)
	if needs := a.board().Waves[0].Needs; needs == nil || needs.Why != "shared_ledger" {
		t.Errorf("the wave needs %+v", needs)
	}
	a.settled()
	clitest.Run(t, a.Dir, a.env(giteatest.Bot), "doctor").Want(t, 1, "may not push to landfall/ledger of "+f.home.Name.String())
	a.holds(a.workUntilIdle().Stderr, finding)

	a.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"has_actions": true}, nil)
	runner := a.NewRunner()
	a.Commit("Add a job", ".gitea/workflows/job.yml", "on: push\njobs: {work: {runs-on: ubuntu-latest, steps: [{run: 'true'}]}}\n")
	a.Push()
	job := bot.New(giteatest.NewClient(a.Server.URL, runner.Take().Token), bot.Options{})
	a.holds(strings.Join(giteatest.Must(job.Handle(t.Context(), a.Name))(t).Warnings, "\n"), finding)

	grant("write")
	a.pass()
	a.want(n, "building")
}

func TestARepositoryThatIsGoneOrRenamedKeepsNoLane(t *testing.T) {
	t.Parallel()
	f := newSharedPool(t, "{lanes: 1}")
	renamed, left, archived, deleted := f.member(), f.member(), f.member(), f.member()
	paid := renamed.order("src/b/", "/dispatch", `echo new >src/b/b.txt; result '{"usd": 0.5}'`)
	renamed.pass()
	renamed.runAttempt(paid).Want(t, 0)
	n := renamed.order("src/a/", "/dispatch", "true")
	renamed.pass()
	for _, d := range []*agentRepo{left, archived, deleted, f.home} {
		d.order("src/a/", "/dispatch", "true")
		d.pass()
	}

	old := renamed.Name
	renamed.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"name": old.Name + "-new"}, nil)
	renamed.Name.Name += "-new"
	renamed.pass()
	giteatest.Must(left.bot.Handle(t.Context(), old))(t)
	renamed.equal("the spend under two names", f.wantLanes(renamed.lane(n)).SpentToday.String(), "$0.50")

	left.Commit("Go it alone", ".landfall.yml", unitProof)
	left.Push()
	renamed.tell(giteatest.Maintainer, "/cancel", n)
	archived.restart()
	archived.pass()
	f.wantLanes(archived.lane(1))

	archived.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"archived": true}, nil)
	deleted.restart()
	deleted.pass()
	f.wantLanes(deleted.lane(1))

	deleted.API(giteatest.Maintainer, http.MethodDelete, "", nil, nil)
	f.home.restart()
	f.home.pass()
	f.wantLanes(f.home.lane(1))
	f.home.settled()
}

func TestAWorkerHandsASharedLaneOnWithoutWaitingForAPoll(t *testing.T) {
	t.Parallel()
	f := newSharedPool(t, "{lanes: 1}")
	a, b := f.member(), f.member()
	b.scratch = a.scratch
	const alone = `mkdir "$SCRATCH/lane"; echo new >src/a/a.txt; rmdir "$SCRATCH/lane"`
	for _, d := range []*agentRepo{a, b} {
		d.order("src/a/", "/dispatch", alone)
		d.pass()
	}
	worker := exec.Command(giteatest.Binary(t, "landfall"), "worker", "--with-bot", "--poll", "1h", "--dir", "home",
		"--repo", a.Name.String(), "--repo", b.Name.String())
	worker.Dir, worker.Env, worker.Stderr = a.scratch, a.env(giteatest.Bot), t.Output()
	if err := worker.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = worker.Process.Kill(), worker.Wait() }()
	giteatest.Await(t, "both waves are built", func() bool {
		time.Sleep(time.Second) // each look takes the forge's time
		return a.phases()+" "+b.phases() == "review review"
	})
}

func TestASharedPoolDoesNotHideThatItsHomesLedgerWasDeleted(t *testing.T) {
	t.Parallel()
	f := newSharedPool(t, "{lanes: 2}")
	n := f.home.order("src/a/", "/dispatch", "true")
	f.home.pass()
	f.home.Push(":landfall/ledger")
	member := f.member()
	other := member.order("src/a/", "/dispatch", "true")
	member.pass()
	if f.home.ledger() == "" {
		t.Fatal("the pool has not made the ledger anew")
	}
	// Its status comment is older than what a process reads when it starts.
	f.home.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, gitea http.Handler) {
		if query := r.URL.Query(); query.Has("since") {
			query.Set("since", time.Now().Add(time.Hour).Format(time.RFC3339))
			r.URL.RawQuery = query.Encode()
		}
		gitea.ServeHTTP(w, r)
	})
	f.home.restart()
	f.home.holds(strings.Join(f.home.pass().Warnings, "\n"), "init --ledger restore")

	clitest.Run(t, f.home.Dir, append(f.home.Env(giteatest.Maintainer), "LANDFALL_URL="+f.home.proxy.URL), "init", "--ledger", "restore").Want(t, 0)
	member.pass()
	f.home.equal("the warnings after the restore", strings.Join(f.home.pass().Warnings, "\n"), "")
	f.home.want(n, "building")
	f.wantLanes(slices.Sorted(slices.Values([]string{f.home.lane(n), member.lane(other)}))...)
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
