// Package namespace says which released thing a tag's name belongs to.
package namespace

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"landfall/internal/config"
	"landfall/internal/lazy"
	"landfall/tags/internal/version"
)

const (
	// Main is the namespace of v1.2.3 and 1.2.3.
	Main = "main"
	// Any stands for all namespaces.
	Any = "any"

	separators = "-/_@"
)

// Name is a tag's name, read.
type Name struct {
	Tag, Namespace string
	// Prefix is what stands before the version.
	Prefix  string
	Version version.Version
	// Malformed names are meant as this version, but do not have the prefix that the namespace asks for.
	Malformed bool
}

// Compare orders by version. Of two names for one version, the one that sorts last as text is later.
func (n Name) Compare(other Name) int {
	if order := n.Version.CompareBuilds(other.Version); order != 0 {
		return order
	}
	return strings.Compare(n.Tag, other.Tag)
}

// Set is a repository's namespaces. One with a configured prefix takes exactly that. Any other
// takes its name, one of "-/_@" and an optional "v"; and main takes "v" or nothing.
type Set struct {
	config map[string]config.Namespace
	// exact holds those with a prefix, the longest prefix first.
	exact []string
}

// NewSet takes a validated config.
func NewSet(cfg config.Tags) Set {
	s := Set{config: cfg.Namespaces}
	s.exact = slices.DeleteFunc(s.Configured(), func(name string) bool { return s.config[name].Prefix == nil })
	slices.SortStableFunc(s.exact, func(a, b string) int { return len(*s.config[b].Prefix) - len(*s.config[a].Prefix) })
	return s
}

// Configured lists the namespaces that the config names, sorted.
func (s Set) Configured() []string { return slices.Sorted(maps.Keys(s.config)) }

// Config returns a namespace's settings, if it has any.
func (s Set) Config(name string) (config.Namespace, bool) {
	ns, ok := s.config[name]
	return ns, ok
}

// Default is the namespace that is meant when none is named: the owner of v1.2.3, or the only one.
func (s Set) Default() string {
	plain, _ := s.Read("v1.0.0")
	if _, configured := s.config[plain.Namespace]; !configured && len(s.config) == 1 {
		return s.Configured()[0]
	}
	return plain.Namespace
}

// Read reports whether a tag is meant as a version, and of what.
func (s Set) Read(tag string) (Name, bool) {
	for _, name := range s.exact {
		prefix := *s.config[name].Prefix
		if rest, ok := strings.CutPrefix(tag, prefix); ok {
			if v, ok := version.Parse(rest); ok {
				return Name{Tag: tag, Namespace: name, Prefix: prefix, Version: v}, true
			}
		}
	}
	for _, parse := range []func(string) (version.Version, bool){version.Parse, version.Mend} {
		for i := range len(tag) {
			if !s.startsVersion(tag, i) {
				continue
			}
			if v, ok := parse(tag[i:]); ok && v.Written == tag[i:] {
				n := Name{Tag: tag, Prefix: tag[:i], Version: v}
				n.Namespace, n.Malformed = s.owner(n.Prefix)
				return n, true
			}
		}
	}
	return Name{}, false
}

// startsVersion reports whether tag[i] is a digit after a configured prefix, or after nothing or
// a separator and an optional v.
func (s Set) startsVersion(tag string, i int) bool {
	if tag[i] < '0' || tag[i] > '9' {
		return false
	}
	before := trimV(tag[:i])
	return before == "" || strings.Contains(separators, before[len(before)-1:]) ||
		slices.ContainsFunc(s.exact, func(name string) bool { return strings.EqualFold(*s.config[name].Prefix, tag[:i]) })
}

// trimV also takes the slip "v.", as in v.1.2.3.
func trimV(prefix string) string {
	for _, v := range []string{"vv", "v.", "V.", "v", "V"} {
		if rest, ok := strings.CutSuffix(prefix, v); ok && (rest == "" || strings.Contains(separators, rest[len(rest)-1:])) {
			return rest
		}
	}
	return prefix
}

func stem(prefix string) string {
	return cmp.Or(strings.TrimRight(trimV(trimSeparator(prefix)), separators), Main)
}

// trimSeparator turns the slip "v-" into "v".
func trimSeparator(prefix string) string {
	if len(prefix) == 2 && strings.EqualFold(prefix[:1], "v") {
		return prefix[:1]
	}
	return prefix
}

// owner finds the namespace of a prefix that no configured one has accepted.
func (s Set) owner(prefix string) (name string, malformed bool) {
	if i := slices.IndexFunc(s.exact, func(name string) bool { return *s.config[name].Prefix == prefix }); i >= 0 {
		return s.exact[i], false
	}
	name = stem(prefix)
	marker := prefix[len(trimV(trimSeparator(prefix))):]
	malformed = marker != "" && marker != "v"
	if ns, ok := s.config[name]; ok && ns.Prefix == nil {
		return name, malformed
	}
	for _, known := range s.exact {
		if strings.EqualFold(name, stem(*s.config[known].Prefix)) {
			return known, true
		}
	}
	for known := range s.config {
		if known == name || strings.EqualFold(known, name) && s.config[known].Prefix == nil {
			return known, true
		}
	}
	return name, malformed
}

// Latest returns the highest well-formed name of a namespace, or of Any.
func Latest(names []Name, ns string, prerelease bool) (latest Name) {
	for _, n := range names {
		if !n.Malformed && (ns == Any || n.Namespace == ns) && (prerelease || !n.Version.IsPrerelease()) && n.Compare(latest) > 0 {
			latest = n
		}
	}
	return latest
}

// Prefix is what a namespace's new tags start with: as configured, else as its latest tag does.
func (s Set) Prefix(ns string, names []Name) string {
	if prefix := s.config[ns].Prefix; prefix != nil {
		return *prefix
	}
	if latest := Latest(names, ns, true); latest.Tag != "" {
		return latest.Prefix
	}
	if ns == Main {
		return "v"
	}
	if strings.HasPrefix(ns, "@") { // npm's scoped packages
		return ns + "@"
	}
	return ns + "-v"
}

// Style is how a namespace writes its versions, in a list that is sorted.
func Style(names []Name, ns string) version.Style {
	var versions []version.Version
	for _, n := range names {
		if n.Namespace == ns && !n.Malformed {
			versions = append(versions, n.Version)
		}
	}
	return version.StyleOf(versions)
}

var forbidden = lazy.Compile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/.]|/\.|\.lock(/|$)|[/.]$`)

// Valid reports whether git takes a name for a tag.
func Valid(tag string) bool { return tag != "" && len(tag) <= 240 && !forbidden().MatchString(tag) }
