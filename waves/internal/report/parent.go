package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
)

// gatherChildren makes one report of those of a parent's children.
func (r Reporter) gatherChildren(ctx context.Context, c *contract.Contract, parent *Report) error {
	parent.Commits, parent.Verification, parent.Concurrency = []Commit{}, []Obligation{}, []Neighbour{}
	all := Scope{
		Promised: r.cleanAll(c.Identities.Scope), Touched: []string{}, Untouched: []string{},
		Outside: []string{}, Protected: []string{}, Restored: []string{},
	}
	landed := 0
	parent.Verified = c.Phase == contract.Landed
	for _, child := range c.Wave().Split.Children {
		e, err := store.Find(ctx, r.Ledger, child.Issue)
		if err != nil {
			return err
		}
		if e.Contract == nil {
			continue
		}
		report, err := r.gather(ctx, e.Contract)
		if err != nil {
			return err
		}
		parent.Children, parent.Spend = append(parent.Children, report), parent.Spend.Plus(report.Spend)
		if report.Phase != contract.Landed {
			continue
		}
		landed++
		parent.Verified = parent.Verified && report.Verified
		parent.Commits, parent.Verification = append(parent.Commits, report.Commits...), append(parent.Verification, report.Verification...)
		all.Touched, all.Outside = unique(append(all.Touched, report.Scope.Touched...)), unique(append(all.Outside, report.Scope.Outside...))
		all.Protected = unique(append(all.Protected, report.Scope.Protected...))
		all.Additions, all.Deletions = all.Additions+report.Scope.Additions, all.Deletions+report.Scope.Deletions
		all.Unread += report.Scope.Unread
	}
	parent.Scope = all
	parent.Verdict = fmt.Sprintf("%s Of its %d waves, %d landed.", verdict(parent), len(c.Wave().Split.Items), landed)
	return nil
}

// evidence is a landed wave's verification. A parent has that of its children.
func (r Reporter) evidence(ctx context.Context, c *contract.Contract) (all []Obligation, verified bool, err error) {
	if c.Wave().Split == nil {
		all, err = r.verification(ctx, c, r.provable(c, work{}))
		return all, evidenced(all), err
	}
	all, verified = []Obligation{}, true
	for _, issue := range c.Wave().Split.Landed() {
		e, err := store.Find(ctx, r.Ledger, issue)
		if err != nil || e.Contract == nil {
			return all, false, err
		}
		own, ok, err := r.evidence(ctx, e.Contract)
		if err != nil {
			return all, false, err
		}
		all, verified = append(all, own...), verified && ok
	}
	return all, verified, nil
}

func (r *Report) writeChildren(p *page) {
	p.linef("\nIts plan was approved by %s at %s. Spend, the planning included: %s",
		p.code(r.Admission.Approver), moment(r.Admission.At), spend(r.Spend))
	p.linef("\n| Wave | Title | Result | Landed as | Attempts | Spend |\n|---|---|---|---|---|---|")
	rows(p, r.Children, "| and %d more | | | | | |", func(child *Report) {
		commit, result := unmeasured, strings.TrimPrefix(child.Verdict, fmt.Sprintf("Wave %d ", child.Issue))
		if child.Landing != nil { // only then is its own report kept
			commit, result = p.commit(child.Landing.Commit), fmt.Sprintf("[%s](%s)", result, child.URL)
		}
		builds := slices.DeleteFunc(slices.Clone(child.Time.Attempts), func(a Attempt) bool { return a.Task != contract.Build })
		p.linef("| %s | %s | %s | %s | %d | %s |",
			p.issue("Wave", child.Issue), p.cell(child.Title), result, commit, len(builds), spend(child.Spend))
	})
	r.writeScope(p)
}
