package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"landfall/cmd/internal/cli/clitest"
	"landfall/internal/giteatest"
	"landfall/tags"
)

func onForge(t *testing.T, r *giteatest.Repo) tagTool {
	return tagTool{t: t, dir: t.TempDir(), env: r.Env(giteatest.Bot), args: []string{"--repo", r.Name.String()}}
}

// inClone has a remote with no credentials, so that a push needs the operator's token.
func inClone(t *testing.T, r *giteatest.Repo) tagTool {
	tool := tagTool{t: t, dir: t.TempDir(), env: r.Env(giteatest.Bot)}
	r.Git("clone", "--quiet", r.Server.URL+"/"+r.Name.String()+".git", tool.dir)
	return tool
}

func publishedCommit(r *giteatest.Repo, tag string) string { return r.Ref("refs/tags/" + tag + "^{}") }

// historyWithEveryFinding makes a history with every kind of finding, and returns its commits by name.
func historyWithEveryFinding(r *giteatest.Repo) map[string]string {
	at := map[string]string{}
	bump := func(version string) { at[version] = r.Commit("chore: bump", "pyproject.toml", pyproject(version)) }
	r.Write(".landfall.yml", twoNamespaces, "tui/VERSION", "0.1.0")
	bump("1.0.0")
	r.Commit("work", "a", "1")
	r.Git("tag", "-am", "late, and right", "v1.0.0")
	r.Git("tag", "tui-0.1.0")
	bump("1.1.0-dev")
	r.Git("checkout", "--quiet", "-b", "side")
	bump("1.0.9") // never on the first-parent line
	bump("1.1.0")
	r.Git("checkout", "--quiet", "master")
	r.Commit("work", "a", "2")
	r.Git("merge", "--quiet", "--no-ff", "-m", "Merge side", "side")
	at["1.1.0"] = r.Head()
	bump("1.2.0")
	r.Git("tag", "V1.2.0")
	bump("1.3.0")
	r.Git("tag", "V1.3.0") // its twin is protected
	r.Git("tag", "-am", "too early", "v1.4.0")
	at["v1.4.0"] = r.Git("rev-parse", "v1.4.0")
	r.Git("tag", "v1.5.0")
	bump("1.4.0")
	bump("1.5.0")
	at["tui"] = r.Commit("fix(tui): bump", "tui/VERSION", "0.2.0")
	r.Git("tag", "v0.2.0")
	r.Git("checkout", "--quiet", "--detach")
	bump("1.5.1")
	r.Git("tag", "v1.5.1")
	r.Git("checkout", "--quiet", "master")
	r.Push("master", "--tags")
	return at
}

func TestTagAuditAndRepairAreTheSameInACloneAndOnTheForge(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T, *giteatest.Repo) tagTool{"forge": onForge, "clone": inClone} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := giteatest.Shared(t).NewRepo(t)
			at := historyWithEveryFinding(r)
			r.API(giteatest.Maintainer, http.MethodPost, "/releases", giteatest.JSON{"tag_name": "v1.5.0"}, nil)
			r.API(giteatest.Maintainer, http.MethodPost, "/tag_protections", giteatest.JSON{
				"name_pattern": "v1.3.*", "whitelist_usernames": []string{giteatest.Maintainer},
			}, nil)
			tool := open(t, r)
			tool.finds("", "malformed tui-0.1.0", "wrong-namespace v0.2.0", "malformed V1.2.0", "malformed V1.3.0",
				"mismatch v1.4.0", "mismatch v1.5.0", "unreachable v1.5.1", "missing v1.1.0", "missing tui-v0.2.0")
			tool.finds("--namespace tui", "malformed tui-0.1.0", "missing tui-v0.2.0")

			before := r.Git("ls-remote", "origin")
			tool.run("repair --push --force --dry-run").Want(t, 1, "Would move v1.4.0")
			if r.Git("ls-remote", "origin") != before {
				t.Fatal("the dry run wrote")
			}
			tool.run("repair --push").Want(t, 1, "protected", "--force")
			for tag, want := range map[string]string{
				"v1.1.0": at["1.1.0"], "v1.2.0": at["1.2.0"], "tui-v0.2.0": at["tui"], "v1.4.0": at["1.3.0"], "v1.3.0": "",
			} {
				if got := publishedCommit(r, tag); got != want {
					t.Errorf("%s is on %q, want %q", tag, got, want)
				}
			}
			tool.finds("", "wrong-namespace v0.2.0", "malformed V1.3.0", "mismatch v1.4.0", "mismatch v1.5.0", "unreachable v1.5.1")

			tool.run("repair --push --force --namespace main").Want(t, 1, "has a release", "Moved v1.4.0", "Deleted v0.2.0", "Deleted V1.2.0")
			if publishedCommit(r, "v1.4.0") != at["1.4.0"] || r.Ref("refs/landfall/tag-backup/v1.4.0") != at["v1.4.0"] ||
				r.Ref("refs/landfall/tag-backup/v0.2.0") != at["tui"] || r.Ref("refs/tags/v1.5.0") != at["1.3.0"] {
				t.Errorf("the refs are\n%s", r.Git("ls-remote", "origin"))
			}
			tool.finds("", "malformed V1.3.0", "mismatch v1.5.0", "unreachable v1.5.1")
			if again := clitest.Decode[tags.Repairs](t, tool.run("repair --push --force --namespace main --json").Want(t, 1)); len(again.Done) > 0 {
				t.Errorf("a second run did %+v", again.Done)
			}
		})
	}
}

func TestTagNextReadsOnlyTheNamespacesCommits(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	r.Commit("feat!: start", ".landfall.yml", twoNamespaces, "tui/VERSION", "0.1.0")
	r.Git("tag", "v1.0.0")
	r.Git("tag", "-am", "x", "tui-v0.1.0")
	r.Commit("feat: elsewhere", "tuition/a", "1")
	r.Git("branch", "early")
	r.Commit("fix: here", "tui/ä b", "1")
	r.Commit("feat!: undone", "tui/b", "1")
	r.Git("revert", "--no-edit", "HEAD")
	r.Git("tag", "v1.1.0-rc.1")
	r.Push("master", "early", "--tags")
	r.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"default_branch": "master"}, nil)
	for _, tool := range []tagTool{onForge(t, r), {t: t, dir: r.Dir}} {
		tool.prints("next", "v1.1.0")
		tool.prints("next major", "v2.0.0")
		tool.prints("next --namespace tui", "tui-v0.1.1")
		tool.prints("next --namespace tui --branch early", "")
		tool.prints("latest --prerelease", "v1.1.0-rc.1")
		tool.run("latest --namespace tui --json").Want(t, 0, r.Git("rev-parse", "v1.0.0"))
	}
}

func TestTagEnsurePublishesOnlyWhenAskedAndOneRacerWins(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	commits := []string{r.Commit("start", "VERSION", "1.0.0"), r.Commit("work")}
	r.Push()
	clone, forge := inClone(t, r), onForge(t, r)
	clone.run("ensure 1.0.0").Want(t, 0, "--push")
	if r.Ref("refs/tags/v1.0.0") != "" {
		t.Fatal("the variables and the remote published a tag")
	}
	clone.run("ensure 1.0.0 --push").Want(t, 0)
	forge.run("ensure 1.0.0").Want(t, 0, "already on "+commits[0][:8])

	racers := []tagTool{clone, inClone(t, r), forge, forge}
	results := make([]clitest.Result, len(racers))
	var wg sync.WaitGroup
	for i, racer := range racers {
		wg.Go(func() { results[i] = racer.run("ensure 2.0.0 --push --bump-sha " + commits[i%2]) })
	}
	wg.Wait()
	winner := publishedCommit(r, "v2.0.0")
	for i, result := range results {
		if commits[i%2] == winner {
			result.Want(t, 0)
			continue
		}
		result.Want(t, 1, "conflict", commits[0], commits[1])
		if i < 2 && r.Git("-C", racers[i].dir, "tag", "--list", "v2.0.0") != "" {
			t.Error("the loser kept its own tag")
		}
	}

	// Gitea's record of tags ignores letter case, and the twin must be in it once the malformed tag is gone.
	r.Push(commits[0] + ":refs/tags/app-V1.0.0")
	forge.run("repair --force --namespace app").Want(t, 0, "Deleted app-V1.0.0", "Created app-v1.0.0")
	r.API(giteatest.Maintainer, http.MethodDelete, "/tags/app-v1.0.0", nil, nil)

	// The reply to the write is lost: the tag is found, not made again.
	proxy := r.Server.NewProxy(t)
	proxy.SetFaults(func(req *http.Request) giteatest.Fault {
		if req.Method == http.MethodPost {
			return giteatest.LoseReply
		}
		return giteatest.Pass
	})
	forge.env = append(forge.env, "LANDFALL_URL="+proxy.URL)
	forge.run("ensure sdk/v3.0.0").Want(t, 0, "Created sdk/v3.0.0 at "+commits[1][:8])
}

func TestTagAuditReadsALongHistoryWhereGitOverHTTPIsOff(t *testing.T) {
	t.Parallel()
	r := giteatest.Shared(t).NewRepo(t)
	r.Commit("start", "README.md", "Current release: v1.0.0")
	r.Bulk(60, func(i int) (string, string, string) { return "work", "VERSION", fmt.Sprintf("1.%d.0\n# %d", i/20, i) })
	r.Git("tag", "-am", "late", "v1.1.0", "HEAD~25")
	r.Push("master", "v1.1.0")
	tool := onForge(t, r)
	forward := httputil.NewSingleHostReverseProxy(giteatest.Must(url.Parse(r.Server.URL))(t))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if strings.HasPrefix(req.URL.Path, "/api/") {
			forward.ServeHTTP(w, req)
		} else {
			http.Error(w, "git over HTTP is off", http.StatusForbidden)
		}
	}))
	t.Cleanup(front.Close)
	tool.env = append(tool.env, "LANDFALL_URL="+front.URL)
	tool.finds("", "missing v1.0.0", "missing v1.2.0")
	tool.run("ensure 1.0.0").Want(t, 0, r.Git("rev-parse", "HEAD~59")[:8])
	tool.run("surfaces").Want(t, 1, "README.md:1: says 1.0.0, but the version is 1.2.0")
}
