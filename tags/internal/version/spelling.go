package version

import (
	"fmt"
	"strconv"
	"strings"

	"landfall/internal/lazy"
)

var (
	spelled = lazy.Compile(`^(\d+(?:\.\d+){1,3}|\d+(?:_\d+){1,3}|(?:19|20)\d\d-\d\d-\d\d(?:\.\d+)?|\d+)(\D.*)?$`)
	digits  = lazy.Compile(`\d+`)
	// stage is a prerelease with no hyphen before it: 1.0.0beta, 4.1.0.CR2.
	stage = lazy.Compile(`(?i)^[._]?(alpha|beta|rc|cr|pre|preview|dev|snapshot|[abm])[._]?(\d{0,9})$`)
	// final is how Java projects say that a version is no prerelease.
	final  = lazy.Compile(`(?i)^[.-](final|release|ga)$`)
	letter = lazy.Compile(`^[a-z]$`)
)

// spelling is a version's text, taken apart.
type spelling struct {
	numbers []string
	// separator stands between the numbers, and rest follows them.
	separator, rest string
}

func split(text string) (spelling, bool) {
	m := spelled().FindStringSubmatch(text)
	if m == nil || len(text) > maxLength {
		return spelling{}, false
	}
	s := spelling{numbers: digits().FindAllString(m[1], -1), separator: ".", rest: m[2]}
	if len(s.numbers) > 1 {
		s.separator = m[1][len(s.numbers[0]):][:1]
	}
	return s, true
}

// Mend reads a version as projects really write it: with a leading v, leading zeros, two or four numbers,
// underscores, a letter for a patch, or a date's hyphens.
func Mend(text string) (Version, bool) {
	text = strings.TrimLeft(strings.TrimSpace(text), "vV")
	if v, ok := Parse(text); ok {
		return v, true
	}
	s, ok := split(text)
	if !ok || len(s.numbers) == 1 {
		return Version{}, false
	}
	return s.read(text)
}

// Count reads a version that is one number and nothing more.
func Count(text string) (Version, bool) {
	s, ok := split(text)
	if !ok || len(s.numbers) > 1 || s.rest != "" {
		return Version{}, false
	}
	return s.read(text)
}

func (s spelling) read(written string) (Version, bool) {
	var n [4]uint64
	for i, number := range s.numbers {
		var err error
		if n[i], err = strconv.ParseUint(number, 10, 64); err != nil {
			return Version{}, false
		}
	}
	three := fmt.Sprintf("%d.%d.%d", n[0], n[1], n[2])
	v, plain := Parse(three + s.rest)
	switch m := stage().FindStringSubmatch(s.rest); {
	case letter().MatchString(s.rest):
		v, _ = Parse(fmt.Sprint(three, ".post", s.rest[0]-'a'))
	case final().MatchString(s.rest):
		v, _ = Parse(three)
		plain = false
	case !plain && m != nil:
		v, _ = Parse(strings.TrimSuffix(three+"-"+strings.ToLower(m[1])+"."+strings.TrimLeft(m[2], "0"), "."))
	}
	if v.IsZero() {
		return Version{}, false
	}
	v.Written, v.n = written, n
	if !plain || len(s.numbers) == 4 {
		v.Text = written
	}
	return v, true
}

// IsRespelled reports whether v was written with leading zeros, fewer than three numbers or no dots, and
// could do without.
func (v Version) IsRespelled() bool { return v.Written != v.Text }

// IsShort reports whether v was written as a series is: two numbers and nothing more.
func (v Version) IsShort() bool {
	return v.IsRespelled() && strings.Count(v.Written, ".") == 1 && strings.Trim(v.Written, "0123456789") == "."
}

// IsDotted is false for 8_5_0 and 2026-01-04.
func (v Version) IsDotted() bool {
	return strings.HasPrefix(strings.TrimLeft(v.Written, "0123456789"), ".")
}

func (v Version) spelling() spelling {
	s, _ := split(v.Written)
	return s
}

func isPadded(number string) bool { return len(number) > 1 && number[0] == '0' }
