package bot_test

import (
	"slices"
	"strings"
	"testing"

	"landfall/bot"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const twoJobs = `on: [push, workflow_dispatch]
jobs:
  build: {runs-on: ubuntu-latest, steps: [{run: make}]}
  test: {runs-on: ubuntu-latest, needs: build, steps: [{run: make test}]}
`

func TestAFailedWorkflowGetsAnIssueThoughItsEventsAreMissed(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	runner, proxy := r.NewRunner(), r.Server.NewProxy(t)
	b := newBot(proxy.URL, r.Server.Token(giteatest.Bot))
	want := func(b *bot.Bot, open bool, count string) {
		t.Helper()
		giteatest.Must(b.Handle(t.Context(), r.Name))(t)
		issues := giteatest.Must(r.As(giteatest.Maintainer).Issues(t.Context(), forge.IssueQuery{}))(t)
		if len(issues) != 1 || issues[0].Open != open || !strings.HasPrefix(issues[0].Title, "[auto-failure:workflow:ci.yml]") ||
			!strings.Contains(issues[0].Body, "Count: "+count+"\n") {
			t.Fatalf("want one issue, open %t, with the count %s; got %+v", open, count, issues)
		}
	}
	run := func(branch string, results ...string) {
		r.Commit("Work")
		r.Push("HEAD:refs/heads/" + branch)
		for _, result := range results {
			awaitJob(t, runner).End(result)
		}
	}
	r.Write(".landfall.yml", "failures: {watch: true}", ".gitea/workflows/ci.yml", twoJobs)
	run("master", "success", "failure")
	run("topic", "success", "failure")
	run("master", "success", "cancelled")
	run("master", "success", "failure")
	want(b, true, "2")

	proxy.Take()
	want(b, true, "2")
	if asked := proxy.Take(); len(asked) > 4 || slices.ContainsFunc(asked, func(request string) bool { return !strings.HasPrefix(request, "GET") }) {
		t.Errorf("an idle pass asked %q", asked)
	}

	run("master", "success")
	want(b, true, "2") // the second job still waits for a runner
	awaitJob(t, runner).End("success")
	want(b, false, "2")

	// A relapse, as a CI step sees it: with a job's own token, and no memory.
	run("master", "success", "failure")
	run("topic")
	want(newBot(r.Server.URL, awaitJob(t, runner).Token), true, "3")
	r.SetOpen(1, false)
	want(b, false, "3")
}
