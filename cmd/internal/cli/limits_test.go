package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"landfall/actions"
	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/config"
	"landfall/internal/giteatest"
)

func TestAFilePastItsLimitIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	const endless = "/dev/zero"
	c := giteatest.NewClone(t)
	c.Write("full.yml", "#"+strings.Repeat("x", config.MaxSize-1), "over.yml", "#"+strings.Repeat("x", config.MaxSize), ".gitea/workflows/ci.yml", "")
	if err := os.Symlink(endless, filepath.Join(c.Dir, ".gitea/workflows/landfall.yml")); err != nil {
		t.Fatal(err)
	}
	run := func(args ...string) clitest.Result { return clitest.Run(t, c.Dir, nil, args...) }
	run("config", "check", "full.yml").Want(t, 0, "is valid")
	run("config", "check", "over.yml").Want(t, 1, "larger than the 256 kB that it may be")
	run("config", "check", endless, "--json").Want(t, 1, `"valid": false`, "larger than the 256 kB")
	run("domain", "check", "--file", endless).Want(t, 1, "larger than the 16 MB")
	run("init", "--workflow").Want(t, 0, "left as it is")
	env := []string{"LANDFALL_URL=https://git.example.com", "LANDFALL_REPO=acme/app", "LANDFALL_TOKEN_FILE=" + endless}
	clitest.Run(t, c.Dir, env, "doctor").Want(t, 2, "LANDFALL_TOKEN_FILE", "larger than the 64 kB")

	job := actions.Runner{Getenv: clitest.Getenv([]string{"GITHUB_EVENT_PATH=" + endless})}
	if _, err := job.Event(); err == nil || !strings.Contains(err.Error(), "larger than the 32 MB") || job.DispatchInput("wave") != "" {
		t.Errorf("an endless event file: %v", err)
	}
}
