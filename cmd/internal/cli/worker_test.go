//go:build unix

package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/waves"
)

func TestAJobRunsAWaveInOneStepAndHidesItsCheckoutsToken(t *testing.T) {
	t.Parallel()
	d := newAgentRepo(t, jobRoute, ".gitea/workflows/wave.yml", bareWorkflow)
	runner := d.NewRunner()
	n := d.order("src/a/", "/dispatch", `cat "$GITHUB_WORKSPACE/.git/config" >"$SCRATCH/seen"; env >>"$SCRATCH/seen"; echo new >src/a/a.txt`)
	d.pass()
	job := d.take(runner, n, 1)
	d.Git("config", "http."+d.Server.URL+"/.extraheader", "AUTHORIZATION: basic c2VjcmV0")
	before := d.Git("config", "--local", "--list")
	var edits atomic.Int32
	d.proxy.SetFaults(func(r *http.Request) giteatest.Fault { // the forge is down as the work is finished
		if r.Method == http.MethodPatch && edits.Add(1) <= 5 {
			return giteatest.Refuse
		}
		return giteatest.Pass
	})
	env := append(d.jobEnv(job), "LANDFALL_URL="+d.proxy.URL)
	result := clitest.Decode[waves.AttemptResult](t, clitest.Run(t, d.Dir, env, "wave", "run", "--tick", "--json").Want(t, 0))
	d.want(n, "review")
	d.status(result.Head, "landfall/proof/unit", forge.Success)
	seen := d.readScratch("seen")
	if !strings.Contains(seen, "[core]") || strings.Contains(seen, "c2VjcmV0") || strings.Contains(seen, job.Token) {
		t.Errorf("the agent saw:\n%s", seen)
	}
	d.equal("the checkout's config afterwards", d.Git("config", "--local", "--list"), before)
	clitest.Run(t, d.Dir, env, "wave", "run").Want(t, 1, "is over")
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

func TestAHeartbeatThatIsOnItsWayCannotUndoAQuestion(t *testing.T) {
	t.Parallel()
	h, _ := newWorkflowRepo(t, 1, "")
	n := h.dispatched("src/a/")
	h.wave(giteatest.Member, "claim", n).Want(t, 0)
	held, release := make(chan struct{}), make(chan struct{})
	var edits atomic.Int32
	h.proxy.SetFaults(func(r *http.Request) giteatest.Fault {
		if r.Method == http.MethodPatch && edits.Add(1) == 1 {
			close(held)
			<-release
		}
		return giteatest.Pass
	})
	step := func(args ...string) clitest.Result {
		return clitest.Run(t, h.Dir, append(h.Env(giteatest.Member), "LANDFALL_URL="+h.proxy.URL, fmt.Sprint("LANDFALL_WAVE=", n)), args...)
	}
	var beating sync.WaitGroup
	beating.Go(func() { step("wave", "heartbeat") })
	<-held
	asked := step("wave", "ask", "--path", "./docs/", "May", "I?")
	close(release)
	beating.Wait()
	asked.Want(t, 0, "waits for an answer")
	step("wave", "heartbeat").Want(t, 1, "is over")
	h.pass()
	h.want(n, "blocked")
	h.holds(strings.Join(h.Said(giteatest.Bot, n), "\n"), "`docs/`", "May I?")
}
