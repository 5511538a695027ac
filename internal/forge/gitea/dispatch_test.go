package gitea_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/forge/gitea"
	"landfall/internal/forge/transport"
	"landfall/internal/giteatest"
)

func TestARefusedDispatchIsFinalOnlyIfTheWorkflowIsAtFault(t *testing.T) {
	t.Parallel()
	const sound = "on: workflow_dispatch"
	for name, c := range map[string]struct {
		status        int
		message, file string
		kind          error
		says          string
	}{
		"disabled":            {http.StatusForbidden, "workflow is disabled", sound, forge.ErrBlocked, "disabled"},
		"a right is missing":  {http.StatusForbidden, "user should have write permission", sound, forge.ErrForbidden, "permission"},
		"a stray 404":         {http.StatusNotFound, "not found", sound, forge.ErrInvalid, "404"},
		"Forgejo, unreadable": {http.StatusInternalServerError, "", "on: [", forge.ErrBlocked, "line 1"},
		"Forgejo, no reason":  {http.StatusInternalServerError, "", sound, forge.ErrUnclear, "over 10 inputs"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				_, _ = io.WriteString(w, c.file)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, `{"message": "`+c.message+`", "url": "https://git.example.com/api/swagger"}`)
		}))
		repo := giteatest.NewClient(server.URL, "token").Repo(forge.RepoName{Owner: "acme", Name: "app"})
		if err := repo.Dispatch(t.Context(), "wave.yml", "wave/1", nil); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v, want %v", name, err, c.kind)
		}
		server.Close()
	}
}

func TestATrueInputIsSpeltAsTheForgeReadsIt(t *testing.T) {
	t.Parallel()
	for version, want := range map[string]string{"13.0.1+gitea-1.22.0": "on", "14.0.0+gitea-1.22.0": "true", "1.25.5": "true"} {
		m := newMock(t, version)
		m.reply("GET "+mockedRepo+"/raw/.forgejo/workflows/w.yml", http.StatusOK,
			"on: {workflow_dispatch: {inputs: {fast: {type: boolean}, slow: {type: boolean}, word: {type: string}}}}")
		inputs := map[string]string{"fast": "true", "slow": "false", "word": "true"}
		got, err := gitea.SpellInputs(t.Context(), gitea.New(m.Links().Base, transport.Options{}), m.Name(), inputs)
		if fmt.Sprint(got) != "map[fast:"+want+" slow:false word:true]" || inputs["fast"] != "true" {
			t.Errorf("%s: %v, %v", version, got, err)
		}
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
	var refusal error
	if giteatest.Must(repo.Software(ctx))(t).Before(forge.GiteaProduct, "1.26") {
		refusal = forge.ErrForbidden
	}
	if _, err := asJob.CreatePull(ctx, "wave/1", "master", "Work", ""); !errors.Is(err, refusal) {
		t.Errorf("a job's pull request: %v", err)
	}
	number := r.NewIssue(giteatest.Reader, "An issue", "")
	err := errors.Join(asJob.CreateLabel(ctx, forge.Label{Name: "a", Color: "ffffff"}), asJob.CreateLabel(ctx, forge.Label{Name: "b", Color: "ffffff"}),
		asJob.AddLabels(ctx, number, "a", "b"), asJob.RemoveLabel(ctx, number, "a"))
	if labels := r.Issue(number).Labels; err != nil || !slices.Equal(labels, []string{"b"}) {
		t.Errorf("a job's labels: %q, %v", labels, err)
	}
	assign := forge.IssueEdit{Assignees: []string{giteatest.Member}}
	if err := errors.Join(asJob.RemoveLabel(ctx, number, "b"), asJob.EditIssue(ctx, number, assign)); err != nil {
		t.Errorf("a job's assignment: %v", err)
	}
	if issue := r.Issue(number); len(issue.Labels) != 0 || len(issue.Assignees) != 1 {
		t.Errorf("after the job's edits: %+v", issue)
	}
	job.End("failure")
	got := giteatest.Must(repo.Runs(ctx, forge.RunQuery{Since: time.Now().Add(-time.Hour)}))(t)[0]
	if got.Conclusion != forge.RunFailed || got.Workflow != "w.yml" || got.Branch != "wave/1" || got.SHA != sha ||
		fmt.Sprint(got.Number) != job.RunNumber {
		t.Errorf("after it failed: %+v", got)
	}
}
