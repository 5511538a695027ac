package version

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"landfall/internal/forge"
	"landfall/internal/lazy"
	"landfall/internal/references"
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
	// Subject is all three as they were written, less a pull request's number.
	Subject  string
	Breaking bool
	// More is the rest of a subject that is wrapped onto further lines.
	More string
	// Warning is the text of a BREAKING CHANGE footer.
	Warning string
	// Pull is the pull request that the subject names, or 0.
	Pull int
	// Parts are the conventional commits that a squash lists.
	Parts []Note
}

var (
	// header allows an emoji before the type.
	header = lazy.Compile(`^(?::\w+: ?|[^\x00-\x7f\pL]+ ?)?([A-Za-z]+) ?(?:\(([^()]*)\))?(!)?:\s*(\S.*)$`)
	// giteaMerge has the pull request's title in it. After gitHubMerge, the title is the body.
	giteaMerge  = lazy.Compile(`^Merge pull request '(.+)' \(#(\d+)\) from `)
	gitHubMerge = lazy.Compile(`^Merge pull request #(\d+) `)
	squash      = lazy.Compile(`^(.*?\S)(?: ?\(#(\d+)\))+$`)
	breaking    = lazy.Compile(`^BREAKING[ -]CHANGES?:`)
	bullet      = lazy.Compile(`^ ?[*-] +`)
	wrapped     = lazy.Compile(`(,\n.|[^.]\n[a-z])$`)
	lineEnds    = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "")
)

// ReadSubject reads one line: a commit's subject, or a pull request's title.
func ReadSubject(line string) Note {
	note := Note{Summary: strings.TrimSpace(line)}
	if m := squash().FindStringSubmatch(note.Summary); m != nil {
		note.Summary = m[1]
		note.Pull, _ = strconv.Atoi(m[2]) // a number out of range is not found
	}
	note.Subject = note.Summary
	if m := header().FindStringSubmatch(note.Summary); m != nil {
		note.Type = strings.ToLower(m[1])
		note.Scope = m[2]
		note.Summary = m[4]
		note.Breaking = m[3] != ""
	}
	return note
}

// NoteOf reads a commit's message. What it quotes, as code, in a block quote or in <details>, does not count.
func NoteOf(c forge.Commit) Note {
	message := strings.TrimSpace(lineEnds.Replace(c.Message[:min(len(c.Message), references.MaxMessage)]))
	subject, body, _ := strings.Cut(message, "\n")
	note := ReadSubject(subject)
	if m := giteaMerge().FindStringSubmatch(subject); m != nil {
		note = ReadSubject(m[1])
		note.Pull, _ = strconv.Atoi(m[2])
	} else if m := gitHubMerge().FindStringSubmatch(subject); m != nil {
		title, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
		note = ReadSubject(title)
		note.Pull, _ = strconv.Atoi(m[1])
	} else if note.Pull == 0 && body != "" && wrapped().MatchString(subject+"\n"+body[:1]) {
		note.More = paragraph("", strings.Split(body, "\n"))
	}
	if strings.Contains(body, ":") {
		note.readBody(body)
	}
	return note
}

func (n *Note) readBody(body string) {
	lines, own := strings.Split(body, "\n"), strings.Split(references.OwnWords(body), "\n")
	// `git merge --squash` indents each message under a header that ends with its date.
	logged, atSubject := strings.Contains(n.Summary+body, "Squashed commit of the following:"), false
	speaker := n
	for i, line := range own {
		typed := lines[i]
		if logged {
			line, typed = strings.TrimPrefix(line, "    "), strings.TrimPrefix(typed, "    ")
		}
		item := bullet().FindString(line)
		line = line[len(item):]
		switch {
		case line == "":
			continue
		case breaking().MatchString(line):
			_, text, _ := strings.Cut(typed, ":")
			speaker.Breaking = true
			speaker.Warning = paragraph(text, lines[i+1:])
		case item != "" || atSubject || n.Pull > 0 && opensSubject(lines, i):
			n.addPart(line, strings.TrimPrefix(typed, item))
			speaker = n
			if len(n.Parts) > 0 && ReadSubject(line).IsTyped() {
				speaker = &n.Parts[len(n.Parts)-1]
			}
		}
		atSubject = logged && strings.HasPrefix(line, "Date: ")
	}
}

// opensSubject reports whether a line may be a subject that a squash lists with no bullet. "Fix: " opens prose.
func opensSubject(lines []string, i int) bool {
	return i > 0 && lines[i-1] == "" && strings.IndexFunc(lines[i], unicode.IsLower) == 0
}

// addPart takes a listed subject, or takes away the one that it reverts.
func (n *Note) addPart(own, typed string) {
	if undone, ok := Undoes(typed); ok {
		n.Parts = slices.DeleteFunc(n.Parts, undone.Says)
	} else if ReadSubject(own).IsTyped() {
		n.Parts = append(n.Parts, ReadSubject(typed))
	}
}

var trailer = lazy.Compile(`(?i)^([a-z]+(-[a-z]+)+: |(closes|fixes|resolves|refs|wave):? #?\d|BREAKING[ -]CHANGES?:|` + "```)")

// paragraph joins a footer's text with the lines that it wraps onto.
func paragraph(first string, rest []string) string {
	words := strings.Fields(first)
	for _, line := range rest[:min(len(rest), 20)] {
		line = strings.TrimSpace(line)
		if line == "" && len(words) > 0 || trailer().MatchString(line) {
			break
		}
		words = append(words, strings.Fields(line)...)
	}
	return strings.Join(words, " ")
}

var revert = lazy.Compile(`^(?:Revert "(.+)"|[Rr]evert(?:\([^()]*\))?: "?(.+?)"?)(?: \(#\d+\))?$`)

// Undoes reads the subject that a revert's subject repeats.
func Undoes(subject string) (Note, bool) {
	m := revert().FindStringSubmatch(strings.TrimSpace(subject))
	if m == nil {
		return Note{}, false
	}
	return ReadSubject(m[1] + m[2]), true
}

// Says reports whether two notes have the same subject, whichever pull requests they name.
func (n Note) Says(other Note) bool { return n.Subject == other.Subject }

// IsTyped reports whether the type is a known one. In "parser: stop early", the first word is a place.
func (n Note) IsTyped() bool {
	return n.Type != "" && n.Breaking || n.IsFeature() || n.IsFix() || n.IsChore()
}

// Level is the least release that may carry the commit.
func (n Note) Level() Level {
	switch {
	case n.Breaking, slices.ContainsFunc(n.Parts, func(part Note) bool { return part.Breaking }):
		return Major
	case n.IsFeature(), slices.ContainsFunc(n.Parts, Note.IsFeature):
		return Minor
	}
	return Patch
}

// IsFeature goes by the type alone.
func (n Note) IsFeature() bool { return n.Type == "feat" || n.Type == "feature" }

// IsFix goes by the type alone.
func (n Note) IsFix() bool {
	return slices.Contains([]string{"fix", "bugfix", "hotfix", "perf", "security"}, n.Type)
}

// IsChore reports whether the commit's type is one that users of a release do not notice.
func (n Note) IsChore() bool {
	return slices.Contains([]string{"build", "chore", "ci", "doc", "docs", "refactor", "release", "style", "test", "tests"}, n.Type)
}
