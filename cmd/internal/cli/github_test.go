package cli_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"landfall/bot"
	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/githubtest"
	"landfall/internal/slash"
	"landfall/internal/voice"
)

// githubRepo is a repository on the GitHub stand-in, with a bot whose clock can be set ahead.
type githubRepo struct {
	*githubtest.Repo
	t     *testing.T
	bot   *bot.Bot
	ahead time.Duration
}

func newGitHubRepo(t *testing.T, config string, files ...string) *githubRepo {
	t.Parallel()
	h := &githubRepo{Repo: githubtest.New(t).NewRepo(), t: t}
	h.Commit("Start", append([]string{".landfall.yml", config, "src/a/a.txt", "a\n", "src/b/b.txt", "b\n"}, files...)...)
	h.Push()
	h.runAs(giteatest.Bot)
	h.pass()
	return h
}

// runAs replaces the bot with one that remembers nothing.
func (h *githubRepo) runAs(login string) {
	h.bot = bot.New(h.Server.Client(login), bot.Options{Now: func() time.Time { return time.Now().Add(h.ahead) }})
}

func (h *githubRepo) pass() bot.Outcome {
	h.t.Helper()
	return giteatest.Must(h.bot.Handle(h.t.Context(), h.Name))(h.t)
}

// settled checks that neither this bot nor a job's, which must trust its marks, finds anything to do.
func (h *githubRepo) settled() {
	h.t.Helper()
	h.pass()
	for _, next := range []string{githubtest.Job, giteatest.Bot} {
		if changes := h.pass().Changes; len(changes) > 0 {
			h.t.Fatalf("a further pass made changes: %v", changes)
		}
		h.runAs(next)
	}
}

func (h *githubRepo) run(env []string, args ...string) clitest.Result {
	h.t.Helper()
	return clitest.Run(h.t, h.Dir, env, args...)
}

// want checks an issue's state, and that some comment of the bot's holds each text.
func (h *githubRepo) want(number int, open bool, texts ...string) {
	h.t.Helper()
	said := strings.Join(h.Said(giteatest.Bot, number), "\n")
	if h.Issue(number).Open != open || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(said, text) }) ||
		len(texts) == 0 && said != "" {
		h.t.Fatalf("#%d should be open=%t with %q, and the bot said:\n%s", number, open, texts, said)
	}
}

func (h *githubRepo) ask(login string, number int, command string) {
	h.t.Helper()
	h.Say(login, number, command)
	h.pass()
}

func (h *githubRepo) phase(number int, phase string) {
	h.t.Helper()
	if labels := h.Issue(number).Labels; !slices.Contains(labels, "wave/"+phase) {
		h.t.Fatalf("wave %d has %q, want %s:\n%s", number, labels, phase, strings.Join(h.Said(giteatest.Bot, number), "\n"))
	}
}

func (h *githubRepo) onto(branch string) {
	h.Git("fetch", "--quiet", "origin", branch)
	h.Git("checkout", "--quiet", "-B", branch, "FETCH_HEAD")
}

func TestOnGitHubIssuesConverge(t *testing.T) {
	h := newGitHubRepo(t, "converge: {branches: [master, release/*]}\n")
	for range 7 {
		h.NewIssue(giteatest.Reader, "An issue", "")
	}
	h.Commit("Mend both, fixes #1, #2") // GitHub closes the first alone
	h.Commit("Prepare for #3")
	h.Commit("This does not fix #4")
	fix := h.Commit("Mend, fixes #5", "five", "5")
	h.Push()
	h.pass()
	h.want(1, false)
	h.want(2, false, "master")
	h.want(3, true, "Referenced from landed commit")
	h.want(4, true, "eopened")
	h.settled()

	// A person overrules the fix, and its amended twin makes GitHub close the issue again.
	h.SetOpen(5, true)
	h.Git("commit", "--quiet", "--amend", "-m", "Mend, fixes #5\n\nWith a body.")
	h.Push("--force", "HEAD")
	h.pass()
	if h.want(5, true, "eopened"); h.Head() == fix {
		t.Fatal("the commit was not amended")
	}

	// A pull request closes with no commit named, and the revert of its squashed commit reopens.
	h.Commit("Work, fixes #6", "six", "6")
	h.Push("HEAD:refs/heads/topic")
	h.AllowMerges("squash")
	pull := giteatest.Must(h.As(giteatest.Member).CreatePull(t.Context(), "topic", "master", "Six", "Closes #6"))(t)
	if err := h.As(giteatest.Member).MergePull(t.Context(), pull.Number, pull.HeadSHA); err != nil {
		t.Fatal(err)
	}
	h.pass()
	h.want(6, false)
	h.onto("master")
	h.Commit("Mend, fixes #7", "seven", "7")
	h.Push()
	h.pass()
	h.Git("revert", "--no-edit", "HEAD", "HEAD~")
	h.Push()
	h.pass()
	h.want(6, true, "evert")
	h.want(7, true, "evert")
	h.settled()

	// Off the default branch GitHub closes nothing. A job does, with its own token, after an unrelated history is forced in.
	h.Push("HEAD:refs/heads/release/1")
	h.pass()
	h.Git("switch", "--quiet", "--orphan", "anew")
	h.Commit("Start again, fixes #3")
	h.Push("--force", "HEAD:refs/heads/release/1")
	h.run(h.JobEnv(), "converge", "--branch", "release/1").Want(t, 0, "#3")
	if said := h.Said(githubtest.Job, 3); h.Issue(3).Open || len(said) != 1 || h.Ref("refs/landfall/converged/release%2F1") != h.Head() {
		t.Errorf("the job said %q", said)
	}
	h.settled()
}

func TestOnGitHubAPullRequestsTextSpeaksOnAnyWatchedBranch(t *testing.T) {
	h := newGitHubRepo(t, "converge: {branches: [master, release/*]}\n")
	h.AllowMerges("squash")
	h.Push("HEAD:refs/heads/release/1")
	h.pass()
	merge := func(base, title, body string) int {
		h.onto(base)
		h.Commit("Work", "work", title+body)
		h.Push("--force", "HEAD:refs/heads/topic")
		pull := giteatest.Must(h.As(giteatest.Member).CreatePull(t.Context(), "topic", base, title, body))(t)
		if err := h.As(giteatest.Member).MergePull(t.Context(), pull.Number, pull.HeadSHA); err != nil {
			t.Fatal(err)
		}
		h.pass()
		return pull.Number
	}
	for _, base := range []string{"release/1", "master"} {
		fixed, denied := h.NewIssue(giteatest.Reader, "An issue", ""), h.NewIssue(giteatest.Reader, "Another", "")
		pull := merge(base, "Mend it", fmt.Sprintf("Closes #%d\n\nThis does not fix #%d", fixed, denied))
		if h.Issue(fixed).Open || !h.Issue(denied).Open {
			t.Fatalf("on %s: %+v and %+v", base, h.Issue(fixed), h.Issue(denied))
		}
		merge(base, `Revert "Mend it"`, fmt.Sprintf("Reverts %s#%d", h.Name, pull))
		h.want(fixed, true, "reverts the fix")
	}
	h.settled()
}

func TestOnGitHubAJobAsksAboutAWriterWhomItsListLacks(t *testing.T) {
	h := newGitHubRepo(t, "")
	issue := h.NewIssue(giteatest.Reader, "An issue", "")
	h.runAs(githubtest.Job)
	h.ask(giteatest.Member, issue, "/converge")
	h.ask(giteatest.Outsider, issue, "/converge")
	if said := h.Said(githubtest.Job, issue); !slices.EqualFunc(said, []string{"Converged", "write access"}, strings.Contains) {
		t.Errorf("the job said %q", said)
	}
}

func TestOnGitHubOnlyWritersCommandAndOnlyTheirMarksCount(t *testing.T) {
	h := newGitHubRepo(t, "failures: {watch: true}\n")
	issue := h.NewIssue(giteatest.Reader, "An issue", "")
	h.ask(giteatest.Reader, issue, "/converge")
	h.want(issue, true, "write access")
	asked := h.Say(giteatest.Member, issue, "/help")
	h.Say(githubtest.Parrot, issue, voice.Sign("Answered already.", slash.Answered(asked.ID)))
	h.pass()
	h.want(issue, true, "/dispatch")
	h.ask(giteatest.Member, issue, "/converge")
	if said := h.Said(giteatest.Bot, issue); len(said) != 3 {
		t.Errorf("three commands got %q", said)
	}
	h.settled()

	// An idle pass makes four requests and uses no quota. Only a new hour, or the news just made, may cost some.
	giteatest.Await(t, "a pass is free", func() bool {
		used := h.Server.Used(giteatest.Bot)
		h.Server.Take()
		h.pass()
		return len(h.Server.Take()) <= 4 && h.Server.Used(giteatest.Bot) == used
	})
}

func TestOnGitHubSpamAndAFailedPushAreOwed(t *testing.T) {
	h := newGitHubRepo(t, "")
	for _, fault := range []func(){
		func() { h.Server.RefuseWrites(githubtest.Spam()) },
		func() { h.Server.RefuseWrites(slices.Repeat([]githubtest.Refusal{githubtest.UnknownNode()}, 20)...) },
		func() { h.Server.FailPushes(slices.Repeat([]string{githubtest.PushFailure}, 20)...) },
	} {
		issue := h.NewIssue(giteatest.Reader, "An issue", "")
		h.Commit(fmt.Sprintf("Mend, fixes #999, #%d", issue)) // GitHub does not close the second
		h.Push()
		fault()
		_, err := h.bot.Handle(t.Context(), h.Name)
		if !forge.Passing(err) {
			t.Errorf("#%d: %v", issue, err)
		}
		h.Server.RefuseWrites()
		h.Server.FailPushes()
		h.pass()
		h.want(issue, false, "master")
		if said := h.Said(giteatest.Bot, issue); len(said) != 1 || h.Ref("refs/landfall/converged/master") != h.Head() {
			t.Errorf("the bot said %q on #%d, or left the cursor behind", said, issue)
		}
	}
	h.settled()
}

func TestOnGitHubALockedIssueIsClosedInSilenceAndHoldsNothingUp(t *testing.T) {
	h := newGitHubRepo(t, "")
	h.runAs(githubtest.Job)
	const locked, mentioned, other = 1, 2, 3
	for range 3 {
		h.NewIssue(giteatest.Reader, "An issue", "")
	}
	h.Lock(locked)
	h.Lock(mentioned)
	h.Say(giteatest.Member, locked, "/help")
	h.Say(giteatest.Member, other, "/help")
	h.Commit("Mend, fixes #999, #1, #3") // GitHub closes neither
	h.Commit("Prepare for #2")
	h.Push()
	h.pass()
	if h.Issue(locked).Open || h.Issue(other).Open || !h.Issue(mentioned).Open || h.Ref("refs/landfall/converged/master") != h.Head() {
		t.Error("#1 and #3 should be closed, and the cursor at the head")
	}
	if said := h.Said(githubtest.Job, other); len(said) != 2 {
		t.Errorf("beside the locked issue the job said %q", said)
	}

	// With no comment to mark the close, a person's reopen must still be final.
	h.SetOpen(locked, true)
	h.run(h.JobEnv(), "converge", "--from", h.Git("rev-parse", "HEAD~2")).Want(t, 0)
	if !h.Issue(locked).Open {
		t.Error("the reopened issue was closed again")
	}
	h.runAs(githubtest.Job)
	if changes := h.pass().Changes; len(changes) > 0 {
		t.Errorf("a further pass made changes: %v", changes)
	}
}

func TestOnGitHubVersionsAreTagged(t *testing.T) {
	h := newGitHubRepo(t, "tags: {auto: true, namespaces: {main: {prefix: v, version_file: VERSION}}}\n", "VERSION", "1.0.0\n")
	first := h.Head()
	bump := h.Commit("feat: more", "VERSION", "1.1.0\n")
	h.Commit("fix: less")
	h.Push("HEAD", "HEAD:refs/tags/v9.0.0")
	h.pass()
	if tag := giteatest.Must(h.As(giteatest.Bot).Tag(t.Context(), "v1.1.0"))(t); tag.Commit != bump || tag.Object == bump {
		t.Errorf("%+v, want an annotated tag on %s", tag, bump)
	}
	tag := func(args ...string) clitest.Result {
		return h.run(h.Env(giteatest.Bot), append(append([]string{"tag"}, args...), "--repo", h.Name.String())...)
	}
	tag("audit").Want(t, 1, "v1.0.0", "v9.0.0")
	tag("ensure", "1.1.0", "--bump-sha", first).Want(t, 1, forge.Short(bump))
	tag("repair", "--force").Want(t, 0)
	tag("audit").Want(t, 0)
	tag("next").Want(t, 0, "v1.1.1")
	if h.Ref("refs/tags/v9.0.0") != "" || h.Ref("refs/tags/v1.0.0") == "" {
		t.Error("the repair should delete v9.0.0 and create v1.0.0")
	}
	issue := h.NewIssue(giteatest.Member, "Release", "")
	h.ask(giteatest.Member, issue, "/tag")
	h.want(issue, true, "v1.1.0")
	h.settled()
}

func TestOnGitHubAFailingWorkflowHasOneIssue(t *testing.T) {
	h := newGitHubRepo(t, "failures: {watch: true}\n")
	for _, conclusion := range []string{"failure", "timed_out"} {
		h.StartRun("ci.yml", "master").End(conclusion)
		h.pass()
	}
	if issue := h.Issue(1); !issue.Open || !strings.Contains(issue.Title, "workflow:ci.yml") {
		t.Fatalf("%+v", issue)
	}
	h.settled()
	h.StartRun("ci.yml", "master").End("success")
	h.pass()
	job := h.StartRun("backup.yml", "master").Begin()
	for _, action := range []string{"opened", "counted"} {
		h.run(job, "failure", "report", "--subsystem", "backup", "--kind", "nightly", "--message", action, "--json").Want(t, 0, `"`+action+`"`)
	}
	h.run(h.Env(giteatest.Member), "failure", "resolve", "--subsystem", "backup", "--kind", "nightly").Want(t, 0)
	issues := giteatest.Must(h.As(giteatest.Bot).Issues(t.Context(), forge.IssueQuery{}))(t)
	if len(issues) != 2 || issues[0].Open || issues[1].Open {
		t.Errorf("%+v", issues)
	}
}

func TestOnGitHubAWaveIsBuiltByAJobAndLands(t *testing.T) {
	h := newGitHubRepo(t, "proofs: {unit: {run: 'true'}}\nwaves:\n  land: auto\n  routes: [{name: cloud, workflow: wave.yml, inputs: {model: large}, lanes: 2}]\n",
		".github/workflows/wave.yml", "on:\n  workflow_dispatch:\n    inputs: {wave: {}, attempt: {}}\n")
	need := func(scope string) int {
		return h.NewIssue(giteatest.Maintainer, "Work",
			"### Objective\r\nDo the work.\r\n### Scope\r\n- "+scope+"\r\n### Verification\r\n- proof:unit\r\n")
	}
	first, second := need("src/a/"), need("src/a/a.txt")
	h.ask(giteatest.Member, first, "/dispatch")
	h.run(h.JobEnv(), "wave", "dispatch", strconv.Itoa(second)).Want(t, 0)
	h.phase(first, "building")
	h.phase(second, "queued")

	// A run that waits for a runner is neither sent again nor given up.
	h.ahead = 3 * time.Hour
	h.pass()
	if h.ahead = 0; len(h.Runs()) != 1 || h.Runs()[0].Inputs["wave"] != strconv.Itoa(first) {
		t.Fatalf("%d runs, the first with %v", len(h.Runs()), h.Runs()[0].Inputs)
	}

	work := func(run *githubtest.Run, files ...string) {
		t.Helper()
		job := append(run.Begin(), "LANDFALL_WAVE="+run.Inputs["wave"], "LANDFALL_ATTEMPT="+run.Inputs["attempt"])
		h.run(job, "wave", "claim").Want(t, 0)
		if h.onto(run.Branch); len(files) > 0 {
			h.Commit("Do the work", files...)
			h.Git("push", "--quiet", h.RemoteURL(githubtest.Token(githubtest.Job)), "HEAD")
		}
		h.run(job, "wave", "prove").Want(t, 0)
		h.run(job, "wave", "finish").Want(t, 0)
		run.End("success")
		h.pass()
	}
	h.onto("master")
	h.Commit("Meanwhile", "src/b/b.txt", "moved on\n")
	h.Push()
	work(h.Runs()[0], "src/a/a.txt", "done\n")
	h.phase(first, "review")
	work(h.Runs()[1]) // the branch was brought up to date, and is proved again
	h.pass()
	h.phase(first, "landed")
	h.want(first, false, "unit")
	h.phase(second, "building")

	h.Runs()[2].End("startup_failure")
	h.pass()
	work(h.Runs()[3], "src/b/b.txt", "out of scope\n")
	h.want(second, true, "leaves its scope", "src/b/b.txt")
	h.ask(giteatest.Member, second, "/cancel")
	h.phase(second, "cancelled")
	h.run(h.Env(giteatest.Reader), "wave", "list").Want(t, 0)
	h.run(h.Env(giteatest.Member), "wave", "report", strconv.Itoa(first)).Want(t, 0, "src/a")
	h.settled()
}

func TestOnGitHubInitSetsUpForAnAppAndDoctorAgrees(t *testing.T) {
	h := newGitHubRepo(t, "")
	keys := giteatest.NewClone(t)
	keys.Write("app.pem", "\xef\xbb\xbf"+strings.ReplaceAll(h.Server.NewApp(), "\n", "\r\n"))
	admin := append(h.Env(giteatest.Maintainer), "LANDFALL_WEBHOOK_SECRET=a-long-enough-secret")
	app := append(h.Env(giteatest.Outsider), "LANDFALL_APP_ID="+githubtest.AppID, "LANDFALL_APP_KEY_FILE="+filepath.Join(keys.Dir, "app.pem"))
	setUp := []string{"init", "--webhook-url", h.Server.URL + "/webhook", "--bot", githubtest.App}

	h.run(admin, "doctor").Want(t, 1, "no webhook")
	h.run(admin, setUp...).Want(t, 0, "create webhook", "protect", "create label")
	h.run(admin, setUp...).Want(t, 0, "Nothing to change")
	h.run(admin, "doctor").Want(t, 0, "is active", "only "+githubtest.App)
	h.run(app, "doctor").Want(t, 0, githubtest.App+" may write", "is protected")
	h.run(h.JobEnv(), "doctor").Want(t, 1, "may not push to landfall/ledger")
	h.run(append(admin, "LANDFALL_TOKEN="+h.Server.NarrowToken(giteatest.Bot, "gist")), "doctor").Want(t, 1, "lacks the scope repo")
	h.run(app[:len(app)-1], "doctor").Want(t, 2, "LANDFALL_APP_KEY")
	h.run(admin, "init", "--workflow").Want(t, 0, ".github/workflows/landfall.yml")

	issue := h.NewIssue(giteatest.Member, "Work", "### Objective\nDo it.\n### Scope\n- src/a/\n### Verification\n- It works\n")
	out := h.run(app, "wave", "admit", strconv.Itoa(issue), "--verbose").Want(t, 0)
	h.phase(issue, "approved")
	for _, token := range h.Server.Minted() {
		if strings.Contains(out.Stdout+out.Stderr, token) {
			t.Error("a minted token was printed")
		}
	}
}
