package report

import (
	"fmt"
	"math"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
)

// room is how much of each list and each quotation a page shows.
type room struct{ entries, letters int }

// page writes Markdown in which all users' text is code, and so inert.
type page struct {
	strings.Builder
	room
	links forge.Links
}

func whole(links forge.Links, write func(*page)) string {
	p := &page{room: room{math.MaxInt, math.MaxInt}, links: links}
	write(p)
	return strings.TrimSpace(p.String()) + "\n"
}

// fitted writes a page with less and less room until it fits in a comment. Shortening lists and
// quotations keeps every section, and cannot leave a quotation open as cutting the text would.
func fitted(links forge.Links, write func(*page), whenCut string) string {
	text := whole(links, write)
	for _, r := range []room{{500, 30_000}, {200, 8000}, {50, 2000}, {20, 500}, {8, 200}, {3, 100}} {
		if len(text) <= voice.MaxComment {
			break
		}
		p := &page{room: r, links: links}
		write(p)
		text = strings.TrimSpace(p.String()) + "\n\n" + whenCut + "\n"
	}
	return text
}

func (p *page) linef(format string, args ...any) { fmt.Fprintf(&p.Builder, format+"\n", args...) }

func (p *page) heading(text string) { p.linef("\n### %s\n", text) }

func (p *page) code(text string) string { return markdown.Code(markdown.Clip(text, p.letters)) }

func (p *page) cell(text string) string { return markdown.Cell(markdown.Clip(text, p.letters)) }

func (p *page) codes(texts []string) string {
	var shown []string
	for _, text := range texts[:min(len(texts), p.entries)] {
		shown = append(shown, p.code(text))
	}
	if more := len(texts) - len(shown); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
	}
	return strings.Join(shown, ", ")
}

// rows writes as many rows as there is room for, and then the format more with the count of the rest.
func rows[T any](p *page, list []T, more string, row func(T)) {
	for _, entry := range list[:min(len(list), p.entries)] {
		row(entry)
	}
	if len(list) > p.entries {
		p.linef(more, len(list)-p.entries)
	}
}

func (p *page) commit(sha string) string {
	return fmt.Sprintf("[%s](%s)", markdown.Cell(forge.Short(sha)), p.links.Commit(sha))
}

// issue is a whole link, which also works in the ledger's file, where "#12" does not.
func (p *page) issue(label string, number int) string {
	return fmt.Sprintf("[%s #%d](%s)", label, number, p.links.Issue(number))
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func duration(seconds float64) string {
	return voice.Duration(time.Duration(math.Round(seconds)) * time.Second)
}

// unmeasured stands for a figure that nobody measured.
const unmeasured = "–"

func throughput(rate *float64) string {
	switch {
	case rate == nil:
		return unmeasured
	case *rate < 1:
		return fmt.Sprintf("%.2g units/s", *rate)
	}
	return fmt.Sprintf("%.1f units/s", *rate)
}
