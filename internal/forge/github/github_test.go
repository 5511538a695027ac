package github_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/internal/forge/github"
	"landfall/internal/forge/transport"
	"landfall/internal/giteatest"
	"landfall/internal/githubtest"
	"landfall/internal/gitremote"
	"landfall/internal/redact"
)

func must[V any](value V, err error) func(giteatest.T) V { return giteatest.Must(value, err) }

func is(t *testing.T, err, want error, words ...string) {
	t.Helper()
	if !errors.Is(err, want) || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		t.Fatalf("got %v, want %v with %q", err, want, words)
	}
}

func started(t *testing.T, files ...string) *githubtest.Repo {
	t.Parallel()
	r := githubtest.New(t).NewRepo()
	r.Commit("Start", append(files, "README.md", "app\n")...)
	r.Push()
	return r
}

func appClient(t *testing.T, s *githubtest.Server, id, pem string) forge.Client {
	return github.NewApp(s.URL, github.App{ID: id, Key: must(github.ParseKey(pem))(t)}, transport.Options{})
}

func TestRangesDiffsAndTreesAreWholePastGitHubsLimits(t *testing.T) {
	r, ctx := started(t, "old", "a file to rename\n"), t.Context()
	r.Server.Limit(func(l *githubtest.Limits) { l.ComparedCommits, l.TreeEntries = 100, 1000 })
	base := r.Head()
	r.Bulk(150, func(i int) (string, string, string) { return fmt.Sprint("Change ", i), "README.md", fmt.Sprint(i) })
	var index strings.Builder
	want, blob := []string{"old", "zzz"}, r.Git("rev-parse", "HEAD:README.md")
	for i := range 3100 {
		want = append(want, fmt.Sprintf("a/%d/b/%d", i%3, i))
		fmt.Fprintf(&index, "100644 %s\t%s\n", blob, want[len(want)-1])
	}
	slices.Sort(want)
	r.Git("mv", "old", "zzz")
	r.GitWith(index.String(), "update-index", "--index-info")
	r.Git("commit", "--quiet", "-m", "Many files")
	r.Push()
	repo := r.As(giteatest.Bot)
	if got := must(repo.Commits(ctx, forge.CommitQuery{Head: "master", Not: base}))(t); len(got) != 151 || got[0].Subject() != "Change 0" {
		t.Errorf("%d commits, from %q", len(got), got[0].Subject())
	}
	if got := must(repo.CommitDiff(ctx, r.Head()))(t); !slices.Equal(got.Paths, want) || got.Additions != 3100 {
		t.Errorf("%d paths and %d added lines, want %d paths", len(got.Paths), got.Additions, len(want))
	}
	if got := must(forge.Files(ctx, repo, r.Head()))(t); len(got) != 3102 {
		t.Errorf("%d files", len(got))
	}
}

func TestAReadThatFindsNothingNewCostsNoQuotaAndIsNeverStale(t *testing.T) {
	r, ctx := started(t), t.Context()
	repo, issue := r.As(giteatest.Bot), r.NewIssue(giteatest.Reader, "An issue", "")
	since := time.Now().Truncate(time.Hour).Add(-time.Minute)
	read := func() int {
		since = since.Add(time.Second)
		must(repo.Runs(ctx, forge.RunQuery{}))(t)
		return len(must(repo.RecentComments(ctx, since))(t)) + len(must(repo.UpdatedIssues(ctx, since))(t))
	}
	if got := []int{read(), read(), read(), r.Server.Used(giteatest.Bot)}; !slices.Equal(got, []int{1, 1, 1, 3}) {
		t.Errorf("three reads and their cost: %v", got)
	}
	r.Say(giteatest.Reader, issue, "News")
	if got := read(); got != 2 {
		t.Errorf("after a comment: %d", got)
	}
}

func TestRateLimitsAreWaitedOutOrLeftAlone(t *testing.T) {
	r, ctx := started(t), t.Context()
	repo, issue := r.As(giteatest.Bot), r.NewIssue(giteatest.Reader, "An issue", "")
	r.Server.SlowDown(1)
	if must(repo.CreateComment(ctx, issue, "Once"))(t); len(r.Said(giteatest.Bot, issue)) != 1 {
		t.Errorf("past the secondary limit: %q", r.Said(giteatest.Bot, issue))
	}
	r.Server.Limit(func(l *githubtest.Limits) { l.Quota = 3 })
	must(repo.Issue(ctx, issue))(t) // the last of the quota
	r.Server.Take()
	for range 3 {
		_, err := repo.Labels(ctx)
		is(t, err, forge.ErrUnavailable, "try again in")
	}
	if requests := r.Server.Take(); len(requests) != 1 {
		t.Errorf("it went on asking: %q", requests)
	}
	must(gitremote.New(repo.Git()).Refs(ctx))(t)
}

func TestAnAppMintsATokenPerOwnerAndRenewsIt(t *testing.T) {
	r, ctx := started(t), t.Context()
	key := r.Server.NewApp()
	client := appClient(t, r.Server, githubtest.AppID, `"`+strings.ReplaceAll(key, "\n", `\n`)+`"`)
	repo, me := client.Repo(r.Name), must(client.Me(ctx))(t)
	issue := must(repo.CreateIssue(ctx, "By the app", ""))(t)
	is(t, gitremote.New(repo.Git()).Push(ctx, gitremote.Update{Ref: "refs/landfall/x", New: r.Head()}, nil), nil)
	info, listed := must(client.Repo(forge.RepoName{Owner: giteatest.Org, Name: r.Name.Name}).Info(ctx))(t), must(client.Repos(ctx, "ACME"))(t)
	if me != (forge.User{Login: githubtest.App, App: true}) || issue.Author != me || !info.CanPush || info.IsAdmin ||
		len(listed) != 1 || len(r.Server.Minted()) != 1 {
		t.Errorf("%+v wrote %+v in %+v of %+v with %d tokens", me, issue, info, listed, len(r.Server.Minted()))
	}

	r.Server.Revoke()
	r.Server.Limit(func(l *githubtest.Limits) { l.TokenLife = time.Minute })
	must(repo.CreateComment(ctx, issue.Number, "After the token was revoked"))(t)
	must(repo.Issue(ctx, issue.Number))(t) // with a token near its end
	if minted := r.Server.Minted(); len(minted) != 3 || len(r.Said(githubtest.App, issue.Number)) != 1 || redact.Text(minted[0]) != redact.Mask {
		t.Errorf("%d tokens, which show as %s", len(minted), redact.Text(minted[0]))
	}

	_, err := client.Repo(forge.RepoName{Owner: "other", Name: "app"}).File(ctx, "master", "README.md")
	is(t, err, forge.ErrUnauthorized, "not installed for other")
	_, err = appClient(t, r.Server, "151", key).Repo(r.Name).Info(ctx)
	is(t, err, forge.ErrUnauthorized, "LANDFALL_APP_ID")
	if _, err = github.ParseKey(key[:200]); err == nil || strings.Contains(err.Error(), key[40:60]) {
		t.Errorf("half a key: %v", err)
	}
}

func TestOnlyAJobAndAnAppThatMayPushAreMarked(t *testing.T) {
	r, ctx := started(t), t.Context()
	app, issue := appClient(t, r.Server, githubtest.AppID, r.Server.NewApp()), r.NewIssue(giteatest.Reader, "An issue", "")
	must(app.Repo(r.Name).CreateComment(ctx, issue, "Hello"))(t)
	want := []forge.User{
		{Login: githubtest.App, App: true}, {Login: githubtest.Job, Actions: true}, {Login: githubtest.Parrot}, {Login: giteatest.Outsider},
	}
	for _, user := range want[1:] {
		r.Say(user.Login, issue, "Hello")
	}
	job := r.As(githubtest.Job)
	timeline := must(job.Timeline(ctx, issue))(t)
	for i, c := range must(job.Comments(ctx, issue))(t) {
		if c.Author != want[i] || timeline[i].Actor != want[i] {
			t.Errorf("%+v and %+v, want %+v", c.Author, timeline[i].Actor, want[i])
		}
	}
	if me := must(r.Server.Client(githubtest.Job).Me(ctx))(t); me != want[1] {
		t.Errorf("a job takes itself for %+v", me)
	}
	if !must(job.Info(ctx))(t).CanPush || must(r.As(githubtest.Parrot).Info(ctx))(t).CanPush ||
		len(must(r.Server.Client(githubtest.Job).Repos(ctx, giteatest.Org))(t)) != 1 {
		t.Error("a job may push and sees its repository, and the other app may not push")
	}
}

func TestAMovedIssueIsGoneButARenamedRepositoryIsNot(t *testing.T) {
	r, ctx := started(t), t.Context()
	repo, moved, kept := r.As(giteatest.Bot), r.NewIssue(giteatest.Reader, "Moved", ""), r.NewIssue(giteatest.Reader, "Kept", "")
	r.Transfer(moved, r.Server.NewRepo())
	r.Rename("renamed")
	_, err := repo.Issue(ctx, moved)
	is(t, err, forge.ErrNotFound, "moved to another repository")
	must(repo.CreateComment(ctx, kept, "Still here"))(t)
	if got := must(repo.Issue(ctx, kept))(t); got.Title != "Kept" {
		t.Errorf("%+v", got)
	}
}

func TestAMergeUsesAnAllowedStyleAndNeverAnAdminsWayPastProtection(t *testing.T) {
	r, ctx := started(t), t.Context()
	open := func(branch string) forge.Pull {
		r.Commit("Work", branch, "work")
		r.Push("HEAD:refs/heads/" + branch)
		return must(r.As(giteatest.Bot).CreatePull(ctx, branch, "master", "Work", ""))(t)
	}
	admin, first, second := r.As(giteatest.Maintainer), open("first"), open("second")
	r.AllowMerges("squash")
	is(t, admin.MergePull(ctx, first.Number, first.HeadSHA), nil)
	if merged := must(admin.Commit(ctx, "master"))(t); len(merged.Parents) != 1 || merged.Subject() != "Work (#1)" {
		t.Errorf("%+v", merged)
	}
	r.Restrict("refs/heads/master", "pull_request")
	is(t, admin.MergePull(ctx, second.Number, second.HeadSHA), forge.ErrBlocked)
	_, err := r.As(githubtest.Job).CreatePull(ctx, "first", "master", "Work", "")
	is(t, err, forge.ErrForbidden)
}

func TestTagsReleasesAndRunsReadAsRulesExpect(t *testing.T) {
	r, ctx := started(t, ".github/workflows/w.yml", "on:\n  workflow_dispatch:\n    inputs:\n      wave: {}\n"), t.Context()
	repo := r.As(giteatest.Bot)
	r.Restrict("refs/tags/v2", "update")
	is(t, repo.CreateTag(ctx, "v2", r.Head(), "Two"), forge.ErrForbidden, "bypass")
	r.Git("tag", "-m", "Inner", "inner")
	r.Git("-c", "advice.nestedTag=false", "tag", "-m", "Outer", "v1", "inner")
	r.Push("v1")
	r.Release("v1")
	if tag := must(repo.Tag(ctx, "v1"))(t); tag.Commit != r.Head() || tag.Message != "Outer\n" ||
		!slices.Equal(must(repo.ReleasedTags(ctx))(t), []string{"v1"}) {
		t.Errorf("a released tag of a tag: %+v", tag)
	}

	is(t, repo.Dispatch(ctx, "w.yml", "absent", nil), forge.ErrNotFound)
	is(t, repo.Dispatch(ctx, ".github/workflows/w.yml", "master", map[string]string{"wave": "1", "Model": "large"}), nil)
	if inputs := r.Runs()[0].Inputs; fmt.Sprint(inputs) != "map[wave:1]" {
		t.Errorf("the inputs: %v", inputs)
	}
	for i := range 60 {
		r.StartRun("ci.yml", "master").End([]string{"neutral", "cancelled", "timed_out", "success"}[i%4])
	}
	runs := must(repo.Runs(ctx, forge.RunQuery{Since: time.Now().Add(-time.Hour)}))(t)
	got := []forge.Conclusion{runs[0].Conclusion, runs[1].Conclusion, runs[2].Conclusion, runs[3].Conclusion, runs[60].Conclusion}
	if !slices.Equal(got, []forge.Conclusion{forge.RunSucceeded, forge.RunFailed, forge.RunCancelled, forge.RunSkipped, ""}) ||
		runs[60].Workflow != "w.yml" || runs[60].Branch != "master" || runs[0].Number != 60 || len(must(repo.Runs(ctx, forge.RunQuery{}))(t)) != 50 {
		t.Errorf("%v, the oldest being %+v", got, runs[60])
	}
}
