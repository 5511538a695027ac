package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/giteatest"
	"landfall/tags"
)

const twoNamespaces = `tags:
  namespaces:
    main: {prefix: v, version_file: pyproject.toml, surfaces: [README.md, app.py]}
    tui: {prefix: tui-v, version_file: tui/VERSION, paths: [tui/]}
`

func pyproject(version string) string { return "[project]\nversion = \"" + version + "\"\n" }

// tagTool runs `landfall tag` in one folder, with some arguments always added.
type tagTool struct {
	t    *testing.T
	dir  string
	env  []string
	args []string
}

func (tool tagTool) run(line string) clitest.Result {
	tool.t.Helper()
	return clitest.Run(tool.t, tool.dir, tool.env, append(strings.Fields("tag "+line), tool.args...)...)
}

func (tool tagTool) prints(line, want string) {
	tool.t.Helper()
	if got := tool.run(line).Want(tool.t, 0).Stdout; got != want+"\n" {
		tool.t.Errorf("tag %s prints %q, want %q", line, got, want)
	}
}

// finds checks an audit, whose findings are given as "kind tag".
func (tool tagTool) finds(line string, want ...string) {
	tool.t.Helper()
	var got []string
	for _, f := range clitest.Decode[tags.Report](tool.t, tool.run("audit --json "+line).Want(tool.t, min(len(want), 1))).Findings {
		got = append(got, fmt.Sprint(f.Kind, " ", f.Tag))
	}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		tool.t.Errorf("the audit finds\n%q, want\n%q", got, want)
	}
}

func TestTagLatestHoldsEveryCase(t *testing.T) {
	t.Parallel()
	var file struct {
		Cases []struct {
			Why, Namespace, Latest string
			Tags                   []string
		}
	}
	if err := json.Unmarshal(giteatest.Must(os.ReadFile("../../../testdata/cases/tags.json"))(t), &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range file.Cases {
		t.Run(c.Why, func(t *testing.T) {
			clone := giteatest.NewClone(t)
			clone.Commit("start")
			for _, tag := range c.Tags {
				clone.Git("tag", tag)
			}
			tagTool{t: t, dir: clone.Dir}.prints("latest --namespace "+c.Namespace, c.Latest)
		})
	}
}

func TestTagLatestSurvivesAClosedPipe(t *testing.T) {
	t.Parallel()
	clone := giteatest.NewClone(t)
	clone.Commit("start")
	clone.Git("tag", "v1.0.0")
	read, write, err := os.Pipe()
	if err != nil || read.Close() != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = write.Close() })
	for _, ns := range []string{"main", "none"} {
		cmd := exec.CommandContext(t.Context(), giteatest.Binary(t, "landfall"), "tag", "latest", "--namespace", ns)
		cmd.Dir, cmd.Stdout = clone.Dir, write
		if err := cmd.Run(); err != nil {
			t.Errorf("%s: %v", ns, err)
		}
	}
}

func TestTagAsksTheRemoteWhereTheCloneIsIncomplete(t *testing.T) {
	t.Parallel()
	origin := giteatest.NewClone(t)
	origin.Commit("start", "VERSION", "1.0.0")
	origin.Git("tag", "-am", "x", "v1.0.0")
	origin.Commit("bump", "VERSION", "1.1.0")
	origin.Commit("work")
	bump := origin.Commit("bump", "VERSION", "1.2.0")
	origin.Commit("feat: more")
	for _, how := range []string{"--depth=3", "--no-tags"} {
		tool := tagTool{t: t, dir: t.TempDir()}
		origin.Git("clone", "--quiet", how, "file://"+origin.Dir, tool.dir)
		tool.prints("latest", "v1.0.0")
		tool.run("ensure 1.2.0 --plan").Want(t, 0, bump)
		if how == "--no-tags" {
			tool.finds("", "missing v1.1.0", "missing v1.2.0")
		} else {
			for _, line := range []string{"audit", "repair", "next", "ensure 1.1.0"} {
				tool.run(line).Want(t, 1, "shallow", "--unshallow")
			}
			tool.run("latest --branch master").Want(t, 0, "v1.0.0", "the highest of all")
		}
		origin.Git("-C", tool.dir, "remote", "set-url", "origin", filepath.Join(tool.dir, "gone"))
		if r := tool.run("latest").Want(t, 1, "could not be asked"); r.Stdout != "" {
			t.Errorf("it printed %q", r.Stdout)
		}
	}
}

func TestTagEnsureInACheckout(t *testing.T) {
	t.Parallel()
	c := giteatest.NewClone(t)
	first := c.Commit("start", ".landfall.yml", twoNamespaces, "pyproject.toml", pyproject("1.0.0"), "tui/VERSION", "0.1.0")
	later := c.Commit("work")
	head := c.Commit("bump", "pyproject.toml", pyproject("1.1.0"))
	tool := tagTool{t: t, dir: filepath.Join(c.Dir, "tui")}

	plan := clitest.Decode[map[string]string](t, tool.run("ensure 1.0.0 --plan").Want(t, 0))
	if len(plan) != 4 || plan["action"] != "create" || plan["tag"] != "v1.0.0" || plan["sha"] != first || c.Git("tag") != "" {
		t.Errorf("the plan is %v, and the tags are %q", plan, c.Git("tag"))
	}
	tool.run("ensure v1.0.0 --bump-sha "+later[:9]).Want(t, 0, "Created v1.0.0")
	if c.Git("cat-file", "-t", "v1.0.0") != "tag" || c.Git("rev-parse", "v1.0.0^{}") != later {
		t.Error("the tag is not annotated, or not on the given commit")
	}
	tool.run("ensure 1.0.0").Want(t, 0, "already")
	tool.run("ensure 1.0.0 --bump-sha "+first).Want(t, 1, "conflict", first, later)
	tool.run("ensure 1.0.0 --plan --bump-sha "+first).Want(t, 1, `"action": "conflict"`)
	c.Git("tag", "v1.1.0", first)
	tool.run("ensure 1.1.0").Want(t, 1, first, head)
	tool.run("ensure 7.0.0 --plan").Want(t, 0, head)
	for _, spelling := range []string{"tui-v0.1.0", "0.1.0 --namespace tui", "v0.1.0 --namespace tui"} {
		tool.run("ensure --plan "+spelling).Want(t, 0, `"tag": "tui-v0.1.0"`, first)
	}
	tool.run("ensure 2.0.0 --bump-sha nowhere").Want(t, 1, "not found")
	tool.run("ensure 2.0.0 --push").Want(t, 1, "no remote")
	for line, said := range map[string]string{
		"ensure banana": "not a version", "ensure tui-0.1.0": "tui-v0.1.0?", "ensure 1.2": "v1.2.0?",
		"ensure tui-v0.1.0 --namespace main": "not in main", "ensure 1.0.0 --bump-sha=": "empty",
		"ensure 1.0.0 --namespace any": "one namespace", "latest --namespace tiu": `"tui"?`, "next huge": "major",
	} {
		tool.run(line).Want(t, 2, said)
	}
}

func TestTagEnsureAndAuditAgreeOnOddHistories(t *testing.T) {
	t.Parallel()
	c := giteatest.NewClone(t)
	c.Commit("before the file", "README.md", "No version here.")
	c.Git("tag", "v1.0.0")
	c.Git("tag", "v1.1.0")
	c.Bulk(5, func(i int) (string, string, string) {
		return "bump", "VERSION", []string{"1.0.0", "1.1.0", "1.2.0rc1", "1.1.0.post9", "1.1.0.post10"}[i]
	})
	c.Git("tag", "v1.2.0-rc.1", "HEAD~2")
	tool := tagTool{t: t, dir: c.Dir}
	tool.finds("", "mismatch v1.1.0", "missing v1.1.0.post9", "missing v1.1.0.post10")
	tool.run("ensure 1.0.0").Want(t, 0, "already")
	tool.run("ensure 1.1.0").Want(t, 1, "conflict")
	tool.run("ensure 1.2.0rc1").Want(t, 0, "v1.2.0-rc.1 is already")
	tool.run("repair --force").Want(t, 0, "Moved v1.1.0")
	tool.prints("latest", "v1.1.0.post10")
	tool.run("surfaces").Want(t, 0, "No file is known")
}

func TestTagSinceSkipsOldHistory(t *testing.T) {
	t.Parallel()
	c := giteatest.NewClone(t)
	c.Bulk(2, func(i int) (string, string, string) { return "bump", "VERSION", fmt.Sprintf("1.%d.0", i) })
	c.Git("tag", "V0.9.0", "HEAD~")
	start := c.Commit("bump", "VERSION", "1.2.0")
	c.Commit("bump", "VERSION", "1.3.0")
	for _, since := range []string{"1.2.0", "v1.2.0", start, "2024-01-31"} {
		c.Write(".landfall.yml", "tags: {namespaces: {main: {version_file: VERSION, since: '"+since+"'}}}")
		tagTool{t: t, dir: c.Dir}.finds("", "missing v1.2.0", "missing v1.3.0")
	}
	c.Write(".landfall.yml", "tags: {namespaces: {main: {version_file: VERSION, since: lately}}}")
	tagTool{t: t, dir: c.Dir}.run("audit").Want(t, 1, "main.since")
	c.Write(".landfall.yml", "tags: {namespaces: {main: {version_file: VERSOIN}}}")
	tagTool{t: t, dir: c.Dir}.run("audit").Want(t, 1, "unreadable: VERSOIN")
}

func TestTagSurfacesAgreeBeforeAndAfterTheRelease(t *testing.T) {
	t.Parallel()
	const readme = "Current release: v%s\r\n<!-- highlights:start -->\r\n%s<!-- highlights:end -->\r\n"
	c := giteatest.NewClone(t)
	c.Commit("feat: old", ".landfall.yml", twoNamespaces, "pyproject.toml", pyproject("1.0.0"),
		"README.md", fmt.Sprintf(readme, "1.0.0", ""), "app.py", `__version__ = "1.0.0"`)
	c.Git("tag", "v1.0.0")
	c.Commit("fix: stop early", "a", "1")
	c.Commit("chore: tidy", "a", "2")
	c.Commit("feat: stream", "a", "3")
	c.Write("pyproject.toml", pyproject("1.1.0"))
	tool := tagTool{t: t, dir: c.Dir}
	tool.run("surfaces --write --dry-run").Want(t, 0, "would be mended")
	tool.run("surfaces").Want(t, 1, "README.md:1: says 1.0.0", "README.md:2: the highlights", "app.py:1:")
	tool.run("surfaces --write").Want(t, 0)
	got := string(giteatest.Must(os.ReadFile(filepath.Join(c.Dir, "README.md")))(t))
	if want := fmt.Sprintf(readme, "1.1.0", "- **New:** stream\r\n- **Fixed:** stop early\r\n"); got != want {
		t.Errorf("the README is %q, want %q", got, want)
	}
	c.Commit("Prepare the release")
	c.Commit("feat: for the next one", "a", "4")
	tool.run("surfaces").Want(t, 0, "agree")
	tool.run("ensure 1.1.0").Want(t, 0)
	tool.run("surfaces --json").Want(t, 0, `"findings": []`)
	c.Write("app.py", "pass")
	tool.run("surfaces --write").Want(t, 1, "no place repeats")
	tool.run("surfaces --write --repo acme/app").Want(t, 2, "checkout")
}

func TestTagRepairGoesOnPastATagThatGitRefuses(t *testing.T) {
	t.Parallel()
	c := giteatest.NewClone(t)
	c.Commit("start", ".landfall.yml", "tags: {namespaces: {tui: {}}}", "tui/VERSION", "1.0.0")
	c.Git("tag", "tui-v1.0.0/in-the-way")
	c.Commit("bump", "tui/VERSION", "1.1.0")
	tool := tagTool{t: t, dir: c.Dir}
	tool.run("repair").Want(t, 1, "Created tui-v1.1.0", "in-the-way")

	// The only configured namespace is the default, unless main has tags.
	tool.prints("latest", "tui-v1.1.0")
	c.Git("tag", "v0.1.0")
	tool.prints("latest", "v0.1.0")
}
