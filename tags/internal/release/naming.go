package release

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"landfall/tags/internal/namespace"
	"landfall/tags/internal/version"
)

// nameForFile is nameFor for what a version file says.
func (r *Repository) nameForFile(ns string, v version.Version, tags tagList) namespace.Name {
	return r.nameFor(ns, namespace.Style(tags.names, ns).Tagged(v), tags)
}

// nameFor is the tag that a namespace would give a version.
func (r *Repository) nameFor(ns string, v version.Version, tags tagList) namespace.Name {
	v.Written = namespace.Style(tags.names, ns).Spell(v)
	prefix := r.spaces.Prefix(ns, tags.names)
	return namespace.Name{Tag: prefix + v.Written, Namespace: ns, Prefix: prefix, Version: v}
}

func tagName(typed string) string { return strings.TrimPrefix(strings.TrimSpace(typed), "refs/tags/") }

// named works out the tag that is meant, preferring one that exists.
func (r *Repository) named(w Wanted, tags tagList) (namespace.Name, error) {
	typed := tagName(w.Version)
	name, bare, err := r.readTyped(typed, tags)
	switch {
	case err != nil:
		return name, err
	case bare:
		name = namespace.Name{Version: name.Version, Namespace: w.Namespace}
	case w.Namespace != "" && w.Namespace != namespace.Any && w.Namespace != name.Namespace:
		return name, usagef("%s is in the namespace %s, not in %.80s: drop --namespace, or give the version alone",
			typed, name.Namespace, w.Namespace)
	}
	if name.Namespace, err = r.chooseOne(name.Namespace, tags.names); err != nil {
		return name, err
	}
	styled := r.nameFor(name.Namespace, name.Version, tags)
	others := tags.wellFormed[slotOf(name)]
	exact := slices.IndexFunc(others, func(n namespace.Name) bool { return n.Tag == cmp.Or(name.Tag, styled.Prefix+name.Version.Written) })
	if exact < 0 {
		exact = slices.IndexFunc(others, func(n namespace.Name) bool { return n.Version.Text == name.Version.Text })
	}
	switch {
	case exact >= 0:
		return others[exact], nil
	case len(others) > 0 && w.Commit == "" && (name.Version.Build() == "" || others[0].Version.Build() == ""):
		return others[0], nil // the audit takes v1.2.0-rc.1 for 1.2.0rc1
	case name.Version.IsRespelled() && name.Version.Written != styled.Version.Written:
		return name, usagef("%.80q is malformed: did you mean %s?", typed, styled.Tag)
	case bare:
		name = styled
	}
	if !namespace.Valid(name.Tag) {
		return name, usagef("%.80q cannot be a tag's name in git: check the version and the namespace's prefix", name.Tag)
	}
	return name, nil
}

// readTyped reads a version or a tag's name. A bare version names no namespace.
func (r *Repository) readTyped(typed string, tags tagList) (name namespace.Name, bare bool, err error) {
	text := strings.TrimPrefix(typed, "v")
	v, ok := version.Mend(text)
	if !ok && slices.ContainsFunc(tags.names, func(n namespace.Name) bool { return !strings.ContainsAny(n.Version.Written, "._-") }) {
		v, ok = version.Count(text)
	}
	if ok && v.Written == text {
		return namespace.Name{Version: v}, true, nil
	}
	// Beside the other tags, a name may be in the repository's own style.
	all := slices.Collect(maps.Keys(tags.refs))
	if !slices.Contains(all, typed) {
		all = append(all, typed)
	}
	for _, n := range r.spaces.Sort(all, nil).Names {
		if n.Tag == typed && !n.Malformed {
			return n, false, nil
		}
	}
	name, ok = r.spaces.Read(typed)
	switch {
	case !ok:
		err = usagef("%.80q is not a version: write it as 1.2.3, v1.2.3 or tui-v1.2.3", typed)
	case name.Malformed:
		err = usagef("%.80q is malformed: did you mean %s?", typed, r.nameFor(name.Namespace, name.Version, tags).Tag)
	}
	return name, false, err
}
