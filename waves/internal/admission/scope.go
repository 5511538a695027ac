package admission

import (
	"slices"
	"strings"

	"landfall/internal/lazy"
	"landfall/internal/markdown"
	"landfall/internal/nearest"
	"landfall/waves/internal/scope"
)

var (
	domainEntry = lazy.Compile(`(?i)^domain\s*:\s*(.*)$`)
	link        = lazy.Compile(`\[([^\]]+)\]\([^)\s]*[:/][^)\s]*\)`)
	explained   = lazy.Compile(`^(\S*[/\\.]\S*):\s`)
	fullStop    = lazy.Compile(`([^./\\])\.$`)
	// caption is the "Back end:" of "Back end: src/", bold or not.
	caption = lazy.Compile(`^[*_]*\pL[\pL -]*(?::[*_]*|[*_]+:)\s+`)
	// bold leaves "**/a/**" alone.
	bold = lazy.Compile(`^\*\*([^*/\\][^*]*)\*\*(:\s.*)?$`)
	// struck is text that is struck through, and a quotation's mark or a bullet that lacks its space.
	struck = lazy.Compile(`~~[^~]+~~|^(?:>\s*)+(?:[-*+]\s+)?|^-+`)
	// goPackages is "./src/...", as the go command takes it.
	goPackages = lazy.Compile(`/\.\.\.$`)
	escape     = lazy.Compile(`\\([*_\[\]])`)
	lineNumber = lazy.Compile(`(\.\w+)(?::\d+(?:[-:]\d+)?|#L\d+(?:-L?\d+)?)$`)
	exclusion  = lazy.Compile("(?i)(?:^|\\s)(?:not|never|don['’]t|except|excluding|without)\\s[^`,;()]*`([^`]+)`")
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
	before, paths := len(d.problems), 0
	for _, item := range d.Need.Scope {
		for _, entry := range d.entries(item) {
			entries, paths = append(entries, entry), paths+scope.Choices(entry)
			if paths > scope.MaxPaths {
				d.problem("The scope has more than %d entries, counting each choice in braces. "+
					"Name their folders instead, as in `- src/proxy/`.", scope.MaxPaths)
				return nil
			}
		}
	}
	if len(entries) == 0 && len(d.problems) == before {
		d.problem("It has no scope. List the paths that the work may touch, as in `### Scope` and below it `- src/proxy/`.")
	}
	var patterns []string
	for _, entry := range entries {
		if m := domainEntry().FindStringSubmatch(entry); m != nil {
			patterns = append(patterns, d.domain(m[1])...)
		} else if pattern, err := d.path(entry); err != nil {
			d.problem("%s in the scope %s.", quote(entry), err)
		} else {
			patterns = append(patterns, pattern)
		}
	}
	return scope.Resolve(patterns, d.folders(patterns))
}

// entries reads one line of the scope. One that leaves paths out is refused, or it would let them in.
func (d *drafter) entries(item string) []string {
	item = struck().ReplaceAllString(link().ReplaceAllString(item, "$1"), "")
	item = strings.NewReplacer("<code>", "`", "</code>", "`", "<br>", ",", "<br/>", ",", "<br />", ",").Replace(item)
	parts := scope.Split(item)
	left := exclusion().FindStringSubmatch(item)
	if slices.ContainsFunc(parts, func(part string) bool { return strings.HasPrefix(part, "!") || left != nil && part == left[1] }) {
		d.problem("%s in the scope leaves paths out, which a scope cannot. List only what the work may touch, "+
			"as in `- src/proxy/`, and the rest under `### Non-goals`.", quote(item))
		return nil
	}
	var entries []string
	for _, part := range parts {
		part = lineNumber().ReplaceAllString(part, "$1")
		if backticked(item, part) {
			entries = append(entries, part)
		} else {
			entries = append(entries, d.unquoted(part)...)
		}
	}
	return entries
}

// backticked reports whether a part of a line stood in backticks.
func backticked(item, part string) bool {
	if m := domainEntry().FindStringSubmatch(part); m != nil {
		part = m[1]
	}
	return strings.Contains(item, part+"`") || strings.Contains(item, part+" `")
}

// path takes a leading slash for the repository's root only before a name that is there: /etc/hosts is elsewhere.
func (d *drafter) path(entry string) (string, error) {
	pattern, err := scope.Clean(goPackages().ReplaceAllString(entry, "/"))
	top, _, _ := strings.Cut(pattern, "/")
	if err == nil && strings.IndexAny(strings.TrimLeft(entry, `"'`), `/\`) == 0 && !scope.IsGlob(top) && !d.exists(top) {
		return "", scope.ErrOutside
	}
	return pattern, err
}

// plain takes the Markdown off an entry. Among forward slashes a backslash escapes, and parts no folders.
func plain(entry string) string {
	if name := caption().FindString(entry); strings.EqualFold(strings.Trim(name, "*_: "), "domain") {
		return "domain:" + entry[len(name):]
	} else if name != "" {
		entry = entry[len(name):]
	}
	entry = bold().ReplaceAllString(entry, "$1")
	if strings.Contains(entry, "/") {
		entry = escape().ReplaceAllString(entry, "$1")
	}
	return entry
}

// unquoted reads an entry with no backticks, in which a space may part two paths or stand in one.
func (d *drafter) unquoted(entry string) []string {
	if m := explained().FindStringSubmatch(entry); m != nil {
		entry = m[1]
	} else if name, _, captioned := strings.Cut(entry, ": "); captioned && d.exists(name) {
		entry = name // "Makefile: the new target"
	}
	entry = plain(fullStop().ReplaceAllString(strings.TrimPrefix(entry, "and "), "$1"))
	words := slices.DeleteFunc(strings.Fields(entry), func(word string) bool { return slices.Contains([]string{"and", "&", "->", "→"}, word) })
	pattern, err := scope.Clean(entry)
	switch {
	case len(words) < 2, domainEntry().MatchString(entry), strings.ContainsAny(entry[:1], `"'`), err != nil:
	case d.exists(pattern):
	case !slices.ContainsFunc(words, func(word string) bool { return !strings.ContainsAny(word, `/\.*:`) && !d.exists(word) }):
		return words
	case !strings.ContainsAny(words[0], `/\`) || len(words) > 3:
		d.problem("%s in the scope reads as prose and matches no file. Give a path, as in `- src/proxy/`; "+
			"put one with spaces in backticks.", quote(entry))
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
		d.problem("The domain %s cannot be looked up: %s. Mend the registry, or list paths, as in `- src/proxy/`.",
			quote(name), markdown.Code(d.RegistryFault.Error()))
	case near == "":
		d.problem("There is no domain %s, since there is no registry. Name one in `.landfall.yml`, "+
			"as in `domains: docs/domains.json`, or list paths.", quote(name))
	default:
		d.problem("There is no domain %s. Name one from the registry, as in %s.", quote(name), markdown.Code("- domain:"+near))
	}
	return nil
}
