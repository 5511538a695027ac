package release

import (
	"maps"
	"slices"
	"strings"

	"landfall/tags/internal/namespace"
	"landfall/tags/internal/version"
)

// learnSpelling marks a tag as malformed if the other tags and the version file all spell their numbers differently.
func (s *survey) learnSpelling() {
	if len(s.floating) == 0 && !slices.ContainsFunc(s.names, func(n namespace.Name) bool { return n.Version.IsRespelled() }) {
		return
	}
	habits, patched := map[string]version.Habits{}, map[slot]bool{}
	s.names = slices.DeleteFunc(s.names, func(n namespace.Name) bool { // it floats, by the file under it
		says := s.says(n)
		return n.Version.IsShort() && says.Series() == n.Version.Series() && says.Compare(n.Version) > 0
	})
	for _, n := range s.names {
		h := habits[n.Namespace]
		h.Add(n.Version)
		habits[n.Namespace] = h
		if !n.Version.IsShort() && !n.Version.IsPrerelease() {
			patched[slot{n.Namespace, n.Version.Series()}] = true
		}
	}
	for i, n := range s.names {
		h, says := habits[n.Namespace], s.says(n)
		if says.Same(n.Version) {
			h.Add(says)
		}
		mayFloat := n.Version.IsShort() && patched[slot{n.Namespace, n.Version.Series()}] && !says.Same(n.Version)
		l := s.line(n.Namespace)
		setsStyle := l != nil && l.style.Spell(n.Version) == n.Version.Written
		s.names[i].Malformed = n.Malformed || h.IsSlip(n.Version) && !mayFloat && !setsStyle
	}
	for _, n := range s.floating {
		if s.twinned(n) {
			n.Malformed = true
			s.names = append(s.names, n)
		}
	}
	s.index()
}

// says is what its namespace's version file says under a tag.
func (s *survey) says(n namespace.Name) version.Version {
	if l := s.line(n.Namespace); l != nil {
		return s.versions.at(l.file, s.commit(n))
	}
	return version.Version{}
}

// learnBranches accepts the tags off the branch as releases of other branches, if there are three or more
// with versions that the branch never had.
func (s *survey) learnBranches() {
	for _, n := range s.names {
		l, commit := s.line(n.Namespace), s.commit(n)
		if l != nil && !s.reached[commit] && !l.skips(n, commit) && l.bumped[n.Version.Key()] == "" {
			s.elsewhere = append(s.elsewhere, n.Tag)
		}
	}
	if len(s.elsewhere) < 3 {
		s.elsewhere = nil
	}
}

// learnAliases finds the versions of the root's file that are tagged under a name with no file of its own.
// Unless the root is known to have changed its name, it takes two such tags to show that.
func (s *survey) learnAliases(root *line, renamed bool) {
	keys := map[string][]string{}
	for _, n := range s.names {
		l := s.line(n.Namespace)
		if l != nil && l != root && l.file.Path == "" && len(s.wellFormed[slot{root.name, n.Version.Key()}]) == 0 &&
			s.versions.at(root.file, s.commit(n)).Same(n.Version) {
			keys[l.name] = append(keys[l.name], n.Version.Key())
		}
	}
	root.covered = map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		if !renamed && len(keys[name]) < 2 {
			continue
		}
		for _, key := range keys[name] {
			root.covered[key] = true
		}
		if !renamed {
			root.aliases = append(root.aliases, name)
		}
	}
}

// warnLearned warns of what a survey has learned, and of the tags that it does not judge.
func (r *Repository) warnLearned(s *survey) {
	r.warnUnread(s.unread, len(s.unread))
	for _, name := range s.chosen {
		l := s.line(name)
		if head := s.versions[fileKeyOf(l.file, s.head)]; head.fault != nil && !head.version.IsZero() {
			r.warn("%v", head.fault)
		}
		if l.why != "" {
			r.warn("%s does not follow the tags of %s (%s), so no tag is judged by it", l.file.Path, name, l.why)
		}
		if len(l.lapsed) > 0 {
			r.warn("%s did not follow these tags, so they are not judged by it: %s", l.file.Path, strings.Join(l.lapsed, ", "))
		}
		if len(l.aliases) > 0 {
			r.warn("the versions of %s are tagged as %s: to check those tags, give their prefix as tags.namespaces.main.prefix",
				l.file.Path, strings.Join(l.aliases, ", "))
		}
	}
	if len(s.elsewhere) > 0 {
		r.warn("the branch does not reach these tags, which are taken for releases of other branches: %s", strings.Join(s.elsewhere, ", "))
	}
}
