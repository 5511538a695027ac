package workspace_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"landfall/internal/giteatest"
	"landfall/waves/internal/workspace"
)

// fixture is a worktree on wave/7 of a local repository. The wave's scope is src/.
type fixture struct {
	*workspace.Worktree
	t      *testing.T
	origin *giteatest.Clone
	clone  *workspace.Clone
}

func outside(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return strings.HasPrefix(path, "src/") })
}

// newFixture lets history add to the origin, and then starts as an attempt does.
func newFixture(t *testing.T, history func(origin *giteatest.Clone), initArgs ...string) *fixture {
	t.Helper()
	f := &fixture{t: t, origin: giteatest.NewClone(t, initArgs...)}
	f.origin.Commit("Start", "src/a", "a\n", "src/b", "b\n", "docs/x", "x\n", ".gitignore", "*.tmp\n")
	f.origin.Git("tag", "v1")
	if history != nil {
		history(f.origin)
		f.origin.Git("checkout", "--quiet", "master")
	}
	root := filepath.Join(t.TempDir(), `a "odd: folder`)
	base := workspace.Branch{Name: "master", Head: f.origin.Head()}
	wave := workspace.Branch{Name: "wave/7", Head: f.origin.Git("for-each-ref", "--format=%(objectname)", "refs/heads/wave/7")}
	f.clone = workspace.NewClone(filepath.Join(root, "clone.git"), workspace.Remote{URL: f.origin.Dir, AnyID: base.Head}, os.Environ())
	f.Worktree = f.clone.Worktree(root, &workspace.State{Branch: wave.Name, Base: base})
	f.must(f.clone.Fetch(t.Context(), base, wave))
	if wave.Head == "" {
		f.must(f.Checkout(t.Context(), base.Head))
	} else {
		f.must(f.Checkout(t.Context(), wave.Head))
		f.must(f.MergeBase(t.Context(), "Merge\n"))
	}
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// sh runs a script as the agent.
func (f *fixture) sh(script string) string {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = f.Dir, append(giteatest.GitEnv(), "PATH="+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (f *fixture) commit(subject string) workspace.Work {
	f.t.Helper()
	work := giteatest.Must(f.Inspect(f.t.Context(), outside))(f.t)
	f.must(f.Commit(f.t.Context(), work, subject))
	return work
}

// want pushes, and checks the subjects of the branch's commits, oldest first, and how it differs from the base.
func (f *fixture) want(subjects, diff string) {
	f.t.Helper()
	f.must(f.clone.Push(f.t.Context(), workspace.Branch{Name: "pushed"}, f.Head))
	gotSubjects := strings.ReplaceAll(f.origin.Git("log", "--reverse", "--topo-order", "--format=%s", "master..pushed"), "\n", ", ")
	gotDiff := strings.Join(strings.Fields(f.origin.Git("diff", "--name-status", "--no-renames", "master...pushed")), " ")
	if gotSubjects != subjects || gotDiff != diff {
		f.t.Errorf("got %q with %q, want %q with %q", gotSubjects, gotDiff, subjects, diff)
	}
	f.origin.Git("fsck", "--no-dangling")
}

func TestWhatAnAgentLeavesBecomesCommitsWithinTheScope(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ agent, outside, subjects, diff string }{
		"nothing":                  {"touch src/a junk.tmp; git describe --tags", "", "", ""},
		"edits of the same length": {"echo z >src/a; rm src/b; echo >'src/*'", "", "Title", "A src/* M src/a D src/b"},
		"its own commits":          {"echo 1 >src/a; git commit -qam One; echo 2 >src/b; git commit -qam Two", "", "One, Two", "M src/a M src/b"},
		"a commit and more":        {"echo 1 >src/a; git commit -qam One; echo 2 >src/b", "", "One, Title", "M src/a M src/b"},
		"a stray commit, taken back": {
			"echo 1 >src/a; git commit -qam One; echo >docs/x; git commit -qam Stray; git revert --no-edit HEAD", "", "Title", "M src/a"},
		"strays":               {"echo 1 >src/a; mv src/b b; rm docs/x", "b docs/x", "Title", "M src/a D src/b"},
		"a folder as a link":   {"rm -r docs; ln -s src docs; echo 1 >src/a", "docs docs/x", "Title", "M src/a"},
		"a file as a folder":   {"rm src/a; mkdir src/a; touch src/a/in", "", "Title", "D src/a A src/a/in"},
		"an ignored file":      {"touch src/kept.tmp; git add -f src; git commit -qm Forced", "", "Forced", "A src/kept.tmp"},
		"a rewritten base":     {"echo 1 >src/a; git commit -qa --amend -m Amended", "", "", ""},
		"another branch":       {"git checkout -qb mine; echo 1 >src/a; git commit -qam One; git gc -q", "", "One", "M src/a"},
		"no git folder":        {"rm -rf .git; echo 1 >src/a", "", "Title", "M src/a"},
		"a repository within":  {"git init -q src/in; touch src/in/f; echo 1 >src/a", "", "Title", "M src/a"},
		"a HEAD that is wrong": {"echo 1 >src/a; git rev-parse HEAD | tr 0-9a-f 1-9a-f0 >.git/refs/heads/wave/7", "", "Title", "M src/a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, nil)
			f.sh(c.agent)
			if got := strings.Join(f.commit("Title").Outside, " "); got != c.outside {
				t.Errorf("outside the scope: %q, want %q", got, c.outside)
			}
			f.want(c.subjects, c.diff)
		})
	}
}

func TestALaterRoundReplacesTheDraftAndLeftoversStayOut(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil, "--object-format=sha256")
	f.sh("mkdir deps; touch deps/lib src/generated; echo locked >docs/x")
	f.must(f.KeepLeftovers(t.Context()))
	f.sh("echo 1 >src/a; echo again >deps/lib")
	f.commit("First")
	f.sh("touch src/report coverage; echo formatted >src/b")
	f.must(f.Tidy(t.Context()))
	if got := f.sh("git status --porcelain; ls deps"); got != "M docs/x\nlib" {
		t.Errorf("the agent's next turn sees %q", got)
	}
	f.sh("touch coverage src/new")
	if work := f.commit("Second"); len(work.Outside) > 0 {
		t.Errorf("%v count as the agent's", work.Outside)
	}
	f.sh("echo 2 >src/a; git add -A; git commit -qm 'With what setup wrote'")
	f.commit("Third")
	f.want("Third", "M src/a A src/new")
}

func TestAConflictIsLeftForTheAgentAndItsMarkersAreNeverPushed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		agent          string
		unfit          bool
		subjects, diff string
	}{
		"resolved":     {"git diff --name-only --diff-filter=U | grep src/a; echo both >src/a", false, "Old, Title", "M src/a"},
		"committed":    {"echo both >src/a; git commit -qam Resolved", false, "Old, Resolved", "M src/a"},
		"merged again": {"git merge --abort; git merge -q -X ours -m Again origin/master", false, "Old, Again", "M src/a"},
		"half done":    {"touch src/c docs/stray", true, "Old, Title", "M src/a A src/c"},
		"given up":     {"git merge --abort", true, "Old", "M src/a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, func(origin *giteatest.Clone) {
				origin.Commit("Theirs", "src/a", "theirs\n", "src/b", "theirs\n", "docs/x", "theirs\n")
				origin.Git("checkout", "--quiet", "-b", "wave/7", "HEAD^")
				origin.Commit("Old", "src/a", "ours\n")
			})
			if f.Conflict == nil || !slices.Equal(f.Conflict.Files, []string{"src/a"}) {
				t.Fatalf("the conflict is %+v", f.Conflict)
			}
			f.sh(c.agent)
			if work := f.commit("Title"); (work.LacksBase || len(work.Unresolved) > 0) != c.unfit {
				t.Errorf("got %+v", work)
			}
			f.want(c.subjects, c.diff)
			if strings.Contains(f.origin.Git("show", "pushed:src/a"), "<<<") {
				t.Error("markers were pushed")
			}
		})
	}
}

func TestABranchThatHadLeftItsScopeComesOutClean(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(origin *giteatest.Clone) {
		origin.Commit("Theirs", "docs/y", "y\n")
		origin.Git("checkout", "--quiet", "-b", "wave/7", "HEAD^")
		origin.Commit("Old", "src/a", "ours\n", "docs/x", "stray\n")
	})
	f.commit("Title")
	f.want("Old, Merge, Title", "M src/a")
	if err := f.clone.Push(t.Context(), workspace.Branch{Name: "wave/7", Head: f.Base.Head}, f.Head); !errors.Is(err, workspace.ErrMoved) {
		t.Errorf("a push over somebody else's gave %v", err)
	}
}
