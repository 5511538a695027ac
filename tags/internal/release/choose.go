package release

import (
	"context"
	"slices"
	"strings"

	"landfall/internal/nearest"
	"landfall/tags/internal/namespace"
)

// choose checks the namespace that a user gave. If the config names some, any other must have a tag, or it is
// taken for a typo.
func (r *Repository) choose(typed string, names []namespace.Name) (string, error) {
	name, known := strings.TrimSpace(typed), r.spaces.Configured()
	switch {
	case name == "" && namespace.Latest(names, namespace.Main, true).Tag != "" && len(known) == 1:
		return namespace.Main, nil
	case name == "":
		return r.primary(), nil
	case name == namespace.Any, slices.Contains(known, name),
		slices.ContainsFunc(names, func(n namespace.Name) bool { return n.Namespace == name }):
		return name, nil
	case name == namespace.Main:
		plain, _ := r.spaces.Read("v1.0.0")
		return plain.Namespace, nil
	case len(known) > 0:
		return "", usagef("there is no namespace %.80q: did you mean %q? The config has %s",
			name, nearest.Name(name, known), strings.Join(known, ", "))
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
	typed = strings.TrimSpace(typed)
	if typed == "" || typed == namespace.Any {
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
