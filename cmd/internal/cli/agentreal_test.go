//go:build real && unix

package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/giteatest"
)

func TestAJobsAgentIsStoppedWhenItsWaveIsCancelledOrItsTokenEnds(t *testing.T) {
	t.Parallel()
	d := newAgentRepo(t, jobRoute, ".gitea/workflows/wave.yml", bareWorkflow)
	runner := d.NewRunner()
	for _, stop := range []func(int, *giteatest.Job){
		func(issue int, _ *giteatest.Job) { d.tell(giteatest.Maintainer, "/cancel", issue) },
		func(_ int, job *giteatest.Job) { job.End("cancelled") },
	} {
		n := d.order("src/a/", "/dispatch", "echo unwanted >src/a/a.txt; hang")
		var job *giteatest.Job
		giteatest.Await(t, "its job starts", func() bool { d.pass(); job = runner.Take(); return job != nil })
		var step sync.WaitGroup
		step.Go(func() { clitest.Run(t, d.Dir, d.jobEnv(job), "wave", "run") })
		awaitEnd := d.hanging(n, 1)
		stop(n, job)
		awaitEnd()
		step.Wait()
		job.End("failure")
		if d.fileAt(fmt.Sprint("wave/", n), "src/a/a.txt") == "unwanted\n" {
			t.Errorf("the work on wave %d was pushed", n)
		}
	}
}

func TestAWaveMayStartOnARedBaseAndMustStillEndGreen(t *testing.T) {
	t.Parallel()
	d := newAgentRepo(t, unitProof+"waves: {land: auto, "+oneRoute+"}\n", "src/a/a.txt", "broken\n")
	n := d.NewIssue(giteatest.Maintainer, "Mend the build", "It has been red since Monday.\n"+needText("src/a/", "### Context\nSee the log."))
	d.writeScratch(fmt.Sprint("script.", n), `echo "try $TURN" >src/a/notes; [ $TURN = 1 ] || echo whole >src/a/a.txt; result '{"tokens": 450}'`)
	d.Say(giteatest.Maintainer, n, "/dispatch")
	d.workUntilIdle()
	d.equal("its attempts, and its agent's turns", d.attempts(n, "blocked")+d.readScratch("turns.%d", n), "baseline")

	d.Say(giteatest.Maintainer, n, "/dispatch baseline=off")
	d.workUntilIdle()
	d.want(n, "landed")
	d.holds(d.readScratch("brief.%d.1", n), "Mend the build", "red since Monday", "See the log.")
	d.holds(d.readScratch("brief.%d.2", n), "proof:unit failed")
	d.equal("what landed", d.fileAt("master", "src/a/a.txt"), "whole\n")
	for _, printed := range []clitest.Result{
		d.wave(giteatest.Reader, "report", n, "--json"), d.wave(giteatest.Reader, "report", 0, "--since", "24h", "--json"),
	} {
		d.holds(strings.Join(strings.Fields(printed.Want(t, 0).Stdout), ""), `"spend":{"usd":null,"tokens":900}`)
	}
}

func TestAWorkerServesAllOfAnOwnersRepositoriesThoughOneFails(t *testing.T) {
	t.Parallel()
	org := giteatest.Shared(t).NewOrg(t)
	var repos []*giteatest.Repo
	for _, name := range []string{"app", "down", "web"} {
		r := org.NewRepo(name).WithoutActions()
		r.Commit("Start", ".landfall.yml", unitProof+"waves: {routes: [{name: mine, agent: command, run: date >src/a}]}\n", "src/a", "")
		r.Push()
		r.Say(giteatest.Maintainer, r.NewIssue(giteatest.Maintainer, "Work", needText("src/")), "/dispatch")
		repos = append(repos, r)
	}
	proxy := org.Server.NewProxy(t)
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, gitea http.Handler) {
		if strings.Contains(r.URL.Path, org.Name+"/down") {
			gitea = giteatest.Refusal(http.StatusNotFound)
		}
		gitea.ServeHTTP(w, r)
	})
	worker := exec.Command(giteatest.Binary(t, "landfall"), "worker", "--with-bot", "--poll", "500ms", "--repo", org.Name+"/*")
	worker.Dir = t.TempDir()
	worker.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + worker.Dir, "LANDFALL_URL=" + proxy.URL, "LANDFALL_TOKEN=" + org.Server.Token(giteatest.Bot),
	}
	var log strings.Builder
	worker.Stderr = &log
	if err := worker.Start(); err != nil {
		t.Fatal(err)
	}
	stop := sync.OnceFunc(func() { _, _ = worker.Process.Signal(os.Interrupt), worker.Wait() })
	defer stop()
	giteatest.Await(t, "the other two are built", func() bool {
		time.Sleep(200 * time.Millisecond)
		return repos[0].Issue(1).HasLabel("wave/review") && repos[2].Issue(1).HasLabel("wave/review")
	})
	stop()
	if !regexp.MustCompile(org.Name + "/down.*a poll failed").MatchString(log.String()) {
		t.Errorf("the failure is not in the log:\n%s", &log)
	}
}

// Forgejo answers so for a workflow that it cannot read.
func TestADispatchThatAlwaysGetsA500BlocksItsWave(t *testing.T) {
	t.Parallel()
	h, _ := newWorkflowRepo(t, 1, "")
	h.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, gitea http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/dispatches") {
			gitea = giteatest.Refusal(http.StatusInternalServerError)
		}
		gitea.ServeHTTP(w, r)
	})
	n := h.need("src/a/")
	h.tell(giteatest.Maintainer, "/dispatch", n)
	for range 3 {
		h.ahead += 3 * time.Minute
		h.pass()
	}
	h.want(n, "blocked")
	h.holds(h.said(n), "@maintainer", "could not start it in 4 tries")
}
