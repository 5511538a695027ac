package convergence_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"landfall/convergence"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

// wantOwed runs twice, and checks that both runs fail so and leave the cursor.
func (f *fixture) wantOwed(token, mend string) {
	f.t.Helper()
	before := f.Ref(convergence.CursorRef("dev"))
	for range 2 {
		f.proxy.Take()
		_, err := f.try(token, convergence.Options{})
		wantText(f.t, fmt.Sprint(err), mend)
	}
	if made := f.proxy.Take(); slices.ContainsFunc(made, regexp.MustCompile(`^(POST|PATCH|DELETE) .*/comments`).MatchString) {
		f.t.Errorf("the second run wrote: %q", made)
	}
	f.wantCursor("dev", before)
}

func TestWorkIsOwedWhileARightOrTheTrackerIsAway(t *testing.T) {
	f := newFixture(t, "dev", 4)
	teamBot := f.Server.NewAccount(t, "team-bot")
	token := f.Server.ScopedToken(t, teamBot, "write:issue", "write:repository", "read:user")
	f.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"private": true}, nil)
	team := f.NewTeam(map[string]string{"repo.code": "write", "repo.pulls": "write"}, teamBot)
	grant := func(issues string) {
		units := map[string]string{"repo.code": "write", "repo.pulls": "write", "repo.issues": issues}
		f.Server.API(t, giteatest.Maintainer, http.MethodPatch, team, giteatest.JSON{"permission": "read", "units_map": units}, nil)
	}
	f.Commit("Fixes #1")
	f.Push()
	f.wantOwed(token, "write access to Issues")
	grant("read")
	f.wantOwed(token, "403")
	wantText(t, fmt.Sprint(f.Said(teamBot, 1)), "Not done yet")
	grant("write")
	giteatest.Must(f.try(token, convergence.Options{}))(t)
	if said := f.Said(teamBot, 1); len(said) != 1 || !strings.HasPrefix(said[0], "Closed by") || f.Issue(1).Open {
		t.Errorf("once the right is back: %q", said)
	}

	bot := f.Server.Token(giteatest.Bot)
	f.Commit("Fixes #2, see #3")
	f.Push()
	f.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"has_issues": false}, nil)
	f.wantOwed(bot, "switched off")
	f.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"has_issues": true}, nil)
	f.API(giteatest.Maintainer, http.MethodPut, "/collaborators/"+giteatest.Bot, giteatest.JSON{"permission": "read"}, nil)
	f.wantOwed(bot, "403")
	f.wantIssues("closed 0", "open 0", "open 0")
	f.API(giteatest.Maintainer, http.MethodPut, "/collaborators/"+giteatest.Bot, giteatest.JSON{"permission": "write"}, nil)
	f.want(convergence.Options{}, "closed[2] referenced[3]")

	f.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"has_issues": true, "external_tracker": giteatest.JSON{
		"external_tracker_url": "https://tracker.example.com", "external_tracker_format": "https://tracker.example.com/{index}",
		"external_tracker_style": "numeric",
	}}, nil)
	f.Commit("Fixes #4")
	wantText(t, fmt.Sprint(f.land("").Skipped), "external issue tracker")
	f.wantCursor("dev", f.Head())
}

func TestOwedIssuesHoldUpNoOtherAndANewBranchKeepsItsStart(t *testing.T) {
	const issues = 16
	f := newFixture(t, "dev", issues)
	f.Bulk(issues, func(i int) (string, string, string) { return fmt.Sprint("Fixes #", i+1), "a", fmt.Sprint(i) })
	f.Push("HEAD:refs/heads/release/1")
	f.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, gitea http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/timeline") && !strings.Contains(r.URL.Path, fmt.Sprint("/", issues, "/")) {
			http.NotFound(w, r)
			return
		}
		gitea.ServeHTTP(w, r)
	})
	result, err := f.try(f.Server.Token(giteatest.Bot), pushEvent("release/1", zeros, f.Head()))
	if !forge.Passing(err) || brief(result) != fmt.Sprint("closed[", issues, "]") {
		t.Fatalf("did %q: %v", brief(result), err)
	}
	f.proxy.Intercept(nil)
	if closed := f.run(convergence.Options{}).Closed; len(closed) != issues-1 {
		t.Errorf("a run with no event closed %v", closed)
	}
}

// Gitea drops from a page of the timeline what the token may not see, so a page can be short, or empty, before the end.
func TestAReopenBehindManyEntriesIsSeen(t *testing.T) {
	f := newFixture(t, "dev", 1)
	private := f.Server.NewRepo(t, giteatest.JSON{"private": true}).WithoutActions()
	private.API(giteatest.Maintainer, http.MethodDelete, "/collaborators/"+giteatest.Bot, nil, nil)
	private.NewIssue(giteatest.Maintainer, "Hidden", "")
	f.Commit("Fixes #1")
	f.Push()
	for range 101 {
		private.Say(giteatest.Maintainer, 1, fmt.Sprint("See ", f.Name, "#1"))
	}
	f.want(convergence.Options{}, "closed[1]")
	f.SetOpen(1, true)
	f.replay()
	f.wantIssues("open 1")
}

func TestAProxyThatPutsItsOwnPageOnEvery404HoldsUpNothing(t *testing.T) {
	f := newFixture(t, "dev", 1)
	f.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, gitea http.Handler) {
		reply := httptest.NewRecorder()
		gitea.ServeHTTP(reply, r)
		if reply.Code == http.StatusNotFound {
			reply.Body.Reset()
			reply.Body.WriteString("<h1>Not found</h1>")
			reply.Header().Set("Content-Type", "text/html")
			reply.Header().Del("Content-Length")
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
	f.Commit("Work round golang/go#123, see #99", "a", "1")
	f.Git("revert", "--no-edit", "HEAD")
	f.Commit("Fixes #1\n\nThis reverts commit " + strings.Repeat("1", 40) + ".")
	wantText(t, fmt.Sprint(f.land("closed[1]").Skipped), "no such issue")
	f.wantCursor("dev", f.Head())
}

func TestATokenThatSeesNoPullRequestsClosesByCommitsAndWarns(t *testing.T) {
	f := newFixture(t, "dev", 1)
	teamBot := f.Server.NewAccount(t, "team-bot")
	f.API(giteatest.Maintainer, http.MethodPatch, "", giteatest.JSON{"private": true}, nil)
	f.NewTeam(map[string]string{"repo.code": "write", "repo.issues": "write"}, teamBot)
	f.Commit("Fixes #1")
	f.Push()
	token := f.Server.ScopedToken(t, teamBot, "write:issue", "write:repository", "read:user")
	result := giteatest.Must(f.try(token, convergence.Options{}))(t)
	wantText(t, fmt.Sprint(result.Closed, result.Warnings), "[1] [the token may not read pull requests")
}

func TestAnEventThatCannotBeLookedIntoFailsTheRunAndHoldsNoCursorBack(t *testing.T) {
	f := newFixture(t, "dev", 1)
	f.Commit("Fixes #1")
	f.Push()
	f.proxy.SetFaults(func(r *http.Request) giteatest.Fault {
		if strings.HasSuffix(r.URL.Path, "/pulls/7") {
			return giteatest.Refuse
		}
		return giteatest.Pass
	})
	events := []forge.Event{{Kind: forge.EventPull, Action: "closed", Number: 7}}
	_, err := f.try(f.Server.Token(giteatest.Bot), convergence.Options{Events: events})
	if cursor := f.Ref(convergence.CursorRef("dev")); err == nil || cursor != f.Head() || f.Issue(1).Open {
		t.Errorf("the run ended with %v, and the cursor is at %s", err, cursor)
	}
}
