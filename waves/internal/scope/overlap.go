package scope

import (
	"slices"
	"strings"
)

// Overlaps reports whether two patterns may meet in a file, present or future, or in a name that is
// a file to one and a folder to the other. When unsure, they overlap.
func (p *Pattern) Overlaps(other *Pattern) bool {
	for _, a := range p.forms {
		if slices.ContainsFunc(other.forms, a.overlaps) {
			return true
		}
	}
	return false
}

func (f form) overlaps(g form) bool {
	// The common case needs no table: the two part, or one ends, before any **.
	for len(f) > 0 && len(g) > 0 && !f[0].deep() && !g[0].deep() {
		if !f[0].overlaps(g[0]) {
			return false
		}
		if len(f) == 1 && f[0].mayHold(g[0]) || len(g) == 1 && g[0].mayHold(f[0]) {
			return true
		}
		f, g = f[1:], g[1:]
	}
	if len(f) == 1 && f[0].deep() || len(g) == 1 && g[0].deep() {
		return true
	}
	return intersect(len(f), len(g),
		func(i int) bool { return f[i].deep() },
		func(j int) bool { return g[j].deep() },
		func(i, j int) (fits, settles bool) {
			fits = f[i].overlaps(g[j])
			return fits, fits && (i == len(f)-1 && f[i].mayHold(g[j]) || j == len(g)-1 && g[j].mayHold(f[i]))
		})
}

// mayHold reports whether a pattern's last segment may be the folder that another goes on through.
func (s segment) mayHold(other segment) bool { return !other.glob || !namesFile(s.text) }

func (s segment) overlaps(other segment) bool {
	if s.matches(other.text) || other.matches(s.text) {
		return true
	}
	if !s.glob || !other.glob {
		return false
	}
	a, b := letters(s.text), letters(other.text)
	return intersect(len(a), len(b),
		func(i int) bool { return a[i] == '*' },
		func(j int) bool { return b[j] == '*' },
		func(i, j int) (bool, bool) { return a[i] == b[j] || a[i] == '?' || b[j] == '?', false })
}

// letters widens a glob to letters, ? and *: from its first class or brace to its last is one *.
func letters(glob string) []rune {
	if open, end := strings.IndexAny(glob, "[{"), strings.LastIndexAny(glob, "]}"); open >= 0 && end > open {
		glob = glob[:open] + "*" + glob[end+1:]
	}
	return []rune(glob)
}

// intersect reports whether two sequences, in which a star stands for any run of items, can spell
// the same thing. pair says whether two other items fit, and whether that alone settles it.
func intersect(n, m int, starA, starB func(int) bool, pair func(i, j int) (fits, settles bool)) bool {
	row, next := make([]bool, m+2), make([]bool, m+2)
	row[0] = true
	for i := 0; ; i++ {
		for j := 0; j <= m; j++ {
			switch {
			case !row[j]:
			case i < n && starA(i), j < m && starB(j):
				next[j], row[j+1] = true, true
			case i < n && j < m:
				fits, settles := pair(i, j)
				if settles {
					return true
				}
				next[j+1] = next[j+1] || fits
			}
		}
		if i == n {
			return row[m]
		}
		row, next = next, row
		clear(next)
	}
}

// Surfaces returns the patterns that no other one covers, sorted. It is never nil.
func Surfaces(patterns []string) []string {
	surfaces := []string{}
	for _, p := range Maximal(patterns) {
		surfaces = append(surfaces, p.text)
	}
	return surfaces
}

// Maximal is Surfaces, compiled.
func Maximal(patterns []string) []*Pattern {
	var all []*Pattern
	for _, text := range slices.Compact(slices.Sorted(slices.Values(patterns))) {
		all = append(all, Compile(text))
	}
	var kept []*Pattern
	for _, p := range all {
		if !slices.ContainsFunc(all, func(q *Pattern) bool { return q != p && q.Covers(p) && (!p.Covers(q) || plainer(q.text, p.text)) }) {
			kept = append(kept, p)
		}
	}
	return kept
}

// plainer picks among spellings of one surface: src/ before src and src/**.
func plainer(a, b string) bool {
	if folder := strings.HasSuffix(a, "/"); folder != strings.HasSuffix(b, "/") {
		return folder
	}
	return a < b
}
