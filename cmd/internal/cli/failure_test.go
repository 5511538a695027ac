package cli_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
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
	for _, want := range []string{
		"A person's note.", "Count: 2", "First seen", "Last seen", "````text\nstart\n", "left out", "fixes #1 [redacted]\n````",
	} {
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
	if maintainer.CreateLabel(t.Context(), forge.Label{Name: "wontfix", Color: "ffffff"}) != nil ||
		maintainer.AddLabels(t.Context(), 2, "wontfix") != nil {
		t.Fatal("the label could not be set")
	}
	runFailure(t, r, "report").Want(t, 0, "wontfix")
	if issue := r.Issue(2); issue.Open || !strings.Contains(issue.Body, "Count: 4") {
		t.Errorf("the issue is %+v", issue)
	}
}

func TestRacingReportersLeaveOneOpenIssueAndLoseNoCount(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	const expired = "refs/landfall/failures/other/1700000000-AAAAAA"
	r.Commit("start")
	r.Push("master", "master:"+expired)
	results := make([]clitest.Result, 4)
	var wg sync.WaitGroup
	for i := range results {
		wg.Go(func() { results[i] = runFailure(t, r, "report", "--message", fmt.Sprint("from ", i)) })
	}
	wg.Wait()
	said := ""
	for _, result := range results {
		said += result.Want(t, 0, "#1 ").Stdout
	}
	if strings.Count(said, "Opened #1") != 1 {
		t.Errorf("the reporters said\n%s", said)
	}
	open := giteatest.Must(r.As(giteatest.Maintainer).Issues(t.Context(), forge.IssueQuery{OpenOnly: true}))(t)
	if len(open) != 1 || !strings.HasPrefix(open[0].Title, "[auto-failure:backup:timeout]") || !strings.Contains(open[0].Body, "Count: 4\n") {
		t.Fatalf("the open issues are %+v", open)
	}
	if r.Ref(expired) != "" {
		t.Error("an expired entry is still in the journal")
	}

	proxy := r.Server.NewProxy(t)
	through := func(verb string, decide func(req *http.Request) giteatest.Fault) clitest.Result {
		proxy.SetFaults(decide)
		return clitest.Run(t, r.Dir, append(r.Env(giteatest.Bot), "LANDFALL_URL="+proxy.URL), "failure", verb, "--subsystem=backup", "--kind=timeout")
	}

	// A reporter is so slow that another comes and goes between its read and its write.
	var overtake sync.Once
	through("report", func(req *http.Request) giteatest.Fault {
		if req.Method == http.MethodPatch {
			overtake.Do(func() { runFailure(t, r, "report") })
		}
		return giteatest.Pass
	}).Want(t, 0, "seen 6 times")

	// The reply to a close is lost, and a person reopens the issue before the close is repeated.
	var lost, answered atomic.Bool
	through("resolve", func(req *http.Request) giteatest.Fault {
		if req.Method == http.MethodPatch && !lost.Swap(true) {
			return giteatest.LoseReply
		}
		if lost.Load() && !answered.Swap(true) {
			r.SetOpen(1, true)
		}
		return giteatest.Pass
	}).Want(t, 0)
	if issue := r.Issue(1); !issue.Open || !strings.Contains(issue.Body, "Count: 6\n") {
		t.Errorf("the issue is %+v", issue)
	}
}

func TestARedBaselineHasAnIssueUntilAWaveProvesTheBase(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof+"failures: {watch: true}\n", "src/b/b.txt", "broken\n")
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
	if issue := baseline(1); !issue.Open || !strings.HasPrefix(issue.Title, "[auto-failure:baseline:master]") ||
		!strings.Contains(issue.Body, "Count: 1\n") {
		t.Fatalf("the issue is %+v", issue)
	}
	h.Commit("Mend the base", "src/b/b.txt", "b\n")
	h.Push()
	h.ask(giteatest.Maintainer, wave, "/retry")
	if issue := baseline(0); issue.Open {
		t.Errorf("the issue is %+v", issue)
	}
}
