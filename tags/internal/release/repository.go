// Package release makes a repository's tags converge on its version history.
package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/nearest"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/store"
)

// Options is what a checkout and a forge have in common.
type Options struct {
	// Branch is the branch or commit whose history counts. The default is HEAD, or on a forge its default branch.
	Branch string
	// Apply makes the writes. It may be nil for a Repository that only reads.
	Apply *change.Applier
}

// Repository is a checkout, or a repository on a forge. It serves one command, in one goroutine.
type Repository struct {
	store    store.Store
	spaces   namespace.Set
	opts     Options
	versions versions
}

// New reads nothing yet.
func New(s store.Store, cfg config.Tags, opts Options) *Repository {
	return &Repository{store: s, spaces: namespace.NewSet(cfg), opts: opts, versions: versions{}}
}

// ErrUsage marks an error in what was asked, not in the repository.
var ErrUsage = errors.New("wrong call")

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == ErrUsage }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func (r *Repository) head(ctx context.Context) (string, error) {
	c, err := r.store.Resolve(ctx, r.opts.Branch)
	return c.SHA, err
}

// read keeps the names that are meant as versions.
func (r *Repository) read(tags []string) []namespace.Name {
	names := make([]namespace.Name, 0, len(tags))
	for _, tag := range tags {
		if n, ok := r.spaces.Read(tag); ok {
			names = append(names, n)
		}
	}
	return names
}

// tagList is the tags at one moment.
type tagList struct {
	refs map[string]store.Tag
	// names holds those meant as versions, the lowest first.
	names []namespace.Name
	// wellFormed indexes names by slot.
	wellFormed map[slot][]namespace.Name
}

// slot is one version of one namespace, however it is spelled.
type slot struct{ namespace, version string }

func slotOf(n namespace.Name) slot { return slot{n.Namespace, n.Version.Key()} }

func (r *Repository) tags(ctx context.Context) (tagList, error) {
	refs, err := r.store.Tags(ctx)
	list := tagList{refs: refs, wellFormed: map[slot][]namespace.Name{}}
	for tag := range refs {
		if n, ok := r.spaces.Read(tag); ok {
			list.names = append(list.names, n)
		}
	}
	slices.SortFunc(list.names, namespace.Name.Compare)
	for _, n := range list.names {
		if !n.Malformed {
			list.wellFormed[slotOf(n)] = append(list.wellFormed[slotOf(n)], n)
		}
	}
	return list, err
}

func (l tagList) commit(n namespace.Name) string { return l.refs[n.Tag].Commit }

// choose checks a typed namespace. Where the config names some, any other needs a tag to show that it is no slip.
func (r *Repository) choose(typed string, names []namespace.Name) (string, error) {
	name, known := strings.TrimSpace(typed), r.spaces.Configured()
	switch {
	case name == "" && namespace.Latest(names, namespace.Main, true).Tag != "" && len(known) == 1:
		return namespace.Main, nil
	case name == "":
		return r.spaces.Default(), nil
	case name == namespace.Any, slices.Contains(known, name),
		slices.ContainsFunc(names, func(n namespace.Name) bool { return n.Namespace == name }):
		return name, nil
	case name == namespace.Main:
		plain, _ := r.spaces.Read("v1.0.0")
		return plain.Namespace, nil
	case len(known) > 0:
		return "", usagef("there is no namespace %.80q: did you mean %q? The config has %s", name, nearest.Name(name, known), strings.Join(known, ", "))
	}
	if n, _ := r.spaces.Read(name + "-v1.0.0"); n.Namespace != name || !namespace.Valid(n.Tag) {
		return "", usagef("%.80q is not a namespace: give its name, such as tui for tui-v1.2.3, or main or any", name)
	}
	return name, nil
}

// chooseOne is choose for a command that cannot work on all namespaces at once.
func (r *Repository) chooseOne(typed string, names []namespace.Name) (string, error) {
	name, err := r.choose(typed, names)
	if name == namespace.Any {
		return "", usagef("this works on one namespace: name it in place of any")
	}
	return name, err
}

func (r *Repository) all(names []namespace.Name) []string {
	if known := r.spaces.Configured(); len(known) > 0 {
		return known
	}
	found := []string{namespace.Main}
	for _, n := range names {
		if !n.Malformed && !slices.Contains(found, n.Namespace) {
			found = append(found, n.Namespace)
		}
	}
	slices.Sort(found[1:])
	return found
}

// chooseSome is choose for a command that works on all namespaces unless one is named.
func (r *Repository) chooseSome(typed string, names []namespace.Name) ([]string, error) {
	if typed = strings.TrimSpace(typed); typed == "" || typed == namespace.Any {
		return r.all(names), nil
	}
	name, err := r.choose(typed, names)
	return []string{name}, err
}

// Namespaces lists the configured namespaces or, with none, main and those that have a tag.
func (r *Repository) Namespaces(ctx context.Context) ([]string, error) {
	tags, err := r.tags(ctx)
	return r.all(tags.names), err
}
