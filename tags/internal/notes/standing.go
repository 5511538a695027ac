// Package notes turns the commits of a release into what its users want to read. It reads nothing itself.
package notes

import (
	"slices"
	"strconv"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/lazy"
	"landfall/internal/references"
	"landfall/tags/internal/version"
)

// revertsPull is what the forges write in the pull request that reverts another.
var revertsPull = lazy.Compile(`(?m)^Reverts (?:[\w.-]+/[\w.-]+)?#(\d+)\s*$`)

// Standing drops the commits that a later one of the list reverts, and those reverts with them.
// To revert a merge is to revert all that it brought in, and the other way round.
func Standing(oldestFirst []forge.Commit) []forge.Commit {
	undone := map[string]bool{}
	var g *graph
	for i, c := range slices.Backward(oldestFirst) {
		if undone[c.SHA] || !strings.Contains(c.Message, "evert") {
			continue
		}
		for _, target := range reverted(c, oldestFirst[:i]) {
			if g == nil {
				g = newGraph(oldestFirst)
			}
			undone[c.SHA] = true
			g.each(target, func(c forge.Commit) { undone[c.SHA] = true })
		}
	}
	isUndone := func(c forge.Commit) bool { return undone[c.SHA] }
	for _, c := range oldestFirst {
		if g != nil && len(g.brought[c.SHA]) > 0 && !slices.ContainsFunc(g.brought[c.SHA], func(c forge.Commit) bool { return !isUndone(c) }) {
			undone[c.SHA] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(oldestFirst), isUndone)
}

// reverted finds a revert's targets by their ids. A squash or a rebase loses those, and leaves a number or a subject.
func reverted(c forge.Commit, earlier []forge.Commit) (targets []forge.Commit) {
	for _, sha := range references.Reverted(c.Message) {
		if i := slices.IndexFunc(earlier, func(c forge.Commit) bool { return strings.HasPrefix(c.SHA, sha) }); i >= 0 {
			targets = append(targets, earlier[i])
		}
	}
	subject, isRevert := version.Undoes(c.Subject())
	if len(targets) > 0 || !isRevert || len(c.Parents) > 1 {
		return targets
	}
	pull := subject.Pull
	if m := revertsPull().FindStringSubmatch(c.Message); m != nil {
		pull, _ = strconv.Atoi(m[1]) // a number out of range is not found
	}
	for _, other := range slices.Backward(earlier) {
		if !strings.Contains(other.Message, subject.Subject) && !strings.Contains(other.Message, "#"+strconv.Itoa(pull)) {
			continue
		}
		if note := version.NoteOf(other); pull > 0 && note.Pull == pull || note.Says(subject) && (pull == 0 || note.Pull == 0) {
			return []forge.Commit{other}
		}
	}
	return nil
}

// graph is a span's commits as a tree: each merge holds the line of commits that it brought in.
type graph struct {
	// line is the first-parent line, oldest first.
	line    []forge.Commit
	brought map[string][]forge.Commit
}

func newGraph(oldestFirst []forge.Commit) *graph {
	g := &graph{brought: map[string][]forge.Commit{}}
	left := make(map[string]forge.Commit, len(oldestFirst))
	for _, c := range oldestFirst {
		left[c.SHA] = c
	}
	var take func(sha string) []forge.Commit
	take = func(sha string) (line []forge.Commit) {
		for c, ok := left[sha]; ok; c, ok = left[sha] {
			delete(left, sha)
			line = append(line, c)
			sha = ""
			if len(c.Parents) > 0 {
				sha = c.Parents[0]
			}
		}
		slices.Reverse(line)
		for _, c := range line {
			for _, parent := range c.Parents[min(1, len(c.Parents)):] {
				g.brought[c.SHA] = append(g.brought[c.SHA], take(parent)...)
			}
		}
		return line
	}
	for _, c := range slices.Backward(oldestFirst) {
		if line := take(c.SHA); line != nil {
			g.line = append(line, g.line...)
		}
	}
	return g
}

// each visits what a commit brought in, and then the commit.
func (g *graph) each(c forge.Commit, visit func(forge.Commit)) {
	for _, inner := range g.brought[c.SHA] {
		g.each(inner, visit)
	}
	visit(c)
}
