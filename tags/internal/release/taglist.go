package release

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"landfall/tags/internal/namespace"
	"landfall/tags/internal/store"
)

// tagList is the tags at one moment.
type tagList struct {
	refs map[string]store.Tag
	// names holds those meant as versions, the lowest first.
	names []namespace.Name
	// wellFormed indexes names by slot.
	wellFormed map[slot][]namespace.Name
	floating   []namespace.Name
	unread     []string
}

// slot is one version of one namespace, however it is spelled.
type slot struct{ namespace, version string }

func slotOf(n namespace.Name) slot { return slot{n.Namespace, n.Version.Key()} }

func (r *Repository) tags(ctx context.Context) (tagList, error) {
	refs, err := r.store.Tags(ctx)
	sorted := r.spaces.Sort(slices.Collect(maps.Keys(refs)), func(tag string) string { return refs[tag].Commit })
	list := tagList{refs: refs, names: sorted.Names, floating: sorted.Floating, unread: sorted.Unread}
	list.index()
	r.learnProduct(list.names)
	return list, err
}

func (l *tagList) index() {
	slices.SortFunc(l.names, namespace.Name.Compare)
	l.wellFormed = map[slot][]namespace.Name{}
	for _, n := range l.names {
		if !n.Malformed {
			l.wellFormed[slotOf(n)] = append(l.wellFormed[slotOf(n)], n)
		}
	}
}

func (l tagList) commit(n namespace.Name) string { return l.refs[n.Tag].Commit }

// releases lists the well-formed tags of a namespace, or of Any, the lowest first.
func (l tagList) releases(ns string, prerelease bool) []namespace.Name {
	return slices.DeleteFunc(slices.Clone(l.names), func(n namespace.Name) bool {
		return n.Malformed || ns != namespace.Any && n.Namespace != ns || !prerelease && n.Version.IsPrerelease()
	})
}

// fewTags are named in a warning that is not the audit's.
const fewTags = 20

func (r *Repository) warnUnread(unread []string, most int) {
	if len(unread) > 0 {
		r.warn("these tags cannot be read as versions, and do not count: %s", abridge(unread, most))
	}
}

// abridge lists the last few tags, and counts the rest.
func abridge(tags []string, most int) string {
	if len(tags) <= most {
		return strings.Join(tags, ", ")
	}
	return fmt.Sprintf("%s and %d more, which `landfall tag audit` names", strings.Join(tags[len(tags)-most:], ", "), len(tags)-most)
}
