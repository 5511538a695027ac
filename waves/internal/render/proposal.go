package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"landfall/internal/change"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
)

// MaxOutsiderText is the longest text of an outsider's, in bytes, that a proposal has room to show.
const MaxOutsiderText = 15_000

// StaleProposal refuses a proposal that has had no faults, and now has.
func StaleProposal(problems []string) error {
	return change.RefuseAs(command.BadIssue, "**The proposal no longer fits the repository.** Nothing was started.\n\n- %s\n\n"+
		"Give `/revise TEXT` for another.", strings.Join(problems, "\n- "))
}

// ProposalMark is that of the comment that shows a wave's proposal. Its key is the proposal's digest.
func ProposalMark(c *contract.Contract) voice.Mark {
	return voice.Mark{Kind: "proposal", Key: c.Wave().ProposalDigest()}
}

// proposal shows a plan whole, since that is what /dispatch approves. All of it is an agent's text, and so is code.
func (s Standing) proposal() Notice {
	var b strings.Builder
	w := s.Wave.Wave()
	items := w.Planning.Proposal
	shape, steps := "one wave.** Nothing has started.", stepsOf(items)
	if len(items) > 1 {
		shape = fmt.Sprintf("%d waves.** Nothing has started. Each gets an issue of its own, and those of one step can run at once.", len(items))
	}
	fmt.Fprintf(&b, "%s**The planner proposes %s\n\n", address(s.Wait.Who), shape)
	b.WriteString("| No. | Wave | Objective | Scope | Proofs | Step |\n|---|---|---|---|---|---|\n")
	for i, item := range items {
		fmt.Fprintf(&b, "| %d | %s | %s | %s | %s | %s |\n", i+1, markdown.Cell(item.Title), markdown.Cell(item.Objective),
			scopeCell(item), cells(item.Verification), stepCell(items, steps, i))
	}
	for i, item := range items {
		if len(item.Protected) > 0 {
			fmt.Fprintf(&b, "\n**⚠ No. %d reaches protected paths:** %s\n", i+1, markdown.Codes(item.Protected))
		}
		if item.Wide {
			fmt.Fprintf(&b, "\n**⚠ No. %d has a very wide scope.** Files in it today: %d\n", i+1, item.Files)
		}
	}
	if w.Planning.Outsider {
		b.WriteString("\n" + outsiderText(w) + "\n")
	}
	b.WriteString("\nGive `/dispatch` to approve exactly this, or `/revise TEXT` for another proposal. " +
		"Edits of the issue count only after `/amend`.")
	return Notice{Mark: ProposalMark(s.Wave), Text: b.String()}
}

// outsiderText shows all that an agent will read, since a rendered issue can hide some of its text.
func outsiderText(w *contract.Wave) string {
	return "The issue's author has no write access. This is the text that agents are given, whatever the issue says later:\n\n" +
		markdown.Block(w.Title+"\n\n"+w.Text)
}

func cells(texts []string) string {
	var quoted []string
	for _, text := range texts {
		quoted = append(quoted, markdown.Cell(text))
	}
	return cmp.Or(strings.Join(quoted, ", "), "–")
}

func scopeCell(item contract.PlanItem) string {
	if len(item.Protected) > 0 || item.Wide {
		return "**⚠** " + cells(item.Scope)
	}
	return cells(item.Scope)
}

// waitsOn lists the items, from 1, that must land before one can start: those that it names, and earlier ones with its files.
func waitsOn(items []contract.PlanItem, i int) []int {
	order := contract.Order(items)
	earlier := slices.DeleteFunc(slices.Clone(items[i].Overlaps), func(n int) bool { return slices.Index(order, n-1) > slices.Index(order, i) })
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(items[i].AfterItems, earlier))))
}

func stepsOf(items []contract.PlanItem) []int {
	steps := make([]int, len(items))
	for _, i := range contract.Order(items) {
		steps[i] = 1
		for _, n := range waitsOn(items, i) {
			steps[i] = max(steps[i], steps[n-1]+1)
		}
	}
	return steps
}

func stepCell(items []contract.PlanItem, steps []int, i int) string {
	var after, sharing []string
	for _, n := range waitsOn(items, i) {
		if slices.Contains(items[i].AfterItems, n) {
			after = append(after, strconv.Itoa(n))
		} else {
			sharing = append(sharing, strconv.Itoa(n))
		}
	}
	var causes []string
	if len(after) > 0 {
		causes = append(causes, "after No. "+strings.Join(after, ", "))
	}
	if len(sharing) > 0 {
		causes = append(causes, "shares files with No. "+strings.Join(sharing, ", "))
	}
	return fmt.Sprintf("%d: %s", steps[i], cmp.Or(strings.Join(causes, "; "), "at once"))
}
