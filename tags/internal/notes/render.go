package notes

import (
	"fmt"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/lazy"
	"landfall/internal/markdown"
	"landfall/tags/internal/version"
)

// Page is what the notes are written for.
type Page struct {
	// Links is zero where the forge is not known. Numbers then stand bare.
	Links forge.Links
	// From and To are the tags, branches or commits to compare. From is empty for a first release.
	From, To string
}

// MaxLength keeps the notes within what every forge and its database take, in bytes.
const MaxLength = 60_000

// Render writes the notes as Markdown, under headings of the third level.
func Render(work []Work, page Page) string {
	var entries []entry
	var rest []int
	for _, w := range work {
		own := w.entries()
		for i := range own[min(1, len(own)):] {
			own[i+1].work.Closes = nil
		}
		if len(own) == 0 {
			rest = append(rest, w.Closes...)
		}
		entries = append(entries, own...)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return int(a.section - b.section) })
	paragraphs := page.sections(entries)
	if len(entries) == 0 {
		paragraphs = []string{"This release has only maintenance changes."}
	}
	if len(work) == 0 {
		paragraphs = []string{"There are no changes."}
	}
	if len(rest) > 0 {
		slices.Sort(rest)
		paragraphs = append(paragraphs, "Maintenance has also settled the "+page.issues(rest)+".")
	}
	if page.From != "" && page.Links.Base != "" {
		address := strings.NewReplacer("(", "%28", ")", "%29", "@", "%40").Replace(page.Links.Compare(page.From, page.To))
		paragraphs = append(paragraphs, fmt.Sprintf("[All changes since %s](%s)", markdown.Name(page.From), address))
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}

func (p Page) sections(entries []entry) (paragraphs []string) {
	const room = MaxLength - 10_000 // for the issues and the link
	headings := []string{breaks: "Breaking changes", features: "Features", fixes: "Fixes", others: "Other changes"}
	size, listed := 0, map[string]bool{}
	for i, e := range entries {
		item := p.item(e)
		size += len(item) + 1
		if size > room {
			return append(paragraphs, fmt.Sprintf("There is no room for %d more changes.", len(entries)-i))
		}
		// A commit that was picked onto two merged branches is one change.
		key := fmt.Sprint(e.title.Subject, e.work.Pull, e.work.Wave, e.work.Closes)
		switch {
		case i == 0 && e.section == others:
			paragraphs = append(paragraphs, "### Changes", item)
		case i == 0 || e.section != entries[i-1].section:
			paragraphs = append(paragraphs, "### "+headings[e.section], item)
		case !listed[key]:
			paragraphs[len(paragraphs)-1] += "\n" + item
		}
		listed[key] = true
	}
	return paragraphs
}

func (p Page) item(e entry) string {
	var refs []string
	switch w := e.work; {
	case w.Pull > 0:
		refs = append(refs, p.number(w.Pull))
	case w.Wave > 0 && !slices.Contains(w.Closes, w.Wave):
		refs = append(refs, "wave "+p.number(w.Wave))
	case w.Wave == 0 && p.Links.Base != "":
		sha := w.Commits[len(w.Commits)-1].SHA
		refs = append(refs, fmt.Sprintf("[%s](%s)", forge.Short(sha), p.Links.Commit(sha)))
	}
	if len(e.work.Closes) > 0 {
		refs = append(refs, p.issues(e.work.Closes))
	}
	item := "- " + subject(e.title)
	if len(refs) > 0 {
		item += " (" + strings.Join(refs, ", ") + ")"
	}
	for _, n := range e.details {
		item += "\n  - " + subject(n)
	}
	for i, warning := range e.warnings {
		if warning != "" && warning != e.title.Summary && !slices.Contains(e.warnings[:i], warning) {
			item += "\n  - " + Quote(markdown.Clip(warning, 600))
		}
	}
	return item
}

// issues has no keyword before a number, so that the notes close nothing where they are pasted.
func (p Page) issues(numbers []int) string {
	const most = 40
	links := make([]string, min(len(numbers), most))
	for i := range links {
		links[i] = p.number(numbers[i])
	}
	switch {
	case len(numbers) == 1:
		return "issue " + links[0]
	case len(numbers) > most:
		links = append(links, fmt.Sprintf("and %d more", len(numbers)-most))
	}
	return "issues " + strings.Join(links, ", ")
}

func (p Page) number(n int) string {
	if p.Links.Base == "" {
		return fmt.Sprint("#", n)
	}
	return fmt.Sprintf("[#%d](%s)", n, p.Links.Issue(n))
}

// closing ends a subject with what the entry's own links say.
var closing = lazy.Compile(`(?i)(?:[,;.:]\s*|\s+-\s+|\s*\()` +
	`(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #\d+(?:(?:,| and|, and) #\d+)*\)?\.?$`)

func subject(n version.Note) string {
	text, scope := n.Subject, ""
	if n.IsTyped() {
		text, scope = n.Summary, markdown.Line(n.Scope)
	}
	text = strings.TrimSpace(text + " " + n.More)
	if at := closing().FindStringIndex(text); at != nil && at[0] > 0 {
		text = text[:at[0]]
	}
	text = Quote(markdown.Clip(text, 200))
	if scope != "" {
		return "**" + Quote(markdown.Clip(scope, 50)) + ":** " + text
	}
	return text
}
