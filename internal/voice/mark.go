package voice

import (
	"net/url"
	"slices"
	"strings"
)

const (
	markOpen  = "<!-- landfall:v1 "
	markClose = " -->"
)

// Mark is a hidden line at the end of a comment that records what the comment said.
// Kind and Key identify it; Note is free for the rule that wrote it.
type Mark struct{ Kind, Key, Note string }

// Is reports whether two marks record the same thing.
func (m Mark) Is(other Mark) bool { return m.Kind == other.Kind && m.Key == other.Key }

func (m Mark) String() string {
	fields := url.PathEscape(m.Kind) + " " + url.PathEscape(m.Key) + " " + url.PathEscape(m.Note)
	return markOpen + strings.TrimRight(fields, " ") + markClose
}

// Sign ends a text with its marks.
func Sign(text string, marks ...Mark) string {
	var b strings.Builder
	b.WriteString(strings.TrimSpace(text) + "\n")
	for _, m := range marks {
		b.WriteString("\n" + m.String())
	}
	return b.String()
}

// ParseMarks reads a body's marks, whoever wrote it. A mark stands on a line of its own outside any
// fenced block, so one that is quoted is not read.
func ParseMarks(body string) []Mark {
	if !strings.Contains(body, markOpen) {
		return nil
	}
	var marks []Mark
	fence := ""
	for line := range strings.Lines(body) {
		line = strings.TrimRight(line, " \r\n")
		ticks := line[:len(line)-len(strings.TrimLeft(line, "`"))]
		switch rest := line[len(ticks):]; {
		case fence != "":
			if rest == "" && len(ticks) >= len(fence) {
				fence = ""
			}
		case len(ticks) >= 3 && !strings.Contains(rest, "`"):
			fence = ticks
		default:
			if m, ok := parseMark(line); ok {
				marks = append(marks, m)
			}
		}
	}
	return marks
}

func parseMark(line string) (Mark, bool) {
	line, opens := strings.CutPrefix(line, markOpen)
	line, closes := strings.CutSuffix(line, markClose)
	if !opens || !closes {
		return Mark{}, false
	}
	var fields [3]string
	for i, field := range strings.SplitN(line, " ", len(fields)) {
		var err error
		if fields[i], err = url.PathUnescape(field); err != nil {
			return Mark{}, false
		}
	}
	return Mark{Kind: fields[0], Key: fields[1], Note: fields[2]}, true
}

// Carries reports whether a body has this mark, whoever wrote it.
func Carries(body string, mark Mark) bool { return slices.ContainsFunc(ParseMarks(body), mark.Is) }
