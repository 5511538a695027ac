package github_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/forge/github"
	"landfall/internal/forge/transport"
	"landfall/internal/giteatest"
	"landfall/internal/githubtest"
	"landfall/internal/gitremote"
)

func TestSpamAndAnUnknownNodePassAndOtherRefusalsLast(t *testing.T) {
	r, ctx := started(t), t.Context()
	issue := r.NewIssue(giteatest.Reader, "An issue", "")
	for _, refusal := range []githubtest.Refusal{githubtest.Spam(), githubtest.UnknownNode()} {
		for name, write := range map[string]func(forge.Repo) error{
			"close":  func(repo forge.Repo) error { return repo.EditIssue(ctx, issue, forge.IssueEdit{Open: new(false)}) },
			"label":  func(repo forge.Repo) error { return repo.AddLabels(ctx, issue, "bug") },
			"tag":    func(repo forge.Repo) error { return repo.CreateTag(ctx, "v1", r.Head(), "One") },
			"update": func(repo forge.Repo) error { return repo.UpdatePull(ctx, issue) },
		} {
			r.Server.RefuseWrites(refusal)
			err := write(r.As(giteatest.Bot))
			if !forge.Passing(err) || errors.Is(err, forge.ErrInvalid) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	r.Server.RefuseWrites(githubtest.UnknownNode())
	r.Say(giteatest.Bot, issue, "Once")
	if said := r.Said(giteatest.Bot, issue); len(said) != 1 {
		t.Errorf("after an unknown node: %q", said)
	}
	_, err := r.As(giteatest.Bot).CreateComment(ctx, issue, " ")
	is(t, err, forge.ErrInvalid, "cannot be blank")
}

func TestAPushThatGitHubFailsInPassingIsNotRefused(t *testing.T) {
	r := started(t)
	remote, update := gitremote.New(r.As(giteatest.Bot).Git()), gitremote.Update{Ref: "refs/landfall/x", New: r.Head()}
	r.Server.FailPushes(githubtest.PushFailure, githubtest.WorkflowTimeout, "push declined due to repository rule violations")
	is(t, remote.Push(t.Context(), update, nil), forge.ErrUnavailable, "fatal error in commit_refs")
	is(t, remote.Push(t.Context(), update, nil), forge.ErrUnavailable, "due to timeout")
	is(t, remote.Push(t.Context(), update, nil), gitremote.ErrRefused, "rule violations")
	is(t, remote.Push(t.Context(), update, nil), nil)
	update.Ref = "refs/landfall/y"
	is(t, gitremote.New(r.As(giteatest.Reader).Git()).Push(t.Context(), update, nil), gitremote.ErrRefused, "denied to")
}

func TestARulesetThatDropsItsUserIsTakenBack(t *testing.T) {
	r, ctx := started(t), t.Context()
	const ledger = "landfall/ledger"
	admin := r.As(giteatest.Maintainer)
	r.Server.NewApp()
	r.Server.DropUsersFromRulesets()
	is(t, admin.Protect(ctx, ledger, giteatest.Bot), forge.ErrInvalid, "without "+giteatest.Bot, "a team")
	is(t, gitremote.New(r.As(giteatest.Bot).Git()).Push(ctx, gitremote.Update{Ref: "refs/heads/" + ledger, New: r.Head()}, nil), nil)

	is(t, admin.Protect(ctx, ledger, githubtest.App), nil)
	is(t, admin.Protect(ctx, ledger, giteatest.Bot), forge.ErrInvalid)
	if p := must(admin.Protection(ctx, ledger))(t); !slices.Equal(p.Pushers, []string{githubtest.App}) {
		t.Errorf("the ruleset that was there: %+v", p)
	}
	r.Server.WithholdRulesets()
	if p := must(admin.Protection(ctx, "master"))(t); p.Access != forge.AccessWriters {
		t.Errorf("on a plan with no rulesets: %+v", p)
	}
}

func TestWritesAreSpacedOnceTheServerAnnouncesLimits(t *testing.T) {
	r, ctx := started(t), t.Context()
	repo, issue := r.As(giteatest.Bot), r.NewIssue(giteatest.Reader, "An issue", "")
	r.Server.Limit(func(l *githubtest.Limits) { l.Quota = 5000 })
	var writers sync.WaitGroup
	for i := range 5 {
		writers.Go(func() { _, _ = repo.CreateComment(ctx, issue, fmt.Sprint("Comment ", i)) })
	}
	writers.Wait()
	if said := r.Said(giteatest.Bot, issue); len(said) != 5 || r.Server.Hurried() > 0 {
		t.Errorf("%d comments, and %d writes came too fast", len(said), r.Server.Hurried())
	}
}

// stray answers one request in GitHub's place.
type stray struct {
	at, seen, status int
	words            string
}

func (s *stray) RoundTrip(req *http.Request) (*http.Response, error) {
	s.seen++
	if s.seen != s.at {
		return http.DefaultTransport.RoundTrip(req)
	}
	answer := httptest.NewRecorder()
	answer.Header().Set("Content-Type", "application/json")
	answer.WriteHeader(s.status)
	_, _ = fmt.Fprintf(answer, `{"message": %q, "documentation_url": ""}`, s.words)
	return answer.Result(), nil
}

// The stray answers have the shape of GitHub's own, so that only their words tell them apart.
func TestAStrayRefusalNeverBecomesAnAnswer(t *testing.T) {
	r, ctx := started(t, "a", "a"), t.Context()
	r.Push("HEAD:refs/heads/base")
	r.Commit("Work")
	r.Push()
	admin, head := r.As(giteatest.Maintainer), r.Head()
	pull := must(admin.CreatePull(ctx, "master", "base", "Work", ""))(t).Number
	r.StartRun("ci.yml", "master")
	is(t, admin.Protect(ctx, "landfall/ledger", giteatest.Bot), nil)
	r.Restrict("refs/heads/base", "pull_request")

	type call func(forge.Client, forge.Repo) (any, error)
	byAdmin := map[string]call{
		"repos":    func(c forge.Client, _ forge.Repo) (any, error) { return c.Repos(ctx, giteatest.Org) },
		"refs":     func(_ forge.Client, repo forge.Repo) (any, error) { return repo.Refs(ctx) },
		"commit":   func(_ forge.Client, repo forge.Repo) (any, error) { return repo.Commit(ctx, head) },
		"tree":     func(_ forge.Client, repo forge.Repo) (any, error) { return repo.Tree(ctx, head, true) },
		"statuses": func(_ forge.Client, repo forge.Repo) (any, error) { return repo.Statuses(ctx, head) },
		"pulls":    func(_ forge.Client, repo forge.Repo) (any, error) { return repo.Pulls(ctx, forge.PullQuery{}) },
		"runs":     func(_ forge.Client, repo forge.Repo) (any, error) { return repo.Runs(ctx, forge.RunQuery{}) },
		"ruleset":  func(_ forge.Client, repo forge.Repo) (any, error) { return repo.Protection(ctx, "landfall/ledger") },
		"branch":   func(_ forge.Client, repo forge.Repo) (any, error) { return repo.Protection(ctx, "base") },
		"unlabel": func(_ forge.Client, repo forge.Repo) (any, error) {
			is(t, admin.AddLabels(ctx, pull, "bug"), nil)
			err := repo.RemoveLabel(ctx, pull, "bug")
			return r.Issue(pull).Labels, err
		},
		"delete": func(_ forge.Client, repo forge.Repo) (any, error) {
			id := r.Say(giteatest.Bot, pull, "Hello").ID
			err := repo.DeleteComment(ctx, id)
			_, readErr := admin.Comment(ctx, id)
			return readErr == nil, err
		},
	}
	byJob := map[string]call{"info": func(_ forge.Client, repo forge.Repo) (any, error) { return repo.Info(ctx) }}
	for login, calls := range map[string]map[string]call{giteatest.Maintainer: byAdmin, githubtest.Job: byJob} {
		for name, do := range calls {
			through := func(s *stray) (any, error) {
				client := github.New(r.Server.URL, transport.Options{
					Token: func(context.Context) (string, error) { return githubtest.Token(login), nil },
					Base:  s, Retry: transport.Retry{Backoff: time.Millisecond},
				})
				return do(client, client.Repo(r.Name))
			}
			healthy := &stray{}
			want := fmt.Sprint(must(through(healthy))(t))
			for at := 1; at <= healthy.seen; at++ {
				for _, status := range []int{403, 404, 409, 422} {
					got, err := through(&stray{at: at, status: status, words: http.StatusText(status)})
					if err == nil && fmt.Sprint(got) != want || status != 404 && errors.Is(err, forge.ErrNotFound) {
						t.Errorf("%s, with %d for request %d: %.200v, %v", name, status, at, fmt.Sprint(got), err)
					}
				}
			}
		}
	}
}
