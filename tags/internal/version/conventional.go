package version

import (
	"regexp"
	"slices"
	"strings"

	"landfall/internal/forge"
)

// Level is the part of a version that a release raises.
type Level string

// The levels.
const (
	Major Level = "major"
	Minor Level = "minor"
	Patch Level = "patch"
)

// Levels lists the levels, the largest first.
func Levels() []Level { return []Level{Major, Minor, Patch} }

// Note is what a commit says of itself, by the Conventional Commits rules.
type Note struct {
	// Type is in lower case, and empty for a commit that does not follow the rules.
	Type, Scope, Summary string
	Breaking             bool
}

var (
	header = regexp.MustCompile(`^([A-Za-z]+) ?(?:\(([^()]*)\))?(!)?:\s*(\S.*)$`)
	// merged is the subject that Gitea gives a merge, around the pull request's title.
	merged   = regexp.MustCompile(`^Merge pull request '(.+)' \(#\d+\) from `)
	breaking = regexp.MustCompile(`(?m)^BREAKING[ -]CHANGES?:`)
)

// NoteOf reads a commit's message.
func NoteOf(c forge.Commit) Note {
	note := Note{Summary: strings.TrimPrefix(c.Subject(), "\ufeff"), Breaking: breaking.MatchString(c.Message)}
	if m := merged.FindStringSubmatch(note.Summary); m != nil {
		note.Summary = m[1]
	}
	if m := header.FindStringSubmatch(note.Summary); m != nil {
		note.Type, note.Scope, note.Summary = strings.ToLower(m[1]), m[2], m[4]
		note.Breaking = note.Breaking || m[3] != ""
	}
	return note
}

// Level is the least release that may carry the commit.
func (n Note) Level() Level {
	switch {
	case n.Breaking:
		return Major
	case n.Type == "feat", n.Type == "feature":
		return Minor
	}
	return Patch
}

// IsChore reports whether the commit's type is one that users of a release do not notice.
func (n Note) IsChore() bool {
	return slices.Contains([]string{"build", "chore", "ci", "doc", "docs", "refactor", "release", "style", "test", "tests"}, n.Type)
}
