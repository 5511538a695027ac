package convergence

import (
	"fmt"
	"slices"
	"strings"
)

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
