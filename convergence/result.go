package convergence

import (
	"fmt"
	"slices"
	"strings"
)

// Result is what a run did, or in a dry run would do. Its lists of issues are sorted and never nil.
type Result struct {
	Closed     []int  `json:"closed"`
	Reopened   []int  `json:"reopened"`
	Referenced []int  `json:"referenced"`
	Skipped    []Skip `json:"skipped"`
	// Commits counts those that were read.
	Commits int `json:"commits"`
	// Notes say what became of a cursor, where that is more than advancing.
	Notes    []string `json:"notes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Skip is an issue that a commit named and that was left alone.
type Skip struct {
	Issue  int    `json:"issue"`
	Reason string `json:"reason"`
}

func (r Result) sorted() Result {
	for _, list := range []*[]int{&r.Closed, &r.Reopened, &r.Referenced} {
		*list = append([]int{}, slices.Compact(slices.Sorted(slices.Values(*list)))...)
	}
	acted := slices.Concat(r.Closed, r.Reopened)
	slices.SortStableFunc(r.Skipped, func(a, b Skip) int { return a.Issue - b.Issue })
	wasActedOn := func(s Skip) bool { return slices.Contains(acted, s.Issue) }
	r.Skipped = append([]Skip{}, slices.DeleteFunc(slices.Compact(r.Skipped), wasActedOn)...)
	return r
}

// Lines tells a result in words, an issue to a line. name writes an issue's number as the reader needs it.
func (r Result) Lines(dryRun bool, name func(issue int) string) []string {
	var lines []string
	add := func(did, would string, issues []int) {
		if dryRun {
			did = would
		}
		for _, issue := range issues {
			lines = append(lines, did+" "+name(issue))
		}
	}
	add("Closed", "Would close", r.Closed)
	add("Reopened", "Would reopen", r.Reopened)
	add("Commented on", "Would comment on", r.Referenced)
	for _, skip := range r.Skipped {
		lines = append(lines, fmt.Sprintf("Skipped %s: %s", name(skip.Issue), strings.TrimSpace(skip.Reason)))
	}
	if len(lines)+len(r.Notes) == 0 {
		return []string{fmt.Sprintf("Nothing to do. New commits: %d.", r.Commits)}
	}
	return slices.Concat(lines, r.Notes)
}
