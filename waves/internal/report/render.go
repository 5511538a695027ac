package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/waves/internal/contract"
)

// Markdown is the whole report.
func (r *Report) Markdown(links forge.Links) string { return whole(links, r.write) }

// Comment is the report, cut to fit a comment if need be, with a link to the whole.
func (r *Report) Comment(links forge.Links) string {
	text := fitted(links, r.write, "This report was cut to fit in a comment.")
	return text + fmt.Sprintf("\n[The whole report](%s) is kept on the ledger branch. Refresh it with `/report`.", r.URL)
}

func (r *Report) write(p *page) {
	p.linef("**%s**", r.Verdict)
	if len(r.Children) > 0 {
		r.writeChildren(p)
		return
	}
	if l := r.Landing; l != nil {
		p.linef("\nIt reached %s as %s at %s, %s.", p.code(l.Branch), p.commit(l.Commit), moment(l.At), landedBy(p, l))
		r.writeRide(p, l.Train)
	}
	r.writeAdmission(p)
	r.writeOutcome(p)
	r.writeVerification(p)
	r.writeScope(p)
	r.writeConcurrency(p)
	r.writeTime(p)
}

func landedBy(p *page, l *contract.Landing) string {
	switch l.By {
	case contract.ByPull:
		return "through " + p.issue("pull request", l.Pull)
	case contract.ByCommit:
		return "with a commit that closes its issue"
	case contract.ByClose:
		return "and its issue was then closed"
	}
	return "and was called done"
}

func (r *Report) writeAdmission(p *page) {
	a := r.Admission
	p.heading("Admission")
	generation := ""
	if r.Generation > 1 {
		generation = ", admitted again,"
	}
	p.linef("- Contract %s%s for %s", p.code(a.Contract), generation, p.code(cmp.Or(r.Title, a.Objective)))
	p.linef("- Mode %s, lifecycle %s", p.code(string(a.Mode)), p.code(a.Lifecycle))
	if a.Approver != "" {
		p.linef("- Approved by %s at %s", p.code(a.Approver), moment(a.At))
	}
	if a.BaseCommit != "" {
		p.linef("- Based on %s at %s", p.code(a.Base), p.commit(a.BaseCommit))
	}
	if len(a.Amendments) == 0 {
		p.linef("- No amendments")
	}
	rows(p, a.Amendments, "- and %d more amendments", func(m contract.Amendment) {
		p.linef("- Amended by %s at %s", p.code(m.By), moment(m.At))
		rows(p, m.Changes, "  - and %d more", func(c contract.Change) {
			var parts []string
			if len(c.Added) > 0 {
				parts = append(parts, "added "+p.codes(c.Added))
			}
			if len(c.Removed) > 0 {
				parts = append(parts, "removed "+p.codes(c.Removed))
			}
			p.linef("  - %s: %s", p.code(c.Field), strings.Join(parts, "; "))
		})
	})
}

func (r *Report) writeOutcome(p *page) {
	p.heading("Outcome per item")
	commits := func(keep func(Commit) bool) int {
		list := slices.DeleteFunc(slices.Clone(r.Commits), func(c Commit) bool { return !keep(c) })
		rows(p, list, "  - and %d more commits", func(c Commit) {
			squashed := ""
			if c.SquashedInto != "" {
				squashed = ", squashed into " + p.commit(c.SquashedInto)
			}
			p.linef("  - %s %s%s", p.commit(c.SHA), p.code(c.Subject), squashed)
		})
		return len(list)
	}
	rows(p, r.Items, "- and %d more items", func(item Item) {
		p.linef("- **Item %d:** %s", item.Number, p.code(item.Text))
		switch n := commits(func(c Commit) bool { return slices.Contains(c.Items, item.Number) }); {
		case n == 0 && len(r.Items) == 1:
			p.linef("  - No commit carries it.")
		case n == 0:
			p.linef("  - No commit carries it with the trailer `Wave-Item: %d`.", item.Number)
		}
	})
	untied := func(c Commit) bool {
		return len(c.Items) == 0 && !slices.ContainsFunc(r.Commits, func(part Commit) bool { return part.SquashedInto == c.SHA })
	}
	if slices.ContainsFunc(r.Commits, untied) {
		p.linef("- **Commits that name no item**")
		commits(untied)
	}
	// The newest notes matter most, so they come first and are the last to be cut.
	notes := slices.Clone(r.Notes)
	slices.Reverse(notes)
	rows(p, notes, "\nAnd the worker's notes on %d earlier attempts.", func(n Note) {
		p.linef("\nThe worker's notes on attempt %d (%s), in its own words and unchecked:\n\n%s",
			n.Attempt, p.code(n.Worker), markdown.Block(markdown.Clip(n.Text, p.letters)))
	})
}

func (r *Report) writeVerification(p *page) {
	p.heading("Verification")
	if len(r.Verification) == 0 {
		p.linef("The contract has no obligations.")
		return
	}
	p.linef("| No. | Obligation | Result | Reported by | Evidence |\n|---|---|---|---|---|")
	rows(p, r.Verification, "| | and %d more | | | |", func(o Obligation) {
		by, evidence := unmeasured, []string{}
		if o.By != "" {
			by = p.cell(o.By)
		}
		if o.Commit != "" {
			evidence = append(evidence, "on "+p.commit(o.Commit))
		}
		if o.Detail != "" {
			evidence = append(evidence, p.cell(o.Detail))
		}
		result := string(o.State)
		if o.State == Attested {
			result += " by " + by
		} else if o.AttestedBy != "" {
			evidence = append(evidence, "also attested by "+p.cell(o.AttestedBy))
		}
		p.linef("| %d | %s | %s | %s | %s |", o.Number, p.cell(o.Text), result, by, cmp.Or(strings.Join(evidence, ", "), unmeasured))
	})
	if r.Phase != contract.Landed {
		p.linef("\nIn the end a proof counts only for the commit that lands, or the head that is merged.")
	} else if !r.Verified && r.Landing != nil {
		p.linef("\nTo clear `%s`, run `landfall wave prove` on %s for a proof, "+
			"or give `/attest` with the number of an obligation that you checked yourself.",
			contract.LabelUnverified, p.commit(r.Landing.Commit))
	}
}

func (r *Report) writeScope(p *page) {
	s := r.Scope
	p.heading("Scope")
	p.linef("%s changed, +%d -%d lines.\n", count(len(s.Touched), "file"), s.Additions, s.Deletions)
	for _, part := range []struct {
		label string
		paths []string
	}{
		{"Promised", s.Promised}, {"Touched", s.Touched}, {"**Outside the scope**", s.Outside},
		{"**Protected, and not named in the scope**", s.Protected}, {"Promised, but untouched", s.Untouched},
		{"Changed, then put back", s.Restored},
	} {
		if len(part.paths) > 0 {
			p.linef("- %s: %s", part.label, p.codes(part.paths))
		}
	}
	if s.Unread > 0 {
		p.linef("- Not counted: %s that the forge no longer has, or past the limit of %d", count(s.Unread, "commit"), maxCommits)
	}
}

func (r *Report) writeConcurrency(p *page) {
	p.heading("Concurrency")
	if len(r.Concurrency) == 0 {
		p.linef("No other wave ran beside it.")
	}
	rows(p, r.Concurrency, "- and %d more waves", func(n Neighbour) {
		both := "no file in common"
		if !n.Compared {
			both = "files not compared"
		} else if len(n.Both) > 0 {
			both = "both touched " + p.codes(n.Both)
		}
		p.linef("- %s %s ran beside it: %s", p.issue("Wave", n.Issue), p.code(n.Title), both)
	})
}

func (r *Report) writeTime(p *page) {
	t := r.Time
	p.heading("Time")
	spent := fmt.Sprintf("Queued %s, building %s, in review %s",
		duration(t.QueuedSeconds), duration(t.BuildingSeconds), duration(t.ReviewSeconds))
	if t.BlockedSeconds > 0 {
		spent += ", blocked " + duration(t.BlockedSeconds)
	}
	if !r.Phase.Finished() {
		spent += fmt.Sprintf(", not counting the present phase (%s since %s)", r.Phase, moment(t.Since))
	}
	p.linef("%s. %s. Spend: %s. Measured throughput: %s",
		spent, count(len(t.Attempts), "attempt"), spend(r.Spend), throughput(t.Throughput))
	if len(t.Attempts) == 0 {
		return
	}
	p.linef("\n| Attempt | Route or worker | Outcome | Time | Units | Throughput | Spend |\n|---|---|---|---|---|---|---|")
	rows(p, t.Attempts, "| and %d more | | | | | | |", func(a Attempt) {
		outcome, took, units := "under way", unmeasured, unmeasured
		if a.Outcome != "" {
			outcome, took = markdown.Name(string(a.Outcome)), duration(a.Seconds)
		}
		switch a.Task {
		case contract.Prove:
			outcome += " (proofs only)"
		case contract.Plan:
			outcome += " (planning)"
		}
		if a.Reason != "" && a.Outcome != contract.Succeeded {
			outcome += ": " + p.cell(a.Reason)
		}
		if a.Units > 0 {
			units = markdown.Clip(strconv.FormatFloat(a.Units, 'f', -1, 64), 20)
		}
		p.linef("| %d | %s | %s | %s | %s | %s | %s |",
			a.Number, p.cell(cmp.Or(a.Route, a.Worker)), outcome, took, units, throughput(a.Throughput), spend(a.Spend))
	})
}

// spend is code, since two dollar signs on a line would make a formula.
func spend(s contract.Spend) string {
	if s.IsZero() {
		return unmeasured
	}
	return markdown.Code(s.String())
}
