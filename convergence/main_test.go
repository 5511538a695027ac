package convergence_test

import (
	"fmt"
	"strings"
	"testing"

	"landfall/convergence"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
	"landfall/internal/view"
)

func TestMain(m *testing.M) { giteatest.Main(m) }

// fixture is a repository with open issues, whose checked-out branch is watched. Gitea closes issues
// by itself on master, and leaves "dev" to the bot.
type fixture struct {
	*giteatest.Repo
	t     *testing.T
	proxy *giteatest.Proxy
	base  string
}

func newFixture(t *testing.T, branch string, issues int) *fixture {
	t.Helper()
	t.Parallel()
	server := giteatest.Shared(t)
	f := &fixture{Repo: server.NewRepo(t).WithoutActions(), t: t, proxy: server.NewProxy(t)}
	f.base = f.Commit("Start", ".landfall.yml", "converge:\n  branches: [master, dev, 'release/*']\n")
	f.Git("checkout", "--quiet", "-B", branch)
	refs := []string{"HEAD:refs/heads/master", "HEAD:" + convergence.CursorRef("master"), "HEAD:refs/landfall/adopted/1-0-1"}
	if branch != "master" {
		refs = append(refs, "HEAD:refs/heads/"+branch, "HEAD:"+convergence.CursorRef(branch))
	}
	f.Push(refs...)
	for n := range issues {
		f.NewIssue(giteatest.Maintainer, fmt.Sprint("Issue ", n+1), "")
	}
	return f
}

func (f *fixture) try(token string, opts convergence.Options) (convergence.Result, error) {
	v, err := view.NewReader(giteatest.NewClient(f.proxy.URL, token)).Open(f.t.Context(), f.Name)
	if err != nil {
		return convergence.Result{}, err
	}
	return convergence.Run(f.t.Context(), v, giteatest.Applier(), opts)
}

func (f *fixture) run(opts convergence.Options) convergence.Result {
	f.t.Helper()
	return giteatest.Must(f.try(f.Server.Token(giteatest.Bot), opts))(f.t)
}

// want runs, checks what was done, and checks that a second run writes nothing.
func (f *fixture) want(opts convergence.Options, did string) convergence.Result {
	f.t.Helper()
	result := f.run(opts)
	if got := brief(result); got != did {
		f.t.Fatalf("did %q, want %q: %+v", got, did, result)
	}
	f.proxy.Take()
	f.run(opts)
	for _, request := range f.proxy.Take() {
		if !strings.HasPrefix(request, "GET ") && !strings.HasSuffix(request, "/git-upload-pack") && len(result.Warnings) == 0 {
			f.t.Fatalf("the second run wrote: %s", request)
		}
	}
	return result
}

// land pushes, and converges as the push's event would.
func (f *fixture) land(did string, pushArgs ...string) convergence.Result {
	f.t.Helper()
	f.Push(pushArgs...)
	return f.want(convergence.Options{}, did)
}

// replay converges all of the checked-out branch again, which must change nothing.
func (f *fixture) replay() {
	f.t.Helper()
	f.want(convergence.Options{Branch: f.Git("branch", "--show-current"), From: f.base}, "")
}

func brief(r convergence.Result) string {
	var parts []string
	for i, issues := range [][]int{r.Closed, r.Reopened, r.Referenced} {
		if len(issues) > 0 {
			parts = append(parts, fmt.Sprint([]string{"closed", "reopened", "referenced"}[i], issues))
		}
	}
	return strings.Join(parts, " ")
}

// wantIssues compares each issue, in order, with "open" or "closed" and its count of the bot's comments.
func (f *fixture) wantIssues(want ...string) {
	f.t.Helper()
	for i, state := range want {
		got := "closed"
		if f.Issue(i + 1).Open {
			got = "open"
		}
		said := f.Said(giteatest.Bot, i+1)
		if got = fmt.Sprint(got, " ", len(said)); got != state {
			f.t.Errorf("#%d is %q, want %q: %q", i+1, got, state, said)
		}
	}
}

func (f *fixture) wantCursor(branch, sha string) {
	f.t.Helper()
	if got := f.Ref(convergence.CursorRef(branch)); got != sha {
		f.t.Errorf("the cursor of %s is %q, want %q", branch, got, sha)
	}
}

func pushEvent(branch, before, after string) convergence.Options {
	return convergence.Options{Events: []forge.Event{{Kind: forge.EventPush, Ref: branch, Before: before, SHA: after}}}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

// withEnv runs something with further variables for git.
func (f *fixture) withEnv(do func(), env ...string) {
	f.Variables = env
	do()
	f.Variables = nil
}
