package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/githubtest"
	"landfall/tags"
)

func TestTagBumpChangesOnlyWhatItMust(t *testing.T) {
	t.Parallel()
	// § stands for the version, and ¶ for the new section.
	files := []string{
		".landfall.yml", "tags: {namespaces: {main: {surfaces: [README.md, Cargo.lock], changelog: CHANGELOG.md}}}",
		"Cargo.toml", "[workspace]\r\nmembers = [\"crates/*\"]\r\n[workspace.package]\r\nversion = \"§\" # ours\r\n",
		"crates/a/Cargo.toml", "[package]\nname = \"a\"\nversion.workspace = true\n",
		"crates/b/Cargo.toml", "[package]\nname = \"b\"\nversion = \"1.0.0\"\n",
		"Cargo.lock", "[[package]]\nname = \"a\"\nversion = \"§\"\n[[package]]\nname = \"b\"\nversion = \"1.0.0\"\n",
		"README.md", "Current release: v§, after 1.0.0",
		"CHANGELOG.md", "# Changelog\n\n¶## 1.0.0\n\n- By hand.\n",
	}
	c := giteatest.NewClone(t)
	for i := 0; i < len(files); i += 2 {
		c.Write(files[i], strings.NewReplacer("§", "1.0.0", "¶", "").Replace(files[i+1]))
	}
	c.Commit("start")
	c.Git("tag", "v1.0.0")
	tool := tagTool{t: t, dir: c.Dir}
	tool.run("bump").Want(t, 0, "Nothing to release")
	c.Commit("feat: stream")
	c.Commit("Reword the guide", "docs/guide.md", "1")
	tool.run("bump major --dry-run").Want(t, 0, "Would write 2.0.0 to CHANGELOG.md, Cargo.lock, Cargo.toml, README.md")
	tool.run("bump 1.0.0").Want(t, 1, "released already")
	for line, said := range map[string]string{"bump huge": "major", "bump --repo acme/app": "checkout", "bump 1.x": "not a version"} {
		tool.run(line).Want(t, 2, said)
	}
	if changed := c.Git("status", "--short"); changed != "" {
		t.Fatalf("these have changed: %s", changed)
	}
	before := time.Now()
	tool.run("bump").Want(t, 0, "Wrote 1.1.0")
	tool.run("bump minor").Want(t, 0, "already say 1.1.0")
	for i := 0; i < len(files); i += 2 {
		got := string(giteatest.Must(os.ReadFile(filepath.Join(c.Dir, files[i])))(t))
		got = strings.NewReplacer(before.Format(time.DateOnly), "today", time.Now().Format(time.DateOnly), "today").Replace(got)
		if want := strings.NewReplacer("§", "1.1.0", "¶", "## 1.1.0 - today\n\n### Features\n\n- stream\n\n").Replace(files[i+1]); got != want {
			t.Errorf("%s is %q, want %q", files[i], got, want)
		}
	}
	c.Commit("Release 1.1.0")
	tool.run("bump").Want(t, 0, "already say 1.1.0")
	tool.run("surfaces").Want(t, 0, "agree")
}

func TestTagBumpNeverLowersAFileNorWritesHalf(t *testing.T) {
	t.Parallel()
	for steps, want := range map[string]string{
		"1.0.0:v1.0.0 1.3.0-SNAPSHOT": "1.3.0 1.3.0", "1.0.0:v1.0.0 1.3.0": "1.3.0 1.4.0",
		"1.4.0": "1.4.0 1.5.0", "1.8:v1.8 1.9:v1.9 :": "1.9.1 1.10",
	} {
		tool := tagTool{t: t, dir: historyOf(t, "VERSION", steps).Dir}
		to := func(line string) string { return clitest.Decode[tags.Bumped](t, tool.run(line).Want(t, 0)).Version }
		if got := to("bump --plan") + " " + to("bump minor --plan"); got != want {
			t.Errorf("after %s come %s, want %s", steps, got, want)
		}
	}
	c := giteatest.NewClone(t)
	c.Commit("start", "CMakeLists.txt", "project(a VERSION 1.0.0)", "README.md", "Current release: v1.0.0")
	tagTool{t: t, dir: c.Dir}.run("bump 2.0.0-rc.1").Want(t, 1, "no room")
	if changed := c.Git("status", "--short"); changed != "" {
		t.Errorf("these have changed: %s", changed)
	}
}

func TestTagNotesInACheckoutLinkToItsOwnForge(t *testing.T) {
	t.Parallel()
	c := historyOf(t, "VERSION", "1.0.0:v1.0.0")
	c.Commit("feat: stream (#4)")
	c.Git("remote", "add", "origin", "git@git.example.com:acme/app.git")
	gone := githubtest.New(t)
	tool := tagTool{t: t, dir: c.Dir, env: []string{"LANDFALL_URL=" + gone.URL}}
	tool.run("notes").Want(t, 0, "- stream ([#4](https://git.example.com/acme/app/issues/4))")
	if asked := gone.Take(); len(asked) > 0 {
		t.Errorf("another forge was asked %q", asked)
	}
	tool.env = append(tool.env, "LANDFALL_REPO=acme/app")
	tool.run("notes").Want(t, 0, "- stream", "the commits alone")
}

func TestTagReleasePicksTheVersionThatIsDue(t *testing.T) {
	t.Parallel()
	r := githubtest.New(t).NewRepo()
	tool := tagTool{t: t, dir: t.TempDir(), env: r.Env(giteatest.Bot), args: []string{"--repo", r.Name.String()}}
	r.Commit("start", ".landfall.yml", "tags: {namespaces: {main: {}, tui: {paths: [tui/]}}}", "VERSION", "1.0.0-SNAPSHOT", "tui/a", "1")
	r.Git("tag", "tui-v0.1.0")
	r.Commit("feat!: elsewhere", "a", "1")
	r.Commit("fix: here", "tui/a", "2")
	r.Push("master", "--tags")
	tool.run("release").Want(t, 2, "tag bump")
	first := clitest.Decode[tags.Published](t, tool.run("release --namespace tui --json").Want(t, 0))
	if first.Tag != "tui-v0.1.1" || !strings.Contains(first.Notes, "- here") || strings.Contains(first.Notes, "elsewhere") {
		t.Errorf("the namespace's release is %+v", first)
	}
	tool.run("release --namespace tui").Want(t, 0, "tui-v0.1.1 already has")
	r.Commit("leave it to the tags", "VERSION", "0.0.0-development")
	r.Git("tag", "v1.0.0")
	r.Commit("feat: more")
	r.Push("master", "v1.0.0")
	tool.run("release --dry-run").Want(t, 0, "Would create the release v1.1.0")
	r.Commit("a build", "VERSION", "1.2.0+7")
	r.Push("master")
	tool.run("release --dry-run").Want(t, 0, "Would create v1.2.0 ")
}

func TestTagReleaseAndBumpPassOverAFileThatNobodyKeeps(t *testing.T) {
	t.Parallel()
	r := githubtest.New(t).NewRepo()
	r.Commit("start", "package.json", `{"version": "1.0.0"}`)
	r.Git("tag", "v0.1.0")
	r.Commit("feat: more")
	r.Push("master", "--tags")
	tool := tagTool{t: t, dir: r.Dir, env: r.Env(giteatest.Bot)}
	tool.run("release --dry-run").Want(t, 0, "Would create the release v0.2.0")
	tool.run("bump").Want(t, 0, "Wrote 0.2.0")
	tool.run("bump minor").Want(t, 0, "already say 0.2.0")
}

// releaseSite is a repository on either forge.
type releaseSite struct {
	*giteatest.Clone
	repo forge.Repo
	env  []string
}

func TestTagReleaseIsMadeOnceWithItsNotes(t *testing.T) {
	t.Parallel()
	t.Run("GitHub", func(t *testing.T) {
		t.Parallel()
		r := githubtest.New(t).NewRepo()
		r.AllowMerges("squash")
		releaseSite{r.Clone, r.As(giteatest.Maintainer), r.Env(giteatest.Bot)}.release(t)
	})
	t.Run("Gitea", func(t *testing.T) {
		t.Parallel()
		r := giteatest.Shared(t).NewRepo(t)
		r.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"has_pull_requests": true, "default_merge_style": "rebase"}, nil)
		tool := releaseSite{r.Clone, r.As(giteatest.Maintainer), r.Env(giteatest.Bot)}.release(t)

		var release struct{ ID int }
		r.API(giteatest.Maintainer, http.MethodGet, "/releases/tags/v1.1.0", nil, &release)
		r.API(giteatest.Maintainer, http.MethodPatch, fmt.Sprint("/releases/", release.ID), giteatest.JSON{"body": "My words"}, nil)
		tool.run("release 1.1.0 --json").Want(t, 0, `"notes": "My words"`)
		r.API(giteatest.Maintainer, http.MethodPost, "/releases", giteatest.JSON{"tag_name": "v1.0.0", "draft": true}, nil)
		tool.run("release 1.0.0").Want(t, 0, "draft")
		r.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"has_issues": false}, nil)
		tool.run("notes 1.1.0").Want(t, 0, "- stream answers", "- two")
		r.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"has_releases": false}, nil)
		tool.run("release 3.0.0").Want(t, 1, "v3.0.0 is tagged, but has no release yet", "switch Releases on")
	})
}

func (s releaseSite) release(t *testing.T) tagTool {
	ctx := t.Context()
	s.Commit("start", "VERSION", "1.0.0")
	s.Git("tag", "v1.0.0")
	s.Git("checkout", "--quiet", "-b", "topic")
	s.Commit("half of it", "a", "1")
	s.Commit("the rest", "a", "2")
	s.Git("push", "--quiet", "origin", "master", "--tags")
	s.Git("push", "--quiet", "origin", "topic")
	for _, title := range []string{"A wish", "Cache answers for @ann", "Not done"} {
		giteatest.Must(s.repo.CreateIssue(ctx, title, ""))(t)
	}
	pull := giteatest.Must(s.repo.CreatePull(ctx, "topic", "master", "feat: stream answers", "Closes #1"))(t)
	giteatest.Await(t, "the merge", func() bool { return s.repo.MergePull(ctx, pull.Number, s.Head()) == nil })
	s.Git("checkout", "--quiet", "master")
	s.Git("pull", "--quiet", "origin", "master")
	s.Commit("one\n\nWave: 2", "b", "1")
	s.Commit("two\n\nWave: 2", "b", "2")
	fix := s.Commit("fix: try\n\nFixes\n#3", "c", "1") // a form that no forge closes by itself
	for _, open := range []bool{false, true} {
		if err := s.repo.EditIssue(ctx, 3, forge.IssueEdit{Open: &open}); err != nil {
			t.Fatal(err)
		}
	}
	bump := s.Commit("Release 1.1.0", "VERSION", "1.1.0")

	inClone := tagTool{t: t, dir: s.Dir, env: s.env}
	inClone.run("release").Want(t, 1, "push it first")
	s.Git("push", "--quiet", "origin", "master")
	tool := tagTool{t: t, dir: t.TempDir(), env: s.env, args: []string{"--repo", s.repo.Name().String()}}
	want := strings.NewReplacer("~", s.repo.Links().Home(), "FIX", fix, "SHORT", fix[:8]).Replace(`### Features

- stream answers ([#4](~/issues/4), issue [#1](~/issues/1))

### Fixes

- try ([SHORT](~/commit/FIX))

### Other changes

- Cache answers for ` + "`@ann`" + ` (wave [#2](~/issues/2))

[All changes since v1.0.0](~/compare/v1.0.0...v1.1.0)`)
	tool.prints("notes 1.1.0", want)
	inClone.prints("notes", strings.Replace(want, "...v1.1.0", "..."+bump, 1))
	tool.run("release --dry-run").Want(t, 0, "Would create v1.1.0", want)
	if released := giteatest.Must(s.repo.ReleasedTags(ctx))(t); len(released) > 0 || s.Git("ls-remote", "origin", "v1.1.0") != "" {
		t.Fatal("the dry run wrote")
	}

	results := make([]clitest.Result, 3)
	var wg sync.WaitGroup
	for i, racer := range []tagTool{tool, tool, inClone} {
		wg.Go(func() { results[i] = racer.run("release") })
	}
	wg.Wait()
	for _, result := range results {
		result.Want(t, 0, "/releases/tag/v1.1.0")
	}
	tool.run("release").Want(t, 0, "already has its release")
	tool.run("release 1.1.0 --bump-sha "+fix).Want(t, 1, "conflict")
	tool.run("release tui-v2.0.0-rc.1").Want(t, 0, "Created the prerelease")
	got, early := giteatest.Must(s.repo.Release(ctx, "v1.1.0"))(t), giteatest.Must(s.repo.Release(ctx, "tui-v2.0.0-rc.1"))(t)
	released := giteatest.Must(s.repo.ReleasedTags(ctx))(t)
	if len(released) != 2 || got.Notes != want+"\n" || got.Prerelease || !early.Prerelease {
		t.Errorf("the releases are %q: %+v and %+v", released, got, early)
	}
	return tool
}

func TestTagRestoreUndoesARepairOnTheForge(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	r.Commit("start", "VERSION", "1.0.0")
	r.Git("tag", "v1.0.0")
	r.Git("tag", "-am", "too early", "v1.1.0")
	r.Git("tag", "-am", "stray", "v9.0.0")
	r.Commit("bump", "VERSION", "1.1.0")
	r.Push("master", "--tags")
	forge := onForge(t, r)
	forge.run("repair --force").Want(t, 0, "Moved v1.1.0", "Deleted v9.0.0")
	moved, clone := r.Ref("refs/tags/v1.1.0"), inClone(t, r)
	forge.run("restore v1.1.0").Want(t, 0, "Restored v1.1.0", "tag-backup/v1.1.0-"+moved[:12])
	clone.run("restore v9.0.0").Want(t, 1, "--push")
	clone.run("restore v9.0.0 --push").Want(t, 0, "Restored v9.0.0")
	for _, tag := range []string{"v1.1.0", "v9.0.0"} {
		if r.Ref("refs/tags/"+tag) != r.Git("rev-parse", tag) {
			t.Errorf("%s is not the object that it was", tag)
		}
	}
	forge.run("restore v1.1.0").Want(t, 0, "already")
	forge.run("restore v1.1.0 --backup "+moved[:8]).Want(t, 0, "Restored")
	forge.run("release 1.1.0").Want(t, 0)
	forge.run("restore v1.1.0").Want(t, 1, "has a release")
}

func TestTagNamesTheWorkflowsPermissionWhereGitHubAsksForIt(t *testing.T) {
	t.Parallel()
	r := githubtest.New(t).NewRepo()
	r.Commit("start", "VERSION", "1.0.0", ".github/workflows/ci.yml", "on: push")
	r.Git("tag", "v1.1.0")
	r.Commit("bump", "VERSION", "1.1.0", ".github/workflows/ci.yml", "on: [push]")
	r.Commit("bump", "VERSION", "1.2.0")
	r.Push("master", "--tags")
	front := r.GuardWorkflows()
	tool := tagTool{t: t, dir: t.TempDir(), env: append(r.Env(githubtest.Job), "LANDFALL_URL="+front), args: []string{"--repo", r.Name.String()}}
	tool.run("ensure 1.0.0").Want(t, 1, forge.WorkflowsAdvice)
	result := tool.run("repair --force").Want(t, 1, "Created v1.2.0", "save the old target of v1.1.0")
	if strings.Count(result.Stdout, forge.WorkflowsAdvice) != 2 || strings.Contains(result.Stdout, "protected") {
		t.Errorf("the advice for a tag and a backup is\n%s", result.Stdout)
	}
	r.Git("remote", "set-url", "origin", front+"/"+r.Name.String()+".git")
	tagTool{t: t, dir: r.Dir, env: tool.env}.run("repair --force --push --tag v1.1.0").Want(t, 1, forge.WorkflowsAdvice)

	tool.env = append(tool.env, "LANDFALL_TOKEN="+r.Server.NarrowToken(giteatest.Bot, "contents=write", "workflows=write"))
	tool.run("repair --force").Want(t, 0, "Created v1.0.0", "Moved v1.1.0")
}
