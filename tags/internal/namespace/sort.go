package namespace

import (
	"slices"
	"strings"

	"landfall/internal/lazy"
	"landfall/tags/internal/version"
)

// Sorted is a repository's tags, read side by side. A name alone does not tell a style from a slip, nor a
// release from a tag that floats on its series.
type Sorted struct {
	// Names holds the tags that are meant as versions, in no order.
	Names []Name
	// Floating holds those of two numbers that stand for a series, as v1.2 does on v1.2.1.
	Floating []Name
	// Unread holds the tags that are no version and stand for no series, sorted.
	Unread []string
}

// Sort reads all tags. commitOf may be nil; a floating tag is then told only by its name.
func (s Set) Sort(tags []string, commitOf func(tag string) string) Sorted {
	sorted := Sorted{Names: make([]Name, 0, len(tags))}
	plain := true
	for _, tag := range tags {
		n, ok := s.Read(tag)
		if !ok {
			sorted.Unread = append(sorted.Unread, tag)
			continue
		}
		sorted.Names = append(sorted.Names, n)
		plain = plain && !n.Malformed && n.Version.IsDotted() && !n.Version.IsShort()
	}
	if !plain {
		sorted.dropUndotted()
		s.acceptPrefixes(sorted.Names)
		sorted.dropFloating(commitOf)
	}
	if len(sorted.Unread) > 0 {
		s.readRest(&sorted)
	}
	slices.Sort(sorted.Unread)
	return sorted
}

// dropUndotted keeps 8_5_0 and 2026-01-04 only where most of a namespace's tags are written so.
func (s *Sorted) dropUndotted() {
	lead := map[string]int{}
	for _, n := range s.Names {
		if n.Version.IsDotted() {
			lead[n.Namespace]--
		} else {
			lead[n.Namespace]++
		}
	}
	s.Names = slices.DeleteFunc(s.Names, func(n Name) bool {
		stray := !n.Version.IsDotted() && lead[n.Namespace] < 2
		if stray {
			s.Unread = append(s.Unread, n.Tag)
		}
		return stray
	})
}

// acceptPrefixes takes a prefix such as V or v. for the repository's own, where the config names none and
// most tags have it, or many.
func (s Set) acceptPrefixes(names []Name) {
	type spelling struct{ namespace, text string }
	proper, all, using := map[spelling]bool{}, map[string]int{}, map[spelling]int{}
	for _, n := range names {
		all[n.Namespace]++
		if !n.Malformed {
			proper[spelling{n.Namespace, n.Version.Key()}] = true
		}
	}
	for _, n := range names {
		if n.Malformed && !proper[spelling{n.Namespace, n.Version.Key()}] {
			using[spelling{n.Namespace, n.Prefix}]++
		}
	}
	for i, n := range names {
		count := using[spelling{n.Namespace, n.Prefix}]
		if s.config[n.Namespace].Prefix == nil && (count > 3 || count >= 2 && count*2 > all[n.Namespace]) {
			names[i].Malformed = false
		}
	}
}

// dropFloating finds each tag such as v1.2 that stands beside v1.2.0, or on the commit of a later patch.
func (s *Sorted) dropFloating(commitOf func(string) string) {
	type mark struct{ namespace, series, commit string }
	marks := map[mark]bool{}
	for _, n := range s.Names {
		if n.Malformed || n.Version.IsShort() || n.Version.IsPrerelease() {
			continue
		}
		if series := n.Version.Series(); n.Version.Key() == series+".0" {
			marks[mark{n.Namespace, series, ""}] = true
		} else if commitOf != nil {
			marks[mark{n.Namespace, series, commitOf(n.Tag)}] = true
		}
	}
	s.Names = slices.DeleteFunc(s.Names, func(n Name) bool {
		if !n.Version.IsShort() {
			return false
		}
		at := mark{n.Namespace, n.Version.Series(), ""}
		if !marks[at] && commitOf != nil {
			at.commit = commitOf(n.Tag)
		}
		if marks[at] {
			s.Floating = append(s.Floating, n)
		}
		return marks[at]
	})
}

var seriesName = lazy.Compile(`^(.*?)(\d+)((?:\.\d+)?)((?:\.[xX])*)$`)

// readRest passes over v1 and 8.0.x where they stand for a series. Where a namespace has nothing but such
// tags as v1 and v2, they are its versions.
func (s Set) readRest(sorted *Sorted) {
	type series struct {
		namespace string
		major     uint64
	}
	exists, dotted, counted := map[series]bool{}, map[string]bool{}, map[string][]Name{}
	for _, n := range sorted.Names {
		exists[series{n.Namespace, n.Version.Major()}], dotted[n.Namespace] = true, true
	}
	var unread []string
	for _, tag := range sorted.Unread {
		var n Name
		m := seriesName().FindStringSubmatch(tag)
		if m != nil && !strings.Contains(m[1], ".") {
			n, _ = s.Read(m[1] + m[2] + ".0.0")
		}
		_, configured := s.config[n.Namespace]
		switch {
		case n.Tag == "", n.Prefix != m[1]:
			unread = append(unread, tag)
		case exists[series{n.Namespace, n.Version.Major()}]:
		case !dotted[n.Namespace] && !n.Malformed && m[3]+m[4] == "" && (configured || n.Namespace == Main):
			n.Tag = tag
			n.Version, _ = version.Count(m[2]) // it has just been read with two zeros after it
			counted[n.Namespace] = append(counted[n.Namespace], n)
		default:
			unread = append(unread, tag)
		}
	}
	for _, names := range counted {
		if len(names) == 1 {
			unread = append(unread, names[0].Tag)
		} else {
			sorted.Names = append(sorted.Names, names...)
		}
	}
	sorted.Unread = unread
}
