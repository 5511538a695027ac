package cli_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/waves"
)

func TestAWaveIsAdmittedOnceAndOnlyByWriters(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	n := h.NewIssue(giteatest.Maintainer, "Stream", "**Objective:** Tell @reader that this fixes #9.\r\n**Scope:** `.\\src\\a`, README.md\r\n\r\n"+
		"**Verification**\r\n- [ ] proof:unit\r\n- [ ] It is fast")
	h.holds(h.ask(giteatest.Reader, n, "/admit"), "needs write access")
	h.holds(h.ask(giteatest.Maintainer, n, "/plan"), "LOCAL_CHANGE", "`src/a/`", "PARALLEL", "```text\nTell @reader")
	h.wave(giteatest.Member, "dispatch", n, "--dry-run").Want(t, 0, "is building", "would start")
	h.wave(giteatest.Reader, "admit", n).Want(t, 1, "needs write access")
	if h.ledger() != "" {
		t.Fatal("the ledger was written before any admission")
	}

	h.holds(h.ask(giteatest.Member, n, "/admit"), "Wave 1 is approved")
	c, minted := h.want(n, "approved"), h.ledger()
	if c.Ext.Wave.Approver != giteatest.Member || len(c.Checkpoints) != 2 || c.Checkpoints[0].Phase != "draft" {
		t.Errorf("the contract: %+v", c)
	}
	h.editBody(n, needText("src/"))
	h.holds(h.ask(giteatest.Bot, n, "/admit"), "already admitted")
	h.holds(h.ask(giteatest.Reader, n, "/status"), "is approved", "`/dispatch`")
	if h.ledger() != minted {
		t.Error("an edit or a second admission wrote the ledger")
	}

	h.holds(h.ask(giteatest.Maintainer, n, "/amend"), "scope: added `src/`; removed `README.md`, `src/a/`")
	if c = h.want(n, "approved"); !slices.Equal(c.Identities.Scope, []string{"src/"}) || c.Ext.Wave.Amendments[0].By != giteatest.Maintainer {
		t.Errorf("after the amendment: %+v", c)
	}
	h.ask(giteatest.Maintainer, n, "/cancel not now")
	h.want(n, "cancelled")
	h.holds(h.ask(giteatest.Maintainer, n, "/done"), "is cancelled")

	// A command that is run again after a crash has no second effect, even on a later generation.
	again := waves.Request{Command: "admit", Issue: n, By: giteatest.Maintainer, ID: "770000"}
	giteatest.Must(waves.New(waves.Options{}).Do(t.Context(), h.View(giteatest.Bot), giteatest.Applier(), again))(t)
	h.SetOpen(n, false)
	h.pass()
	giteatest.Must(waves.New(waves.Options{}).Do(t.Context(), h.View(giteatest.Bot), giteatest.Applier(), again))(t)
	if c = h.want(n, "cancelled"); c.Ext.Wave.Generation != 2 || strings.Count(h.said(n), "landfall:v1 wave status") != 1 {
		t.Errorf("generation %d, and the bot said:\n%s", c.Ext.Wave.Generation, h.said(n))
	}
	h.settled()
}

func TestABadIssueGetsOneReplyAndAnOutsidersNeedsItsPlan(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	bad := h.NewIssue(giteatest.Maintainer, "Bad", "## Scope\n- ../up\n- domain:nope\n## Verification\n- proof:unti\n## After\n#1, #99\n## Base\nmastr")
	h.holds(h.ask(giteatest.Maintainer, bad, "/dispatch"), "no objective", "leaves the repository", "no domain `nope`",
		"`- proof:unit`", "issue 99", "cycle", "`master`")

	theirs := h.NewIssue(giteatest.Outsider, "Please", needText("src/a/"))
	h.holds(h.ask(giteatest.Maintainer, theirs, "/admit"), "Not yet", "Plan for wave", "`src/a/`")
	h.Say(giteatest.Maintainer, theirs, "/admit")
	h.editBody(theirs, needText("**"))
	h.pass()
	if h.ledger() != "" {
		t.Fatalf("something was minted:\n%s", h.said(theirs))
	}
	h.editBody(theirs, needText("src/b/"))
	h.wave(giteatest.Maintainer, "plan", theirs).Want(t, 0, "Plan for wave")
	h.ask(giteatest.Maintainer, theirs, "/admit")
	if c := h.want(theirs, "approved"); !slices.Equal(c.Identities.Scope, []string{"src/b/"}) {
		t.Errorf("the scope: %q", c.Identities.Scope)
	}
}

func TestTheTerminalAsksTheBotWhereTheLedgerIsProtected(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof)
	h.API(giteatest.Maintainer, "POST", "/branch_protections", giteatest.JSON{
		"rule_name": "landfall/ledger", "enable_push": true, "enable_push_whitelist": true, "push_whitelist_usernames": []string{giteatest.Bot},
	}, nil)
	h.Write("bad.yml", "objective: Nothing\n", "need.yml", "objective: Start the docs.\nscope: [docs/]\nverification: [proof:unit]\n")
	h.wave(giteatest.Member, "admit", 0, "--file", "bad.yml").Want(t, 1, "no scope")

	var result clitest.Result
	var asking sync.WaitGroup
	asking.Go(func() { result = h.wave(giteatest.Member, "admit", 0, "--file", "need.yml", "--json") })
	giteatest.Await(t, "the command is given", func() bool {
		comments, _ := h.As(giteatest.Bot).RecentComments(t.Context(), time.Now().Add(-time.Hour))
		return len(comments) > 0
	})
	h.pass()
	asking.Wait()
	c := clitest.Decode[shownContract](t, result.Want(t, 0, "/admit was given"))
	if c.Ext.Wave.Approver != giteatest.Member || c.Ext.Activation.Mode != "NEW_PROJECT" || h.Issue(1).Title != "Start the docs." {
		t.Errorf("the contract: %+v", c)
	}
	h.wave(giteatest.Member, "admit", 0, "--file", "need.yml").Want(t, 0, "ADMIT-wave-1 is already admitted")
	h.wave(giteatest.Member, "hold", 1, "--wait", "1ms").Want(t, 1, "has not answered")
}

func TestTheGuardJudgesBranchesPullRequestsAndDirectPushes(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof+"waves: {shared: [notes/], protected: [src/a/keys/]}\n")
	n, other := h.need("src/a/"), h.need("src/b/")
	h.wave(giteatest.Maintainer, "dispatch", n).Want(t, 0, "is building")
	h.wave(giteatest.Maintainer, "admit", other).Want(t, 0)

	h.Git("switch", "--quiet", "-c", "wave/1")
	h.Git("mv", "src/c/c.txt", "src/a/c.txt")
	bad := h.Commit("Stray", "src/a/keys/k", "k", "notes/n.md", "n")
	h.wave(giteatest.Reader, "check", 0, "master..HEAD").Want(t, 1, "outside the scope: src/c/c.txt", "scope: src/a/keys/k")
	h.Git("switch", "--quiet", "-c", "topic", "master")
	topic := h.Commit("Elsewhere", "README.md", "changed")
	h.Git("switch", "--quiet", "-c", "untitled", "master")
	untitled := h.Commit("Fixes #2", "src/c/c.txt", "changed")
	h.Git("switch", "--quiet", "master")
	trespass := h.Commit("Not a wave's", "src/a/a.txt", "theirs")
	inside := h.Commit("Part of it\n\nWave: 2", "src/b/b.txt", "more")
	readme := filepath.Join(h.Dir, "README.md") // Gitea leaves a change of type out of a commit's files
	if err := errors.Join(os.Remove(readme), os.Symlink("src", readme)); err != nil {
		t.Fatal(err)
	}
	h.Git("add", "README.md")
	outside := h.Commit("More of #2", "src/b/b.txt", "yet more")
	h.wave(giteatest.Reader, "check", 0, "origin/master..HEAD").Want(t, 1, "outside the scope: README.md")
	h.wave(giteatest.Reader, "check", 0, "origin/master..HEAD^").Want(t, 0, "Within the scope of wave 2")
	h.Push("master", "topic", "untitled", "wave/1")
	giteatest.Must(h.As(giteatest.Member).CreatePull(t.Context(), "untitled", "master", "Only its commit closes the issue", ""))(t)
	giteatest.Must(h.As(giteatest.Member).CreatePull(t.Context(), "topic", "master", "Topic", "Closes #2"))(t)
	// A status that anyone could have posted counts for nothing.
	h.API(giteatest.Member, "POST", "/statuses/"+bad, giteatest.JSON{"context": "landfall/scope", "state": "success"}, nil)
	before := h.ledger()
	h.pass()
	h.status(bad, "landfall/scope", forge.Failure, "src/c/c.txt", "protected: src/a/keys/k")
	h.status(topic, "landfall/scope", forge.Failure, "README.md")
	h.status(untitled, "landfall/scope", forge.Failure, "src/c/c.txt")
	h.status(inside, "landfall/scope", forge.Success)
	h.status(outside, "landfall/scope", forge.Failure, "README.md")
	h.status(trespass, "landfall/scope", "")
	h.holds(h.said(n), "leaves its scope", "inside this wave's locks", forge.Short(trespass))
	if h.ledger() != before {
		t.Error("a push wrote the ledger")
	}

	h.Git("switch", "--quiet", "wave/1")
	passed := h.Commit("Overtaken by the next push", "src/a/a.txt", "a\n", "src/a/more.txt", "more")
	h.Git("revert", "--no-edit", "HEAD", "HEAD^")
	h.Git("merge", "--quiet", "--no-edit", "master")
	good := h.Commit("Within", "src/a/new.txt", "new", "notes/n.md", "n")
	h.wave(giteatest.Reader, "check", 0, bad+"..HEAD").Want(t, 0)
	h.Push()
	h.pass(forge.Event{Kind: forge.EventPush, Ref: "wave/1", Before: passed, SHA: good})
	h.status(passed, "landfall/scope", forge.Failure, "src/c/c.txt")
	h.status(good, "landfall/scope", forge.Success, "files changed: 2")
	h.holds(h.said(n), "within its scope again")
	h.wave(giteatest.Maintainer, "cancel", n).Want(t, 0)
	h.status(good, "landfall/scope", forge.Failure, "cancelled")
	h.settled()
}

func TestCheckWorksOfflineOnTheSampleContract(t *testing.T) {
	t.Parallel()
	sample := giteatest.Must(filepath.Abs("../../../testdata/cases/contract.json"))(t)
	c := giteatest.NewClone(t)
	c.Commit("Start", "src/proxy/serve.go", "a", "src/core.go", "b")
	c.Commit("Within", "src/proxy/serve.go", "c", "tui/deep/naïve.go", "d")
	check := func(args ...string) clitest.Result {
		return clitest.Run(t, filepath.Join(c.Dir, "src"), nil, append([]string{"wave", "check"}, args...)...)
	}
	check("HEAD~1..HEAD", "--contract", sample).Want(t, 0, "wave 42")
	c.Git("rm", "--quiet", "src/core.go")
	c.Commit("Outside", ".gitea/workflows/ci.yml", "e")
	verdict := clitest.Decode[waves.ScopeVerdict](t, check("HEAD~2", "--contract", sample, "--json").Want(t, 1))
	if !slices.Equal(verdict.Outside, []string{"src/core.go"}) || !slices.Equal(verdict.Protected, []string{".gitea/workflows/ci.yml"}) {
		t.Errorf("the verdict: %+v", verdict)
	}
	check("nope..HEAD", "--contract", sample).Want(t, 2, "no commit")
	check("HEAD~1..HEAD", "--contract", os.DevNull).Want(t, 1, "no contract")
	check("HEAD~2..HEAD").Want(t, 0, "No commit in the range belongs to a wave")
}
