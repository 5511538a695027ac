package cli_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

func runFailure(t *testing.T, r *giteatest.Repo, verb string, more ...string) clitest.Result {
	return clitest.Run(t, r.Dir, r.Env(giteatest.Bot), append([]string{"failure", verb, "--subsystem", "backup", "--kind", "timeout"}, more...)...)
}

func TestAFailureIssueIsOpenedCountedClosedAndReopened(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	r.NewIssue(giteatest.Outsider, "[auto-failure:backup:timeout] mine now", "")
	runFailure(t, r, "resolve").Want(t, 0, "no issue is open")
	runFailure(t, r, "report", "--dry-run").Want(t, 0, "Would open")
	runFailure(t, r, "report", "--kind", "a:b").Want(t, 2, "not a name")
	runFailure(t, r, "report", "--message", "first").Want(t, 0, "Opened #2")

	note := "A person's note.\n\n" + r.Issue(2).Body
	if err := r.As(giteatest.Maintainer).EditIssue(t.Context(), 2, forge.IssueEdit{Title: "Backups hang", Body: &note}); err != nil {
		t.Fatal(err)
	}
	r.Write("log", "\ufeff\x1b[31mstart\r\n"+strings.Repeat("noise\r\n", 20_000)+"```\r\n@maintainer fixes #1 "+r.Server.Token(giteatest.Bot))
	runFailure(t, r, "report", "--kind", "Timeout", "--message-file", "log", "--json").Want(t, 0, `"action": "counted"`, `"count": 2`)
	issue := r.Issue(2)
	for _, want := range []string{"A person's note.", "Count: 2", "First seen", "Last seen", "````text\nstart\n", "left out", "fixes #1 [redacted]\n````"} {
		if !strings.Contains(issue.Body, want) || issue.Title != "Backups hang" {
			t.Errorf("%q is missing from %q, %.700q", want, issue.Title, issue.Body)
		}
	}
	if timeline := giteatest.Must(r.As(giteatest.Maintainer).Comments(t.Context(), 2))(t); len(timeline) > 0 {
		t.Errorf("repeats made comments: %v", timeline)
	}

	runFailure(t, r, "resolve").Want(t, 0, "Closed #2")
	r.SetOpen(2, true)
	runFailure(t, r, "resolve").Want(t, 0, "a person has reopened")
	r.SetOpen(2, false)
	runFailure(t, r, "report").Want(t, 0, "Reopened #2")
	r.SetOpen(2, false)
	maintainer := r.As(giteatest.Maintainer)
	if maintainer.CreateLabel(t.Context(), forge.Label{Name: "wontfix", Color: "ffffff"}) != nil || maintainer.AddLabels(t.Context(), 2, "wontfix") != nil {
		t.Fatal("the label could not be set")
	}
	runFailure(t, r, "report").Want(t, 0, "wontfix")
	if issue := r.Issue(2); issue.Open || !strings.Contains(issue.Body, "Count: 4") {
		t.Errorf("the issue is %+v", issue)
	}
}

func TestRacingReportersLeaveOneOpenIssue(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	results := make([]clitest.Result, 6)
	var wg sync.WaitGroup
	for i := range results {
		wg.Go(func() { results[i] = runFailure(t, r, "report", "--message", fmt.Sprint("from ", i)) })
	}
	wg.Wait()
	for _, result := range results {
		result.Want(t, 0, "#1 ")
	}
	open := giteatest.Must(r.As(giteatest.Maintainer).Issues(t.Context(), forge.IssueQuery{OpenOnly: true}))(t)
	if len(open) != 1 || !strings.HasPrefix(open[0].Title, "[auto-failure:backup:timeout]") {
		t.Fatalf("the open issues are %+v", open)
	}
}

func TestARedBaselineHasAnIssueUntilAWaveProvesTheBase(t *testing.T) {
	t.Parallel()
	h := newHarbour(t, unitProof+"failures: {watch: true}\n", "src/b/b.txt", "broken\n")
	wave := h.need("- src/a/")
	baseline := func(code int) forge.Issue {
		t.Helper()
		h.wave(giteatest.Maintainer, "claim", wave, "--agent", "laptop").Want(t, 0)
		h.wave(giteatest.Maintainer, "prove", wave, "--baseline").Want(t, code)
		h.pass()
		h.settled()
		return h.Issue(wave + 1)
	}
	h.ask(giteatest.Maintainer, wave, "/admit")
	if issue := baseline(1); !issue.Open || !strings.HasPrefix(issue.Title, "[auto-failure:baseline:master]") || !strings.Contains(issue.Body, "Count: 1\n") {
		t.Fatalf("the issue is %+v", issue)
	}
	h.Commit("Mend the base", "src/b/b.txt", "b\n")
	h.Push()
	h.ask(giteatest.Maintainer, wave, "/retry")
	if issue := baseline(0); issue.Open {
		t.Errorf("the issue is %+v", issue)
	}
}
