package surface

import (
	"bytes"
	"slices"
	"strings"

	"landfall/internal/lazy"
	"landfall/internal/markdown"
	"landfall/tags/internal/version"
)

var marker = lazy.Compile(`(?i)<!--\s*highlights:\s*(start|end)(?:\s+([^\s<>]+?))?\s*-->`)

// block is what stands between a pair of markers.
type block struct {
	start, end int
	// namespace is empty unless the first marker names one.
	namespace string
}

func findBlocks(text []byte) (blocks []block, faults []Fault) {
	var open *block
	unpaired := func(at int) {
		faults = append(faults, Fault{
			Line:    1 + bytes.Count(text[:at], []byte("\n")),
			Message: "this highlights marker has no partner: put <!-- highlights:start --> before <!-- highlights:end -->",
		})
	}
	for offset, line := range linesOutsideFences(text, true) {
		for _, m := range marker().FindAllSubmatchIndex(line, -1) {
			switch {
			case bytes.Count(line[:m[0]], []byte("`"))%2 == 1: // it is quoted as code
			case bytes.EqualFold(line[m[2]:m[3]], []byte("start")):
				if open != nil {
					unpaired(open.start)
				}
				open = &block{start: offset + m[1]}
				if m[4] >= 0 {
					open.namespace = string(line[m[4]:m[5]])
				}
			case open == nil:
				unpaired(offset + m[0])
			default:
				open.end = offset + m[0]
				blocks = append(blocks, *open)
				open = nil
			}
		}
	}
	if open != nil {
		unpaired(open.start)
	}
	return blocks, faults
}

func blockPlaces(text []byte, blocks []block, truth Truth) ([]place, error) {
	var places []place
	for _, b := range blocks {
		if b.namespace != truth.Namespace && (b.namespace != "" || !truth.first()) {
			continue
		}
		notes, err := truth.Highlights()
		if err != nil {
			return nil, err
		}
		want, has := list(notes), string(text[b.start:b.end])
		if slices.Equal(strings.Fields(want), strings.Fields(has)) { // a formatter's blank lines are no fault
			want = has
		} else if bytes.Contains(text, []byte("\r\n")) {
			want = strings.ReplaceAll(want, "\n", "\r\n")
		}
		places = append(places, place{
			start: b.start, end: b.end, want: want, message: "the highlights are not the latest release's changes",
		})
	}
	return places, nil
}

// escaper keeps a commit's words from becoming markup, a mention or one of the markers.
var escaper = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "&#64;", `\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`,
)

// list puts what breaks first, then features, then the rest, each in the order given.
func list(notes []version.Note) string {
	var items []string
	for _, level := range version.Levels() {
		for _, n := range notes {
			if n.Level() != level {
				continue
			}
			item := "- "
			switch {
			case n.Breaking:
				item += "**Breaking:** "
			case level == version.Minor:
				item += "**New:** "
			case n.Type == "fix":
				item += "**Fixed:** "
			}
			if n.Scope != "" {
				n.Summary = n.Scope + ": " + n.Summary
			}
			item += escaper.Replace(markdown.Clip(markdown.Line(n.Summary), 200)) + "\n"
			if !slices.Contains(items, item) {
				items = append(items, item)
			}
		}
	}
	return "\n" + strings.Join(items, "")
}
