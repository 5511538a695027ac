package history

import (
	"slices"
	"strconv"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/lazy"
	"landfall/internal/references"
)

var trailer = lazy.Compile(`(?im)^[ \t]*wave[ \t]*:[ \t]*((?:#?\d{1,9}\b[ \t,]*)+)\r?$`)

// Trailers lists the waves that a message names in "Wave: 42" trailers.
func Trailers(message string) []int {
	var waves []int
	for _, m := range trailer().FindAllStringSubmatch(message, -1) {
		for _, field := range strings.FieldsFunc(m[1], func(r rune) bool { return r < '0' || r > '9' }) {
			if n, _ := strconv.Atoi(field); n > 0 {
				waves = append(waves, n)
			}
		}
	}
	return waves
}

// Named lists the issues whose waves a message gives its commit to. With a trailer that says whose
// it is, a mere mention of another issue does not count.
func Named(parser *references.Parser, message string) []int {
	refs, named := parser.Parse(message), Trailers(message)
	if len(named) == 0 {
		named = slices.Concat(refs.Mentions, refs.Reopens)
	}
	named = append(named, refs.Closes...)
	slices.Sort(named)
	return slices.Compact(named)
}

var mergeSubject = lazy.Compile(`^Merge (?:branch '|remote-tracking branch '[\w.-]+/)wave/([1-9]\d{0,8})'`)

// Merges returns the wave whose branch git says that a commit merges, or 0. The branch may be gone,
// or never have been pushed.
func Merges(c forge.Commit) int {
	m := mergeSubject().FindStringSubmatch(c.Message)
	if m == nil || len(c.Parents) != 2 {
		return 0
	}
	wave, _ := strconv.Atoi(m[1])
	return wave
}

// squashes reports whether a commit has the message that `git merge --squash` writes for a tip.
func squashes(c forge.Commit, tip string) bool {
	return tip != "" && strings.Contains(c.Message, "\ncommit "+tip+"\n")
}

// Undone returns the ids of those commits that a later one in the list reverts, and that stay reverted.
func Undone(commits []forge.Commit) map[string]bool {
	undone := map[string]bool{}
	var targets []string
	for _, c := range slices.Backward(commits) {
		if slices.ContainsFunc(targets, func(id string) bool { return strings.HasPrefix(c.SHA, id) }) {
			undone[c.SHA] = true
		} else {
			targets = append(targets, references.Reverted(c.Message)...)
		}
	}
	return undone
}
