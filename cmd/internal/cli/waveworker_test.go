package cli_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/waves"
)

// step runs a worker's command in a job.
func (h *botRepo) step(job *giteatest.Job, args ...string) clitest.Result {
	h.t.Helper()
	env := append(h.Env(giteatest.Bot), "LANDFALL_TOKEN="+job.Token, "GITHUB_RUN_ID="+job.RunID, "GITHUB_RUN_NUMBER="+job.RunNumber,
		"LANDFALL_WAVE="+job.Input("wave"), "LANDFALL_ATTEMPT="+job.Input("attempt"))
	return clitest.Run(h.t, h.Dir, env, append([]string{"wave"}, args...)...)
}

func TestFailuresAreCorrectedUntilTheAttemptsAreSpent(t *testing.T) {
	t.Parallel()
	h, runner := newWorkflowRepo(t, 1, "")
	n := h.need("src/a/")
	h.refuse(http.StatusServiceUnavailable, "/dispatches")
	h.Say(giteatest.Maintainer, n, "/dispatch")
	_, _ = h.bot.Handle(t.Context(), h.Name) // it may report the fault
	h.proxy.Intercept(nil)
	h.ahead = 9 * time.Hour // an outage spends nothing, however long it is
	h.pass()
	h.ahead = 0
	first := h.take(runner, n, 1)
	if runner.Take() != nil {
		t.Fatal("the attempt was doubled")
	}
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

func TestAJobsTokenLandsAWaveWhosePullRequestAPersonOpened(t *testing.T) {
	t.Parallel()
	h, runner := newWorkflowRepo(t, 1, "  land: auto\n")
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
	h.Git("pull", "--quiet", "--ff-only", "origin", "wave/1") // from 1.26 on, a job may update and merge the pull request
	h.Git("merge", "--quiet", "--no-edit", "master")
	h.Push("wave/1")
	h.step(job, "prove").Want(t, 0)
	h.step(job, "tick").Want(t, 0)
	h.want(n, "landed")
	h.Git("fetch", "--quiet", "origin", "master")
	if h.Git("rev-list", "FETCH_HEAD..HEAD") != "" || h.Git("diff", "FETCH_HEAD", "HEAD") != "" {
		t.Error("the base does not hold just the proved head")
	}
}

func TestARedBaseBlocksUntilItMovesAndACancelledRunKeepsItsLane(t *testing.T) {
	t.Parallel()
	h, runner := newWorkflowRepo(t, 1, "")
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

func TestALabelFromSomeoneWithNoRightsStartsNothing(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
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

func TestAClaimShutsOthersOutAndLivesWhileItMoves(t *testing.T) {
	t.Parallel()
	h, runner := newWorkflowRepo(t, 1, "  idle_timeout: 1h\n")
	n := h.dispatched("src/a/")
	for range 2 {
		h.wave(giteatest.Member, "claim", n).Want(t, 0)
	}
	h.wave(giteatest.Maintainer, "claim", n).Want(t, 1, "claimed by member")
	h.wave(giteatest.Reader, "finish", n).Want(t, 1, "needs write access")
	last := time.Now()
	h.idles() // which lets the second of the claim pass
	job := h.take(runner, n, 1)
	h.step(job, "claim").Want(t, 1, "claimed by member")
	job.End("failure")

	// livesBy stops the bot's clock where all earlier signs of life are stale, and a new one is not. The forge counts in seconds.
	livesBy := func(sign func()) {
		time.Sleep(time.Until(last.Add(2 * time.Second)))
		sign()
		h.stopped = last.Add(time.Hour + time.Second/2)
		h.pass()
		last = time.Now()
	}
	livesBy(func() { h.wave(giteatest.Member, "heartbeat", n).Want(t, 0) })
	livesBy(func() { h.wave(giteatest.Member, "heartbeat", n).Want(t, 0) })
	livesBy(func() {
		h.Commit("Work", "src/a/a.txt", "work")
		h.Push("HEAD:refs/heads/wave/1")
	})
	if c := h.want(n, "building"); len(c.Ext.Wave.Attempts) != 1 {
		t.Fatalf("the attempts are %+v", c.Ext.Wave.Attempts)
	}
	h.stopped = last.Add(time.Hour + time.Second)
	h.pass()
	h.take(runner, n, 2)
	h.holds(h.said(n), "no sign of life for 1h")
}

func TestTheQueueHeedsLabelsAndHoldsAndIdlesCheaply(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	running, held, later := h.need("src/a/"), h.need("src/a/"), h.need("src/b/", "### After\n#4")
	h.NewIssue(giteatest.Maintainer, "Not a wave", "")
	h.Say(giteatest.Maintainer, running, "/dispatch")
	h.holds(h.ask(giteatest.Maintainer, held, "/dispatch\n/hold"), "Wave 2 is queued", "since it is on hold")
	h.API(giteatest.Member, "POST", fmt.Sprintf("/issues/%d/labels", later), giteatest.JSON{"labels": []string{"wave/ready"}}, nil)
	h.pass()
	h.want(later, "queued")
	var waits []string
	for _, row := range clitest.Decode[[]waves.Row](t, h.wave(giteatest.Reader, "list", 0, "--json").Want(t, 0)) {
		waits = append(waits, row.WaitingFor)
	}
	if want := []string{"", "/hold cancel, since it is on hold", "#4 to close"}; !slices.Equal(waits, want) {
		t.Errorf("they wait for %q, want %q", waits, want)
	}
	h.wave(giteatest.Reader, "classify", 0, `.\src\a\new.go`, "--json").Want(t, 0, `"decision": "QUEUE-BEHIND"`)
	h.wave(giteatest.Reader, "classify", 0, "../up").Want(t, 2, "leaves the repository")
	h.idles()
}
