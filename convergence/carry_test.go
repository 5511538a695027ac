package convergence_test

import (
	"testing"

	"landfall/internal/giteatest"
)

func TestAFixThatAloneKeepsAnIssueClosedReopensItByItsRevert(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, branch, ends string
		before             func(f *fixture)
	}{
		{"the first fix is reverted", "dev", "open 3", func(f *fixture) {
			f.Commit("Fixes #1", "a", "1")
			f.land("closed[1]")
			f.Git("revert", "--no-edit", "HEAD")
		}},
		{"a keyword reopens it", "dev", "open 3", func(f *fixture) {
			f.Commit("Fixes #1", "a", "1")
			f.land("closed[1]")
			f.Commit("Reopens #1")
		}},
		{"the forge closed it on a negated keyword", "master", "open 2", func(f *fixture) {
			f.Commit("This does not fix #1", "a", "1")
			f.Push()
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, c.branch, 1)
			c.before(f)
			fix := f.Commit("Fixes #1 another way", "b", "1")
			f.land("")
			said := f.Said(giteatest.Bot, 1)
			if len(said) == 0 {
				t.Fatal("nothing names the new fix")
			}
			wantText(t, said[len(said)-1], "Still closed", fix[:8])
			f.Git("revert", "--no-edit", "HEAD")
			f.land("reopened[1]")
			f.replay()
			f.wantIssues(c.ends)
		})
	}
}
