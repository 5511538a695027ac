package version

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Habits counts how a namespace's versions are written, to tell a slip from a style.
type Habits struct{ short, padded vote }

// vote counts the versions that have a trait, and those that could have had it and do not.
type vote struct{ yes, no int }

func (t *vote) add(could, has bool) {
	switch {
	case has:
		t.yes++
	case could:
		t.no++
	}
}

// Add counts one version.
func (h *Habits) Add(v Version) {
	if v.IsZero() {
		return
	}
	n := v.n
	var s spelling
	if v.IsRespelled() {
		s = v.spelling()
	}
	h.short.add(n[2] == 0, len(s.numbers) == 2)
	h.padded.add(n[1] < 10 || n[2] < 10, slices.ContainsFunc(s.numbers, isPadded))
}

// IsSlip reports whether a version that was counted is the only one written so, against at least two others.
func (h Habits) IsSlip(v Version) bool {
	var own Habits
	own.Add(v)
	alone := func(all, own vote) bool { return own.yes == 1 && all.yes == 1 && all.no >= 2 }
	return alone(h.short, own.short) || alone(h.padded, own.padded) && !v.isYear()
}

// Style is how a namespace writes its versions. The zero value writes 1.2.0.
type Style struct {
	// least is how many numbers are written even if the last ones are 0.
	least     int
	widths    [4]int
	separator string
	// ending follows the numbers of each release, as .Final does.
	ending string
	// letters count the patches, as in 3.5a.
	letters bool
	// noBuild is set where the tags leave out the +7 of 1.0.0+7.
	noBuild bool
}

// StyleOf learns from versions, the lowest first. For each trait, the highest version that shows it decides.
func StyleOf(versions []Version) Style {
	var habits Habits
	for _, v := range versions {
		habits.Add(v)
	}
	var style Style
	allFour := len(versions) > 0
	for _, v := range versions {
		if v.IsZero() || habits.IsSlip(v) {
			continue
		}
		s, n := v.spelling(), v.n
		allFour = allFour && len(s.numbers) == 4
		style.separator, style.noBuild = s.separator, v.Build() == ""
		for i, number := range s.numbers {
			if isPadded(number) {
				style.widths[i] = len(number)
			} else if len(number) < style.widths[i] {
				style.widths[i] = 0
			}
		}
		if v.IsPrerelease() {
			continue
		}
		style.ending = final().FindString(s.rest)
		switch {
		case letter().MatchString(s.rest):
			style.letters = true
		case n[2] == 0 && n[3] == 0:
			style.least = len(s.numbers)
		default:
			style.letters = false
		}
	}
	if allFour {
		style.least = 4
	}
	return style
}

// Tagged is the part of a version file's version that a tag has.
func (s Style) Tagged(v Version) Version {
	if written, _, built := strings.Cut(v.Written, "+"); built && s.noBuild {
		v, _ = Mend(written)
	}
	return v
}

// Spell writes a version in the style.
func (s Style) Spell(v Version) string {
	if v.IsZero() {
		return ""
	}
	own := v.spelling()
	if s == (Style{}) && v.isYear() || len(own.numbers) == 4 && s.least == 0 { // there is no tag to learn from
		return v.Written
	}
	spelled := s.write(v.n, cmp.Or(own.rest, s.ending))
	if !spelled.Same(v) {
		return v.Text
	}
	return spelled.Written
}

func (s Style) write(n [4]uint64, rest string) Version {
	if s.separator == "-" { // a date, whose zeros no release may have shown yet
		s.widths[1], s.widths[2] = 2, 2
	}
	count := 4
	for count > cmp.Or(s.least, 3) && n[count-1] == 0 {
		count--
	}
	var text strings.Builder
	for i, number := range n[:count] {
		switch {
		case i == 3 && s.separator == "-": // a second release of one day
			text.WriteString(".")
		case i > 0:
			text.WriteString(cmp.Or(s.separator, "."))
		}
		fmt.Fprintf(&text, "%0*d", s.widths[i], number)
	}
	if v, ok := Count(text.String() + rest); ok {
		return v
	}
	v, ok := Mend(text.String() + rest)
	if !ok && s.separator == "-" { // hyphens can part nothing but a date
		s.separator = "."
		return s.write(n, rest)
	}
	return v
}

// Next returns the release after v. With no version it counts from 0.0.0.
func (s Style) Next(v Version, level Level) Version {
	n := v.n
	switch {
	case s.least == 1:
		level = Major
	case s.letters && level == Patch && v.post < 26:
		return s.write(n, string(rune('a'+v.post)))
	}
	return s.write(raise(n, level), s.ending)
}
