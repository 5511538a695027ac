package admission

import (
	"regexp"
	"slices"
	"strings"

	"landfall/internal/markdown"
	"landfall/internal/nearest"
	"landfall/waves/internal/scope"
)

var (
	domainEntry = regexp.MustCompile(`(?i)^domain\s*:\s*(.*)$`)
	link        = regexp.MustCompile(`\[([^\]]+)\]\([^)\s]*[:/][^)\s]*\)`)
	explained   = regexp.MustCompile(`^(\S*[/\\.]\S*):\s`)
	fullStop    = regexp.MustCompile(`([^./\\])\.$`)
)

// Scope resolves a need's scope alone, and lists its problems.
func Scope(f Facts) (patterns, problems []string) {
	d := &drafter{Facts: f}
	patterns = d.scope()
	return patterns, d.problems
}

// scope resolves the scope's entries against the tree and the registry.
func (d *drafter) scope() []string {
	var entries []string
	for _, item := range d.Need.Scope {
		for _, entry := range scope.Split(link.ReplaceAllString(item, "$1")) {
			if !strings.Contains(item, "`") {
				entries = append(entries, d.unquoted(entry)...)
			} else {
				entries = append(entries, entry)
			}
		}
		if len(entries) > scope.MaxPaths {
			d.problem("The scope has more than %d entries. Name their folders instead, as in `- src/proxy/`.", scope.MaxPaths)
			return nil
		}
	}
	if len(entries) == 0 {
		d.problem("It has no scope. List the paths that the work may touch, as in `### Scope` and below it `- src/proxy/`.")
	}
	var patterns []string
	for _, entry := range entries {
		if m := domainEntry.FindStringSubmatch(entry); m != nil {
			patterns = append(patterns, d.domain(m[1])...)
		} else if pattern, err := scope.Clean(entry); err != nil {
			d.problem("%s in the scope %s.", quote(entry), err)
		} else {
			patterns = append(patterns, pattern)
		}
	}
	return scope.Resolve(patterns, d.Files)
}

// unquoted reads an entry with no backticks, in which a space may part two paths or stand in one.
func (d *drafter) unquoted(entry string) []string {
	if m := explained.FindStringSubmatch(entry); m != nil {
		entry = m[1]
	}
	entry = fullStop.ReplaceAllString(strings.TrimPrefix(entry, "and "), "$1")
	words := slices.DeleteFunc(strings.Fields(entry), func(word string) bool { return word == "and" || word == "&" })
	pattern, err := scope.Clean(entry)
	switch {
	case len(words) < 2, domainEntry.MatchString(entry), strings.ContainsAny(entry[:1], `"'`), err != nil:
	case slices.ContainsFunc(d.Files, scope.NewSet(pattern).Match):
	case !slices.ContainsFunc(words, func(word string) bool { return !strings.ContainsAny(word, `/\.*:`) }):
		return words
	case !strings.ContainsAny(words[0], `/\`) || len(words) > 3:
		d.problem("%s in the scope reads as prose and matches no file. Give a path, as in `- src/proxy/`; put one with spaces in backticks.", quote(entry))
	}
	return []string{entry}
}

func (d *drafter) domain(name string) []string {
	found, ok := d.Registry.Lookup(name)
	switch near := nearest.Name(name, d.Registry.Names()); {
	case ok && len(found.Paths) > 0:
		return found.Paths
	case ok:
		d.problem("The domain %s has no paths in the registry. Give it some, or list paths, as in `- src/proxy/`.", quote(name))
	case d.RegistryFault != nil:
		d.problem("The domain %s cannot be looked up: %s. Mend the registry, or list paths, as in `- src/proxy/`.", quote(name), markdown.Code(d.RegistryFault.Error()))
	case near == "":
		d.problem("There is no domain %s, since there is no registry. Name one in `.landfall.yml`, as in `domains: docs/domains.json`, or list paths.", quote(name))
	default:
		d.problem("There is no domain %s. Name one from the registry, as in %s.", quote(name), markdown.Code("- domain:"+near))
	}
	return nil
}
