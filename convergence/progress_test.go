package convergence_test

import (
	"fmt"
	"slices"
	"testing"

	"landfall/convergence"
)

func TestProgressCountsEachIssueOnce(t *testing.T) {
	f := newFixture(t, "dev", 3)
	f.Commit("Fixes #1 and #2, see #3")
	f.Push()
	var told []string
	f.run(convergence.Options{Progress: func(what string, done, total int) { told = append(told, fmt.Sprint(what, " ", done, "/", total)) }})
	if want := []string{"issues 1/3", "issues 2/3", "issues 3/3"}; !slices.Equal(told, want) {
		t.Errorf("told %q, want %q", told, want)
	}
}
