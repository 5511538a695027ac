package cli_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/waves"
)

// newYard is a harbour with a workflow route, and a runner to take its jobs.
func newYard(t *testing.T, lanes int, settings string) (*harbour, *giteatest.Runner) {
	t.Helper()
	h := newHarbour(t, unitProof+"waves:\n"+fmt.Sprintf(workflowRoute, lanes)+settings, ".gitea/workflows/wave.yml", bareWorkflow)
	return h, h.NewRunner()
}

// take takes the job that must be waiting.
func (h *harbour) take(runner *giteatest.Runner, wave, attempt int) *giteatest.Job {
	h.t.Helper()
	job := runner.Take()
	if job == nil || job.Input("wave") != fmt.Sprint(wave) || job.Input("attempt") != fmt.Sprint(attempt) || job.Ref != fmt.Sprint("refs/heads/wave/", wave) {
		h.t.Fatalf("want the job of wave %d, attempt %d, got %.300v\n%s", wave, attempt, fmt.Sprint(job), h.said(wave))
	}
	return job
}

// step runs a worker's command in a job.
func (h *harbour) step(job *giteatest.Job, args ...string) clitest.Result {
	h.t.Helper()
	return clitest.Run(h.t, h.Dir, append(h.Env(giteatest.Bot), "LANDFALL_TOKEN="+job.Token, "GITHUB_RUN_ID="+job.RunID, "GITHUB_RUN_NUMBER="+job.RunNumber,
		"LANDFALL_WAVE="+job.Input("wave"), "LANDFALL_ATTEMPT="+job.Input("attempt")), append([]string{"wave"}, args...)...)
}

func TestFailuresAreCorrectedUntilTheAttemptsAreSpent(t *testing.T) {
	t.Parallel()
	h, runner := newYard(t, 1, "")
	n := h.need("src/a/")
	h.ask(giteatest.Maintainer, n, "/dispatch")
	first := h.take(runner, n, 1)
	h.step(first, "claim").Want(t, 0)
	twin := *first
	twin.RunID = "999"
	h.step(&twin, "claim").Want(t, 1, "Another run")
	h.step(&twin, "fail").Want(t, 1, "Another run")
	h.onto("wave/1")
	h.Commit("Half of it", "src/a/a.txt", "half")
	h.Push()
	h.step(first, "fail", "--reason", "usage limit reached\n/cancel").Want(t, 0)
	h.pass()

	second := h.take(runner, n, 2)
	h.step(second, "claim").Want(t, 0, "Correct attempt 1", "usage limit reached", "Half of it")
	before := h.ledger()
	h.wave(giteatest.Member, "finish", n, "--attempt", "1").Want(t, 1, "superseded")
	h.Say(giteatest.Reader, n, "Done.\n\n<!-- landfall:v1 word 1.2.finish -->")
	h.step(second, "heartbeat").Want(t, 0)
	if h.pass(); h.ledger() != before {
		t.Error("a late word, a reader's word or a heartbeat wrote the ledger")
	}
	second.End("failure")
	h.pass()

	third := h.take(runner, n, 3)
	h.Commit("Break it", "src/a/a.txt", "broken")
	h.Push()
	h.step(third, "prove").Want(t, 1, "failed")
	h.status(h.Head(), "landfall/proof/unit", forge.Failure)
	h.pass()
	h.want(n, "blocked")
	h.holds(h.said(n), "@maintainer This wave is blocked (`attempts_spent`)")
	h.settled()

	h.Commit("Take over the runner", ".gitea/workflows/wave.yml", bareWorkflow+"# mine\n")
	h.Push()
	h.holds(h.ask(giteatest.Maintainer, n, "/retry"), "workflow_files_differ", "`.gitea/workflows/wave.yml`")
	if runner.Take() != nil {
		t.Error("the branch's own workflow was dispatched")
	}
}

func TestALostDispatchAnOutageAndSilenceAreToldApart(t *testing.T) {
	t.Parallel()
	h, runner := newYard(t, 1, "  max_duration: 5h\n")
	n := h.need("src/a/")
	h.proxy.SetFaults(func(r *http.Request) giteatest.Fault {
		if strings.HasSuffix(r.URL.Path, "/dispatches") {
			return giteatest.Refuse
		}
		return giteatest.Pass
	})
	h.Say(giteatest.Maintainer, n, "/dispatch")
	_, _ = h.bot.Handle(t.Context(), h.Name) // it may report the fault
	h.proxy.SetFaults(nil)
	for _, h.ahead = range []time.Duration{time.Minute, 9 * time.Hour} { // no runner comes
		h.pass()
	}
	h.ahead = 0
	job := h.take(runner, n, 1)
	if c := h.want(n, "building"); runner.Take() != nil || c.Ext.Wave.Spent != 0 {
		t.Fatalf("the attempt was doubled or spent: %+v", c.Ext.Wave)
	}
	h.step(job, "claim").Want(t, 0)
	h.ahead = 119 * time.Minute
	h.pass()
	h.step(job, "heartbeat").Want(t, 0)
	h.ahead = 121 * time.Minute
	h.pass()
	h.take(runner, n, 2)
	h.holds(h.said(n), "no sign of life for 2h")
}

func TestARunThatTheBotsOwnResendCancelsSpendsNoAttempt(t *testing.T) {
	t.Parallel()
	h, runner := newYard(t, 1, "  attempts: 1\n")
	n := h.dispatched("src/a/")
	var first *giteatest.Job
	h.proxy.SetFaults(func(r *http.Request) giteatest.Fault {
		if strings.HasSuffix(r.URL.Path, "/dispatches") && first == nil {
			first = h.take(runner, n, 1)
			h.step(first, "claim").Want(t, 0)
		}
		return giteatest.Pass
	})
	h.ahead = 3 * time.Minute
	h.pass()
	h.proxy.SetFaults(nil)
	if first == nil || !first.Cancelled() {
		t.Fatal("no second dispatch cancelled the first run")
	}
	h.pass()
	second := h.take(runner, n, 2)
	h.step(second, "claim").Want(t, 0)
	if c := h.want(n, "building"); c.Ext.Wave.Spent != 0 || runner.Take() != nil || second.Cancelled() {
		t.Errorf("the attempt was spent or doubled: %+v", c.Ext.Wave)
	}
}

func TestARunThatComesAfterAClaimByHandNeitherWorksNorFailsTheAttempt(t *testing.T) {
	t.Parallel()
	h, runner := newYard(t, 1, "")
	n := h.dispatched("src/a/")
	for range 2 {
		h.wave(giteatest.Member, "claim", n).Want(t, 0)
	}
	h.wave(giteatest.Maintainer, "claim", n).Want(t, 1, "claimed by member")
	h.wave(giteatest.Reader, "finish", n).Want(t, 1, "needs write access")
	h.idles() // which lets the second of the claim pass
	job := h.take(runner, n, 1)
	h.step(job, "claim").Want(t, 1, "claimed by member")
	job.End("failure")
	h.pass()
	if c := h.want(n, "building"); len(c.Ext.Wave.Attempts) != 1 {
		t.Errorf("the attempts are %+v", c.Ext.Wave.Attempts)
	}
}

func TestAJobsTokenLandsAWaveWhosePullRequestAPersonOpened(t *testing.T) {
	t.Parallel()
	h, runner := newYard(t, 1, "  land: auto\n")
	n := h.dispatched("src/a/")
	job := h.take(runner, n, 1)
	h.Commit("Meanwhile", "README.md", "changed")
	h.Git("switch", "--quiet", "-c", "wave/1", "HEAD^")
	h.Commit("Work", "src/a/a.txt", "work")
	h.Push("master", "wave/1")
	giteatest.Must(h.As(giteatest.Member).CreatePull(t.Context(), "wave/1", "master", "Work", ""))(t)
	h.step(job, "finish").Want(t, 0)
	h.step(job, "tick") // its last dispatch cancels this job, and its token
	h.want(n, "review")

	job = h.take(runner, n, 2)
	h.Git("merge", "--quiet", "--no-edit", "master")
	h.Push("wave/1")
	h.step(job, "prove").Want(t, 0)
	h.step(job, "tick").Want(t, 0)
	if h.want(n, "landed"); h.Ref("refs/heads/master") != h.Head() {
		t.Error("the base is not at the proved head")
	}
}

func TestAnAttemptThatKeepsMovingLivesAndAPersonIsOnlyReminded(t *testing.T) {
	t.Parallel()
	h := newHarbour(t, unitProof+"waves: {idle_timeout: 1s, max_duration: 1h}\n")
	agent, person := h.need("src/a/"), h.need("src/b/")
	h.wave(giteatest.Member, "dispatch", agent).Want(t, 0)
	h.wave(giteatest.Member, "claim", agent, "--agent", "laptop").Want(t, 0)
	h.wave(giteatest.Member, "claim", agent, "--agent", "desk").Want(t, 1, "the agent `laptop`")
	began := h.want(agent, "building").Ext.Wave.Attempts[0].Started
	h.wave(giteatest.Member, "dispatch", person).Want(t, 0)
	// at stops the bot's clock just after a sign of life, when the one before it has grown stale.
	at := func(sign func()) {
		giteatest.Await(t, "the last sign of life is stale", func() bool { return time.Since(began) > 2*time.Second })
		h.stopped = time.Now()
		sign()
		h.pass()
		began = time.Now()
	}
	at(func() { h.wave(giteatest.Member, "heartbeat", agent).Want(t, 0) })
	at(func() { h.wave(giteatest.Member, "heartbeat", agent).Want(t, 0) })
	at(func() {
		h.Commit("Work", "src/a/a.txt", "work")
		h.Push("HEAD:refs/heads/wave/1")
	})
	if c := h.want(agent, "building"); c.Ext.Wave.Spent != 0 {
		t.Fatalf("it was timed out: %+v", c.Ext.Wave)
	}
	h.stopped = h.stopped.Add(2 * time.Hour)
	h.pass()
	h.holds(h.said(agent), "more than 1h")
	if c := h.want(person, "building"); c.Ext.Wave.Spent != 0 || strings.Count(h.said(person), "@member This wave still holds its locks") != 1 {
		t.Errorf("the person's wave: %+v\n%s", c.Ext.Wave, h.said(person))
	}
}

func TestARedBaseBlocksUntilItMovesAndACancelledRunKeepsItsLane(t *testing.T) {
	t.Parallel()
	h, runner := newYard(t, 1, "")
	red := h.Commit("Break the base", "src/c/c.txt", "broken")
	h.Push()
	n, next := h.need("src/a/"), h.need("src/b/")
	h.ask(giteatest.Maintainer, n, "/dispatch")
	job := h.take(runner, n, 1)
	h.step(job, "prove", "--baseline").Want(t, 1)
	h.step(job, "fail").Want(t, 0, "failed already")
	job.End("failure")
	h.pass()
	h.want(n, "blocked")
	h.holds(h.said(n), "baseline_proof_failed")

	green := h.Commit("Mend the base", "src/c/c.txt", "mended")
	h.Push()
	h.pass(forge.Event{Kind: forge.EventPush, Ref: "master", Before: red, SHA: green})
	job = h.take(runner, n, 2)
	h.step(job, "prove", "--baseline").Want(t, 0, "passed")
	h.step(job, "prove", "--baseline").Want(t, 0, "No proof was run")
	outcome := giteatest.Must(waves.New(waves.Options{}).Pass(t.Context(), h.View(giteatest.Bot), giteatest.Applier()))(t)
	if c := h.want(n, "building"); job.SHA != green || c.Ext.Wave.Spent != 0 || len(outcome.Baselines) != 1 || outcome.Baselines[0].Red {
		t.Errorf("on %s: %+v, with the baselines %+v", job.SHA, c.Ext.Wave, outcome.Baselines)
	}

	h.ask(giteatest.Maintainer, n, "/cancel")
	h.step(job, "heartbeat").Want(t, 1, "cancelled")
	h.holds(h.ask(giteatest.Maintainer, next, "/dispatch"), "a free lane", "the cancelled run of #1")
	job.End("failure")
	h.pass()
	h.take(runner, next, 1)
}

func TestTheQueueHeedsLabelsHoldsAndAfterAndIdlesCheaply(t *testing.T) {
	t.Parallel()
	h := newHarbour(t, unitProof)
	running, held, later, plain := h.need("src/a/"), h.need("src/a/"), h.need("src/b/", "### After\n#5"), h.need("src/")
	awaited := h.NewIssue(giteatest.Maintainer, "Not a wave", "")
	h.ask(giteatest.Maintainer, running, "/dispatch")
	h.holds(h.ask(giteatest.Maintainer, held, "/dispatch\n/hold"), "QUEUE-BEHIND", "since it is on hold")
	h.holds(h.ask(giteatest.Maintainer, later, "/dispatch route=nope"), "no route `nope`")
	for _, n := range []int{later, plain} {
		h.API(giteatest.Member, "POST", fmt.Sprintf("/issues/%d/labels", n), giteatest.JSON{"labels": []string{"wave/ready"}}, nil)
	}
	h.pass()
	h.want(plain, "queued")
	var waits []string
	for _, row := range clitest.Decode[[]waves.Row](t, h.wave(giteatest.Reader, "list", 0, "--json").Want(t, 0)) {
		waits = append(waits, row.WaitingFor)
	}
	if want := []string{"", "/hold cancel, since it is on hold", "#5 to close", "the locks of wave #1 on src/a/"}; !slices.Equal(waits, want) {
		t.Errorf("they wait for %q, want %q", waits, want)
	}
	h.wave(giteatest.Reader, "classify", 0, `.\src\a\new.go`, "--json").Want(t, 0, `"decision": "QUEUE-BEHIND"`)
	h.wave(giteatest.Reader, "classify", 0, "../up").Want(t, 2, "leaves the repository")

	h.idles()

	h.SetOpen(awaited, false)
	h.ask(giteatest.Maintainer, plain, "/hold")
	h.want(later, "building")
	h.editBody(later, needText("src/"))
	h.holds(h.ask(giteatest.Maintainer, later, "/amend"), "Nothing was amended", "wave #1 on `src/a/`")
	h.ask(giteatest.Maintainer, held, "/hold cancel")
	h.wave(giteatest.Maintainer, "cancel", running).Want(t, 0)
	h.want(held, "building")
}

func TestALabelFromSomeoneWithNoRightsStartsNothing(t *testing.T) {
	t.Parallel()
	h := newHarbour(t, unitProof)
	n := h.need("src/a/")
	h.API(giteatest.Maintainer, "POST", "/labels", giteatest.JSON{"name": "wave/ready", "color": "#00ff00"}, nil)
	h.API(giteatest.Maintainer, "PUT", "/collaborators/"+giteatest.Reader, giteatest.JSON{"permission": "write"}, nil)
	h.API(giteatest.Reader, "POST", "/issues/1/labels", giteatest.JSON{"labels": []string{"wave/ready"}}, nil)
	h.API(giteatest.Maintainer, "PUT", "/collaborators/"+giteatest.Reader, giteatest.JSON{"permission": "read"}, nil)
	h.restart()
	h.pass()
	if h.holds(h.said(n), "needs write access"); h.ledger() != "" || len(h.Issue(n).Labels) > 0 {
		t.Errorf("the ledger is at %q, and the labels are %q", h.ledger(), h.Issue(n).Labels)
	}
}
