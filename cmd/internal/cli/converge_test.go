package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/convergence"
	"landfall/internal/giteatest"
)

func TestConvergeFromATerminal(t *testing.T) {
	t.Parallel()
	repo := giteatest.Shared(t).NewRepo(t)
	tokenFile := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(tokenFile, []byte("\ufeff"+repo.Server.Token(giteatest.Bot)+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	env := []string{"GITEA_URL=" + repo.Server.URL + "/", "GITHUB_SERVER_URL=https://unused.example", "FORGE_TOKEN_FILE=" + tokenFile}
	converge := func(args ...string) clitest.Result {
		return clitest.Run(t, repo.Dir, env, append([]string{"converge"}, args...)...)
	}
	converge().Want(t, 0, "The repository is empty")

	repo.NewIssue(giteatest.Maintainer, "One", "")
	repo.NewIssue(giteatest.Maintainer, "Two", "")
	repo.Commit("Start", ".landfall.yml", "converge: {mentions: false}")
	repo.Commit("Fixes issue #1, see #2", ".landfall.yml", "converge: {mentions: perhaps}")
	repo.Push()
	converge("--from", "HEAD~1", "--dry-run").Want(t, 0, "Would close #1", "newest valid version", ".landfall.yml:1:")
	if !repo.Issue(1).Open || repo.Git("ls-remote", "origin", "refs/landfall/*") != "" {
		t.Fatal("a dry run wrote")
	}
	converge().Want(t, 0, "master had no cursor")
	result := clitest.Decode[convergence.Result](t, converge("--from", "HEAD~1", "--json").Want(t, 0, `"referenced": []`, `"skipped": []`))
	if fmt.Sprint(result.Closed) != "[1]" || repo.Issue(1).Open {
		t.Errorf("did %+v", result)
	}
	converge().Want(t, 0, "Nothing to do")
	converge("--repo", "acme/nowhere").Want(t, 1, "acme/nowhere", "check the URL")
}
