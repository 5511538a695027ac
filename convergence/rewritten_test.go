package convergence_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"landfall/convergence"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func TestRewrittenHistoryIsNoNewsAndIsNotKeptAlive(t *testing.T) {
	f := newFixture(t, "master", 3)
	secret := f.Commit("Add a key, see #1", "key", "hunter2")
	f.Commit("Fixes issue #2 (hunter2)", "a", "1")
	adopted := f.Commit("Work", "b", "1")
	f.Push("--force", "HEAD", "HEAD:"+convergence.CursorRef("master"), "HEAD:refs/landfall/adopted/1-0-1", "HEAD:refs/landfall/commands/5",
		"HEAD:refs/heads/unwatched", "HEAD:"+convergence.CursorRef("unwatched"))

	f.withEnv(func() {
		f.Git("filter-branch", "--index-filter", "git rm --quiet --cached --ignore-unmatch key", "--msg-filter", "sed s/hunter2/redacted/", "HEAD")
	}, "FILTER_BRANCH_SQUELCH_WARNING=1")
	successor := f.Head()
	f.Commit("Fixes issue #3")
	f.land("closed[3]", "--force", "HEAD", "HEAD:refs/heads/unwatched")
	f.wantIssues("open 0", "open 0")

	f.Git("fetch", "--quiet", "origin", "+refs/*:refs/theirs/*")
	if holders := f.Git("for-each-ref", "--contains", secret, "refs/theirs"); holders != "" {
		t.Errorf("the secret is kept by:\n%s", holders)
	}
	if got := f.Ref("refs/landfall/adopted/1-0-1"); got != successor || f.Ref("refs/landfall/commands/5") == "" {
		t.Errorf("the adoption went from %s to %s, want %s", adopted, got, successor)
	}
}

func TestABranchThatIsPushedAgainIsNoNews(t *testing.T) {
	f := newFixture(t, "dev", 4)
	old := f.Commit("Fixes #1, see #2")
	f.Push("HEAD", "HEAD:"+convergence.CursorRef("dev"))
	for issue, rewrite := range []func(){func() {}, func() { f.Git("rebase", "--quiet", "--force-rebase", f.base) }} {
		f.land("", ":dev")
		if refs := f.Git("ls-remote", "origin"); strings.Contains(refs, old+"\t") {
			t.Errorf("a ref keeps the deleted branch:\n%s", refs)
		}
		f.withEnv(rewrite, "GIT_COMMITTER_NAME=Another")
		f.Commit(fmt.Sprint("Fixes #", issue+3))
		f.Push()
		f.want(pushEvent("dev", zeros, f.Head()), fmt.Sprint("closed[", issue+3, "]"))
	}
	f.wantIssues("open 0", "open 0")
	if left := f.Git("ls-remote", "origin", "refs/landfall/retired/*"); left != "" {
		t.Errorf("records are left: %s", left)
	}
}

func TestARewindAndItsRepairAreNoNews(t *testing.T) {
	f := newFixture(t, "dev", 3)
	f.Commit("Fixes #1, see #2")
	f.Push("HEAD", "HEAD:"+convergence.CursorRef("dev"))
	f.land("", "--force", f.base+":refs/heads/dev")
	f.Commit("Fixes #3")
	f.land("closed[3]")
}

func TestABackportDoesNotOverruleAPerson(t *testing.T) {
	f := newFixture(t, "dev", 2)
	first := f.Commit("Mend the cache\n\nFixes #1", "a", "1")
	second := f.Commit("Mend the index\n\nFixes #2", "b", "1")
	f.land("closed[1 2]")
	f.SetOpen(1, true)
	f.SetOpen(2, true)

	f.Git("checkout", "--quiet", "-b", "release/1", f.base)
	f.Git("cherry-pick", "-x", first)
	f.Git("commit", "--quiet", "--amend", "--date="+longAgo, "-m", "Backport the cache's mend\n\n"+f.Git("log", "-1", "--format=%b"))
	f.Git("cherry-pick", second)
	f.Git("commit", "--quiet", "--amend", "-m", "[1.x] Mend the index (#9)\n\nFixes #2")
	f.Push()
	f.want(pushEvent("release/1", zeros, f.Head()), "")
	f.wantIssues("open 1", "open 1")
}

func TestAGapLeftByAMirrorPushIsNamed(t *testing.T) {
	f := newFixture(t, "master", 2)
	before := f.Commit("Fixes issue #1")
	f.land("closed[1]")
	f.SetOpen(1, true)
	f.Commit("Fixes issue #2")
	f.Commit("Work")
	f.Push("--mirror")
	result := f.want(convergence.Options{}, "")
	wantText(t, fmt.Sprint(result.Warnings), "(#2)", "--branch master --from "+before)
	f.want(convergence.Options{Branch: "master", From: before}, "closed[2]")

	// On a further branch, a catch-up finds an adoption that the default branch has just made.
	issue := f.NewIssue(giteatest.Maintainer, "Another", "")
	f.Git("checkout", "--quiet", "-b", "dev")
	f.withEnv(func() { f.Commit(fmt.Sprint("Fixes #", issue)) }, "GIT_COMMITTER_DATE="+time.Now().Add(-time.Minute).Format(time.RFC3339))
	f.Push("--mirror")
	result = f.want(convergence.Options{Events: []forge.Event{{Kind: forge.EventTick}}}, "")
	wantText(t, fmt.Sprint(result.Warnings), fmt.Sprintf("(#%d)", issue), "--branch dev")
}
