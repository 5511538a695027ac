package cli_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

// refuse answers, as Gitea would, the POSTs whose paths hold a text.
func (h *botRepo) refuse(code int, path string) {
	h.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost && strings.Contains(r.URL.Path, path) {
			next = refusal(code, "not today")
		}
		next.ServeHTTP(w, r)
	})
}

func refusal(code int, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_, _ = fmt.Fprintf(w, `{"message":%q,"url":"x/api/swagger"}`, message)
	}
}

// failingPass is a pass that must report a fault.
func (h *botRepo) failingPass() {
	h.t.Helper()
	if _, err := h.bot.Handle(h.t.Context(), h.Name); err == nil {
		h.t.Fatal("the pass reports no fault")
	}
}

// built dispatches a wave on a folder, and pushes a commit to its branch.
func (h *botRepo) built(folder string) int {
	h.t.Helper()
	issue := h.need(folder)
	h.ask(giteatest.Maintainer, issue, "/dispatch")
	h.Git("checkout", "--quiet", "-B", fmt.Sprint("wave/", issue))
	h.Commit("Work", folder+"new.txt", "new\n")
	h.Push(fmt.Sprint("wave/", issue))
	return issue
}

type dateAhead struct{ http.ResponseWriter }

func (w dateAhead) WriteHeader(code int) {
	w.Header().Set("Date", time.Now().Add(5*time.Minute).UTC().Format(http.TimeFormat))
	w.ResponseWriter.WriteHeader(code)
}

func TestAProxysDateHidesNoMergeCloseOrLabel(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	first, labelled := h.need("src/a/"), h.need("src/d/")
	later := h.need("src/c/", fmt.Sprintf("### After\n- #%d", first))
	h.ask(giteatest.Maintainer, later, "/dispatch")
	squashed := h.built("src/b/")
	h.ask(giteatest.Maintainer, squashed, "/done")
	h.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(dateAhead{w}, r) })
	pull := h.pullOf(squashed)
	h.pass(forge.Event{Kind: forge.EventPull, Number: pull.Number})
	h.pass()

	h.merge(pull, "squash")
	giteatest.Await(t, "the issue closes", func() bool { return !h.Issue(squashed).Open })
	h.API(giteatest.Maintainer, "PATCH", fmt.Sprint("/issues/", first), giteatest.JSON{"state": "closed"}, nil)
	h.API(giteatest.Maintainer, "POST", "/labels", giteatest.JSON{"name": "wave/ready", "color": "#00ff00"}, nil)
	h.API(giteatest.Maintainer, "POST", fmt.Sprintf("/issues/%d/labels", labelled), giteatest.JSON{"labels": []string{"wave/ready"}}, nil)
	h.pass()
	h.want(squashed, "landed")
	h.want(later, "building")
	h.want(labelled, "building")
	h.idles()
}

func TestAStatusThatIsRefusedDuringAnAmendmentIsOwed(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	issue := h.need("src/a/")
	h.ask(giteatest.Maintainer, issue, "/dispatch")
	h.Commit(fmt.Sprint("Work\n\nWave: ", issue), "src/b/b.txt", "new\n")
	h.Push()
	sha := h.Git("rev-parse", "HEAD")
	h.pass()
	h.status(sha, "landfall/scope", forge.Failure)
	h.editBody(issue, needText("src/a/, src/b/"))
	h.refuse(http.StatusForbidden, "/statuses/")
	h.Say(giteatest.Maintainer, issue, "/amend")
	h.failingPass()
	h.failingPass()
	h.proxy.Intercept(nil)
	h.restart()
	h.pass()
	h.status(sha, "landfall/scope", forge.Success)
}

func TestNoWaveIsMergedPastAHoldThatHasYetToBeRun(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof+"waves: {land: auto}\n")
	issue := h.built("src/a/")
	prove := func(state forge.State) {
		status := giteatest.JSON{"context": "landfall/proof/unit", "state": state}
		h.API(giteatest.Maintainer, "POST", "/statuses/"+h.Git("rev-parse", "HEAD"), status, nil)
	}
	prove(forge.Success)
	h.Say(giteatest.Maintainer, issue, "/done")
	h.Say(giteatest.Maintainer, issue, "/hold")
	h.pass()
	h.want(issue, "review")

	prove(forge.Pending)
	h.ask(giteatest.Maintainer, issue, "/hold cancel")
	h.Say(giteatest.Maintainer, issue, "/hold")
	prove(forge.Success)
	h.refuse(http.StatusForbidden, "git-receive-pack")
	h.restart()
	h.failingPass()
	h.proxy.Intercept(nil)
	h.pass()
	h.want(issue, "review")

	h.ask(giteatest.Maintainer, issue, "/hold cancel")
	h.want(issue, "landed")
}

func TestAPullRequestThatKeepsFailingReachesAPerson(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	issue := h.built("src/a/")
	h.refuse(http.StatusUnprocessableEntity, "/pulls")
	h.Say(giteatest.Maintainer, issue, "/done")
	h.failingPass()
	if row := h.rows()[issue]; row.Needs != nil || !strings.Contains(row.WaitingFor, "not today") {
		t.Fatalf("at first it waits for %q, and needs %+v", row.WaitingFor, row.Needs)
	}
	before := h.ledger()
	h.ahead = time.Hour
	h.failingPass()
	h.failingPass()
	if said := h.said(issue); strings.Count(said, "To move it") != 1 || h.ledger() != before {
		t.Fatalf("want one mention, and no further commit:\n%s", said)
	}

	// A wave lands without a pull request where the token may open none, so one such refusal is not believed.
	var refused atomic.Bool
	h.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pulls") && !refused.Swap(true) {
			next = refusal(http.StatusForbidden, "not today")
		}
		next.ServeHTTP(w, r)
	})
	h.pass()
	h.holds(h.rows()[issue].WaitingFor, fmt.Sprint("merge #", h.pullOf(issue).Number))
}

func TestALedgerThatGoesDuringACommandIsLostAndItsWorkersAreNotHeardAgain(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	first, second := h.need("src/a/"), h.need("src/a/a.txt")
	h.wave(giteatest.Maintainer, "claim", first, "--agent", "laptop").Want(t, 0)
	h.wave(giteatest.Maintainer, "finish", first).Want(t, 0)
	h.pass()
	var once sync.Once
	h.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "git-receive-pack") {
			once.Do(func() { h.Push(":landfall/ledger") })
		}
		next.ServeHTTP(w, r)
	})
	h.holds(h.ask(giteatest.Maintainer, second, "/dispatch"), "was deleted")

	clitest.Run(t, h.Dir, h.Env(giteatest.Maintainer), "init", "--ledger", "afresh").Want(t, 0)
	h.restart()
	h.ask(giteatest.Maintainer, first, "/dispatch")
	h.pass()
	if attempts := h.want(first, "building").Ext.Wave.Attempts; len(attempts) != 1 || attempts[0].Number != 2 {
		t.Errorf("the attempts are %+v", attempts)
	}
}

func TestARewindThatOnlyTheServerSawCanBeMended(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	issue := h.need("src/a/")
	h.ask(giteatest.Maintainer, issue, "/admit")
	for _, how := range []string{"restore", "afresh"} {
		h.onto("landfall/ledger")
		h.ask(giteatest.Maintainer, issue, "/report")
		h.Git("push", "--quiet", "--force", "origin", "HEAD:refs/heads/landfall/ledger")
		h.holds(strings.Join(h.pass().Warnings, "\n"), "rewound")
		clitest.Run(t, h.Dir, h.Env(giteatest.Maintainer), "init", "--ledger", how).Want(t, 0)
		issue = h.need("src/" + how + "/")
		h.ask(giteatest.Maintainer, issue, "/admit")
		h.want(issue, "approved")
	}
}

func TestAnAssignmentIsOwedAndALockedIssueHoldsNoWaveUp(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof+"waves: {routes: [{name: team, assignee: member}]}\n")
	issue := h.need("src/a/")
	var down atomic.Bool
	h.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/comments"): // as to a bot that may not write to issues
			next = refusal(http.StatusForbidden, "You cannot comment on a locked issue.")
		case r.Method == http.MethodPatch && down.Load():
			next = refusal(http.StatusServiceUnavailable, "not today")
		}
		next.ServeHTTP(w, r)
	})
	down.Store(true)
	h.Say(giteatest.Maintainer, issue, "/dispatch")
	h.failingPass()
	down.Store(false)
	h.ahead = 10 * time.Minute
	h.pass()
	c, assignees := h.want(issue, "building"), h.Issue(issue).Assignees
	if len(c.Ext.Wave.Attempts) != 1 || !slices.Equal(assignees, []string{giteatest.Member}) || len(h.Said(giteatest.Bot, issue)) > 0 {
		t.Errorf("the attempts are %+v, and the assignees %q", c.Ext.Wave.Attempts, assignees)
	}
}
