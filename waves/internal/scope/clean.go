// Package scope reads the paths that a wave may touch, and says which files they match and which
// other paths they overlap. It is pure.
//
// A pattern is a string: "src/proxy/" is a folder, "src/proxy" a file or a folder, and
// "tui/**/*.go" a glob. Letter case counts, as it does to git.
package scope

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"landfall/internal/lazy"
)

// Everything is the whole repository.
const Everything = "**"

// Limits on one scope.
const (
	MaxPaths  = 1000
	MaxLength = 1024
	// maxForms bounds what a pattern's braces may expand to.
	maxForms = 256
)

// The errors of Clean. Neither repeats the path, which the caller must quote.
var (
	ErrOutside = errors.New("leaves the repository: write it from the repository's root, as in src/proxy/")
	ErrInvalid = errors.New("is not a path")
)

var elsewhere = lazy.Compile(`^(~$|~[\w.-]*/|\$\{?HOME\b|%[A-Z]+%/|[A-Za-z]:(/|$)|[A-Za-z][A-Za-z0-9+.-]*://|//)`)

// Clean returns the pattern that a person meant. A leading slash is the repository's root.
func Clean(typed string) (string, error) {
	if len(typed) > MaxLength {
		return "", fmt.Errorf("%w: it is longer than %d bytes", ErrInvalid, MaxLength)
	}
	text := norm.NFC.String(strings.Map(visible, typed))
	// Cleaning can bare further quotes or spaces, as in "./ a".
	for {
		next, err := cleanOnce(text)
		if err != nil || next == text {
			return next, err
		}
		text = next
	}
}

// visible drops the marks that text picks up unseen when it is copied.
func visible(r rune) rune {
	switch r {
	case '\u200b', '\u2060', '\ufeff', '\u200e', '\u200f':
		return -1
	case '\u00a0':
		return ' '
	}
	return r
}

func cleanOnce(text string) (string, error) {
	text = strings.ReplaceAll(unquote(text), `\`, "/")
	switch {
	case text == "":
		return "", fmt.Errorf("%w: it is empty", ErrInvalid)
	case len(text) > MaxLength:
		return "", fmt.Errorf("%w: it is longer than %d bytes", ErrInvalid, MaxLength)
	case strings.ContainsFunc(text, unicode.IsControl), strings.ContainsRune(text, utf8.RuneError):
		return "", fmt.Errorf("%w: it holds a control character or a broken one", ErrInvalid)
	case elsewhere().MatchString(text):
		return "", ErrOutside
	}
	clean := path.Clean(strings.TrimLeft(text, "/"))
	forms, few := expand(clean)
	switch {
	case !few:
		return "", fmt.Errorf("%w: its braces stand for more than %d paths; name their folder instead", ErrInvalid, maxForms)
	case slices.ContainsFunc(forms, climbs), strings.Contains(text, "**") && climbs(text):
		return "", ErrOutside
	case !doublestar.ValidatePattern(clean):
		return "", fmt.Errorf("%w: a bracket or a brace is not closed", ErrInvalid)
	case clean == "." || clean == "**" || clean == "**/*":
		return Everything, nil
	case strings.HasSuffix(text, "/") || strings.HasSuffix(text, "/."):
		clean += "/"
	}
	return clean, nil
}

func climbs(pattern string) bool { return slices.Contains(strings.Split(pattern, "/"), "..") }

func unquote(text string) string {
	text = strings.TrimSpace(text)
	for _, pair := range [][2]string{{"`", "`"}, {`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}} {
		if rest, opened := strings.CutPrefix(text, pair[0]); opened {
			if inner, closed := strings.CutSuffix(rest, pair[1]); closed {
				return inner
			}
		}
	}
	return text
}

var (
	codeSpan = lazy.Compile("(?i)(domain:\\s*)?`+([^`]+)`+")
	remark   = lazy.Compile(`\s+(\(.*\)\.?|(#|//|--?|–|—)\s.*)$`)
)

// Split parts one line into entries for Clean. Commas part them, except inside braces or backticks.
// A remark after a dash or in brackets is dropped, and so are words beside a path in backticks.
func Split(line string) []string {
	// Code spans are masked, so that nothing inside them counts as punctuation.
	masked := codeSpan().ReplaceAllStringFunc(line, func(span string) string { return strings.Repeat("x", len(span)) })
	if at := remark().FindStringIndex(masked); at != nil && !strings.Contains(masked[at[0]:], "), ") {
		masked = masked[:at[0]]
	}
	entries, start, depth := []string{}, 0, 0
	for i := 0; i <= len(masked); i++ {
		switch {
		case i == len(masked), depth == 0 && (masked[i] == ',' || masked[i] == ';'):
			entries = append(entries, entriesOf(line[start:i], masked[start:i])...)
			start = i + 1
		case masked[i] == '{' || masked[i] == '(':
			depth++
		case (masked[i] == '}' || masked[i] == ')') && depth > 0:
			depth--
		}
	}
	return entries
}

func entriesOf(part, masked string) []string {
	if at := remark().FindStringIndex(masked); at != nil {
		part = part[:at[0]]
	}
	var entries []string
	gaps := codeSpan().Split(part, -1)
	for i, span := range codeSpan().FindAllStringSubmatch(part, -1) {
		// In "`a.go`: add `Stream`" the second is no path.
		gap := strings.TrimSpace(gaps[i])
		if i == 0 || span[1] != "" || strings.ContainsAny(span[2], `/\.*`) || slices.Contains([]string{"", "and", "&", "+"}, gap) {
			entries = append(entries, strings.TrimSpace(span[1])+strings.TrimSpace(span[2]))
		}
	}
	part = strings.TrimSpace(part)
	if entries == nil && part != "" {
		return []string{part}
	}
	return entries
}

// Resolve gives each pattern that names a folder of the tree its slash. The result is sorted and unique.
func Resolve(patterns, files []string) []string {
	folders := map[string]bool{}
	for _, file := range files {
		for dir := path.Dir(norm.NFC.String(file)); dir != "." && dir != "/" && !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	resolved := make([]string, len(patterns))
	for i, pattern := range patterns {
		resolved[i] = pattern
		if folders[pattern] {
			resolved[i] += "/"
		}
	}
	slices.Sort(resolved)
	return slices.Compact(resolved)
}
