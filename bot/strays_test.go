//go:build soak

package bot_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"landfall/convergence"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

// spoiler gives one kind of request in each pass a stray answer, for the whole pass, until every
// kind that it has seen has had every answer. A kind is a request's method and path, less the numbers.
type spoiler struct {
	mu    sync.Mutex
	tried map[string]int
	// kind and stray are this pass's, once they are chosen.
	kind  string
	stray giteatest.Stray
}

var numbers = regexp.MustCompile(`[0-9a-f]{40}|\d+`)

func (s *spoiler) answer(w http.ResponseWriter, r *http.Request, gitea http.Handler) {
	kind, strays := r.Method+" "+numbers.ReplaceAllString(r.URL.Path, "N")+" "+r.URL.Query().Get("type"), giteatest.Strays()
	s.mu.Lock()
	if n := s.tried[kind]; s.kind == "" && n < len(strays) {
		s.kind, s.stray = kind, strays[n]
		s.tried[kind]++
	}
	if s.kind == kind {
		gitea = s.stray
	}
	s.mu.Unlock()
	gitea.ServeHTTP(w, r)
}

// next ends a pass, and says what was spoiled in it.
func (s *spoiler) next() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind := s.kind
	s.kind = ""
	if kind == "" {
		return ""
	}
	return s.stray.Name + " for " + kind
}

// chore gives the bot new work. It returns the work's event, and a check that says what is amiss, if anything.
type chore func(th thread, round int) (forge.Event, func() string)

// The config is all that makes dev a watched branch.
const straysConfig = `converge: {branches: [master, dev]}
failures: {watch: true}
tags: {auto: true, namespaces: {main: {prefix: v, version_file: VERSION}}}
proofs: {unit: {run: "true"}}
`

func pushOf(th thread, branch string) forge.Event {
	return forge.Event{Kind: forge.EventPush, Ref: branch, Before: th.Git("rev-parse", "HEAD~"), SHA: th.Head()}
}

func (th thread) amiss(issue int, open bool, comments int) string {
	if now, said := th.Issue(issue), th.Said(giteatest.Bot, issue); now.Open != open || len(said) != comments ||
		strings.Contains(fmt.Sprint(said), "Not done") {
		return fmt.Sprintf("#%d is open: %t, with the comments %q", issue, now.Open, said)
	}
	return ""
}

func closeChore(th thread, _ int) (forge.Event, func() string) {
	issue := th.NewIssue(giteatest.Maintainer, "A bug", "")
	head := th.Commit("Have the config read again")
	th.Commit(fmt.Sprint("Fixes issue #", issue))
	th.Push(head+":refs/heads/master", "HEAD:refs/heads/dev", head+":"+convergence.CursorRef("master"))
	return pushOf(th, "dev"), func() string {
		if statuses := giteatest.Must(th.As(giteatest.Bot).Statuses(th.t.Context(), head))(th.t); len(statuses) > 0 {
			return fmt.Sprint("a sound config has the statuses ", statuses)
		}
		return th.amiss(issue, false, 1)
	}
}

func revertChore(th thread, round int) (forge.Event, func() string) {
	issue := th.NewIssue(giteatest.Maintainer, "A bug", "")
	th.Commit(fmt.Sprint("Mend the cache\n\nFixes #", issue), "a", fmt.Sprint(round))
	th.Push("HEAD", "HEAD:"+convergence.CursorRef("master"))
	th.Git("revert", "--no-edit", "HEAD")
	th.Push()
	return pushOf(th, "master"), func() string { return th.amiss(issue, true, 1) }
}

func commandChore(th thread, _ int) (forge.Event, func() string) {
	issue := th.NewIssue(giteatest.Maintainer, "A question", "")
	return created(th.Say(giteatest.Member, issue, "/converge")), func() string {
		if said := th.Said(giteatest.Bot, issue); len(said) != 1 || !strings.HasPrefix(said[0], "Converged") {
			return fmt.Sprintf("the replies are %q", said)
		}
		return ""
	}
}

func ledgerChore(th thread, round int) (forge.Event, func() string) {
	issue := th.NewIssue(giteatest.Maintainer, "A need",
		fmt.Sprintf("### Objective\nWork\n\n### Scope\n- src/%d/\n\n### Verification\n- proof:unit\n", round))
	command := th.Say(giteatest.Member, issue, "/admit")
	return created(command), func() string {
		th.Git("fetch", "--quiet", "origin", "+refs/heads/*:refs/remotes/origin/*")
		said := fmt.Sprint(th.Said(giteatest.Bot, issue))
		if strings.Count(said, "answered") != 1 || !strings.Contains(said, fmt.Sprint("answered ", command.ID, " done")) {
			return "the replies are " + said
		}
		if files := th.Git("ls-tree", "-r", "--name-only", "origin/"+config.LedgerBranch); !strings.Contains(files, fmt.Sprint("wave-", issue, ".")) {
			return "the ledger holds " + files
		}
		return ""
	}
}

func tagChore(th thread, round int) (forge.Event, func() string) {
	version := fmt.Sprint("1.", round+1, ".0")
	th.Commit("Bump", "VERSION", version)
	th.Push("HEAD", "HEAD:"+convergence.CursorRef("master"))
	return pushOf(th, "master"), func() string {
		if at := th.Ref("refs/tags/v" + version + "^{}"); at != th.Head() {
			return fmt.Sprintf("v%s is at %q", version, at)
		}
		return ""
	}
}

func failureChore(th thread, round int) (forge.Event, func() string) {
	runner, file := th.NewRunner(), fmt.Sprint("ci", round, ".yml")
	th.Git("rm", "-r", "--quiet", "--ignore-unmatch", ".gitea")
	th.Commit("Break", ".gitea/workflows/"+file, "on: push\njobs: {any: {runs-on: ubuntu-latest, steps: [{run: 'false'}]}}\n")
	th.Push("HEAD", "HEAD:"+convergence.CursorRef("master"))
	awaitJob(th.t, runner).End("failure")
	return forge.Event{Kind: forge.EventRun, Action: "completed"}, func() string {
		all := giteatest.Must(th.As(giteatest.Bot).Issues(th.t.Context(), forge.IssueQuery{}))(th.t)
		filed := slices.DeleteFunc(all, func(i forge.Issue) bool { return !strings.Contains(i.Title, ":"+file+"]") })
		if len(filed) != 1 || !strings.Contains(filed[0].Body, "Count: 1\n") {
			return fmt.Sprintf("the failure's issues are %+v", filed)
		}
		return ""
	}
}

// One process makes all the passes, as a server does, so that what it remembers is tried too.
func TestNoStrayAnswerToAnyRequestLosesWork(t *testing.T) {
	t.Parallel()
	for name, give := range map[string]chore{
		"a close": closeChore, "a revert": revertChore, "a command": commandChore, "the ledger": ledgerChore, "a tag": tagChore, "a failure": failureChore,
	} {
		t.Run(name, func(t *testing.T) {
			th := newThread(t)
			th.Commit("Configure", ".landfall.yml", straysConfig, "VERSION", "1.0.0")
			th.Push("HEAD", "HEAD:refs/heads/dev")
			server, spoil, spoiled := th.botAs(giteatest.Bot), &spoiler{tried: map[string]int{}}, 0
			giteatest.Must(server.Handle(t.Context(), th.Name))(t)
			for round := 0; ; round++ {
				event, amiss := give(th, round)
				// A pass that fails is made again, with another request spoiled. One that does not is taken at its word.
				var tries []string
				th.proxy.Intercept(spoil.answer)
				for failed := true; failed; {
					_, err := server.Handle(t.Context(), th.Name, event)
					what := spoil.next()
					if what == "" && err != nil {
						t.Fatalf("after %q a healthy pass fails: %v", tries, err)
					}
					if what != "" {
						tries = append(tries, what)
					}
					failed = err != nil
				}
				th.proxy.Intercept(nil)
				giteatest.Must(server.Handle(t.Context(), th.Name))(t)
				if fault := amiss(); fault != "" {
					t.Fatalf("after %q: %s", tries[max(0, len(tries)-3):], fault)
				}
				if spoiled += len(tries); len(tries) == 0 {
					t.Logf("%d passes spoiled, for %d kinds of request, in %d rounds", spoiled, len(spoil.tried), round+1)
					return
				}
			}
		})
	}
}
