package render

import (
	"fmt"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/defuse"
)

// ChildMark is that of the issue for one of a parent's items, by its index.
func ChildMark(parent *contract.Contract, item int) voice.Mark {
	return voice.Mark{Kind: "child", Key: fmt.Sprint(parent.Issue(), ".", parent.Wave().Split.Digest, ".", item+1)}
}

// Siblings lists the issues that an item waits for.
func Siblings(item contract.PlanItem, issues map[int]forge.Issue) []int {
	var numbers []int
	for _, n := range item.AfterItems {
		numbers = append(numbers, issues[n-1].Number)
	}
	return numbers
}

// Child words the issue for one of a parent's items, in the sections that /amend reads.
func Child(parent *contract.Contract, index int, after []int) (title, body string) {
	var b strings.Builder
	w := parent.Wave()
	item := w.Split.Items[index]
	fmt.Fprintf(&b, "No. %d of %d in the plan for #%d, which %s approved.\n\n### Objective\n\n%s\n",
		index+1, len(w.Split.Items), w.Issue, markdown.Name(w.Approver), markdown.Block(item.Objective))
	section := func(name string, entries ...string) {
		if len(entries) > 0 && entries[0] != "" {
			fmt.Fprintf(&b, "\n### %s\n\n", name)
			for _, entry := range entries {
				fmt.Fprintf(&b, "- %s\n", markdown.Code(entry))
			}
		}
	}
	section("Scope", item.Scope...)
	section("Verification", item.Verification...)
	if len(after) > 0 {
		fmt.Fprintf(&b, "\n### After\n\n- %s\n", voice.Subjects(after))
	}
	section("Base", w.Base)
	section("Difficulty", w.Difficulty)
	return markdown.Clip(markdown.Line(defuse.Text(item.Title)), 250), voice.Sign(b.String(), ChildMark(parent, index))
}

// childLines lists a parent's children and their phases.
func childLines(split *contract.Split) []string {
	var lines []string
	for i, child := range split.Children {
		phase := Phase(child.Phase)
		if child.Phase == "" {
			phase = "not admitted"
		}
		if child.Waived {
			phase += ", and done without"
		}
		lines = append(lines, fmt.Sprintf("- #%d %s: **%s**", child.Issue, markdown.Code(split.Items[i].Title), phase))
	}
	return lines
}

func childrenCause(split *contract.Split) (waitsFor, do string) {
	switch dropped := voice.Subjects(split.Dropped()); {
	case split.Opening():
		return "the issues of its waves to be opened", ""
	case split.Barren():
		return "a decision, since none of its waves will land", "give `/dispatch` on any of " + dropped + ", or `/cancel` here"
	case dropped != "":
		return "a decision on " + dropped + ", which will not land",
			"give `/dispatch` on " + dropped + " to build that after all, `/done` here to go on without it, or `/cancel` here to end them all"
	}
	return "its waves to land: " + voice.Subjects(split.Open()), ""
}
