package cli_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/waves"
)

func TestAClaimedWaveIsPushedStraightToMasterAndLands(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	first, second, rider := h.need("src/a/"), h.need("src/a/a.txt"), h.need("src/b/")
	h.wave(giteatest.Member, "claim", first, "--agent", "laptop", "--contract", h.t.TempDir()+"/contract.json").Want(t, 0, "Claimed", "src/a/")
	h.wave(giteatest.Member, "claim", first, "--agent", "other").Want(t, 1, "the agent `laptop`")
	h.wave(giteatest.Member, "claim", second, "--agent", "desk").Want(t, 1, "the locks of wave #1 on `src/a/`")
	h.wave(giteatest.Member, "admit", rider).Want(t, 0)

	own := []string{h.Commit("Begin\n\nWave: 1", "src/a/a.txt", "one")}
	rode := h.Commit("Ride along, as #1 does\n\nWave: 3", "src/b/b.txt", "two")
	own = append(own, h.Commit("End, fixes #1", "src/a/a.txt", "three"))
	h.wave(giteatest.Member, "prove", first).Want(t, 1, "Push it first")
	h.Push()
	h.restart()
	h.pass()
	c := h.want(first, "landed")
	if !slices.Equal(c.Ext.Wave.Commits, own) || c.Ext.Wave.Landing.Commit != own[1] || !h.Issue(first).HasLabel("wave/unverified") {
		t.Errorf("it landed as %+v, with %q", c.Ext.Wave, h.Issue(first).Labels)
	}
	h.wave(giteatest.Member, "claim", second, "--agent", "desk").Want(t, 0)

	// Proofs and notes that come late still reach the report, with no event.
	h.wave(giteatest.Member, "prove", first).Want(t, 0, "passed")
	h.Write("notes.md", "Used "+h.Server.Token(giteatest.Member)+" to do it.")
	h.wave(giteatest.Member, "finish", first, "--notes", "notes.md").Want(t, 0)
	h.Git("clean", "--force", "--quiet")
	h.restart()
	h.pass()
	if h.holds(h.said(first), "Used [redacted] to do it."); h.Issue(first).HasLabel("wave/unverified") {
		t.Error("it is still unverified")
	}

	h.holds(h.ask(giteatest.Member, rider, "/done"), "has landed")
	if c = h.want(rider, "landed"); !slices.Equal(c.Ext.Wave.Commits, []string{rode}) || h.Issue(rider).Open {
		t.Errorf("the rider landed as %+v", c.Ext.Wave)
	}
	h.SetOpen(rider, true)
	h.Git("revert", "--no-edit", own[1])
	h.Push()
	h.settled()
	if c = h.want(first, "approved"); c.Ext.Wave.Generation != 2 || !h.Issue(first).Open || !h.Issue(rider).Open {
		t.Errorf("after the revert: %+v", c.Ext.Wave)
	}
}

func TestOnlyAHeadThatGitMergedCarriesProofsAndItsVerdict(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	outrun, squashed, unpushed := h.need("src/a/"), h.need("src/b/"), h.need("src/c/")
	h.tell(giteatest.Maintainer, "/admit", outrun, squashed, unpushed)
	h.Git("switch", "--quiet", "-c", "wave/1")
	h.Commit("Stray", "README.md", "stray")
	behind := h.Commit("Take it back", "README.md", "Hello\n", "src/a/a.txt", "one")
	h.Git("switch", "--quiet", "-c", "wave/2", "master")
	h.Commit("One", "src/b/b.txt", "one")
	merged := h.Commit("Two", "src/b/two.txt", "two")
	h.Push("wave/1", "wave/2")
	for _, sha := range []string{behind, merged} {
		h.API(giteatest.Member, "POST", "/statuses/"+sha, giteatest.JSON{"context": "landfall/proof/unit", "state": "success"}, nil)
	}
	h.pass()

	h.Git("switch", "--quiet", "-c", "wave/3", "master")
	local := h.Commit("Never pushed as a branch", "src/c/c.txt", "one", "stray.txt", "stray")
	h.Git("switch", "--quiet", "master")
	h.Git("merge", "--quiet", "wave/1")
	h.Commit("Unproved, fixes #1", "src/a/a.txt", "broken")
	h.Git("merge", "--quiet", "--squash", "wave/2")
	h.Commit("All of it, fixes #2")
	h.Git("merge", "--quiet", "--no-edit", "wave/3")
	h.wave(giteatest.Reader, "check", 0, "HEAD^..HEAD").Want(t, 1, "outside the scope: stray.txt")
	h.Push("master")
	h.pass()
	h.holds(h.said(outrun), "landed, unverified: 1 not run")
	h.holds(h.said(squashed), "landed, verified: 1 passed")
	h.status(behind, "landfall/scope", forge.Success, "files changed: 1")
	h.status(local, "landfall/scope", forge.Failure, "stray.txt")

	h.editBody(unpushed, needText("src/c/, stray.txt"))
	h.wave(giteatest.Bot, "amend", unpushed).Want(t, 0)
	h.status(local, "landfall/scope", forge.Success)
	h.settled()
}

func TestAWaveEndsWithItsIssueButNotWhenIssuesAreSwitchedOff(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	holder, waiter := h.need("src/a/"), h.need("src/a/")
	h.tell(giteatest.Maintainer, "/dispatch", holder, waiter)
	h.API(giteatest.Maintainer, "PATCH", "", giteatest.JSON{"has_issues": false}, nil)
	before := h.ledger()
	if _, err := waves.New(waves.Options{}).Pass(t.Context(), h.View(giteatest.Bot), giteatest.Applier()); h.ledger() != before {
		t.Fatalf("a wave moved while issues were off (%v)", err)
	}
	h.API(giteatest.Maintainer, "PATCH", "", giteatest.JSON{"has_issues": true}, nil)
	h.pass()
	h.API(giteatest.Maintainer, "DELETE", fmt.Sprint("/issues/", holder), nil, nil)
	h.ahead = 20 * time.Minute
	h.pass()
	h.wave(giteatest.Reader, "show", holder, "--json").Want(t, 0, "cancelled: its issue was deleted")
	h.want(waiter, "building")
}

func TestAutoLandingWaitsForProofsHoldsAndProtection(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof+"waves: {land: auto}\n")
	n := h.need("src/a/")
	h.wave(giteatest.Member, "dispatch", n).Want(t, 0)
	h.Commit("Meanwhile", "README.md", "changed")
	h.Git("switch", "--quiet", "-c", "wave/1", "HEAD^")
	stale := h.Commit("Work", "src/a/a.txt", "work")
	h.Push("master", "wave/1")
	h.wave(giteatest.Member, "prove", n).Want(t, 0)
	h.holds(h.ask(giteatest.Member, n, "/done"), "run `landfall wave prove` there")
	if h.onto("wave/1"); h.Head() == stale {
		t.Fatal("the branch was not brought up to date")
	}

	h.API(giteatest.Maintainer, "PATCH", "/pulls/2", giteatest.JSON{"state": "closed"}, nil)
	h.pass()
	h.want(n, "blocked")
	h.holds(h.said(n), "@member This wave is blocked (`pull_request_closed`)")
	h.wave(giteatest.Member, "prove", n).Want(t, 0)
	h.API(giteatest.Maintainer, "POST", "/branch_protections", giteatest.JSON{"rule_name": "master", "required_approvals": 1}, nil)
	h.holds(h.ask(giteatest.Member, n, "/hold\n/done"), "since it is on hold")
	h.holds(h.ask(giteatest.Member, n, "/hold cancel"), "an approval of #")
	h.holds(h.ask(giteatest.Reader, n, "/status"), "the protection of `master`")
	h.ahead = time.Hour
	h.idles()
	h.API(giteatest.Maintainer, "POST", fmt.Sprintf("/pulls/%d/reviews", h.pullOf(n).Number), giteatest.JSON{"event": "APPROVED"}, nil)
	h.pass()
	if c := h.want(n, "landed"); c.Ext.Wave.Landing.Head != h.Head() {
		t.Errorf("it landed as %+v", c.Ext.Wave.Landing)
	}
}

func TestAWrongCloseEndsNoWaveAndAPersonsCloseDoes(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	n := h.need("src/a/")
	h.wave(giteatest.Member, "dispatch", n).Want(t, 0)
	h.Commit("This does not fix #1", "src/a/a.txt", "half")
	h.Push()
	h.pass(forge.Event{Kind: forge.EventIssue, Action: "closed", Number: n})
	h.pass(forge.Event{Kind: forge.EventPush, Ref: "master"})
	h.want(n, "building")
	h.SetOpen(n, false)
	h.pass(forge.Event{Kind: forge.EventIssue, Action: "closed", Number: n})
	if c := h.want(n, "landed"); c.Ext.Wave.Landing.Road != "issue_closed" {
		t.Errorf("it landed as %+v", c.Ext.Wave.Landing)
	}
	h.holds(h.ask(giteatest.Maintainer, n, "/attest 2"), "Nothing was attested", "1. `proof:unit`")
	h.ask(giteatest.Maintainer, n, "/attest 1 seen it work")
	if h.Issue(n).HasLabel("wave/unverified") {
		t.Errorf("it is still unverified:\n%s", h.said(n))
	}
}
