package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/waves"
)

func TestALostLedgerStartsNothingUntilItIsRestoredOrStartedAfresh(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	first, second := h.dispatched("src/a/"), h.need("src/a/")
	h.pass()
	whole := h.ledger()
	stopped := func(what string) {
		t.Helper()
		before := h.ledger()
		for range 2 { // with a memory of the ledger, and with none
			h.holds(strings.Join(h.pass().Warnings, "\n"), what, "init --ledger restore", "init --ledger afresh")
			h.restart()
		}
		h.holds(h.ask(giteatest.Maintainer, second, "/dispatch"), what, "--ledger restore")
		clitest.Run(t, h.Dir, h.Env(giteatest.Maintainer), "doctor").Want(t, 1, what)
		if h.ledger() != before {
			t.Fatal("the ledger was written")
		}
	}
	mend := func(how string) {
		t.Helper()
		clitest.Run(t, h.Dir, h.Env(giteatest.Maintainer), "init", "--ledger", how).Want(t, 0)
		if warnings := h.pass().Warnings; len(warnings) > 0 {
			t.Fatal(warnings)
		}
	}
	h.Git("fetch", "--quiet", "origin", "landfall/ledger")
	h.Push(":landfall/ledger")
	stopped("was deleted")
	mend("restore")
	h.want(first, "building")

	h.ask(giteatest.Maintainer, first, "/cancel")
	h.Push("--force", whole+":refs/heads/landfall/ledger")
	stopped("was rewound")
	mend("restore")
	h.want(first, "cancelled")

	h.ask(giteatest.Maintainer, second, "/admit")
	h.Push(":landfall/ledger")
	mend("afresh")
	if labels := h.Issue(second).Labels; len(labels) > 0 {
		t.Errorf("a wave that is forgotten has the labels %q", labels)
	}
	h.ask(giteatest.Maintainer, second, "/dispatch")
	h.want(second, "building")
}

func TestARevertRestartsAWaveOnlyIfItsIssueReopens(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	plain, fixedAgain, byHand := h.need("src/a/"), h.need("src/b/"), h.need("src/c/")
	var landings []string
	for i, folder := range []string{"a", "b", "c"} {
		h.wave(giteatest.Bot, "admit", i+1).Want(t, 0)
		landings = append(landings, h.Commit(fmt.Sprint("Work\n\nWave: ", i+1), "src/"+folder+"/new.txt", "new"))
	}
	h.Push()
	h.SetOpen(byHand, false)
	h.wave(giteatest.Member, "done", plain).Want(t, 0, "has landed")
	h.ask(giteatest.Member, fixedAgain, "/done")
	h.pass()
	h.Git(append([]string{"revert", "--no-edit"}, landings...)...)
	h.Commit("Fixes #2 in another way", "src/b/other.txt", "other")
	h.Push()
	h.pass()
	for issue, phase := range map[int]string{plain: "approved", fixedAgain: "landed", byHand: "landed"} {
		if h.want(issue, phase); h.Issue(issue).Open != (issue == plain) {
			t.Errorf("issue %d is open: %t", issue, h.Issue(issue).Open)
		}
	}
	h.holds(h.said(plain), "@"+giteatest.Bot+" This wave waits for `/dispatch`")
}

func TestAnEngineThatReopensNothingAdmitsARevertedWaveAgain(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	n := h.need("src/a/")
	h.wave(giteatest.Bot, "admit", n).Want(t, 0)
	landing := h.Commit(fmt.Sprint("Work\n\nWave: ", n), "src/a/new.txt", "new")
	h.Push()
	h.wave(giteatest.Member, "done", n).Want(t, 0, "has landed")
	h.pass()
	h.Git("revert", "--no-edit", landing)
	h.Push()
	giteatest.Must(waves.New(waves.Options{}).Pass(t.Context(), h.View(giteatest.Bot), giteatest.Applier()))(t)
	if h.want(n, "approved"); h.Issue(n).Open {
		t.Error("its issue was reopened")
	}
	h.holds(h.said(n), "reopen the issue")
}

func TestThePullRequestThatWouldBeMergedIsJudgedAndAllGiveOneCause(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof+"waves: {land: auto}\n")
	n := h.dispatched("src/a/")
	h.Git("switch", "--quiet", "-c", "wave/1")
	stray := h.Commit("Stray", "README.md", "stray")
	head := h.Commit("Work", "src/a/a.txt", "work")
	h.Push("wave/1", stray+":refs/heads/other", stray+":refs/landfall/waves/gone")
	// Against the other branch, the newer pull request is within the scope.
	for _, base := range []string{"master", "other"} {
		giteatest.Must(h.As(giteatest.Member).CreatePull(t.Context(), "wave/1", base, "Work", ""))(t)
	}
	h.wave(giteatest.Member, "prove", n).Want(t, 0)
	const cause = "its diff to come within its scope"
	h.holds(h.ask(giteatest.Member, n, "/done"), cause)
	h.settled()
	h.status(head, "landfall/scope", forge.Failure, "README.md")
	if h.Ref("refs/landfall/waves/gone") != "" {
		t.Error("the cursor of a branch that is gone keeps its history alive")
	}

	if mentions := strings.Count(h.said(n), "@maintainer"); mentions != 1 {
		t.Errorf("%d mentions in:\n%s", mentions, h.said(n))
	}
	h.holds(h.Said(giteatest.Maintainer, n)[0], cause, "landfall:v1 wave status")
	h.holds(h.ask(giteatest.Reader, n, "/status"), cause)
	row := h.rows()[n]
	digest := clitest.Decode[waves.Digest](t, h.wave(giteatest.Reader, "report", 0, "--since", "1h", "--json").Want(t, 0))
	h.holds(row.WaitingFor, cause)
	h.holds(digest.Waves[0].Detail, cause)
	if row.Needs == nil || row.Needs.Who != giteatest.Maintainer || row.Needs.Why != "scope" || *row.Needs != *digest.Waves[0].Needs {
		t.Errorf("it needs %+v, and in the digest %+v", row.Needs, digest.Waves[0].Needs)
	}
}
