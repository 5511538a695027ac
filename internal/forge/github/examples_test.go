package github_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/githubtest"
	"landfall/internal/githubtest/openapi"
)

// The stand-in sends only the fields that the adapter reads. GitHub's examples have them all.
func TestGitHubsOwnExampleRepliesAreRead(t *testing.T) {
	if testing.Short() {
		t.Skip("needs GitHub's API description")
	}
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		op, err := openapi.Find(r.Method, strings.TrimPrefix(r.URL.EscapedPath(), "/api/v3"))
		var status int
		var body []byte
		if err == nil {
			status, body, err = op.Example()
		}
		if err != nil {
			t.Errorf("%s: %v", r.URL, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	ctx, client := t.Context(), githubtest.NewClient(server.URL, "token")
	repo := client.Repo(forge.RepoName{Owner: "octocat", Name: "Hello-World"})
	holds := func(value any, err error) func(string) {
		return func(want string) {
			t.Helper()
			got := fmt.Sprintf("%+v", value)
			if err != nil || !strings.Contains(got, want) {
				t.Errorf("got %.700s, %v\nwant %q in it", got, err, want)
			}
		}
	}
	holds(client.Me(ctx))("Login:octocat")
	holds(client.Repos(ctx, "octocat"))("Name:octocat/Hello-World DefaultBranch:master")
	holds(repo.Info(ctx))("DefaultBranch:master Archived:false Mirror:true")
	holds(repo.Roster(ctx))("Writers:[octocat]")
	holds(repo.ConfirmsWriter(ctx, "octocat"))("true")
	holds(repo.Refs(ctx))("refs/heads/feature-b:612077ae")
	holds(repo.Commits(ctx, forge.CommitQuery{Head: "master"}))("Message:Fix all the bugs Authored:2011-04-14")
	holds(repo.Commits(ctx, forge.CommitQuery{Head: "topic", Not: "master", Limit: 1}))("[{SHA:6dcb09b5")
	holds(repo.CommitDiff(ctx, "master"))("Paths:[file1.txt] Additions:104 Deletions:4")
	holds(repo.Tree(ctx, "master", false))("Mode:040000 Folder:true")
	holds(repo.ReleasedTags(ctx))("[v1.0.0]")
	holds(repo.Statuses(ctx, "master"))("Context:continuous-integration/jenkins State:success")
	holds(repo.Issue(ctx, 1347))("Number:1347 Title:Found a bug")
	holds(repo.UpdatedIssues(ctx, time.Time{}))("Open:true IsPull:true Merged:false Comments:0 Labels:[bug] Assignees:[octocat]")
	holds(repo.Timeline(ctx, 1))("ID:1130876857 Kind:commented Actor:{Login:octocat")
	holds(repo.RecentComments(ctx, time.Time{}))("ID:1 Issue:1347 OnPull:false")
	holds(repo.CreateComment(ctx, 1, "Hello"))("Body:Me too Created:2011-04-14")
	holds(repo.Reactions(ctx, 1))("Content:heart")
	holds(repo.Labels(ctx))("Name:bug Color:f29513")
	holds(repo.Pull(ctx, 1))("Base:master Head:new-topic Fork:false")
	holds(repo.Pulls(ctx, forge.PullQuery{}))("MergeSHA:e5bd3914")
	holds(repo.Reviews(ctx, 1))("State:approved Dismissed:false Body:Here is the body for the review. Commit:ecdd80bb")
	holds(repo.ReviewComments(ctx, 1, 42))("Path:file1.txt Line:2 Removed:false")
	holds(repo.Checks(ctx, "master"))("Name:mighty_readme Context:mighty_readme State:success")
	holds(repo.MergeRules(ctx, "master"))("Protected:true")
	holds(repo.Runs(ctx, forge.RunQuery{}))("Number:562 Workflow:build.yml")
	holds(repo.Hooks(ctx, ""))("URL:https://example.com/webhook Active:true Inherited:false")
	holds(repo.Protection(ctx, "master"))(fmt.Sprint("Access:", forge.AccessProtected))
}
