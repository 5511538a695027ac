package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"landfall/internal/config"
	"landfall/internal/markdown"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
)

func planTask(planning *contract.Planning, cfg config.Config) string {
	var b strings.Builder
	b.WriteString("\n## Your task: a plan\n\nRead the code, and propose how the issue is to be built. Build nothing. ")
	if planning.Split {
		fmt.Fprintf(&b, "A maintainer has asked for it to be split into several waves, %d at most.\n", contract.MaxPlan)
	} else {
		fmt.Fprintf(&b, "One wave is best for what one person would review in one pull request. Split more than that, into %d at most.\n",
			contract.MaxPlan)
	}
	b.WriteString("\nA wave may change only the files in its scope, so name all that it needs, tests and docs too, and no more. " +
		"Waves whose scopes share no file run at once. Each lands by itself, and must leave the proofs passing. " +
		"If the issue has a Verification section, copy each of its items to the wave that completes it.\n")
	fmt.Fprintf(&b, "\nThese paths are protected, and a wave may change them only if its scope names them: %s.\n",
		markdown.Codes(guard.Rules(cfg, nil).Protected))
	if len(cfg.Proofs) > 0 {
		b.WriteString("\n## Proofs that a wave can name\n")
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Proofs)) {
		fmt.Fprintf(&b, "\n%s:\n\n%s\n", markdown.Code("proof:"+name), markdown.Block(cfg.Proofs[name].Run))
	}
	if len(planning.Proposal) > 0 {
		fmt.Fprintf(&b, "\n## The last proposal\n\n%s\n", markdown.Block(contract.EncodePlan(planning.Proposal)))
	}
	return b.String()
}

// PlanByHand ends the brief of a planner that uses the step-by-step commands.
const PlanByHand = `
## How to work

Push nothing. End with "landfall wave finish", whose notes are the plan: a JSON array of waves, each with "title",
"objective", "scope", "verification" and "after_items", which counts from 1.
`

// ByPlanner ends the brief of a planner that `wave run` starts.
const ByPlanner = `
## How to work

Whatever you change in the current folder is thrown away. Write one JSON object to the file that the variable WAVE_RESULT
names, and stop:

    {"plan": [
      {"title": "Parse the header", "objective": "What it is to do, and why", "scope": ["src/parse/"], "verification": ["proof:unit"]},
      {"title": "Print it", "objective": "...", "scope": ["src/print.go"], "verification": ["proof:unit"], "after_items": [1]}
    ]}

A scope lists files, folders or globs. "after_items" lists the waves, counted from 1, that must land first. If the plan has
faults, you get them and another turn. If a maintainer must decide something first, write {"question": "..."} instead.
`
