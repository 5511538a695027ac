package release

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"landfall/tags/internal/namespace"
)

// extent is a namespace's lowest and highest release.
type extent struct {
	lowest, highest namespace.Name
	count           int
}

func extents(names []namespace.Name) map[string]*extent {
	all := map[string]*extent{}
	for _, n := range names {
		if n.Malformed || n.Version.IsPrerelease() {
			continue
		}
		switch e := all[n.Namespace]; {
		case e == nil:
			all[n.Namespace] = &extent{lowest: n, highest: n}
		case n.Version.Compare(e.highest.Version) > 0:
			e.highest = n
		case n.Version.Compare(e.lowest.Version) < 0:
			e.lowest = n
		}
		all[n.Namespace].count++
	}
	return all
}

// continues reports whether a namespace goes on where another ended, or stands in for one with no release.
func (e *extent) continues(earlier *extent) bool {
	return earlier == nil || e.lowest.Version.Follows(earlier.highest.Version) ||
		e.lowest.Version.Same(earlier.highest.Version) && e.highest.Version.Compare(earlier.highest.Version) > 0
}

// beginsAnew reports whether its first release is 1.0.0, with which a side product such as a chart begins, whatever the other has.
func (e *extent) beginsAnew() bool { return e.lowest.Version.Key() == "1.0.0" }

// outruns reports whether a namespace has over twice as many releases as another, and higher ones.
func (e *extent) outruns(other *extent) bool {
	return e.count > 2*other.count && e.highest.Version.Compare(other.highest.Version) > 0
}

// learnProduct finds the namespace that takes main's place, where the config names none. Some projects put their
// own name, or a word such as "release", before every version, or began to at some point.
func (r *Repository) learnProduct(names []namespace.Name) {
	r.product, r.former, r.candidates = "", nil, nil
	if len(r.spaces.Configured()) > 0 {
		return
	}
	if !slices.ContainsFunc(names, func(n namespace.Name) bool { return n.Namespace != namespace.Main }) {
		return
	}
	all := extents(names)
	current := all[namespace.Main]
	spaces := slices.Sorted(maps.Keys(all))
	for _, ns := range spaces {
		continues := all[ns].continues(current)
		replaces := current == nil || continues && !all[ns].beginsAnew() || r.product == "" && all[ns].outruns(current)
		switch {
		case ns == namespace.Main:
		case replaces && r.isOwnName(ns, spaces):
			r.former = append(r.former, cmp.Or(r.product, namespace.Main))
			r.product, r.candidates, current = ns, nil, all[ns]
		case continues:
			r.candidates = append(r.candidates, ns)
		}
	}
}

func (r *Repository) isOwnName(ns string, all []string) bool {
	switch {
	case r.product != "": // one longer name is a renaming, and several are the packages of a workspace
		longer := func(other string) bool { return strings.HasPrefix(other, r.product+"-") }
		return longer(ns) && !slices.ContainsFunc(all, func(other string) bool { return other != ns && longer(other) })
	case slices.Contains([]string{"rel", "release", "releases", "ver", "version"}, strings.ToLower(ns)):
		return true
	}
	return r.opts.Name != nil && strings.EqualFold(ns, r.opts.Name())
}

// primary is the namespace that is meant when none is named.
func (r *Repository) primary() string {
	if r.product != "" {
		return r.product
	}
	return r.spaces.Default()
}
