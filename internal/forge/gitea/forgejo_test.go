package gitea_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

// The mock answers as Forgejo's source does, where that differs from Gitea.
func TestForgejosDifferences(t *testing.T) {
	t.Parallel()
	const repoPath = "/api/v1/repos/acme/app"
	mux, saved := http.NewServeMux(), make(chan string, 1)
	for pattern, reply := range map[string]string{
		"/api/v1/version":                           `{"version": "11.0.1+gitea-1.22.0"}`,
		repoPath + "/issues/1/comments":             `[{"id": 1, "issue_url": "/acme/app/issues/1", "user": {"id": -2, "login": "forgejo-actions"}}]`,
		repoPath + "/raw/.forgejo/workflows/ci.yml": "on: workflow_dispatch",
		repoPath + "/actions/tasks": `{"total_count": 1, "workflow_runs": [{"id": 4, "name": "test", "head_branch": "main", "run_number": 3,
			"event": "push", "status": "failure", "workflow_id": "ci.yml", "url": "https://elsewhere.example.com/acme/app/actions/runs/3"}]}`,
		repoPath + "/hooks": `[{"id": 1, "type": "forgejo", "active": true, "config": {"url": "https://bot.example.com/webhook"}, "events": ["push", "create",
			"delete", "release", "issues", "issue_label", "issue_comment", "pull_request", "pull_request_sync",
			"pull_request_review_rejected", "pull_request_comment"]}]`,
	} {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Total-Count", "1")
			_, _ = io.WriteString(w, reply)
		})
	}
	mux.HandleFunc("POST "+repoPath+"/actions/workflows/{file}/dispatches", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusInternalServerError)
	})
	mux.HandleFunc("GET "+repoPath+"/raw/", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNotFound)
		_, _ = io.WriteString(w, `{"message": "The target couldn't be found.", "errors": []}`)
	})
	mux.HandleFunc("POST "+repoPath+"/hooks", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		saved <- string(body)
	})
	mock{ServeMux: mux}.reply("/", http.StatusNotFound, `{"message": "The target couldn't be found."}`)
	server := httptest.NewServer(mux)
	defer server.Close()
	repo, ctx := giteatest.NewClient(server.URL, "token").Repo(forge.RepoName{Owner: "acme", Name: "app"}), t.Context()

	if author := giteatest.Must(repo.Comments(ctx, 1))(t)[0].Author; !author.Actions {
		t.Errorf("a job's user: %+v", author)
	}
	if run := giteatest.Must(repo.Runs(ctx, forge.RunQuery{}))(t)[0]; run.Conclusion != forge.RunFailed ||
		run.URL != server.URL+"/acme/app/actions/runs/3" {
		t.Errorf("a run: %+v", run)
	}
	absent, present := repo.Dispatch(ctx, "absent.yml", "main", nil), repo.Dispatch(ctx, "ci.yml", "main", nil)
	if !errors.Is(absent, forge.ErrNotFound) || !errors.Is(present, forge.ErrUnclear) {
		t.Errorf("500 for an absent workflow is %v, and for a present one %v", absent, present)
	}
	if hooks := giteatest.Must(repo.Hooks(ctx, ""))(t); len(hooks) != 1 || len(hooks[0].Missing) > 0 {
		t.Errorf("a hook without the events that only Gitea has: %+v", hooks)
	}
	if err := repo.SaveHook(ctx, 0, "https://bot.example.com/webhook", "secret"); err != nil || !strings.Contains(<-saved, `"action_run_failure"`) {
		t.Errorf("a new hook lacks Forgejo's run events: %v", err)
	}
}
