package render

import (
	"fmt"
	"strings"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
)

// Brief is all that was approved and has been said since, for a wave's last attempt. It holds nothing that
// a writer has not written or approved, but for the agents' own questions and the output of what failed.
func Brief(c *contract.Contract, cfg config.Config, links forge.Links) string {
	var b strings.Builder
	w := c.Wave()
	fmt.Fprintf(&b, "# Wave %d, attempt %d\n\n## The issue\n\n%s\n", w.Issue, w.LastNumber(),
		markdown.Block(strings.TrimSpace(w.Title+"\n\n"+w.Text)))
	if w.Parent != nil {
		fmt.Fprintf(&b, "\n## The issue that it is one part of\n\nOther waves build the other parts.\n\n%s\n",
			markdown.Block(strings.TrimSpace(w.Parent.Title+"\n\n"+w.Parent.Text)))
	}
	if w.Planning != nil {
		return b.String() + planTask(w.Planning, cfg) + exchange(w.Exchange) + correction(w.Correction, links)
	}
	fmt.Fprintf(&b, "\n## The contract\n\n%s\n\nChange only files in the scope.", admission.Describe(c))
	if len(cfg.Waves.Shared) > 0 {
		fmt.Fprintf(&b, " These are in every scope: %s.", markdown.Codes(cfg.Waves.Shared))
	}
	b.WriteString("\n")
	if proofs := c.Proofs(); len(proofs) > 0 {
		b.WriteString("\n## Proofs\n\nEach of these commands must pass, run from the repository's root.\n")
		for _, name := range proofs {
			fmt.Fprintf(&b, "\n%s:\n\n%s\n", markdown.Code(name), markdown.Block(cfg.Proofs[name].Run))
		}
	}
	if files := c.Ext.Frontier.KeyFiles; len(files) > 0 {
		b.WriteString("\n## Files to read first\n\n")
		for _, file := range files {
			fmt.Fprintf(&b, "- %s\n", strings.TrimSuffix(markdown.Code(file.Path)+": "+markdown.Line(file.Why), ": "))
		}
	}
	b.WriteString(exchange(w.Exchange))
	b.WriteString(correction(w.Correction, links))
	return b.String()
}

func exchange(remarks []contract.Remark) string {
	if len(remarks) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("\n## Said since, oldest first\n\nDo what the maintainers ask here, unless it is done already.\n")
	for _, r := range remarks {
		fmt.Fprintf(&b, "\n### After attempt %d, %s\n", r.After, remarkLead(r))
		if len(r.Paths) > 0 {
			fmt.Fprintf(&b, "\nPaths: %s\n", markdown.Codes(r.Paths))
		}
		if r.Text != "" {
			fmt.Fprintf(&b, "\n%s\n", markdown.Block(r.Text))
		}
		for _, line := range r.Lines {
			fmt.Fprintf(&b, "\nOn %s:\n", markdown.Code(strings.TrimSuffix(fmt.Sprint(line.Path, ":", line.Line), ":0")))
			if line.Code != "" {
				fmt.Fprintf(&b, "\n%s\n\nthe reviewer says:\n", markdown.Block(line.Code))
			}
			fmt.Fprintf(&b, "\n%s\n", markdown.Block(line.Text))
		}
	}
	return b.String()
}

func remarkLead(r contract.Remark) string {
	who := markdown.Name(r.By)
	switch r.Kind {
	case contract.Asked:
		return "the agent asked"
	case contract.Answered:
		return who + " answered"
	case contract.Granted:
		return who + " added to the scope"
	case contract.Revised, contract.Reviewed:
		return who + " asked for changes"
	}
	return who + " left a note"
}

func correction(fix *contract.Correction, links forge.Links) string {
	if fix == nil {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "\n## Correct attempt %d\n\nIt failed: %s\n", fix.Attempt, markdown.Code(fix.Failure))
	if fix.Output != "" {
		fmt.Fprintf(&b, "\n%s\n", markdown.Block(fix.Output))
	}
	if len(fix.Commits) > 0 {
		fmt.Fprintf(&b, "\nThe branch's commits since the base:\n\n%s\n", markdown.Block(strings.Join(fix.Commits, "\n")))
	}
	if fix.Pull > 0 {
		fmt.Fprintf(&b, "\nIts pull request, #%d, is open: %s\n", fix.Pull, links.Issue(fix.Pull))
	}
	return b.String()
}

// ByHand ends the brief of a worker that commits and pushes by itself.
func ByHand(issue int) string {
	return fmt.Sprintf("\n## How to work\n\nGive each commit the trailer `Wave: %d`, "+
		"and `Wave-Item: N` where it carries a numbered item of the objective.\n", issue)
}

// ByWrapper ends the brief of an agent that `wave run` starts.
const ByWrapper = `
## How to work

Edit the files in the current folder, and stop when the work is done. Landfall then commits it, checks the scope, runs
the proofs and pushes. If one of those fails, you get the evidence and another turn. Do not push, and do not switch branches.

Nobody is watching, so your closing words reach no one who could answer them. To report or to ask, write one JSON
object to the file that the variable WAVE_RESULT names. Every key is optional:

- "title": the commit's subject, such as "feat(proxy): stream answers"
- "summary": what you did, for the pull request
- "question": what a maintainer must decide before you can go on. Stop after you ask; your work so far is kept
- "paths": a list of paths outside the scope that the work cannot do without. Leave them unchanged, and stop
`
