package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/giteatest"
	"landfall/tags"
)

// historyOf makes a commit, 100 days after the last, for each step such as "1.2.0:v1.2.0,v1.2": what the file says,
// and the commit's tags. A step that starts with ~ is a commit beside the branch.
func historyOf(t *testing.T, file, steps string) *giteatest.Clone {
	c := giteatest.NewClone(t)
	var stream strings.Builder
	head := 0
	for i, step := range strings.Fields(steps) {
		says, names, _ := strings.Cut(strings.TrimPrefix(step, "~"), ":")
		content := says
		if strings.HasSuffix(file, ".json") {
			content = `{"version": "` + says + `"}`
		}
		ref := "refs/heads/master"
		if step[0] == '~' {
			ref = "refs/beside"
		}
		fmt.Fprintf(&stream, "commit %s\nmark :%d\ncommitter M <m@example.com> %d +0000\ndata 6\nfix: x\n", ref, i+1, 1_500_000_000+i*8_640_000)
		if head > 0 {
			fmt.Fprintf(&stream, "from :%d\n", head)
		}
		if says != "" {
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", file, len(content), content)
		}
		for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' }) {
			fmt.Fprintf(&stream, "reset refs/tags/%s\nfrom :%d\n", name, i+1)
		}
		if step[0] != '~' {
			head = i + 1
		}
	}
	c.GitWith(stream.String(), "fast-import", "--quiet", "--force")
	c.Git("checkout", "--quiet", "--force", "master")
	return c
}

func TestTagCommandsLearnTheRepositorysConvention(t *testing.T) {
	t.Parallel()
	const following = "1.0.0:v1.0.0 1.1.0:v1.1.0 "
	for name, c := range map[string]struct {
		file, steps, latest string
		// finds lists the audit's findings, does what --force would do, and says is in its output.
		finds, does, says string
	}{
		"a placeholder": {
			file: "package.json", steps: "0.0.0-development:v1.0.0 :v1.1.0", latest: "v1.1.0", says: "package.json does not follow the tags",
		},
		"a placeholder and one tag": {file: "VERSION", steps: "0.0.0:v1.0.0", latest: "v1.0.0", says: "does not follow"},
		"a manifest never bumped":   {file: "package.json", steps: "1.0.0:v1.0.0 :v1.5.0", latest: "v1.5.0", says: "does not follow"},
		"a manifest seldom bumped": {
			file: "package.json", steps: "0.1.0 1.0.0:v1.0.0 :v1.1.0 2.0.0:v2.0.0 :v2.1.0 2.1.1", latest: "v2.1.0", says: "does not follow",
		},
		"a placeholder from now on": {
			steps: following + "1.2.0:v1.2.0 0.0.0-development:v3.0.0", latest: "v3.0.0", says: "did not follow",
		},
		"bumped after each tag": {steps: "0.9.0:v1.0.0 1.0.0:v1.1.0 1.1.0:v1.2.0 1.2.0", latest: "v1.2.0", says: "does not follow"},
		"followed only later": {
			steps: "1.0.0:v0.0.1 :v0.0.2 :v1.0.0 1.1.0:v1.1.0 1.2.0:v1.2.0", latest: "v1.2.0", says: "judged by it: v0.0.1, v0.0.2",
		},
		"candidates share a version": {steps: following + "1.2.0:v1.2.0-rc.1 :v1.2.0", latest: "v1.2.0"},
		"a calendar":                 {steps: ":2025.11.12 :2026.01.04 :2026.01.04.1", latest: "2026.01.04.1"},
		"a calendar and its file": {
			steps: "2025.8.3:2025.08.03 2026.1.4", latest: "2025.08.03", finds: "missing 2026.01.04", does: "create 2026.01.04",
		},
		"two numbers":                 {steps: ":v1.8.0 :v1.8.1 :v1.9", latest: "v1.9"},
		"two numbers against one tag": {steps: "1.0.0:v1.0.0 1.1.0:v1.1", latest: "v1.1"},
		"builds that no tag has": {
			steps: "1.0.0+1:v1.0.0 1.1.0+2", latest: "v1.0.0", finds: "missing v1.1.0", does: "create v1.1.0",
		},
		"builds in the tags": {
			steps: "1.0.0+1:v1.0.0+1 1.1.0+2", latest: "v1.0.0+1", finds: "missing v1.1.0+2", does: "create v1.1.0+2",
		},
		"two numbers by a slip": {
			steps: following + "1.2.0:v1.2", latest: "v1.2", finds: "malformed v1.2", does: "create v1.2.0, delete v1.2",
		},
		"floating tags":              {steps: following + "1.2.0:v1.2.0 1.2.1:v1.2.1,v1.2,v1", latest: "v1.2.1"},
		"floating with no .0":        {steps: following + "1.2.1:v1.2.1,v1.2", latest: "v1.2.1"},
		"floating between releases":  {steps: following + "1.2.1:v1.2.1 :v1.2", latest: "v1.2.1"},
		"a prefix of its own":        {steps: "1.0.0:V1.0.0 1.1.0:V1.1.0", latest: "V1.1.0"},
		"a word before each version": {steps: "1.0.0:1.0.0 1.1.0:release-1.1.0 1.2.0:release-1.2.0", latest: "release-1.2.0"},
		"a name before each version": {steps: "1.0.0:app-1.0.0 1.1.0:app-1.1.0", says: "are tagged as app"},
		"the root of a workspace":    {file: "package.json", steps: "1.0.0 :a@1.1.0,b@2.0.0 :a@1.2.0,b@2.1.0", says: "only other namespaces"},
		"an old prefix": {
			steps: "1.0.0 1.1.0:1.1.0 1.2.0:v1.2.0", latest: "v1.2.0", finds: "missing 1.0.0", does: "create 1.0.0",
		},
		"maintenance branches": {
			steps: following + "~1.1.1:v1.1.1 ~1.1.2:v1.1.2 ~:a@1.0.0-temp.0", latest: "v1.1.2", says: "releases of other branches",
		},
		"tags that are no versions": {
			steps: following + ":nightly,v2-beta", latest: "v1.1.0", says: "as versions, and do not count: nightly, v2-beta",
		},

		"a stray tag":     {steps: following + ":v9.9.9", latest: "v9.9.9", finds: "mismatch v9.9.9", does: "delete v9.9.9"},
		"a misplaced tag": {steps: following + ":v1.2.0 1.2.0", latest: "v1.2.0", finds: "mismatch v1.2.0", does: "move v1.2.0"},
		"a rebased bump":  {steps: following + "~1.2.0:v1.2.0 1.2.0", latest: "v1.2.0", finds: "unreachable v1.2.0", does: "move v1.2.0"},
		"a forgotten bump": {
			steps: following + ":v1.1.1 1.2.0:v1.2.0", latest: "v1.2.0", finds: "mismatch v1.1.1", says: "bump was forgotten",
		},
		"a release finished off the branch": {
			steps: following + "1.2.0 ~:v1.2.0", latest: "v1.2.0", finds: "unreachable v1.2.0", says: "finished off the branch",
		},
		"an old slip": {
			steps: following + ":v1.2.0 1.2.0 1.3.0:v1.3.0 1.4.0:v1.4.0 1.5.0:v1.5.0 1.6.0:v1.6.0 1.7.0:v1.7.0", latest: "v1.7.0",
			finds: "mismatch v1.2.0", says: "--force --tag v1.2.0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.file == "" {
				c.file = "VERSION"
			}
			tool := tagTool{t: t, dir: historyOf(t, c.file, c.steps).Dir}
			tool.prints("latest", c.latest)
			tool.finds("", strings.FieldsFunc(c.finds, func(r rune) bool { return r == ',' })...)
			result := tool.run("repair --force --plan")
			var does []string
			for _, plan := range clitest.Decode[tags.Repairs](t, result).Done {
				does = append(does, fmt.Sprint(plan.Action, " ", plan.Tag))
			}
			output := result.Stdout + result.Stderr
			if strings.Join(does, ", ") != c.does || c.says != "" && strings.Count(output, c.says) != 1 || c.says == "" && result.Stderr != "" {
				t.Errorf("want %q to be done and %q said once, got\n%s", c.does, c.says, output)
			}
			if c.finds == "" && c.latest != "" {
				tool.run("ensure "+c.latest).Want(t, 0, c.latest+" is already")
			}
		})
	}
}

func TestTagForceLeavesACrowdAndTakesWhatIsNamed(t *testing.T) {
	t.Parallel()
	c := historyOf(t, "VERSION", "1.0.0:1.0.0 1.1.0:1.1.0 1.2.0:1.2.0 1.3.0:1.3.0 1.4.0:1.4.0 1.5.0:1.5.0 1.6.0:v1.6.0")
	c.Write(".landfall.yml", "tags: {namespaces: {main: {prefix: v}}}")
	tool := tagTool{t: t, dir: c.Dir}
	if r := tool.run("repair --force --dry-run").Want(t, 0, "Would create v1.0.0"); strings.Contains(r.Stdout, "Would delete") {
		t.Errorf("it would delete some of a crowd:\n%s", r.Stdout)
	}
	tool.run("repair --force --tag 1.0.0 --tag v1.2.0 --tag v1.6.0").Want(t, 0, "Deleted 1.0.0", "nothing wrong with v1.6.0")
	if got := strings.Join(strings.Fields(c.Git("tag")), " "); got != "1.1.0 1.3.0 1.4.0 1.5.0 v1.0.0 v1.2.0 v1.6.0" {
		t.Errorf("the tags are %s", got)
	}
	tool.run("repair --force --tag v1.11.0").Want(t, 2, "no tag")
	tool.run("repair --force --tag=").Want(t, 2, "empty")
	tool.run("restore 1.0.0 --dry-run").Want(t, 0, "Would restore")
	tool.run("restore 1.0.0").Want(t, 0, "Restored 1.0.0 at "+c.Git("rev-parse", "v1.0.0^{}")[:8])
	tool.run("restore 1.0.0").Want(t, 0, "already")
	tool.run("restore 1.1.0").Want(t, 1, "no backup")

	// The remote has a tag on a commit that the clone has not fetched.
	origin := historyOf(t, "VERSION", "1.0.0:v1.0.0 1.1.0 ~:")
	tool.dir = t.TempDir()
	origin.Git("clone", "--quiet", "file://"+origin.Dir, tool.dir)
	origin.Git("tag", "v1.1.0", "refs/beside")
	tool.run("repair --force --push").Want(t, 1, "git fetch --tags")

	// A tag that a release branch holds is in doubt, although the branch has a bump for it too.
	c = historyOf(t, "VERSION", "1.0.0:v1.0.0 ~1.0.1:v1.0.1 1.0.1")
	c.Git("branch", "release/1.0", "v1.0.1")
	tagTool{t: t, dir: c.Dir}.run("repair --force").Want(t, 1, "true release of the branch release/1.0")
}

func TestTagNextFollowsItsBranchAndProposesNothingThatExists(t *testing.T) {
	t.Parallel()
	c := historyOf(t, "VERSION", ":v1.4.0,@acme/ui@0.3.0 :v1.5.0 :v2.0.0")
	c.Git("checkout", "--quiet", "-b", "1.x", "v1.4.0")
	c.Commit("fix: back")
	tool := tagTool{t: t, dir: c.Dir}
	tool.prints("next", "v1.4.1")
	tool.prints("next --branch master", "")
	tool.prints("latest", "v2.0.0")
	tool.prints("latest --branch 1.x", "v1.4.0")
	tool.run("next minor").Want(t, 0, "v1.6.0", "v1.5.0 would come next")
	c.Commit("feat!: drop", ".landfall.yml", `tags: {namespaces: {"@acme/ui": {keep_zero: true}, main: {keep_zero: true}}}`)
	tool.prints("next", "v3.0.0")
	tool.prints("next --namespace @acme/ui", "@acme/ui@0.4.0")
	tool.prints("next major --namespace @acme/ui", "@acme/ui@1.0.0")

	// Each release is a commit beside the branch.
	tagTool{t: t, dir: historyOf(t, "VERSION", ":v1.0.0 : ~:v1.1.0 : ~:v1.2.0 :").Dir}.prints("next", "v1.2.1")

	tagTool{t: t, dir: historyOf(t, "VERSION", ":v1.0.0-rc.1 :").Dir}.prints("next", "v1.0.0")
	tool = tagTool{t: t, dir: historyOf(t, "VERSION", "1.0.0:v1.0.0 :v2.0.0-rc.1").Dir}
	tool.run("next").Want(t, 0, "v1.0.1", "has the prerelease v2.0.0-rc.1")
	tool.run("bump 0.5.0 --dry-run").Want(t, 0, "lower than v1.0.0")
}

func TestTagTakesTheRepositorysOwnNameForMain(t *testing.T) {
	t.Parallel()
	for steps, want := range map[string]string{
		":1.7 :app-1.8 :app-parent-1.9,extras-5.0.0":            "app-parent-1.9",
		":app-1.0.0 :1.1.0 :app-1.2.0 :app-1.3.0":               "app-1.3.0",
		":app-0.1.0,app-core-0.1.0 :app-0.1.1 :app-flame-0.2.0": "app-0.1.1",
		":v0.8.0 :app-1.0.0 :v0.9.0":                            "v0.9.0",
		":v1.0.0 :app-2.1.0 :app-2.2.0 :app-2.3.0 :v1.1.0":      "v1.1.0",
		":app-0.1.0 :app-0.2.0 :app-0.3.0 :v1.0.0":              "v1.0.0",
	} {
		c := historyOf(t, "VERSION", steps)
		c.Git("remote", "add", "origin", "https://git.example.com/acme/app.git")
		tagTool{t: t, dir: c.Dir}.prints("latest", want)
	}
	c := historyOf(t, "app/VERSION", "1.0.0:app-1.0.0 1.1.0")
	c.Git("remote", "add", "origin", "https://git.example.com/acme/app.git")
	tagTool{t: t, dir: c.Dir}.finds("", "missing app-1.1.0")
}

func TestTagBuildsOfOneVersionAreToldApart(t *testing.T) {
	t.Parallel()
	c := historyOf(t, "VERSION", "1.0.0+9:v1.0.0+9 1.0.0+10 :")
	tool := tagTool{t: t, dir: c.Dir}
	tool.run("ensure 1.0.0+10").Want(t, 0, "Created v1.0.0+10 at "+c.Git("rev-parse", "HEAD~")[:8])
	tool.prints("latest", "v1.0.0+10")
}

func TestTagNamesTheLineOfAManifestThatDoesNotParse(t *testing.T) {
	t.Parallel()
	c := giteatest.NewClone(t)
	c.Commit("start", "package.json", "{\n  \"name\": \"a\"\n  \"version\": \"1.0.0\"\n}\n")
	tool := tagTool{t: t, dir: c.Dir}
	for _, line := range []string{"audit", "surfaces", "bump minor"} {
		tool.run(line).Want(t, 1, "package.json:3:")
	}
	c.Commit("half mended", "package.json", "{\n  \"version\": \"1.0.0\",\n}\n")
	tool.run("audit").Want(t, 1, "missing: v1.0.0", "package.json:3:")
}
