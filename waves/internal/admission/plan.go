package admission

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"landfall/internal/markdown"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/need"
	"landfall/waves/internal/scope"
)

const (
	// wideFiles is how many files make a scope very wide.
	wideFiles = 100
	// maxPlanText is the most bytes of a plan's texts, which one comment must show whole.
	maxPlanText = 30_000
	maxTitle    = 200
	// mostProblems bounds what is said of one plan.
	mostProblems = 40
	// lineLength is where an objective is wrapped, since forges do not wrap the block that shows it.
	lineLength = 90
)

// NeedOf is a plan's item as an issue's sections.
func NeedOf(item contract.PlanItem, proofs []string) need.Need {
	n := need.Need{Objective: wrapped(item.Objective)}
	for _, entry := range item.Scope {
		n.Scope = append(n.Scope, markdown.Code(entry))
	}
	for _, obligation := range item.Verification {
		obligation = markdown.Line(obligation)
		name, isProof := contract.ProofName(obligation)
		name = strings.TrimSpace(name)
		if isProof || slices.Contains(proofs, name) {
			obligation = "proof:" + name
		}
		if obligation != "" {
			n.Verification = append(n.Verification, obligation)
		}
	}
	return n
}

// wrapped is a text as a block shows it, in lines that need no scrolling.
func wrapped(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		current := ""
		for word := range strings.FieldsSeq(markdown.Line(line)) {
			if current != "" && utf8.RuneCountInString(current+word) >= lineLength {
				lines, current = append(lines, current), ""
			}
			current = strings.TrimSpace(current + " " + word)
		}
		lines = append(lines, current)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// shownSize is the most bytes that a plan takes in a comment: in the worker's as JSON, or in the proposal as code.
func shownSize(items []contract.PlanItem) int {
	size := 0
	for _, item := range items {
		for _, text := range slices.Concat([]string{item.Title, item.Objective}, item.Scope, item.Verification, item.Protected) {
			size += len(markdown.Cell(text) + ", ")
		}
	}
	return max(size, len(markdown.Block(contract.EncodePlan(items))))
}

// CheckPlan holds each item of a plan to what a person's issue must be, and the whole to the verification of f.Need, which is the
// planned issue's. It returns the items resolved, and every problem, in Markdown.
func CheckPlan(f Facts, items []contract.PlanItem) (checked []contract.PlanItem, problems []string) {
	switch {
	case len(items) == 0:
		return nil, []string{"There is no plan. Write one to WAVE_RESULT, under the key `plan`."}
	case len(items) > contract.MaxPlan:
		return nil, []string{fmt.Sprintf("The plan has %d waves, and may have %d. Join some.", len(items), contract.MaxPlan)}
	}
	for i, item := range items {
		resolved, faults := checkItem(f, item)
		for _, n := range resolved.AfterItems {
			if n < 1 || n > len(items) || n == i+1 {
				faults = append(faults, fmt.Sprintf("`after_items` has %d, which is no other wave of the plan. It counts from 1.", n))
			}
		}
		for _, fault := range faults {
			problems = append(problems, fmt.Sprintf("Wave %d of the plan: %s", i+1, fault))
		}
		checked = append(checked, resolved)
	}
	problems = append(problems, droppedVerification(f, checked)...)
	switch size := shownSize(checked); {
	case len(problems) > 0:
		return checked, problems[:min(len(problems), mostProblems)]
	case len(contract.Order(items)) < len(items):
		problems = append(problems, "`after_items` makes a cycle, in which no wave could ever start. Take one of those waits out.")
	case size > maxPlanText:
		problems = append(problems, fmt.Sprintf("The plan has %d kB of text, and may have %d. Shorten it.", (size+999)/1000, maxPlanText/1000))
	}
	markOverlaps(checked, scope.NewSet(f.Config.Waves.Shared...))
	return checked, problems
}

// droppedVerification names what the author has asked to be verified, and no item has. A proof that does not exist is let go.
func droppedVerification(f Facts, items []contract.PlanItem) (problems []string) {
	d := &drafter{Facts: f}
	d.Need = NeedOf(contract.PlanItem{Verification: f.Need.Verification}, d.proofNames())
	for _, obligation := range d.obligations() {
		name, isProof := contract.ProofName(obligation)
		has := func(item contract.PlanItem) bool { return slices.Contains(item.Verification, obligation) }
		if !slices.ContainsFunc(items, has) && (!isProof || slices.Contains(d.proofNames(), name)) {
			problems = append(problems, fmt.Sprintf("The issue's verification has %s, and no wave's does. "+
				"Copy it to the wave that completes it.", markdown.Code(obligation)))
		}
	}
	return problems
}

func checkItem(f Facts, item contract.PlanItem) (contract.PlanItem, []string) {
	d := &drafter{Facts: f}
	f.Need = NeedOf(item, d.proofNames())
	c, problems := Draft(f)
	patterns := c.Identities.Scope
	resolved := contract.PlanItem{
		Title: markdown.Line(item.Title), Objective: f.Need.Objective, Scope: patterns, Verification: c.Identities.Obligations,
		AfterItems: slices.Compact(slices.Sorted(slices.Values(item.AfterItems))), Files: len(d.matching(patterns)),
	}
	if n := utf8.RuneCountInString(resolved.Title); n == 0 || n > maxTitle {
		problems = append(problems, fmt.Sprintf("It needs a `title` of at most %d characters.", maxTitle))
	}
	// It is read again when it is approved, and must then be what was shown.
	f.Need = NeedOf(resolved, d.proofNames())
	again, faults := Draft(f)
	same := slices.Equal(again.Identities.Scope, patterns) && slices.Equal(again.Identities.Obligations, resolved.Verification)
	if len(problems) == 0 && (!same || len(faults) > 0) {
		problems = append(problems, "Its `scope` or `verification` can be read in two ways. Give plain paths and proofs, one in each entry.")
	}
	guarded := scope.NewSet(guard.Rules(f.Config, nil).Protected...)
	for _, pattern := range patterns {
		if len(guarded.Overlapping(pattern)) > 0 {
			resolved.Protected = append(resolved.Protected, pattern)
		}
		resolved.Wide = resolved.Wide || resolved.Files >= wideFiles || scope.Compile(pattern).Stem() == "" && strings.Contains(pattern, "**")
	}
	return resolved, problems
}

func markOverlaps(items []contract.PlanItem, shared *scope.Set) {
	for i := range items {
		locks := slices.DeleteFunc(scope.Maximal(items[i].Scope), shared.Covers)
		for j, other := range items {
			if j != i && slices.ContainsFunc(locks, scope.NewSet(other.Scope...).Meets) {
				items[i].Overlaps = append(items[i].Overlaps, j+1)
			}
		}
	}
}
