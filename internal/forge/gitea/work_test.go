package gitea_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func TestDiffsAreWholeAndShowBothSidesOfARename(t *testing.T) {
	t.Parallel()
	r, ctx := giteatest.Shared(t).NewRepo(t), t.Context()
	base := r.Commit("start", "a/b/old.txt", "one\ntwo\n", "a/kept.txt", "kept", "gone.txt", "gone\n", "turn", "a file", "run.sh", "true")
	r.Git("mv", "a/b/old.txt", "a/naïve name.txt")
	r.Git("rm", "--quiet", "gone.txt", "turn")
	want := []string{"a/b/old.txt", "a/naïve name.txt", "gone.txt", "turn", "turn/in.txt"}
	files := []string{"turn/in.txt", "a folder"}
	for i := range 1100 {
		want = append(want, fmt.Sprintf("many/%d.txt", i))
		files = append(files, want[len(want)-1], "x\n")
	}
	slices.Sort(want)
	head := r.Commit("change", files...)
	r.Push()
	repo := r.As(giteatest.Bot)
	if got := giteatest.Must(forge.ChangedPaths(ctx, repo, base, head))(t); !slices.Equal(got, want) {
		t.Errorf("the trees differ in %d paths, want %d: %.300q", len(got), len(want), fmt.Sprint(got))
	}
	if got := giteatest.Must(repo.CommitDiff(ctx, head))(t); !slices.Equal(got.Paths, want) || got.Additions < 1100 || got.Deletions == 0 {
		t.Errorf("the commit has %d paths, +%d -%d, want %d paths: %.300q", len(got.Paths), got.Additions, got.Deletions, len(want), fmt.Sprint(got.Paths))
	}
	if got := giteatest.Must(forge.Files(ctx, repo, head))(t); len(got) != 1104 {
		t.Errorf("%d files, want 1104", len(got))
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
	if !got.Merged || got.Head != "wave/1" || got.HeadSHA != head || got.BaseSHA != tip || got.MergeSHA != r.Ref("refs/heads/master") || got.Fork || got.Closed.IsZero() {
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

func TestADispatchedRunIsListedToAWriterAndToItsOwnJob(t *testing.T) {
	t.Parallel()
	r, ctx := giteatest.Shared(t).NewRepo(t), t.Context()
	sha := r.Commit("start", ".gitea/workflows/w.yml",
		"on:\n  workflow_dispatch:\n    inputs:\n      wave: {}\njobs:\n  work:\n    runs-on: ubuntu-latest\n    steps: [{run: 'true'}]\n")
	r.Push("master", "master:refs/heads/wave/1")
	repo, runner := r.As(giteatest.Bot), r.NewRunner()
	if err := repo.Dispatch(ctx, "absent.yml", "wave/1", nil); !errors.Is(err, forge.ErrNotFound) {
		t.Errorf("an absent workflow: %v", err)
	}
	if err := repo.Dispatch(ctx, "w.yml", "wave/1", map[string]string{"wave": "1"}); err != nil {
		t.Fatal(err)
	}
	job := runner.Take()
	if job == nil || job.Input("wave") != "1" {
		t.Fatalf("the job: %+v", job)
	}
	asJob := giteatest.NewClient(r.Server.URL, job.Token).Repo(r.Name)
	if runs := giteatest.Must(asJob.Runs(ctx, forge.RunQuery{}))(t); len(runs) != 1 || runs[0].Conclusion != "" {
		t.Errorf("while it runs: %+v", runs)
	}
	if _, err := asJob.CreatePull(ctx, "wave/1", "master", "Work", ""); !errors.Is(err, forge.ErrForbidden) {
		t.Errorf("a job's pull request: %v", err)
	}
	number := r.NewIssue(giteatest.Reader, "An issue", "")
	err := errors.Join(asJob.CreateLabel(ctx, forge.Label{Name: "a", Color: "ffffff"}), asJob.CreateLabel(ctx, forge.Label{Name: "b", Color: "ffffff"}),
		asJob.AddLabels(ctx, number, "a", "b"), asJob.RemoveLabel(ctx, number, "a"))
	if labels := r.Issue(number).Labels; err != nil || !slices.Equal(labels, []string{"b"}) {
		t.Errorf("a job's labels: %q, %v", labels, err)
	}
	if err := errors.Join(asJob.RemoveLabel(ctx, number, "b"), asJob.EditIssue(ctx, number, forge.IssueEdit{Assignees: []string{giteatest.Member}})); err != nil {
		t.Errorf("a job's assignment: %v", err)
	}
	if issue := r.Issue(number); len(issue.Labels) != 0 || len(issue.Assignees) != 1 {
		t.Errorf("after the job's edits: %+v", issue)
	}
	job.End("failure")
	got := giteatest.Must(repo.Runs(ctx, forge.RunQuery{Since: time.Now().Add(-time.Hour)}))(t)[0]
	if got.Conclusion != forge.RunFailed || got.Workflow != "w.yml" || got.Branch != "wave/1" || got.SHA != sha || fmt.Sprint(got.Number) != job.RunNumber {
		t.Errorf("after it failed: %+v", got)
	}
}
