package convergence_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"landfall/convergence"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func TestTheRevertOfAPullRequestReopensWhatItsTextClosed(t *testing.T) {
	for style, branch := range map[string]string{"merge": "master", "squash": "dev", "rebase": "master"} {
		t.Run(style, func(t *testing.T) {
			f := newFixture(t, branch, 3)
			f.Commit("Mend the cache", "a", "1")
			f.Merge(giteatest.Member, branch, "Mend the cache", "Closes #1", style)
			f.want(convergence.Options{}, "")
			f.wantIssues("closed 0")
			f.Git(append([]string{"revert", "--no-edit", "HEAD"}, map[string][]string{"merge": {"--mainline=1"}}[style]...)...)
			f.land("reopened[1]")

			// Gitea closes only the first of a list.
			f.Commit("Mend the index", "b", "1")
			pull := f.Merge(giteatest.Member, branch, "Mend the index", "Fixes #2 and #3", style)
			f.want(convergence.Options{}, "closed[3]")
			f.Git("rm", "--quiet", "b")
			f.Commit("Take it back")
			f.Merge(giteatest.Member, branch, `Revert "Mend the index"`, fmt.Sprintf("Reverts %s#%d", f.Name, pull), "squash")
			f.want(convergence.Options{}, "reopened[2 3]")
			f.replay()
			f.wantIssues("open 1", "open 1", "open 2")
		})
	}
}

func TestAPullRequestsTextOverrulesNobody(t *testing.T) {
	f := newFixture(t, "dev", 6)
	f.SetOpen(6, false)
	f.Commit("Tidy up", "a", "1")
	pull := f.Merge(giteatest.Reader, "dev", "Tidy up", "This does not fix #1.\n\nCloses #2\nCloses #3\n\n<!-- Fixes #4 -->\n\nSee #5 and #6", "squash")
	f.wantIssues("closed 0", "closed 0", "closed 0")
	f.SetOpen(2, true)
	f.SetOpen(3, true)
	f.SetOpen(3, false)
	merged := time.Now()
	giteatest.Await(t, "the forge's clock has moved on", func() bool { return time.Since(merged) > time.Second })
	f.API(giteatest.Reader, http.MethodPatch, fmt.Sprint("/issues/", pull),
		giteatest.JSON{"body": "This does not fix #1.\n\nCloses #2\nCloses #3\nCloses #4\nCloses issue #5\nReopens #6"}, nil)

	// The cursor has passed the merge before the forge called it one.
	f.Push("HEAD:" + convergence.CursorRef("dev"))
	f.want(convergence.Options{Events: []forge.Event{{Kind: forge.EventPull, Action: "closed", Number: pull}}}, "reopened[1]")
	f.Git("revert", "--no-edit", "HEAD")
	f.land("")
	f.wantIssues("open 1", "open 0", "closed 0", "open 0", "open 0", "closed 0")
}

// mergeSeen merges a commit that Gitea has noted before, as it has any that was pushed for review.
func (f *fixture) mergeSeen(base, body string) {
	f.t.Helper()
	f.Push("HEAD:refs/heads/work")
	f.NewIssue(giteatest.Maintainer, "Something else", "")
	pushed := time.Now()
	giteatest.Await(f.t, "the push is over", func() bool { return time.Since(pushed) > 2100*time.Millisecond })
	f.Merge(giteatest.Member, base, "Mend the cache", body, "merge")
}

func TestAPullRequestAndItsCommitAreOneFix(t *testing.T) {
	for from, to := range map[string]string{"master": "dev", "dev": "master"} {
		t.Run(from, func(t *testing.T) {
			f := newFixture(t, from, 3)
			f.Push("HEAD:refs/heads/dev", "HEAD:"+convergence.CursorRef("dev"))
			f.Commit("Mend the index\n\nFixes #1", "a", "1")
			reverted := f.Commit("Mend the cache\n\nFixes #2", "b", "1")
			f.Commit("Tidy up", "c", "1")
			f.mergeSeen(from, "Fixes #1, fixes #2")
			only := f.Commit("Mend the log", "d", "1")
			f.Merge(giteatest.Member, from, "Mend the log", "Closes #3", "merge")
			f.want(convergence.Options{}, "")

			f.SetOpen(1, true)
			f.Git("revert", "--no-edit", reverted, only)
			f.land("reopened[2 3]")
			f.Push("HEAD:refs/heads/" + to)
			f.run(convergence.Options{})
			for issue := 1; issue <= 3; issue++ {
				if !f.Issue(issue).Open {
					t.Errorf("#%d is closed again: %q", issue, f.Said(giteatest.Bot, issue))
				}
			}
		})
	}
}

func TestABackportsPullRequestDoesNotOverruleAPerson(t *testing.T) {
	for style, pick := range map[string][]string{"squash": {"cherry-pick", "-x"}, "merge": {"cherry-pick"}} {
		t.Run(style, func(t *testing.T) {
			f := newFixture(t, "dev", 3)
			f.Push("HEAD:refs/heads/release/1", "HEAD:"+convergence.CursorRef("release/1"))
			fix := f.Commit("Mend the cache\n\nFixes #1 and #2", "a", "1")
			f.Merge(giteatest.Member, "dev", "Mend the cache", "Closes #3", "merge")
			f.want(convergence.Options{}, "closed[1 2]")
			f.SetOpen(2, true)
			f.SetOpen(3, true)

			f.Git("checkout", "--quiet", "-b", "release/1", f.base)
			f.withEnv(func() { f.Git(append(pick, fix)...) }, "GIT_COMMITTER_NAME=Another")
			f.Merge(giteatest.Member, "release/1", "[1.x] Mend the cache", "Fixes #1 and #2\nCloses #3", style)
			f.want(convergence.Options{}, "reopened[3]") // Gitea has closed that one again
			f.wantIssues("closed 1", "open 1", "open 1")
		})
	}
}

func TestAPullRequestMergedWhileItsIssueWasClosedOverrulesNoReopen(t *testing.T) {
	f := newFixture(t, "dev", 1)
	for _, file := range []string{"a", "b"} {
		f.Commit("Mend "+file, file, "1")
		f.Merge(giteatest.Member, "dev", "Mend "+file, "Fixes #1", "squash")
	}
	merged := time.Now()
	giteatest.Await(t, "the forge's clock has moved on", func() bool { return time.Since(merged) > time.Second })
	f.SetOpen(1, true)
	f.want(convergence.Options{}, "")
	f.wantIssues("open 0")
}
