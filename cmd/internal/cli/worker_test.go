//go:build unix

package cli_test

import (
	"fmt"
	"net/http"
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
