package convergence_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const longAgo = "2019-05-01T12:00:00Z"

func TestAnotherProjectsCommitsCloseNothing(t *testing.T) {
	for branch, did := range map[string]string{"dev": "closed[4 5]", "master": "reopened[1 2 3]"} {
		t.Run(branch, func(t *testing.T) {
			f := newFixture(t, branch, 6)
			f.Git("checkout", "--quiet", "--orphan", "theirs")
			f.Commit("Their first, see #6")
			f.Commit("Of today, fixes #1")
			f.Git("checkout", "--quiet", branch)
			f.Git("merge", "--quiet", "--allow-unrelated-histories", "-m", "Take their history in", "theirs")
			f.withEnv(func() { f.Commit("Synced, fixes #2") }, "GIT_COMMITTER_DATE="+longAgo)
			f.Commit("Squashed 'lib/' changes from 1a2b3c4..5d6e7f8\n\n5d6e7f8 Fix #3\n\ngit-subtree-dir: lib\ngit-subtree-split: 5d6e7f8\n")
			f.withEnv(func() { f.Commit("Written long ago, fixes #4") }, "GIT_AUTHOR_DATE="+longAgo)
			f.Commit("Ours, fixes #5")
			result := f.land(did)
			if branch == "dev" {
				wantText(t, fmt.Sprint(result.Skipped), "another project's history", "long before the issue", "a subtree")
				f.wantIssues("open 0", "open 0", "open 0", "closed 1", "closed 1", "open 0")
			} else { // Gitea has closed them all
				f.wantIssues("open 1", "open 1", "open 1", "closed 0", "closed 0", "open 0")
			}
			f.replay()
		})
	}
}

func TestUpstreamsCommitsCloseNothingInAFork(t *testing.T) {
	f := newFixture(t, "dev", 0)
	upstream := f.Repo
	f.Repo = upstream.Fork()
	f.NewIssue(giteatest.Maintainer, "One", "")
	f.NewIssue(giteatest.Maintainer, "Two", "")

	theirs := f.Commit("Fixes #2")
	f.Commit("Fixes #1")
	// A pull request to upstream gives it the fork's own commit too.
	f.Git("push", "--quiet", upstream.RemoteURL(giteatest.Maintainer), theirs+":refs/heads/master", "HEAD:refs/heads/proposed")
	f.Push()
	wantText(t, fmt.Sprint(f.want(pushEvent("dev", f.base, f.Head()), "closed[1]").Skipped), "a fork of")
}

func TestAForksJobKnowsUpstreamsCommitsAndAnOutageLosesNone(t *testing.T) {
	f := newFixture(t, "dev", 0)
	upstream := f.Repo
	f.Repo = upstream.Fork()
	f.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"has_actions": true}, nil)
	runner := f.NewRunner()
	for _, title := range []string{"One", "Two", "Three"} {
		f.NewIssue(giteatest.Maintainer, title, "")
	}
	theirs := f.Commit("Fixes #2")
	proposed := f.Commit("Fixes #1")
	f.Git("push", "--quiet", upstream.RemoteURL(giteatest.Maintainer), theirs+":refs/heads/master", proposed+":refs/heads/proposed")
	f.Commit("Fixes #3", ".gitea/workflows/any.yml", "on: push\njobs: {work: {runs-on: ubuntu-latest, steps: [{run: 'true'}]}}\n")
	f.Push()
	var job *giteatest.Job
	giteatest.Await(t, "a job", func() bool { job = runner.Take(); return job != nil })

	f.proxy.SetFaults(func(r *http.Request) giteatest.Fault {
		if strings.HasSuffix(r.URL.Path, "/repos/"+upstream.Name.String()) {
			return giteatest.Refuse
		}
		return giteatest.Pass
	})
	if _, err := f.try(f.Server.Token(giteatest.Bot), pushEvent("dev", f.base, f.Head())); err == nil || !f.Issue(2).Open {
		t.Fatalf("while the upstream is down: %v", err)
	}
	f.proxy.SetFaults(nil)
	if result := giteatest.Must(f.try(job.Token, pushEvent("dev", f.base, f.Head())))(t); fmt.Sprint(result.Closed) != "[1 3]" {
		t.Errorf("the job did %+v", result)
	}
}

func TestARenameIsFollowed(t *testing.T) {
	f := newFixture(t, "dev", 5)
	old, other := f.Name, f.Server.NewRepo(t).Name
	f.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"name": old.Name + "-new"}, nil)
	renamed := forge.RepoName{Owner: old.Owner, Name: old.Name + "-new"}
	f.Git("remote", "set-url", "origin", strings.Replace(f.RemoteURL(giteatest.Maintainer), old.String(), renamed.String(), 1))

	f.Commit(fmt.Sprintf("Fixes %s#1\n\nFixes %s#5\nFixes acme/never-was#5", renamed, other))
	f.land("closed[1]") // by the old name
	f.Name = renamed
	f.Commit(fmt.Sprintf("Fixes %s#2\n\nFixes %s/%[1]s/issues/3\nSee %[1]s#4", old, f.proxy.URL))
	f.land("closed[2 3] referenced[4]")
}
