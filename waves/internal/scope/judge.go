package scope

import (
	"slices"
	"strings"
)

// Rules is what a wave's diff is held against.
type Rules struct{ Scope, Shared, Protected []string }

// Judgement lists the files that break the rules, sorted. A file is on one list at most.
type Judgement struct {
	// Outside is in neither the scope nor the shared paths.
	Outside []string `json:"outside"`
	// Protected is under a protected path that the scope does not name literally.
	Protected []string `json:"protected"`
}

// OK reports whether the diff keeps the rules.
func (j Judgement) OK() bool { return len(j.Outside)+len(j.Protected) == 0 }

// Judge holds changed paths, which must include both sides of each rename, against the rules.
//
// The scope names a protected path literally if it repeats it, or if it names a file or a folder
// inside it without wildcards. A wider folder or a glob that happens to reach it does not.
func Judge(changed []string, r Rules) Judgement {
	scope, shared, protected := NewSet(r.Scope...), NewSet(r.Shared...), NewSet(orFolders(r.Protected)...)
	j := Judgement{Outside: []string{}, Protected: []string{}}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(changed))) {
		unnamed := func(guarded *Pattern) bool {
			return !scope.Names(file) && !scope.some(file, func(p *Pattern) bool {
				return p.text == guarded.text || !IsGlob(p.text) && guarded.Covers(p)
			})
		}
		switch {
		case file == "":
		case protected.some(file, unnamed):
			j.Protected = append(j.Protected, file)
		case !scope.Match(file) && !shared.Match(file):
			j.Outside = append(j.Outside, file)
		}
	}
	return j
}

// orFolders lets each plain name stand for a folder too, even one that is named like a file.
func orFolders(patterns []string) []string {
	wide := slices.Clone(patterns)
	for i, pattern := range wide {
		if pattern != "" && !IsGlob(pattern) && !strings.HasSuffix(pattern, "/") {
			wide[i] += "/"
		}
	}
	return wide
}
