package actions_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"landfall/internal/giteatest"
)

func TestMain(m *testing.M) { giteatest.Main(m) }

// job runs landfall-action as a runner would, and returns its exit code with its log, outputs and summary.
func job(t *testing.T, env ...string) (int, string) {
	t.Helper()
	dir := t.TempDir()
	written := filepath.Join(dir, "written")
	cmd := exec.CommandContext(t.Context(), giteatest.Binary(t, "landfall-action"))
	cmd.Dir, cmd.Env = dir, append([]string{
		"GITHUB_ACTIONS=true", "GITEA_ACTIONS=true", "GITHUB_OUTPUT=" + written, "GITHUB_STEP_SUMMARY=" + written,
	}, env...)
	log, _ := cmd.CombinedOutput()
	outputs, _ := os.ReadFile(written)
	return cmd.ProcessState.ExitCode(), string(log) + string(outputs)
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestAStepIsFailSoftUnlessStrictAndDormantWithNoForge(t *testing.T) {
	t.Parallel()
	server := giteatest.Shared(t)
	broken := []string{"GITHUB_SERVER_URL=" + server.URL, "GITHUB_REPOSITORY=acme/app", "INPUT_TOKEN=not-a-real-token"}
	for _, c := range []struct {
		env  []string
		code int
		says string
	}{
		{nil, 0, "dormant"},
		{broken[:2], 0, "dormant"},
		{broken, 0, "::warning::"},
		{append(broken, "INPUT_STRICT=true"), 1, "401"},
		{append(broken, "INPUT_DRY-RUN=perhaps"), 2, "write true or false"},
	} {
		code, text := job(t, c.env...)
		if wantParts(t, text, c.says); code != c.code || strings.Contains(text, "not-a-real-token") {
			t.Errorf("%q: exit %d, want %d and no token:\n%s", c.env, code, c.code, text)
		}
	}
}

// pushed lands two pushes on dev, and writes the event file of the first.
func pushed(t *testing.T) (repo *giteatest.Repo, event string) {
	t.Helper()
	repo = giteatest.Shared(t).NewRepo(t)
	for range 3 {
		repo.NewIssue(giteatest.Maintainer, "An issue", "")
	}
	before := repo.Commit("Start")
	after := repo.Commit("Fixes #1\n\n::set-output name=closed::9 #2")
	repo.Push(before + ":refs/heads/master")
	repo.Commit("Fixes #3")
	repo.Push("HEAD:refs/heads/dev")
	event = filepath.Join(t.TempDir(), "event.json")
	text := fmt.Sprintf(`{"ref": "refs/heads/dev", "before": %q, "after": %q, "repository": {"full_name": %q}}`, before, after, repo.Name)
	if err := os.WriteFile(event, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return repo, event
}

func TestAStepNeedsNoCheckoutAndReadsUpToTheHead(t *testing.T) {
	t.Parallel()
	repo, event := pushed(t)
	env := []string{
		"GITHUB_SERVER_URL=" + repo.Server.URL, "GITHUB_REPOSITORY=" + repo.Name.String(), "GITHUB_EVENT_NAME=push", "GITHUB_EVENT_PATH=" + event,
		"INPUT_TOKEN=" + repo.Server.Token(giteatest.Bot), "INPUT_STRICT=true", "INPUT_BRANCHES=- master\n- 'dev'\n",
	}
	_, text := job(t, append(env, "INPUT_DRY_RUN=true")...)
	wantParts(t, text, "Would close #1")
	_, text = job(t, env...)
	wantParts(t, text, "closed=1,3\n", "referenced=2\n", "- Closed #3\n")
	code, text := job(t, env...)
	if wantParts(t, text, "closed=\n", "Nothing to do"); code != 0 || len(repo.Said(giteatest.Bot, 1)) != 1 {
		t.Errorf("the rerun exits %d, and #1 has %q", code, repo.Said(giteatest.Bot, 1))
	}
}
