package cli_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"landfall/bot"
	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/slash"
	"landfall/internal/voice"
	"landfall/waves"
)

// botRepo is a repository with a bot that keeps its memory and whose clock can be set ahead.
type botRepo struct {
	*giteatest.Repo
	t     *testing.T
	bot   *bot.Bot
	proxy *giteatest.Proxy
	ahead time.Duration
	// stopped, if set, is where the clock stands.
	stopped time.Time
}

const (
	unitProof     = "proofs:\n  unit: {run: '! grep -rq broken src'}\n"
	workflowRoute = "  routes: [{name: cloud, workflow: wave.yml, inputs: {model: large}, lanes: %d}]\n"
	bareWorkflow  = "on:\n  workflow_dispatch:\n    inputs: {wave: {}, attempt: {}, model: {}}\n" +
		"jobs:\n  work:\n    runs-on: ubuntu-latest\n    steps: [{run: 'true'}]\n"
)

// newBotRepo pushes a config, a few folders and further files, and lets the bot adopt the repository.
func newBotRepo(t *testing.T, config string, files ...string) *botRepo {
	t.Helper()
	h := &botRepo{Repo: giteatest.Shared(t).NewRepo(t), t: t}
	if !strings.Contains(config+fmt.Sprint(files), "workflow") && !strings.Contains(config, "watch") {
		h.WithoutActions()
	}
	h.Commit("Start", append([]string{
		".landfall.yml", config, "src/a/a.txt", "a\n", "src/b/b.txt", "b\n", "src/c/c.txt", "c\n", "README.md", "Hello\n",
	}, files...)...)
	h.Push()
	h.proxy = h.Server.NewProxy(t)
	h.restart()
	h.pass()
	return h
}

func (h *botRepo) restart() {
	h.bot = bot.New(giteatest.NewClient(h.proxy.URL, h.Server.Token(giteatest.Bot)), bot.Options{
		Now: func() time.Time { return cmp.Or(h.stopped, time.Now().Add(h.ahead)) },
	})
}

// pass is one catch-up of the bot.
func (h *botRepo) pass(events ...forge.Event) bot.Outcome {
	h.t.Helper()
	return giteatest.Must(h.bot.Handle(h.t.Context(), h.Name, events...))(h.t)
}

// settled checks that neither this bot nor a fresh one has anything left to do.
func (h *botRepo) settled() {
	h.t.Helper()
	h.pass() // it may have moved a branch that it has yet to converge
	for range 2 {
		if changes := h.pass().Changes; len(changes) > 0 {
			h.t.Fatalf("a further pass made changes: %v", changes)
		}
		h.restart()
	}
}

// idles waits for a pass that keeps to the budget of a repository in which nothing happens.
func (h *botRepo) idles() {
	h.t.Helper()
	giteatest.Await(h.t, "a pass costs at most four requests", func() bool {
		h.proxy.Take()
		h.pass()
		return len(h.proxy.Take()) <= 4
	})
}

// ask gives a command and returns its answer: a reply, or the wave's status comment, which a terminal may have posted.
func (h *botRepo) ask(user string, issue int, command string) string {
	h.t.Helper()
	asked := h.Say(user, issue, command)
	h.pass(forge.Event{Kind: forge.EventComment, Number: issue, CommentID: asked.ID})
	for _, c := range giteatest.Must(h.As(giteatest.Bot).Comments(h.t.Context(), issue))(h.t) {
		if voice.Carries(c.Body, slash.Answered(asked.ID)) {
			return c.Body
		}
	}
	return ""
}

// tell gives one command on several issues, which one pass runs.
func (h *botRepo) tell(user, command string, issues ...int) {
	h.t.Helper()
	for _, issue := range issues {
		h.Say(user, issue, command)
	}
	h.pass()
}

// wave runs `landfall wave` in the clone.
func (h *botRepo) wave(user string, command string, issue int, args ...string) clitest.Result {
	h.t.Helper()
	if issue > 0 {
		args = append([]string{strconv.Itoa(issue)}, args...)
	}
	return clitest.Run(h.t, h.Dir, h.Env(user), append([]string{"wave", command}, args...)...)
}

func needText(scope string, more ...string) string {
	return "### Objective\nDo the work.\n### Scope\n" + scope + "\n### Verification\n- proof:unit\n" + strings.Join(more, "\n")
}

func (h *botRepo) need(scope string, more ...string) int {
	h.t.Helper()
	return h.NewIssue(giteatest.Maintainer, "Work on "+scope, needText(scope, more...))
}

func (h *botRepo) editBody(issue int, body string) {
	h.t.Helper()
	h.API(giteatest.Maintainer, "PATCH", fmt.Sprint("/issues/", issue), giteatest.JSON{"body": body}, nil)
}

// shownContract is the part of a contract that the tests read.
type shownContract struct {
	Phase       string
	Checkpoints []struct{ Phase, Evidence string }
	Identities  struct{ Scope []string }
	Ext         struct {
		Activation struct{ Mode, Lifecycle string }
		Wave       struct {
			Generation, Spent int
			Approver          string
			Commits           []string
			Attempts          []waves.Attempt
			Landing           struct{ Road, Commit, Head string }
			Amendments        []struct{ By string }
		}
	}
}

// want checks a wave's phase in the ledger and on its issue, and returns its contract.
func (h *botRepo) want(issue int, phase string) shownContract {
	h.t.Helper()
	c := clitest.Decode[shownContract](h.t, h.wave(giteatest.Reader, "show", issue, "--json").Want(h.t, 0))
	labels := slices.DeleteFunc(h.Issue(issue).Labels, func(name string) bool { return name == "wave/unverified" })
	if c.Phase != phase || !slices.Equal(labels, []string{"wave/" + phase}) {
		h.t.Fatalf("wave %d is %s with the labels %q, want %s\n%s", issue, c.Phase, labels, phase, h.said(issue))
	}
	return c
}

// said is all of an issue's comments, since a terminal speaks under its user's name.
func (h *botRepo) said(issue int) string {
	h.t.Helper()
	var bodies []string
	for _, c := range giteatest.Must(h.As(giteatest.Bot).Comments(h.t.Context(), issue))(h.t) {
		bodies = append(bodies, c.Body)
	}
	return strings.Join(bodies, "\n\n")
}

func (h *botRepo) holds(text string, parts ...string) {
	h.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			h.t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

// status checks the newest status of a context on a commit.
func (h *botRepo) status(sha, name string, state forge.State, parts ...string) {
	h.t.Helper()
	status, _ := forge.LatestStatus(giteatest.Must(h.As(giteatest.Bot).Statuses(h.t.Context(), sha))(h.t), name)
	if status.State != state {
		h.t.Fatalf("%s on %s is %q (%s), want %q", name, forge.Short(sha), status.State, status.Description, state)
	}
	h.holds(status.Description, parts...)
}

// onto checks out the server's branch.
func (h *botRepo) onto(branch string) {
	h.t.Helper()
	h.Git("fetch", "--quiet", "origin", branch)
	h.Git("checkout", "--quiet", "-B", branch, "FETCH_HEAD")
}

func (h *botRepo) ledger() string { return h.Ref("refs/heads/landfall/ledger") }

func (h *botRepo) pullOf(issue int) forge.Pull {
	h.t.Helper()
	for _, p := range slices.Backward(giteatest.Must(h.As(giteatest.Bot).Pulls(h.t.Context(), forge.PullQuery{}))(h.t)) {
		if p.Head == fmt.Sprint("wave/", issue) {
			return p
		}
	}
	h.t.Fatalf("wave %d has no pull request\n%s", issue, h.said(issue))
	return forge.Pull{}
}

// merge merges a pull request as a maintainer would.
func (h *botRepo) merge(pull forge.Pull, style string) {
	h.t.Helper()
	h.API(giteatest.Maintainer, "PATCH", "", giteatest.JSON{"has_pull_requests": true, "default_merge_style": style}, nil)
	if err := h.As(giteatest.Maintainer).MergePull(h.t.Context(), pull.Number, pull.HeadSHA); err != nil {
		h.t.Fatal(err)
	}
}

func (h *botRepo) rows(args ...string) map[int]waves.Row {
	h.t.Helper()
	rows := map[int]waves.Row{}
	for _, row := range clitest.Decode[[]waves.Row](h.t, h.wave(giteatest.Reader, "list", 0, append(args, "--json")...).Want(h.t, 0)) {
		rows[row.Issue] = row
	}
	return rows
}

func (h *botRepo) dispatched(scope string, args ...string) int {
	h.t.Helper()
	issue := h.need(scope)
	h.wave(giteatest.Maintainer, "dispatch", issue, args...).Want(h.t, 0)
	return issue
}

// newWorkflowRepo is a botRepo with a workflow route, and a runner to take its jobs.
func newWorkflowRepo(t *testing.T, lanes int, settings string) (*botRepo, *giteatest.Runner) {
	t.Helper()
	h := newBotRepo(t, unitProof+"waves:\n"+fmt.Sprintf(workflowRoute, lanes)+settings, ".gitea/workflows/wave.yml", bareWorkflow)
	return h, h.NewRunner()
}

// take takes the job that must be waiting.
func (h *botRepo) take(runner *giteatest.Runner, wave, attempt int) *giteatest.Job {
	h.t.Helper()
	job := runner.Take()
	if job == nil || job.Input("wave") != fmt.Sprint(wave) || job.Input("attempt") != fmt.Sprint(attempt) ||
		job.Ref != fmt.Sprint("refs/heads/wave/", wave) {
		h.t.Fatalf("want the job of wave %d, attempt %d, got %.300v\n%s", wave, attempt, fmt.Sprint(job), h.said(wave))
	}
	return job
}
