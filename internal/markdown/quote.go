// Package markdown keeps users' text as text inside what the bot writes. Forges make no mention,
// reference, link or HTML out of code, so code is the only quoting that is used.
package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"landfall/internal/lazy"
)

// Code returns s as one code span on one line.
func Code(s string) string {
	s = Line(s)
	if s == "" {
		return "` `"
	}
	fence := strings.Repeat("`", longestRun(s)+1)
	if s[0] == '`' || s[len(s)-1] == '`' {
		s = " " + s + " "
	}
	return fence + s + fence
}

// Codes returns the items as code spans, separated by commas.
func Codes(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = Code(item)
	}
	return strings.Join(quoted, ", ")
}

// Cell returns s as a code span that is safe in a table.
func Cell(s string) string { return Code(strings.ReplaceAll(s, "|", "¦")) }

// Block returns s as a fenced block, which must start on a line of its own.
func Block(s string) string {
	s = strings.TrimRight(printable(strings.ReplaceAll(s, "\r\n", "\n")), "\n")
	fence := strings.Repeat("`", max(3, longestRun(s)+1))
	return fence + "text\n" + s + "\n" + fence
}

var plainName = lazy.Compile(`^[A-Za-z0-9]+([./-][A-Za-z0-9]+)*$`)

// Name returns a branch, user or route name as it is where Markdown makes nothing of it, else as code.
func Name(s string) string {
	if plainName().MatchString(s) && !strings.HasPrefix(s, "www.") && !strings.HasPrefix(strings.ToUpper(s), "GH-") {
		return s
	}
	return Code(s)
}

// Line returns s on one line with no control characters, which also makes it safe for a terminal.
func Line(s string) string { return strings.Join(strings.Fields(printable(s)), " ") }

// Clip cuts s to at most n characters, the last of which is then an ellipsis.
func Clip(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	return string([]rune(s)[:n-1]) + "…"
}

func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return ' '
		}
		return r
	}, s)
}

func longestRun(s string) int {
	longest, run := 0, 0
	for i := range len(s) {
		run++
		if s[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}
