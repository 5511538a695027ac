package convergence_test

import (
	"fmt"
	"strings"
	"testing"

	"landfall/convergence"
	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const zeros = "0000000000000000000000000000000000000000"

func TestAdoptingFloodsNothingAndBackfillNeverMovesACursorWrongly(t *testing.T) {
	f := newFixture(t, "dev", 5)
	one := f.Commit("Fixes #1")
	two := f.Commit("Fixes #2")
	f.Push("HEAD", ":"+convergence.CursorRef("dev"))
	wantText(t, fmt.Sprint(f.want(convergence.Options{}, "").Notes), "dev had no cursor", "--from")
	f.wantCursor("dev", two)

	f.want(convergence.Options{Branch: "dev", From: f.base, To: one}, "closed[1]")
	f.wantCursor("dev", two)

	three := f.Commit("Fixes #3")
	four := f.Commit("Fixes #4\n\nSee #2")
	f.Commit("Fixes #5")
	f.Push()
	f.want(convergence.Options{Branch: "dev", From: four}, "closed[5]")
	f.wantCursor("dev", two)
	f.want(convergence.Options{Branch: "dev", To: three}, "closed[3]")
	f.wantCursor("dev", three)
	f.want(convergence.Options{NoMentions: true}, "closed[4]")
	f.wantCursor("dev", f.Head())

	for want, opts := range map[string]convergence.Options{
		"has no branch":  {Branch: "devv"},
		"is no commit":   {Branch: "dev", From: "0123456789abcdef"},
		"has not landed": {Branch: "master", To: three},
	} {
		_, err := f.try(f.Server.Token(giteatest.Bot), opts)
		wantText(t, fmt.Sprint(err), want)
	}
}

func TestNewRenamedAndDeletedBranches(t *testing.T) {
	f := newFixture(t, "dev", 4)
	f.Commit("Old work, fixes #1")
	f.Push("HEAD", "HEAD:"+convergence.CursorRef("dev"))
	f.Commit("Fixes #2")
	for i := range 12 { // Gitea's own event tells of ten at most
		f.Commit(fmt.Sprint("Work ", i))
	}
	f.Push("HEAD:refs/heads/release/1", "HEAD:refs/heads/unwatched")
	f.want(pushEvent("release/1", zeros, f.Head()), "closed[2]")
	if f.Ref("refs/landfall/converged/release%2F1") != f.Head() {
		t.Error("the slash in the cursor's name is not escaped")
	}

	f.Commit("Fixes #3")
	f.Push("HEAD:refs/heads/release/2", ":release/1")
	f.want(convergence.Options{Events: []forge.Event{{Kind: forge.EventTick}}}, "closed[3]")
	f.wantCursor("release/1", "")
	f.wantCursor("unwatched", "")
	f.wantIssues("open 0", "closed 1", "closed 1")
}

func TestWithNoCursorTheEventSaysWhereToStart(t *testing.T) {
	f := newFixture(t, "dev", 3)
	before := f.Commit("Fixes #1")
	f.Commit("Fixes #2")
	f.Push("HEAD", ":"+convergence.CursorRef("dev"))

	readOnly := f.Server.ScopedToken(t, giteatest.Bot, "write:issue", "read:repository")
	result := giteatest.Must(f.try(readOnly, pushEvent("dev", before, f.Head())))(t)
	wantText(t, fmt.Sprint(brief(result), result.Warnings), "closed[2]", "cursor of dev cannot be written")
	f.wantCursor("dev", "")

	before = f.Head()
	f.Commit("Fixes #3")
	f.Push()
	f.want(pushEvent("dev", before, f.Head()), "closed[3]")
	f.wantCursor("dev", f.Head())
	f.wantIssues("open 0")
}

func TestARunKeepsToItsBudgetOfRequests(t *testing.T) {
	const commits, issues = 200, 8
	f := newFixture(t, "dev", issues)
	f.Bulk(commits, func(i int) (string, string, string) {
		message := "Work"
		if i < issues {
			message = fmt.Sprintf("%s #%d", []string{"Fixes", "See"}[i%2], i+1)
		}
		return message, "a", fmt.Sprint(i)
	})
	f.Push()
	f.run(convergence.Options{})
	// A mention takes its comment, and a fix its timeline, its comment and its close.
	if made, most := f.proxy.Take(), 2*issues+10; len(made) > most {
		t.Errorf("%d requests, and at most %d are allowed:\n%s", len(made), most, strings.Join(made, "\n"))
	}
	f.wantIssues("closed 1", "open 1", "closed 1", "open 1")
}
