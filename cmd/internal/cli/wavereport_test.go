package cli_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/giteatest"
)

// report returns an issue's one report comment, and checks its label.
func (h *botRepo) report(issue int, unverified bool) string {
	h.t.Helper()
	found := slices.DeleteFunc(h.Said(giteatest.Bot, issue), func(body string) bool { return !strings.Contains(body, "### Verification") })
	if len(found) != 1 || h.Issue(issue).HasLabel("wave/unverified") != unverified {
		h.t.Fatalf("%d reports and the labels %q:\n%s", len(found), h.Issue(issue).Labels, h.said(issue))
	}
	return found[0]
}

func (h *botRepo) admitted(objective, scope, verification string) int {
	h.t.Helper()
	issue := h.NewIssue(giteatest.Maintainer, "Work on "+scope, "### Objective\n"+objective+"\n### Scope\n"+scope+"\n### Verification\n"+verification)
	h.wave(giteatest.Bot, "admit", issue).Want(h.t, 0)
	return issue
}

func TestAReportFromAdmissionToALateProof(t *testing.T) {
	t.Parallel()
	h := newBotRepo(t, unitProof+"waves: {shared: [CHANGES]}\n",
		".gitea/workflows/ci.yml", "on: push\njobs:\n  ci:\n    runs-on: ubuntu-latest\n    steps: [{run: 'true'}]\n")
	h.API(giteatest.Maintainer, http.MethodPost, "/branch_protections", giteatest.JSON{
		"rule_name": "landfall/ledger", "enable_push": true, "enable_push_whitelist": true, "push_whitelist_usernames": []string{giteatest.Bot},
	}, nil)
	a, b := h.admitted("Do it.", "src/a/", "- proof:unit\n- It looks right"), h.admitted("Do it.", "src/b/", "- proof:unit")
	log := h.NewIssue(giteatest.Maintainer, "Log", "")
	h.holds(h.ask(giteatest.Member, log, "/report"), "has no wave")
	// A writer who cannot push to the ledger has the bot do it.
	asked := make(chan clitest.Result, 1)
	go func() { asked <- h.wave(giteatest.Member, "report", a) }()
	giteatest.Await(t, "the slash command", func() bool { return slices.Contains(h.Said(giteatest.Member, a), "/report") })
	h.pass()
	(<-asked).Want(t, 0, "### Admission")
	h.holds(h.report(a, false), "is approved: 2 not run; no file changed")
	h.wave(giteatest.Reader, "report", b).Want(t, 0, "### Admission", "was not refreshed")

	// Both ride in one push, and Gitea closes their issues before the bot looks.
	ours := h.Commit(fmt.Sprintf("Do a\n\nFixes #%d", a), "src/a/a.txt", "new\n", "CHANGES", "a\n")
	h.Commit(fmt.Sprintf("Do b\n\nFixes #%d", b), "src/b/b.txt", "new\n", "CHANGES", "a\nb\n")
	h.Push()
	giteatest.Await(t, "Gitea to close the issue", func() bool { return !h.Issue(b).Open })
	h.pass()
	comment := h.report(a, true)
	h.holds(comment, "landed, unverified: 2 not run", "Touched: `CHANGES`, `src/a/a.txt`\n", fmt.Sprint("Wave #", b), "both touched `CHANGES`")
	if strings.Contains(comment, "Do b") || strings.Contains(comment, "passed") {
		t.Errorf("the report claims too much:\n%s", comment)
	}

	h.Git("checkout", "--quiet", ours)
	var job *giteatest.Job
	runner := h.NewRunner()
	giteatest.Await(t, "a job", func() bool { job = runner.Take(); return job != nil })
	inJob := func(args ...string) clitest.Result {
		return clitest.Run(t, h.Dir, append(h.Env(giteatest.Bot), "LANDFALL_TOKEN="+job.Token), append([]string{"wave"}, args...)...)
	}
	inJob("prove", fmt.Sprint(a)).Want(t, 0)
	h.restart()
	h.pass()
	h.holds(h.report(a, true), "1 not run, 1 passed", "| passed | `Actions job` |")
	h.ask(giteatest.Maintainer, a, "/attest 2")
	h.holds(h.report(a, false), "landed, verified", "attested by `maintainer`")
	h.Git("fetch", "--quiet", "origin", "landfall/ledger")
	h.holds(h.report(a, false), h.Git("show", fmt.Sprintf("FETCH_HEAD:reports/ADMIT-wave-%d.md", a)))

	waiting := h.need("src/c/", fmt.Sprint("### After\n#", log))
	h.wave(giteatest.Bot, "dispatch", waiting).Want(t, 0)
	for range 2 {
		inJob("report", "--since", "7d", "--post", fmt.Sprint(log)).
			Want(t, 0, "2 landed (1 unverified), 1 queued", fmt.Sprintf("waits for #%d to close", log))
	}
	if n := strings.Count(strings.Join(h.Said("gitea-actions", log), ""), "### Landed"); n != 1 {
		t.Errorf("%d digests were posted", n)
	}
	h.wave(giteatest.Reader, "report", 0, "--since", "2999-01-01").Want(t, 0, ": 1 queued.")
	h.settled()
}

func TestAWrongCallOfReport(t *testing.T) {
	t.Parallel()
	for args, says := range map[string]string{
		"": "--since 24h", "1 --since 1h": "--post", "--post 1": "give --since", "--since yesterday": "24h, 7d",
		"--since -1h": "24h, 7d", "one": "not an issue",
	} {
		clitest.Run(t, t.TempDir(), nil, append([]string{"wave", "report"}, strings.Fields(args)...)...).Want(t, 2, says)
	}
}
