package gitea_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func TestASlowTrialMergeIsNoConflictAndAJobNeverSquashesUnrecorded(t *testing.T) {
	t.Parallel()
	r, ctx := giteatest.Shared(t).NewRepo(t), t.Context()
	const workflow = "on: workflow_dispatch\njobs:\n  work:\n    runs-on: ubuntu-latest\n    steps: [{run: 'true'}]\n"
	r.Commit("start", "a", "1\n2\n3\n", ".gitea/workflows/w.yml", workflow)
	r.Git("switch", "--quiet", "-c", "work")
	head := r.Commit("work", "a", "one\n2\n3\n")
	r.Git("switch", "--quiet", "master")
	base := r.Commit("meanwhile", "a", "1\n2\nthree\n")
	r.Push("master", "work")
	repo := r.As(giteatest.Bot)
	pull := giteatest.Must(repo.CreatePull(ctx, "work", "master", "Work", ""))(t).Number

	gitea := httputil.NewSingleHostReverseProxy(giteatest.Must(url.Parse(r.Server.URL))(t))
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if strings.HasSuffix(req.URL.Path, "/merge") {
			http.Error(w, `{"message": "Please try again later"}`, http.StatusMethodNotAllowed)
			return
		}
		gitea.ServeHTTP(w, req)
	}))
	defer slow.Close()
	err := giteatest.NewClient(slow.URL, r.Server.Token(giteatest.Bot)).Repo(r.Name).MergePull(ctx, pull, head)
	if !errors.Is(err, forge.ErrChecking) || !forge.Passing(err) {
		t.Errorf("while Gitea tries the merge: %v", err)
	}

	onlySquash := giteatest.JSON{"has_pull_requests": true, "default_merge_style": "squash", "allow_merge_commits": false}
	r.API(giteatest.Maintainer, http.MethodPatch, "", onlySquash, nil)
	runner := r.NewRunner()
	if err := repo.Dispatch(ctx, "w.yml", "work", nil); err != nil {
		t.Fatal(err)
	}
	asJob := giteatest.NewClient(r.Server.URL, runner.Take().Token).Repo(r.Name)
	giteatest.Await(t, "Gitea has tried the merge", func() bool {
		err = asJob.MergePull(ctx, pull, head)
		return !errors.Is(err, forge.ErrChecking)
	})
	if !errors.Is(err, forge.ErrMergePush) || r.Ref("refs/heads/master") != base {
		t.Errorf("a job's merge: %v", err)
	}
}

func TestAMergeWithOpenDependenciesIsBlocked(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	r.Commit("Start")
	r.Push()
	head := r.Commit("Work", "a", "b")
	r.Push("HEAD:refs/heads/work")
	repo, blocker := r.As(giteatest.Bot), r.NewIssue(giteatest.Maintainer, "First", "")
	pull := giteatest.Must(repo.CreatePull(t.Context(), "work", "master", "Work", ""))(t)
	r.API(giteatest.Maintainer, http.MethodPost, fmt.Sprintf("/issues/%d/dependencies", pull.Number),
		giteatest.JSON{"index": blocker, "owner": r.Name.Owner, "repo": r.Name.Name}, nil)
	if err := repo.MergePull(t.Context(), pull.Number, head); !errors.Is(err, forge.ErrBlocked) || !strings.Contains(err.Error(), "dependenc") {
		t.Errorf("got %v", err)
	}
}

func TestAProxysPageIsNoWordOnAPullRequest(t *testing.T) {
	t.Parallel()
	m := newMock(t, "1.25.5")
	m.reply("POST "+mockedRepo+"/pulls", http.StatusNotFound, "<html>")
	m.reply("POST "+mockedRepo+"/pulls/1/merge", http.StatusMethodNotAllowed, "<html>")
	m.reply("GET "+mockedRepo+"/pulls/1", http.StatusOK, `{"number": 1, "state": "open"}`)
	_, opened := m.CreatePull(t.Context(), "work", "master", "Work", "")
	if merged := m.MergePull(t.Context(), 1, "abc"); !forge.Passing(opened) || !forge.Passing(merged) {
		t.Errorf("opening gives %v, and merging %v", opened, merged)
	}
}

func TestAPullRequestIsUpdatedAndMergedButNeverPastProtection(t *testing.T) {
	t.Parallel()
	r, ctx := giteatest.Shared(t).NewRepo(t), t.Context()
	r.Commit("start", "a.txt", "a")
	r.Git("switch", "--quiet", "-c", "clash")
	r.Commit("clash", "a.txt", "theirs")
	r.Git("switch", "--quiet", "-c", "wave/1", "master")
	stale := r.Commit("work", "b.txt", "b")
	r.Git("switch", "--quiet", "master")
	tip := r.Commit("meanwhile", "a.txt", "ours")
	r.Push("master", "wave/1", "clash")
	repo, must := r.As(giteatest.Maintainer), func(err, want error) {
		t.Helper()
		if !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
	}
	made := giteatest.Must(repo.CreatePull(ctx, "wave/1", "master", "Work", ""))(t)
	if again := giteatest.Must(repo.CreatePull(ctx, "wave/1", "master", "Work", ""))(t); again.Number != made.Number {
		t.Errorf("a second pull request: %+v", again)
	}
	must(repo.UpdatePull(ctx, giteatest.Must(repo.CreatePull(ctx, "clash", "master", "Clash", ""))(t).Number), forge.ErrConflict)
	must(repo.UpdatePull(ctx, made.Number), nil)
	head := r.Ref("refs/heads/wave/1")
	must(repo.MergePull(ctx, made.Number, stale), forge.ErrConflict)
	r.API(giteatest.Maintainer, http.MethodPost, "/branch_protections", giteatest.JSON{"rule_name": "master", "required_approvals": 1}, nil)
	must(repo.MergePull(ctx, made.Number, head), forge.ErrBlocked)
	r.API(giteatest.Maintainer, http.MethodDelete, "/branch_protections/master", nil, nil)
	must(repo.MergePull(ctx, made.Number, head), nil)
	must(repo.MergePull(ctx, made.Number, head), nil)
	r.Push(":wave/1")

	got := giteatest.Must(repo.Pulls(ctx, forge.PullQuery{Since: made.Created}))(t)[0]
	if !got.Merged || got.Head != "wave/1" || got.HeadSHA != head || got.BaseSHA != tip ||
		got.MergeSHA != r.Ref("refs/heads/master") || got.Fork || got.Closed.IsZero() {
		t.Errorf("after the merge: %+v", got)
	}
	if later := giteatest.Must(repo.Pulls(ctx, forge.PullQuery{Since: time.Now().Add(time.Hour)}))(t); len(later) != 0 {
		t.Errorf("updated in the future: %+v", later)
	}
	r.NewIssue(giteatest.Reader, "An issue", "")
	if touched := giteatest.Must(repo.UpdatedIssues(ctx, made.Created))(t); len(touched) != 3 {
		t.Errorf("touched: %+v", touched)
	}
}
