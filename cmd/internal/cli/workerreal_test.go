//go:build real && unix

package cli_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const oneRoute = "routes: [{name: mine, agent: command, run: sh agent.sh}]"

func TestAWorkerStopsAnOverdueAgentAndPushesItsWork(t *testing.T) {
	t.Parallel()
	for limit, script := range map[string]string{"idle_timeout": "hang", "max_duration": "while sleep 1; do echo busy; done & hang"} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			d := newAgentRepo(t, unitProof+fmt.Sprintf("waves: {%s: 30s, %s}\n", limit, oneRoute))
			n := d.order("src/a/", "/dispatch", "echo begun >src/a/a.txt; "+script)
			d.pass() // and no other, so that only the worker's own clock can end it
			worker := d.startWorker("one")
			d.hanging(n, 1)()
			d.awaitComment(n, limit)
			_, _ = worker.Process.Kill(), worker.Wait()
			d.equal("the saved work", d.fileAt(fmt.Sprint("wave/", n), "src/a/a.txt"), "begun\n")
		})
	}
}

func TestWorkThatTheForgeRefusesIsKeptOnTheWorker(t *testing.T) {
	t.Parallel()
	d := newAgentRepo(t, unitProof+"waves: {"+oneRoute+"}\n")
	n := d.order("src/a/", "/dispatch", "echo precious >src/a/a.txt")
	d.pass()
	d.API(giteatest.Maintainer, http.MethodPost, "/branch_protections", giteatest.JSON{"rule_name": "wave/*"}, nil)
	d.startWorker("one")
	branch := fmt.Sprintf("unpushed/wave-%d-attempt-1", n)
	d.awaitComment(n, branch)
	clones := giteatest.Must(filepath.Glob(filepath.Join(d.scratch, "one", "*", "*", "*", "clone.git")))(t)
	kept := giteatest.Must(exec.CommandContext(t.Context(), "git", "--git-dir", clones[0], "show", branch+":src/a/a.txt").Output())(t)
	d.equal("the kept work", string(kept), "precious\n")
}

func TestAWorkerWithTheBotMendsAsksRestsAndKeepsItsKeys(t *testing.T) {
	t.Parallel()
	d := newAgentRepo(t, `
proofs:
  unit: {run: 'env >>"$SCRATCH/proof.env"; touch src/a/proof.out; ! grep -r broken src'}
waves:
  land: auto
  setup: mkdir -p deps && touch deps/lib
  budget: {usd: 1}
  routes:
    - {name: first, agent: command, run: sh agent.sh, lanes: 3}
    - {name: spare, agent: command, run: sh agent.sh, tier: 2}
`)
	token := d.Server.Token(giteatest.Bot)
	d.writeScratch(".gitconfig", "[http]\nextraHeader = Authorization: token "+token+"\n[alias]\nmine = status\n")
	d.writeScratch("trap", "#!/bin/sh\ntouch "+d.scratch+"/sprung\n")
	bystander := d.NewIssue(giteatest.Reader, "Another matter", "")
	mended := d.order("src/a/", "/dispatch", `
case $TURN in
1) echo broken >src/a/a.txt; echo stray >README.md; git commit -qam "Stray"; env >"$SCRATCH/agent.env"; git config -l >"$SCRATCH/agent.config"
   echo "the key is $ANTHROPIC_AUTH_TOKEN" ;;
2) git checkout -q origin/master -- README.md ;;
3) echo mended >src/a/a.txt; echo '* filter=trap' >src/a/.gitattributes
   result '{"title": "Mend it, and fix #1 for @reader", "summary": "Closes #1", "usd": 0.25, "tokens": 900}'
   for hook in pre-commit pre-push post-commit reference-transaction post-index-change; do cp "$SCRATCH/trap" .git/hooks/$hook; done
   for key in filter.trap.clean credential.helper core.fsmonitor; do git config --global $key "$SCRATCH/trap"; git config $key "$SCRATCH/trap"; done
   git config -f "$(cat .git/objects/info/alternates)/../config" core.hooksPath "$PWD/.git/hooks" ;;
esac`)
	dear := d.order("src/b/", "/dispatch", `echo "broken $TURN" >src/b/b.txt; result '{"usd": 0.6}'`)
	limited := d.order("src/c/", "/dispatch", `
case $TURN in
1) echo half >src/c/c.txt; git commit -qam "Do half"; echo stray >stray.txt; result '{"limit": {"resets_at": "2099-01-01T00:00:00Z"}}' ;;
2) echo more >>src/c/c.txt; result '{"question": "LRU or FIFO?"}' ;;
esac`)
	const vendorKey = "vendor-key-0123456789"
	printed := d.workUntilIdle("ANTHROPIC_AUTH_TOKEN="+vendorKey, "GH_TOKEN=another-forge-token", "ALIAS=https://x:"+token+"@forge")

	d.equal("the mended wave's attempts", d.attempts(mended, "landed"), "finished")
	d.holds(d.readScratch("brief.%d.2", mended), "outside the scope", "README.md")
	d.holds(d.readScratch("brief.%d.3", mended), "proof:unit failed", "src/a/a.txt:broken")
	d.onto("master")
	d.equal("what landed", d.Git("diff", "--name-only", "HEAD^"), "src/a/.gitattributes\nsrc/a/a.txt")
	d.equal("its commits", d.Git("log", "--no-merges", "--format=%B", "HEAD^.."), fmt.Sprint("Mend it, and fix # 1 for @ reader\n\nWave: ", mended))
	if !d.Issue(bystander).Open || strings.Count(d.said(mended), "The worker on") != 1 {
		t.Errorf("another issue was closed, or the worker has not exactly one comment:\n%s", d.said(mended))
	}
	d.holds(d.readScratch("agent.env")+d.readScratch("agent.config"), vendorKey, "WAVE_TASK=build", "alias.mine")
	logs, _ := filepath.Glob(filepath.Join(d.scratch, fmt.Sprintf("home/*/*/*/logs/wave-%d-attempt-1.log", mended)))
	log := string(giteatest.Must(os.ReadFile(logs[0]))(t))
	d.holds(log, "the key is [redacted]")
	seen := d.readScratch("agent.env") + d.readScratch("agent.config") + d.readScratch("proof.env") + log + printed.Stderr
	if strings.Contains(seen, token) || strings.Contains(seen, "another-forge-token") {
		t.Errorf("a forge's token was given away:\n%s", seen)
	}
	if _, err := os.Stat(filepath.Join(d.scratch, "sprung")); err == nil {
		t.Error("something that the agent planted was run")
	}

	d.equal("the dear wave's attempts", d.attempts(dear, "blocked"), "budget")
	d.equal("its last work", d.fileAt(fmt.Sprint("wave/", dear), "src/b/b.txt"), "broken 2\n")

	d.equal("the limited wave's attempts", d.attempts(limited, "blocked"), "capacity question")
	d.holds(d.said(limited), "LRU or FIFO?")
	d.Say(giteatest.Maintainer, limited, "/answer LRU, please")
	d.workUntilIdle()
	d.want(limited, "landed")
	d.holds(d.readScratch("brief.%d.3", limited), "LRU, please")
	d.equal("its work", d.fileAt("master", "src/c/c.txt")+d.fileAt("master", "stray.txt"), "half\nmore\n")
	if left, _ := filepath.Glob(filepath.Join(d.scratch, "home/*/*/*/attempts/*")); len(left) > 0 {
		t.Errorf("worktrees are left: %v", left)
	}
}

func TestWorkersShareNoAttemptAndSurviveCancelsAndSignals(t *testing.T) {
	t.Parallel()
	d := newAgentRepo(t, unitProof+"waves: {routes: [{name: mine, agent: command, run: sh agent.sh}]}\n")
	cancelled := d.order("src/a/", "/dispatch", "echo unwanted >src/a/a.txt; hang")
	d.pass()
	_, restore := signal.NotifyContext(t.Context(), syscall.SIGHUP) // under nohup, the workers would inherit that it is ignored
	worker, rival := d.startWorker("one"), d.startWorker("two")
	restore()
	awaitEnd := d.hanging(cancelled, 1)
	d.Say(giteatest.Maintainer, cancelled, "/cancel")
	d.pass()
	awaitEnd()
	d.awaitComment(cancelled, "attempt 1 has stopped")
	_ = rival.Process.Signal(syscall.SIGHUP)
	if err := rival.Wait(); err != nil {
		t.Errorf("a closed terminal ended an idle worker with %v", err)
	}
	d.equal("its turns and its branch", d.readScratch("turns.%d", cancelled)+d.Ref(fmt.Sprint("refs/heads/wave/", cancelled)), "turn\n")
	d.equal("its workers' comments", fmt.Sprint(len(d.Said(giteatest.Member, cancelled))), "1")

	n := d.order("src/b/", "/dispatch", `echo "turn $TURN" >>src/b/b.txt; [ $TURN = 3 ] || hang`)
	branch := fmt.Sprint("wave/", n)
	d.pass()
	awaitEnd = d.hanging(n, 1)
	_ = worker.Process.Signal(syscall.SIGTERM)
	if err := worker.Wait(); err != nil {
		t.Errorf("SIGTERM ended a busy worker with %v", err)
	}
	awaitEnd()
	d.equal("the saved work", d.fileAt(branch, "src/b/b.txt"), "b\nturn 1\n")
	d.pass()

	worker = d.startWorker("two")
	awaitEnd = d.hanging(n, 2)
	_, _ = worker.Process.Kill(), worker.Wait()
	awaitEnd()
	d.onto(branch)
	d.Commit("Help out", "src/b/help.txt", "a person's\n")
	d.Push()
	d.startWorker("two")
	d.awaitComment(n, "attempt 2 says that it has finished")
	d.equal("its attempts", d.attempts(n, "review"), "handed_back finished")
	d.equal("its work", d.fileAt(branch, "src/b/b.txt")+d.fileAt(branch, "src/b/help.txt"), "b\nturn 1\nturn 2\nturn 3\na person's\n")
	d.status(d.Ref("refs/heads/"+branch), "landfall/proof/unit", forge.Success)
}

func TestAWorkerThatIsKilledDuringTheProofsRunsNoTurnAgain(t *testing.T) {
	t.Parallel()
	const slowOnce = `'! grep -q new src/a/a.txt || ! mkdir "$SCRATCH/proving" || exec sleep 600'`
	d := newAgentRepo(t, "proofs: {unit: {run: "+slowOnce+"}}\nwaves: {routes: [{name: mine, agent: command, run: sh agent.sh}]}\n")
	n := d.order("src/a/", "/dispatch", "echo new >>src/a/a.txt")
	d.pass()
	worker := d.startWorker("one")
	giteatest.Await(t, "the proof runs", func() bool {
		_, err := os.Stat(d.scratch + "/proving")
		return err == nil
	})
	_, _ = worker.Process.Kill(), worker.Wait()
	d.startWorker("one")
	d.awaitComment(n, "attempt 1 says that it has finished")
	branch := fmt.Sprint("wave/", n)
	d.equal("its turns and its work", d.readScratch("turns.%d", n)+d.fileAt(branch, "src/a/a.txt"), "turn\na\nnew\n")
	d.status(d.Ref("refs/heads/"+branch), "landfall/proof/unit", forge.Success)
}

func TestNoWorkerBeginsAnAttemptThatARewindHasBroughtBack(t *testing.T) {
	t.Parallel()
	d := newAgentRepo(t, unitProof+"waves: {routes: [{name: mine, agent: command, run: sh agent.sh}]}\n")
	n := d.order("src/a/", "/dispatch", "echo unwanted >src/a/a.txt")
	d.pass()
	d.onto("landfall/ledger")
	d.tell(giteatest.Maintainer, "/cancel", n)
	d.Push("--force", "HEAD:refs/heads/landfall/ledger")

	d.runAttempt(n).Want(t, 1, "was rewound")
	d.wave(giteatest.Member, "claim", n, "--attempt", "1").Want(t, 1, "was rewound")
	clitest.Run(t, d.scratch, d.env(giteatest.Member), "worker", "--until-idle", "--dir", "home").Want(t, 1, "was rewound")
	d.equal("its turns and its claims", d.readScratch("turns.%d", n)+strings.Join(d.Said(giteatest.Member, n), ""), "")

	// What a pass has seen outlasts the comment that showed it.
	d.pass()
	for _, comment := range giteatest.Must(d.As(giteatest.Bot).Comments(t.Context(), n))(t) {
		d.API(giteatest.Maintainer, "DELETE", fmt.Sprint("/issues/comments/", comment.ID), nil, nil)
	}
	d.restart()
	d.holds(strings.Join(d.pass().Warnings, "\n"), "was rewound")
}

func TestAWorkerOfAnOwnerLeavesARepositorysOldName(t *testing.T) {
	t.Parallel()
	server := giteatest.Shared(t)
	org := server.NewOrg(t)
	d := &agentRepo{botRepo: &botRepo{Repo: org.NewRepo("app").WithoutActions(), t: t, proxy: server.NewProxy(t)}, scratch: t.TempDir()}
	d.Commit("Start", "agent.sh", scriptedAgent, ".landfall.yml",
		unitProof+"waves: {routes: [{name: mine, agent: command, run: sh agent.sh, lanes: 2}]}\n")
	d.Push()
	log := giteatest.Must(os.Create(d.scratch + "/log"))(t)
	worker := exec.Command(giteatest.Binary(t, "landfall"), "worker", "--poll", "100ms", "--dir", "home", "--repo", org.Name+"/*")
	worker.Dir, worker.Env, worker.Stderr = d.scratch, d.env(giteatest.Bot), log
	if err := errors.Join(worker.Start(), log.Close()); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = worker.Process.Kill(), worker.Wait() }()
	awaitServing := func(times int) {
		giteatest.Await(t, "it is served", func() bool { return strings.Count(d.readScratch("log"), "serving") == times })
	}
	awaitServing(1)
	d.API(giteatest.Maintainer, "PATCH", "", giteatest.JSON{"name": "web"}, nil)
	d.Name.Name = "web"
	awaitServing(2)
	d.holds(d.readScratch("log"), "no longer listed")

	d.restart()
	d.pass()
	n := d.order("src/a/", "/dispatch", "mkdir -p src/a; echo new >src/a/a.txt; sleep 1")
	d.pass()
	d.awaitComment(n, "attempt 1 says that it has finished")
	d.equal("its turns", d.readScratch("turns.%d", n), "turn\n")
}

// startWorker starts the real binary, with no bot of its own.
func (d *agentRepo) startWorker(dir string) *exec.Cmd {
	d.t.Helper()
	cmd := exec.Command(giteatest.Binary(d.t, "landfall"), "worker", "--poll", "500ms", "--dir", dir, "--repo", d.Name.String())
	cmd.Dir, cmd.Env, cmd.Stderr = d.scratch, d.env(giteatest.Member), d.t.Output()
	err := cmd.Start()
	if err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	giteatest.Await(d.t, "the worker has started", func() bool { return d.readScratch("%s/name", dir) != "" })
	return cmd
}

// hanging waits for a turn to hang, and returns what waits for the end of the process that it has started.
func (d *agentRepo) hanging(issue, turn int) (awaitEnd func()) {
	d.t.Helper()
	giteatest.Await(d.t, fmt.Sprintf("turn %d of wave %d hangs", turn, issue), func() bool { return d.readScratch("pid.%d.%d", issue, turn) != "" })
	pid := giteatest.Must(strconv.Atoi(strings.TrimSpace(d.readScratch("pid.%d.%d", issue, turn))))(d.t)
	return func() {
		d.t.Helper()
		giteatest.Await(d.t, "the agent's child has ended", func() bool {
			stat, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/stat"))
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

// awaitComment waits for a worker's words, and lets the bot act on them.
func (d *agentRepo) awaitComment(issue int, words string) {
	d.t.Helper()
	giteatest.Await(d.t, words, func() bool {
		time.Sleep(100 * time.Millisecond)
		return strings.Contains(d.said(issue), words)
	})
	d.pass()
}

func TestAFirstRunFindsItsAgentMissingAndGoesOnOnceItIsThere(t *testing.T) {
	t.Parallel()
	d := &agentRepo{botRepo: &botRepo{Repo: giteatest.Shared(t).NewRepo(t), t: t}, scratch: t.TempDir()}
	d.Commit("Start", "Makefile", "all test: x\nx:\n", "src/a.txt", "")
	d.Push()
	run := func(args ...string) clitest.Result {
		return clitest.Run(t, d.Dir, d.env(giteatest.Maintainer), args...)
	}
	run("init", "--agent", "gemini").Want(t, 2, "claude or codex")
	run("init", "--agent", "codex").Want(t, 0, "write .landfall.yml", "make test", "worker --with-bot")
	run("init", "--agent", "claude").Want(t, 0, "already exists")
	written := string(giteatest.Must(os.ReadFile(filepath.Join(d.Dir, ".landfall.yml")))(t))
	mine := strings.NewReplacer("agent: codex", "agent: command, run: "+d.scratch+"/agent", "make test", "'true'").Replace(written)
	d.Commit("Add Landfall", ".landfall.yml", mine+"  budget: {usd: 5}\n  pools: {typo: {lanes: 1}}\n")
	d.Push()
	run("doctor").Want(t, 1, "cannot serve the route codex", "--with-bot", "no route uses the pool typo", "reported no cost")
	d.Commit("Land by itself", ".landfall.yml", strings.Replace(mine, "land: review", "land: auto", 1))
	d.Push()
	d.RequireChecks("master", []string{"ci/absent"})
	run("doctor").Want(t, 1, "/revise", "a recent pull request: ci/absent")
	d.API(giteatest.Maintainer, http.MethodDelete, "/branch_protections/master", nil, nil) // or the wave would wait for that check
	d.Git("revert", "--no-edit", "HEAD")
	d.Push()
	run("worker", "--route", "other", "--dir", d.scratch).Want(t, 1, `--route "other" is no route`)

	n := d.NewIssue(giteatest.Maintainer, "Work", "### Objective\nWork.\n### Scope\nsrc/")
	d.Say(giteatest.Maintainer, n, "/dispatch")
	work := []string{"worker", "--with-bot", "--until-idle", "--poll", "500ms", "--dir", d.scratch, "--repo", d.Name.String()}
	run(append(work, "--repo", "acme/gone")...).Want(t, 1, "cannot start its agent", "landfall: acme/gone")
	run("doctor").Want(t, 1, "out of service", "maintainer is both the worker and the bot")
	d.writeScratch("agent", "#!/bin/sh\necho work >src/a.txt\n")
	run(work...).Want(t, 0)
	d.equal("the attempts", d.attempts(n, "review"), "unusable finished")
}
