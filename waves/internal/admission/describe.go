package admission

import (
	"fmt"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/waves/internal/contract"
)

// Describe shows, in Markdown, all that a contract binds the worker to.
func Describe(c *contract.Contract) string {
	var b strings.Builder
	a, w, ids := c.Ext.Activation, c.Wave(), c.Identities
	row := func(name string, values ...string) {
		if len(values) > 0 && values[0] != "" {
			fmt.Fprintf(&b, "- **%s:** %s\n", name, markdown.Codes(values))
		}
	}
	fmt.Fprintf(&b, "**Objective**\n\n%s\n\n", markdown.Block(ids.Need))
	fmt.Fprintf(&b, "- **Mode:** %s, lifecycle %s: %s\n", markdown.Code(string(a.Mode)),
		markdown.Code(a.Lifecycle), markdown.Line(strings.Join(a.Evidence, "; ")))
	row("Scope", ids.Scope...)
	row("Domains", c.Ext.Frontier.Domains...)
	row("Test batteries (shown, never run)", c.Ext.Frontier.Batteries...)
	var uncovered []string
	for _, surface := range c.Ext.Unresolved {
		uncovered = append(uncovered, surface.Surface)
	}
	row("No domain covers", uncovered...)
	row("May reach workflows or config, which only a literal entry may change", c.Ext.WorkflowSurfaces...)
	row("Acceptance", ids.Acceptance...)
	row("Evidence", ids.ResearchRefs...)
	row("Expected entities", ids.ExpectedEntities...)
	row("Expected effects", c.Ext.ExpectedEffects...)
	row("Non-goals", ids.NonGoals...)
	if len(w.After) > 0 {
		fmt.Fprintf(&b, "- **After:** #%s\n", strings.ReplaceAll(strings.Trim(fmt.Sprint(w.After), "[]"), " ", ", #"))
	}
	row("Difficulty", w.Difficulty)
	if w.BaseCommit != "" {
		fmt.Fprintf(&b, "- **Base:** %s at %s\n", markdown.Code(w.Base), markdown.Code(forge.Short(w.BaseCommit)))
	}
	row("Digest", w.Digest)
	if len(ids.Obligations) > 0 {
		b.WriteString("\n**Verification**\n\n")
	}
	for i, obligation := range ids.Obligations {
		fmt.Fprintf(&b, "%d. %s\n", i+1, markdown.Code(obligation))
	}
	return strings.TrimSpace(b.String())
}

// DescribeChanges lists an amendment's changes, in Markdown.
func DescribeChanges(changes []contract.Change) string {
	var lines []string
	for _, change := range changes {
		var parts []string
		for verb, values := range [][]string{change.Added, change.Removed} {
			if len(values) > 0 {
				parts = append(parts, []string{"added ", "removed "}[verb]+markdown.Codes(clipped(values)))
			}
		}
		lines = append(lines, "- "+change.Field+": "+strings.Join(parts, "; "))
	}
	return strings.Join(lines, "\n")
}

// clipped keeps a list short enough for a comment. The contract has all of it.
func clipped(values []string) []string {
	const room = 2000
	var short []string
	used := 0
	for _, value := range values {
		if used > room {
			return append(short, "…")
		}
		short = append(short, markdown.Clip(value, 300))
		used += len(short[len(short)-1]) + 4
	}
	return short
}
