package report

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"landfall/internal/lazy"
	"landfall/internal/markdown"
)

var (
	numberedLine = lazy.Compile(`^(\s*)(?:[-*+]\s+)?(?:\[[ xX]\]\s+)?\(?(\d{1,4})[.)]\s+(?:\[[ xX]\]\s+)?(\S.*)`)
	bulletLine   = lazy.Compile(`^(\s*)()[-*+•]\s+(?:\[[ xX]\]\s+)?(\S.*)`)
	inlineNumber = lazy.Compile(`(?:^|[\s:;,.])(\(?(\d{1,4})\))`)
	itemTrailer  = lazy.Compile(`(?im)^[ \t]*wave-items?[ \t]*:(.*)$`)
	itemRange    = lazy.Compile(`^#?\(?(\d{1,4})(?:[-–](\d{1,4}))?[.)]?$`)
	joiningWords = lazy.Compile(`(?i)[\s,;]+(?:and|then)?[\s,;]*$`)
)

// itemsOf finds an objective's items: a numbered list, "(1) … (2) …" within a text, or a list of
// bullets. An objective with none of them is its own one item.
func itemsOf(objective string) []Item {
	best := listed(objective, numberedLine())
	if within := inline(objective); len(within) > max(1, len(best)) {
		best = within
	}
	if len(best) == 0 {
		best = listed(objective, bulletLine())
	}
	if len(best) == 0 {
		best = []Item{{Number: 1, Text: objective}}
	}
	for i := range best {
		best[i].Text, best[i].Commits = markdown.Line(best[i].Text), []string{}
	}
	return best
}

// listed keeps the numbers that were typed while they rise. Markdown counts on from "1. 1. 1.".
func listed(objective string, marker *regexp.Regexp) []Item {
	var items []Item
	indent, last, fenced, afterBlank, open := 0, -1, false, false, false
	for line := range strings.Lines(objective) {
		text := strings.TrimSpace(line)
		if strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~") {
			fenced = !fenced
			continue
		}
		switch m := marker.FindStringSubmatch(strings.ReplaceAll(line, "\t", "    ")); {
		case fenced || text == "":
		case m != nil && (len(items) == 0 || len(m[1]) < indent+2):
			number, err := strconv.Atoi(m[2])
			if err != nil || number <= last {
				number = max(last, 0) + 1
			}
			items, indent, last, open = append(items, Item{Number: number, Text: m[3]}), len(m[1]), number, true
		case open && (!afterBlank || line[0] == ' ' || line[0] == '\t'):
			items[len(items)-1].Text += " " + text
		default:
			open = false
		}
		afterBlank = text == ""
	}
	return items
}

func inline(objective string) []Item {
	var items []Item
	from := 0
	for _, at := range inlineNumber().FindAllStringSubmatchIndex(objective, -1) {
		if objective[at[4]:at[5]] != strconv.Itoa(len(items)+1) {
			continue
		}
		if len(items) > 0 {
			items[len(items)-1].Text = joiningWords().ReplaceAllString(objective[from:at[2]], "")
		}
		items, from = append(items, Item{Number: len(items) + 1, Text: objective[at[3]:]}), at[3]
	}
	return items
}

// carried lists the items that a commit's Wave-Item trailers name, as in "2", "1, 3" or "1-3".
func carried(message string, items []Item) []int {
	numbers := []int{}
	for _, trailer := range itemTrailer().FindAllStringSubmatch(message, -1) {
		for field := range strings.FieldsSeq(strings.ReplaceAll(trailer[1], ",", " ")) {
			m := itemRange().FindStringSubmatch(field)
			if m == nil && field != "and" && field != "&" {
				break // the rest is a remark
			} else if m == nil {
				continue
			}
			first, _ := strconv.Atoi(m[1])
			last, _ := strconv.Atoi(m[2])
			for _, item := range items {
				if item.Number >= first && item.Number <= max(first, last) {
					numbers = append(numbers, item.Number)
				}
			}
		}
	}
	return unique(numbers)
}

// assign ties commits to items. An objective of one item is carried by every commit.
func assign(items []Item, commits []Commit) {
	for i := range commits {
		if len(items) == 1 {
			commits[i].Items = []int{items[0].Number}
		}
		for j := range items {
			if slices.Contains(commits[i].Items, items[j].Number) {
				items[j].Commits = append(items[j].Commits, commits[i].SHA)
			}
		}
	}
}
