package actions_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"landfall/internal/giteatest"
	"landfall/internal/program"
)

// runSteps runs a job that uses one of the actions, on the host, in the repository's clone. Its token is the bot's.
func runSteps(t *testing.T, repo *giteatest.Repo, action, steps string) (string, error) {
	t.Helper()
	for _, name := range []string{"actions/install.sh", "actions/" + action + "/action.yml"} {
		repo.Write(name, string(giteatest.Must(os.ReadFile(filepath.Join("..", name)))(t)))
	}
	repo.Write("workflow.yml", "on: push\njobs:\n  job:\n    runs-on: host\n    steps:\n      - uses: actions/checkout@v4\n"+steps)
	repo.Git("remote", "remove", "origin")
	defer repo.Git("remote", "add", "origin", repo.RemoteURL(giteatest.Maintainer))
	act := exec.CommandContext(t.Context(), giteatest.Must(program.Act().Find(t.Context()))(t), "push", "--workflows", "workflow.yml",
		"--platform", "host=-self-hosted", "--no-cache-server", "--action-offline-mode", "--container-daemon-socket", "-",
		"--secret", "GITHUB_TOKEN="+repo.Server.Token(giteatest.Bot), "--env", "LANDFALL_URL="+repo.Server.URL, "--env", "LANDFALL_REPO="+repo.Name.String())
	act.Dir = repo.Dir
	act.Env = []string{"HOME=" + t.TempDir(), "ACT_DISABLE_VERSION_CHECK=1", "PATH=" + filepath.Dir(giteatest.Binary(t, "landfall-action")) + ":" + os.Getenv("PATH")}
	log, err := act.CombinedOutput()
	return string(log), err
}

const tagSteps = `      - {id: next, uses: ./actions/tags, with: {command: next, bump: minor}}
      - {id: ensure, uses: ./actions/tags, with: {command: ensure, version: "${{ steps.next.outputs.version }}"}}
      - {uses: ./actions/tags, with: {command: ensure, version: 9.0.0, dry-run: true}}
      - {id: repair, uses: ./actions/tags, with: {command: repair}}
      - {id: audit, uses: ./actions/tags, with: {command: audit}}
      - {uses: ./actions/tags, with: {command: surfaces, write: true}}
      - run: echo "got ${{ steps.ensure.outputs.tag }} ${{ steps.repair.outputs.version }} ${{ steps.audit.outputs.tag }}; $(cat README.md)"
      - {uses: ./actions/tags, with: {command: ensure, version: "--force $(touch made)"}}
`

func TestTheTagsActionRunsUnderAct(t *testing.T) {
	t.Parallel()
	repo := giteatest.Shared(t).NewRepo(t)
	repo.Commit("Start", "VERSION", "1.0.0", "README.md", "Current release: v1.0.0")
	repo.Git("tag", "v1.0.0")
	repo.Commit("Bump", "VERSION", "1.0.1")
	bump := repo.Commit("Bump", "VERSION", "1.1.0")
	repo.Commit("Work")
	repo.Push("master", "v1.0.0")
	log, err := runSteps(t, repo, "tags", tagSteps)
	wantParts(t, log, "got v1.1.0 1.0.1 v1.1.0; Current release: v1.1.0", "starts no workflow", `"--force $(touch made)" is not a version`)
	if err == nil || repo.Ref("refs/tags/v1.1.0^{}") != bump || strings.Contains(repo.Git("ls-remote", "origin"), "v9") {
		t.Errorf("act: %v; the refs are\n%s", err, repo.Git("ls-remote", "origin"))
	}
}
