package release

import (
	"fmt"
	"path"
	"slices"

	"landfall/tags/internal/namespace"
	"landfall/tags/internal/version"
)

// fileTrust is how far a namespace's tags may be judged by its version file.
type fileTrust struct {
	follows bool
	// why says what shows that the file does not follow.
	why string
	// excused holds the tags that are not judged although the file follows: those of a time when it
	// did not, and prereleases that it never spells out.
	excused map[string]bool
	// lapsed lists the former, the lowest first.
	lapsed []string
}

// taggedVersion is a tag, and what the version file says under it.
type taggedVersion struct {
	name namespace.Name
	says version.Version
	// known is set if the file has had the tag's version, here or elsewhere.
	known bool
}

// recentTags is how many of the highest tags show whether the file follows today.
const recentTags = 10

// judgeFile works out whether a version file follows the tags, which come lowest first. meant is set for a file
// that the config names, or that holds nothing but the version.
func judgeFile(seen []taggedVersion, bumps []bump, meant bool) fileTrust {
	t := fileTrust{excused: map[string]bool{}}
	spellsStages := slices.ContainsFunc(bumps, func(b bump) bool { return b.version.IsPrerelease() && !b.version.IsDevelopment() })
	seen = slices.DeleteFunc(slices.Clone(seen), func(s taggedVersion) bool {
		v := s.name.Version
		t.excused[s.name.Tag] = !s.known && v.IsPrerelease() && (!spellsStages || v.Final().Same(s.says.Final()))
		return t.excused[s.name.Tag]
	})
	last := seen[max(0, len(seen)-recentTags):]
	var unknown, misplaced int
	var example taggedVersion
	for _, s := range last {
		switch {
		case !s.known:
			unknown++
			example = s
		case !s.says.Same(s.name.Version):
			misplaced++
			example = s
		}
	}
	// A manifest must have some version, so one that has never changed shows nothing.
	idle := !meant && len(bumps) == 1 || unknown == len(last) && example.says.IsDevelopment()
	switch {
	case unknown >= 3, unknown == 2 && len(last) <= 4, unknown > 0 && idle, misplaced >= 3 && misplaced*4 >= len(last)*3:
		t.why = fmt.Sprintf("it says %s under %s", example.says.Written, example.name.Tag)
		return t
	case len(seen) == 0 && len(t.excused) > 0 && len(bumps) == 1 && bumps[0].version.IsPlaceholder(): // only prereleases so far
		t.why = "it says " + bumps[0].version.Written
		return t
	}
	t.follows = true
	for i, s := range seen {
		inRow := i > 0 && !seen[i-1].known || i+1 < len(seen) && !seen[i+1].known
		if !s.known && (inRow || s.says.IsPlaceholder()) {
			t.excused[s.name.Tag] = true
			t.lapsed = append(t.lapsed, s.name.Tag)
		}
	}
	return t
}

func (s *survey) learnTrust(l *line) {
	if l.file.Path == "" {
		return
	}
	var seen []taggedVersion
	tagged := false
	for _, n := range s.names {
		if n.Namespace != l.name {
			continue
		}
		tagged = true
		says := s.versions.at(l.file, s.commit(n))
		known := says.Same(n.Version) || l.bumped[n.Version.Key()] != ""
		if !says.IsZero() && !l.skips(n, s.commit(n)) && (known || says.IsDevelopment() || !s.strays(n)) {
			seen = append(seen, taggedVersion{name: n, says: says, known: known})
		}
	}
	meant := l.configured || path.Base(l.file.Path) == "VERSION"
	l.fileTrust = judgeFile(seen, l.bumps, meant)
	if !tagged && !meant && len(l.bumps) == 1 && len(s.names) > 3 { // the root of a workspace
		l.fileTrust = fileTrust{why: "it has always said " + l.bumps[0].version.Written + ", and only other namespaces have tags"}
	}
	if !l.follows {
		l.bumps, l.bumped = nil, nil
	}
}

// strays reports whether a tag names the version of another namespace, which lacks a tag for it.
func (s *survey) strays(n namespace.Name) bool {
	return slices.ContainsFunc(s.lines, func(l *line) bool {
		return l.name != n.Namespace && s.versions.at(l.file, s.commit(n)).Same(n.Version) &&
			len(s.wellFormed[slot{l.name, n.Version.Key()}]) == 0
	})
}
