package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/giteatest"
)

func TestScanReadsACheckoutOffline(t *testing.T) {
	t.Parallel()
	clone := giteatest.NewClone(t)
	scan := func(args ...string) clitest.Result {
		return clitest.Run(t, clone.Dir, nil, append([]string{"scan"}, args...)...)
	}
	scan("--json").Want(t, 0, "[]")

	clone.Git("remote", "add", "origin", "git@forge.example:acme/app.git")
	quiet := clone.Commit("Start")
	fix := clone.Commit("Fixes acme/app#3 and #2 \x1b[31m\n\nReopens https://forge.example/acme/app/issues/7, see #1")
	want := fmt.Sprintf(`[{"sha":"%s","closes":[],"reopens":[],"mentions":[]},{"sha":"%s","closes":[2,3],"reopens":[7],"mentions":[1]}]`, quiet, fix)
	if got := strings.Join(strings.Fields(scan("--json").Want(t, 0).Stdout), ""); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if text := scan("HEAD~1..").Want(t, 0, fix[:8]+"  closes #2 #3  reopens #7  mentions #1").Stdout; strings.Contains(text, "\x1b") {
		t.Errorf("a subject steers the terminal: %q", text)
	}
	scan("--repo", "other/app").Want(t, 0, "closes #2  mentions #1")
	scan("nowhere..").Want(t, 1, "nowhere", "give a range")
	scan("--", "--output=written").Want(t, 1)
	clitest.Run(t, t.TempDir(), nil, "scan").Want(t, 1, "not in a git checkout")
}

func TestConfigCheckFindsTheFileAndItsFaults(t *testing.T) {
	t.Parallel()
	clone := giteatest.NewClone(t)
	clone.Write("src/keep", "", "draft.yml", "converge:\n  mentons: no\n")
	below := filepath.Join(clone.Dir, "src")
	clitest.Run(t, below, nil, "config", "check").Want(t, 0, "defaults hold")
	clone.Write(".landfall.yaml", "\ufeffconverge:\r\n  branches: dev\r\n")
	clitest.Run(t, below, nil, "config", "check").Want(t, 0, ".landfall.yaml is valid")
	clitest.Run(t, clone.Dir, nil, "config", "check", "draft.yml", "--json").Want(t, 1, `"valid": false`, `draft.yml:2: unknown key`, `"mentions"`)
	clitest.Run(t, clone.Dir, nil, "config", "check", "missing.yml").Want(t, 1, "missing.yml")
}

func TestAWrongCallIsExitTwoAndSaysTheMend(t *testing.T) {
	t.Parallel()
	clone := giteatest.NewClone(t)
	clone.Git("remote", "add", "origin", "https://forge.example/acme/app.git")
	for line, want := range map[string]string{
		"":                                    "a command is needed",
		"convrge":                             `did you mean "converge"`,
		"converge --token x":                  "unknown flag",
		"converge extra":                      "unknown command",
		"converge":                            "set LANDFALL_URL=https://forge.example",
		"converge --url forge.example":        "write it as https://",
		"converge --url https://a:hunter2@b/": "put the token in LANDFALL_TOKEN",
		"converge --forge gitlab":             "use gitea",
	} {
		result := clitest.Run(t, clone.Dir, []string{"LANDFALL_TOKEN=hunter2"}, strings.Fields(line)...).Want(t, 2, want)
		if strings.Contains(result.Stderr, "hunter2") {
			t.Errorf("%q shows a secret: %s", line, result.Stderr)
		}
	}
}
