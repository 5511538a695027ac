package convergence_test

import (
	"testing"

	"landfall/internal/giteatest"
)

func TestAFixThatLandsWithTheRevertOfTheLastIsItselfReopenedByItsRevert(t *testing.T) {
	f := newFixture(t, "dev", 1)
	f.Commit("Fixes #1", "a", "1")
	f.land("closed[1]")
	f.Git("revert", "--no-edit", "HEAD")
	second := f.Commit("Fixes #1 another way", "b", "1")
	f.land("")
	wantText(t, f.Said(giteatest.Bot, 1)[1], "Still closed", second[:8])
	f.Git("revert", "--no-edit", "HEAD")
	f.land("reopened[1]")
	f.replay()
	f.wantIssues("open 3")
}
