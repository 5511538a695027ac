package notes

import (
	"slices"
	"strings"

	"landfall/internal/lazy"
	"landfall/tags/internal/version"
)

// section is where a change is listed. Of two, the lesser matters more.
type section int

const (
	breaks section = iota
	features
	fixes
	others
	chores
)

var (
	fixing = lazy.Compile(`(?i)^(?:[\w/.-]+: |\[[^\]]+\] )?fix(?:es|ed)?\b`)
	// merging is the title of a pull request that only carries one branch into another.
	merging = lazy.Compile(`(?i)^merge (?:branch|remote-tracking|pull request|tag|\S+ into) `)
	// chore knows the usual words for upkeep, in a subject with no type.
	chore = lazy.Compile(`(?i)^(?:` + strings.Join([]string{
		// Making a release.
		`(?:[\w/@.-]+: )?(?:(?:release|version|prepare|prep|bump|for|to|the|tag|start|next|of)\b[ :]*)*` + released + `$`,
		`(?:bump|release)$|version packages|prepare (?:for )?(?:the |a )?(?:next )?(?:release|development)|\[maven-release-plugin\]`,
		`bump for (?:release|development)|(?:\w+ )?version bump`,
		// Dependencies and tools.
		`bump \S+ to v?\d|\[pre-commit\.ci\]`,
		`(?:bump|upgrade|update) (?:\S+ from \S+ to \S|the \S+ group|\S+ requirement)`,
		`(?:bump|upgrade|update) (?:(?:the )?version|(?:dev )?(?:dependenc|requirements)|deps|lock ?file|pre-commit|actions/)`,
		`(?:deps|deps-dev|changelog|readme|lint|cargo|wip)(?:[(/][^:]*)?: `,
		// Words, tests and leftovers.
		`(?:update|add|edit|fix)(?:e?[sd])? (?:the |new |a )?(?:changelog|changes|readme|release notes|docs?|tests?|ci|typos?|lint)\b`,
		`(?:wip|typos?|lint|fmt|format|tidy|cleanup|clean up)[.!]?$|(?:fixup|squash|amend)! `,
	}, "|") + `)`)
	// unshipped files are those of which a release's users notice nothing.
	unshipped = lazy.Compile(`(?i)^(?:\.|docs?/|site/|website/|(?-i:[A-Z_-]+)\.(?:md|rst)$|(?:changes|changelog|news|authors)$)|` +
		`(?:^|/)(?:tests?|__tests__|testdata)/|_test\.go$`)
)

const released = `(?:[\w/@.-]+[-@])?v?\d+\.\d[\w.+-]*(?: release)?`

// IsShipped is false for the files of documentation, tests and tools.
func IsShipped(file string) bool { return !unshipped().MatchString(file) }

// IsUnsorted reports whether nothing but its files can show whether some work is a chore.
func (w Work) IsUnsorted() bool {
	return w.Wave == 0 && len(w.Closes) == 0 && sectionOf(w.Title) != chores && !w.Title.IsTyped() && len(w.typed()) == 0
}

func sectionOf(n version.Note) section {
	switch {
	case n.Breaking:
		return breaks
	case n.Type != "" && slices.Contains([]string{"ci", "doc", "docs", "test", "tests"}, n.Scope):
		return chores
	case n.IsFeature():
		return features
	case n.IsFix():
		return fixes
	case n.IsChore(), n.Subject == "", chore().MatchString(n.Subject), merging().MatchString(n.Subject):
		return chores
	case fixing().MatchString(n.Subject):
		return fixes
	}
	return others
}

// entry is one item of the notes.
type entry struct {
	section section
	title   version.Note
	// details are the typed commits that the title does not speak for, and warnings the breaking changes' own words.
	details  []version.Note
	warnings []string
	work     Work
}

// typed lists what a work's commits say by the Conventional Commits rules.
func (w Work) typed() (typed []version.Note) {
	for _, c := range w.Commits {
		note := version.NoteOf(c)
		for _, n := range append([]version.Note{note}, note.Parts...) {
			if n.IsTyped() || n.Breaking {
				typed = append(typed, n)
			}
		}
	}
	return typed
}

// entries is one for most work. Under a chore's title, the commits that are no chores stand for themselves.
func (w Work) entries() []entry {
	e := entry{section: sectionOf(w.Title), title: w.Title, work: w}
	titled, typed := e.section, w.typed()
	var loose []entry
	for _, n := range typed {
		own := sectionOf(n)
		switch {
		case own == chores:
			continue
		case titled == chores && !n.Says(w.Title):
			loose = append(loose, entry{section: own, title: n, warnings: []string{n.Warning}, work: w})
			continue
		case n.Says(w.Title), n.Summary == w.Title.Summary, slices.ContainsFunc(e.details, n.Says):
		case own == breaks, own < titled, !w.Title.IsTyped():
			e.details = append(e.details, n)
		}
		e.section = min(e.section, own)
		e.warnings = append(e.warnings, n.Warning)
	}
	if e.section == others && len(typed) > 0 && len(typed) >= w.ownCommits() { // all are chores
		e.section = chores
	}
	if e.section == chores {
		return loose
	}
	return append(loose, e)
}

func (w Work) ownCommits() (count int) {
	for _, c := range w.Commits {
		if len(c.Parents) < 2 {
			count += 1 + len(version.NoteOf(c).Parts)
		}
	}
	return count
}
