package githubtest

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/forge/github"
	"landfall/internal/forge/transport"
	"landfall/internal/giteatest"
)

func must[V any](value V, err error) func(giteatest.T) V { return giteatest.Must(value, err) }

func checked(t *testing.T) *Repo {
	if testing.Short() {
		t.Skip("needs GitHub's API description")
	}
	t.Parallel()
	return New(t).NewRepo()
}

// send makes a request that the adapter would not.
func (s *Server) send(t *testing.T, method, path, body string) {
	t.Helper()
	req := must(http.NewRequestWithContext(t.Context(), method, s.api("%s", path), strings.NewReader(body)))(t)
	req.Header.Set("Authorization", "Bearer "+Token(giteatest.Maintainer))
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	_ = resp.Body.Close()
}

// A new route fails this test until a line here has the adapter use it.
func TestEveryRouteIsHeldAgainstGitHubsDescription(t *testing.T) {
	r, ctx := checked(t), t.Context()
	done := func(errs ...error) {
		t.Helper()
		for _, err := range errs {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	empty := r.Commit("Nothing")
	base := r.Commit("Start", "large", strings.Repeat("x", 1<<20+1), ".github/workflows/w.yml", "on: workflow_dispatch\n")
	work := r.Commit("Work on #1", "work", "work")
	r.Push(base+":refs/heads/master", work+":refs/heads/topic", work+":refs/heads/gone")
	r.Push(":refs/heads/gone")
	admin, repo := r.Server.Client(giteatest.Maintainer), r.As(giteatest.Maintainer)
	app := github.NewApp(r.Server.URL, github.App{ID: AppID, Key: must(github.ParseKey(r.Server.NewApp()))(t)}, transport.Options{})

	r.Server.send(t, http.MethodGet, "/meta", "")
	for _, client := range []forge.Client{admin, app} {
		must(client.Me(ctx))(t)
		must(client.Repos(ctx, giteatest.Org))(t)
		must(client.Repos(ctx, giteatest.Member))(t)
		must(client.Repo(r.Name).Info(ctx))(t)
		must(client.Repo(r.Name).Roster(ctx))(t)
		must(client.Repo(r.Name).ConfirmsWriter(ctx, giteatest.Member))(t)
		must(client.Repo(r.Name).MissingScopes(ctx))(t)
	}

	must(repo.Refs(ctx))(t)
	must(repo.Tree(ctx, base, true))(t)
	must(repo.Tree(ctx, empty, false))(t)
	must(repo.File(ctx, base, "large"))(t)
	must(repo.CommitDiff(ctx, work))(t)
	must(repo.Commits(ctx, forge.CommitQuery{Head: work, Not: base}))(t)
	done(repo.CreateTag(ctx, "lib/v1", base, "One"), repo.SetStatus(ctx, base, forge.Status{Context: "test", State: forge.Success}))
	r.Release("lib/v1")
	must(repo.Tag(ctx, "lib/v1"))(t)
	must(repo.ReleasedTags(ctx))(t)
	done(repo.CreateTag(ctx, "lib/v2", base, "Two"), repo.CreateRelease(ctx, forge.NewRelease{Tag: "lib/v2"}))
	must(repo.Release(ctx, "lib/v2"))(t)
	must(repo.Statuses(ctx, base))(t)

	issue := must(app.Repo(r.Name).CreateIssue(ctx, "An issue", ""))(t).Number
	kept, deleted := r.Say(Job, issue, "Kept").ID, r.Say(giteatest.Reader, issue, "Deleted").ID
	done(repo.EditComment(ctx, kept, "Edited"), repo.React(ctx, kept, "eyes"), repo.DeleteComment(ctx, deleted))
	done(repo.CreateLabel(ctx, forge.Label{Name: "a/b", Color: "aabbcc"}))
	done(repo.AddLabels(ctx, issue, "a/b", "c"), repo.RemoveLabel(ctx, issue, "a/b"))
	done(repo.EditIssue(ctx, issue, forge.IssueEdit{Title: "Renamed", Assignees: []string{giteatest.Member}}))
	must(repo.Comment(ctx, kept))(t)
	must(repo.Reactions(ctx, kept))(t)
	must(repo.Comments(ctx, issue))(t)
	must(repo.RecentComments(ctx, now()))(t)
	must(repo.Labels(ctx))(t)

	pull := must(repo.CreatePull(ctx, "topic", "master", "Work", "Fixes #1"))(t).Number
	r.Git("reset", "--quiet", "--hard", base)
	r.Commit("Meanwhile, fixes #1")
	r.Push()
	done(repo.EditIssue(ctx, issue, forge.IssueEdit{Open: new(true)}), repo.UpdatePull(ctx, pull))
	review := r.Review(giteatest.Member, pull, forge.ChangesRequested, "No", giteatest.LineComment{Path: "work", Line: 1, Body: "Why?"})
	r.Dismiss(pull, review)
	must(repo.Reviews(ctx, pull))(t)
	must(repo.ReviewComments(ctx, pull, review))(t)
	r.StartCheck(work, "test").End("failure", "It failed")
	checks := must(repo.Checks(ctx, work))(t)
	must(repo.CheckLog(ctx, checks[0]))(t)
	if byJobs := must(r.As(Job).Checks(ctx, work))(t); !slices.Equal(byJobs, checks) {
		t.Errorf("without the permission for checks: got %+v, want %+v", byJobs, checks)
	}
	r.RequireChecks("gone", true, "test")
	r.Push(work + ":refs/heads/gone")
	must(repo.MergeRules(ctx, "gone"))(t)
	done(repo.MergePull(ctx, pull, must(repo.Pull(ctx, pull))(t).HeadSHA))
	must(repo.Pulls(ctx, forge.PullQuery{}))(t)
	must(repo.MergedBy(ctx, must(repo.Pull(ctx, pull))(t).MergeSHA))(t)
	must(repo.NewestIssues(ctx))(t)
	must(repo.Issues(ctx, forge.IssueQuery{Label: "c"}))(t)
	must(repo.Issue(ctx, issue))(t)
	must(repo.Timeline(ctx, issue))(t)

	done(repo.Dispatch(ctx, "w.yml", "master", nil))
	r.Runs()[0].End("failure")
	r.SetWorkflowState("w.yml", "disabled_inactivity")
	if !must(repo.WorkflowState(ctx, "w.yml"))(t).Idle {
		t.Error("the workflow should be idle")
	}
	must(repo.Runs(ctx, forge.RunQuery{}))(t)

	done(repo.SaveHook(ctx, 0, r.Server.URL+"/old", "secret"))
	done(repo.SaveHook(ctx, must(repo.Hooks(ctx, ""))(t)[0].ID, r.Server.URL+"/new", "secret"))
	org := NewClient(r.Server.URL, Token(giteatest.Maintainer)).OwnerHooks(giteatest.Org)
	done(org.SaveHook(ctx, 0, r.Server.URL+"/old", "secret"))
	done(org.SaveHook(ctx, must(org.Hooks(ctx, ""))(t)[0].ID, r.Server.URL+"/new", "secret"))
	_, _ = app.Repo(r.Name).Hooks(ctx, "") // it may see only its own
	must(repo.Protection(ctx, "master"))(t)
	done(repo.Protect(ctx, "landfall/ledger", App), repo.Protect(ctx, "landfall/ledger", giteatest.Bot))
	must(repo.Protection(ctx, "landfall/ledger"))(t)
	r.Server.locked(func() { r.rulesets[1].Name = "Renamed by hand" })
	must(repo.Protection(ctx, "landfall/ledger"))(t)
	r.Server.DropUsersFromRulesets()
	_ = repo.Protect(ctx, "other", giteatest.Bot) // which takes its ruleset away again

	r.Server.locked(func() {
		if len(r.Server.checks.unserved) > 0 {
			t.Errorf("never checked: %q", slices.Sorted(maps.Keys(r.Server.checks.unserved)))
		}
	})
}

func TestWhatDepartsFromGitHubsDescriptionIsCaught(t *testing.T) {
	r := checked(t)
	s, repo := r.Server, "/repos/"+r.Name.String()
	var answer reply
	s.route("GET ~/milestones/{number}", "", func(*call) reply { return answer })
	s.route("GET ~/invented", "", func(*call) reply { return noContent() })
	caught := func(want string) {
		t.Helper()
		faults := strings.Join(s.takeFaults(), "\n")
		if !strings.Contains(faults, want) || want == "" && faults != "" {
			t.Errorf("got %q, want %q", faults, want)
		}
	}
	for _, tt := range []struct{ method, path, body, want string }{
		{"POST", "/issues", `{"title": "Sound"}`, ""},
		{"POST", "/issues", `{"body": "No title"}`, `"title" is missing`},
		{"POST", "/issues", `{"title": "Odd", "state": "open"}`, `"state" is unsupported`},
		{"GET", "/issues?state=any", "", "not one of the allowed values"},
		{"GET", "/issues?limit=5", "", `no parameter "limit"`},
		{"GET", "/invented", "", "no such operation"},
		{"GET", "/forks", "", "no such route"},
	} {
		s.send(t, tt.method, repo+tt.path, tt.body)
		caught(tt.want)
	}
	for want, given := range map[string]reply{
		"":                              ok(object{"number": 1, "creator": nil, "state": "open", "created_at": now()}),
		"no status 201":                 created(object{}),
		"must be an integer":            ok(object{"number": "1"}),
		"not nullable":                  ok(object{"title": nil}),
		"not one of the allowed values": ok(object{"state": "done"}),
		"date-time":                     ok(object{"created_at": "today"}),
		`"username" is unsupported`:     ok(object{"creator": object{"username": "ann"}}),
	} {
		s.locked(func() { answer = given })
		s.send(t, http.MethodGet, repo+"/milestones/1", "")
		caught(want)
	}
	for want, payload := range map[string]object{
		"no webhook issues-label-updated": {"action": "label_updated"},
		`"index" is unsupported`:          {"action": "closed", "issue": object{"index": 1}},
	} {
		s.locked(func() { r.deliver("issues", s.accounts[Token(Job)], payload) })
		caught(want)
	}
}
