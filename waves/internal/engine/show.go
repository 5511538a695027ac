package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"landfall/internal/forge"
	"landfall/waves/internal/act"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/render"
	"landfall/waves/internal/store"
)

// show brings the issues of the waves that the pass has touched up to date. If the ledger moves
// meanwhile, what was shown may be stale, and is checked.
func (p *pass) show(ctx context.Context, wide bool) error {
	for range 3 {
		written := len(p.apply.Applied())
		if err := p.showOnce(ctx, wide); err != nil || len(p.apply.Applied()) == written {
			return err
		}
		if err := p.seen.Refresh(ctx); err != nil || !p.ledger.Follow() {
			return err
		}
	}
	return nil
}

func (p *pass) showOnce(ctx context.Context, wide bool) error {
	if !wide && len(p.touched) == 0 {
		return nil
	}
	all, err := p.standings(ctx)
	if err != nil {
		return err
	}
	for _, issue := range slices.Sorted(maps.Keys(p.touched)) {
		e, err := p.ledger.Find(ctx, issue)
		if err == nil && e.Sound() && !e.Open() {
			err = errors.Join(p.conclude(ctx, all, issue), p.concludeParent(ctx, all, e.Contract))
		}
		p.owe(issue, err)
	}
	for _, e := range all.facts.Ledger.Open {
		touched, record := p.touched[e.Issue], p.seen.Memory.Wave(e.Issue)
		switch {
		case touched != nil && e.Contract == nil:
			record.File = string(e.Data)
		case touched != nil, wide && record.Shown != "" && e.Contract != nil && e.Contract.Phase == contract.Queued:
			p.owe(e.Issue, p.showOpen(ctx, all.of(e), e, touched))
		}
	}
	return nil
}

// showOpen is for an open wave. touched is nil for one that was not looked at, whose wait alone may have changed.
func (p *pass) showOpen(ctx context.Context, standing render.Standing, e store.Entry, touched *progress) error {
	record := p.seen.Memory.Wave(e.Issue)
	showing := act.Showing{Standing: standing, Note: render.Note{Ledger: p.ledger.Head(), Checked: record.Checked}}
	if touched != nil {
		showing.Note.Checked, showing.Owed = touched.checked, touched.err != nil
		if showing.Owed { // the mark would tell the next process to skip what has failed
			showing.Note.Checked = ""
		}
		showing.Changed, showing.New = touched.changed, touched.admitted
		touched.changed, touched.admitted = false, false
	}
	shown := fmt.Sprint(standing.StatusComment(), standing.Notices(), showing.Note.Checked)
	showing.Current = shown == record.Shown && !showing.Changed
	if showing.Current && touched == nil {
		return nil
	}
	record.Shown = ""
	if err := forge.Ignore(p.write.Show(ctx, showing), forge.ErrNotFound); err != nil {
		return err
	}
	record.Shown, record.Checked = shown, showing.Note.Checked
	if touched != nil && !showing.Owed && touched.looked == string(e.Data) {
		record.File = touched.looked
	}
	return nil
}

// conclude makes a finished wave's issue show its end. It can be repeated at any time.
func (p *pass) conclude(ctx context.Context, all standings, issue int) error {
	touched := p.touch(issue)
	e, err := p.ledger.Find(ctx, issue)
	if err != nil || touched.concluded == string(e.Data) {
		return err
	}
	c := e.Contract
	owed := touched.err != nil
	var reportErr error
	if c.Phase == contract.Landed {
		_, reportErr = p.publishReport(ctx, p.apply, c)
		reportErr = act.UnlessSilenced(reportErr)
		p.seen.Issues.Forget(issue)
		if reportErr == nil && !owed {
			reportErr = p.deleteBranch(ctx, c)
		}
	}
	showing := act.Showing{Standing: all.of(e), Note: render.Note{Ledger: p.ledger.Head()}, Changed: touched.changed}
	complete := !owed && reportErr == nil
	if complete {
		showing.Note.Checked = render.Concluded(c.Wave().Generation, c.Phase, p.view.Refs.Branch(contract.Branch(issue)))
	} else if kept, _ := p.branchIsKept(ctx, c); kept { // a mark for no branch keeps this one, and leaves the wave due
		showing.Note.Checked = render.Concluded(c.Wave().Generation, c.Phase, "")
	}
	touched.changed, touched.concluded = false, string(e.Data)
	if err := forge.Ignore(p.write.Show(ctx, showing), forge.ErrNotFound); err != nil {
		return errors.Join(reportErr, err)
	}
	if complete {
		p.seen.Memory.Conclude(issue, c.Wave().Generation)
	}
	return reportErr
}

// concludeParent renews a landed parent's report, which sums up its children's.
func (p *pass) concludeParent(ctx context.Context, all standings, child *contract.Contract) error {
	parent := child.Wave().Parent
	if parent == nil || parent.Issue >= child.Issue() {
		return nil
	}
	e, err := p.ledger.Find(ctx, parent.Issue)
	if err != nil || !e.Sound() || e.Contract.Phase != contract.Landed {
		return err
	}
	return errors.Join(p.conclude(ctx, all, e.Issue), p.concludeParent(ctx, all, e.Contract))
}

// deleteBranch deletes a landed wave's branch once. One that a person has put back stays, as does one that another pull request uses.
func (p *pass) deleteBranch(ctx context.Context, c *contract.Contract) error {
	branch, landing := contract.Branch(c.Issue()), c.Wave().Landing
	if p.view.Refs.Branch(branch) == "" || landing == nil {
		return nil
	}
	if kept, err := p.branchIsKept(ctx, c); kept || err != nil {
		return err
	}
	if used, err := p.seen.Pulls.Use(ctx, branch, landing.Branch); used || err != nil {
		return err
	}
	return p.write.DeleteBranch(ctx, c)
}

// branchIsKept reports whether a finished wave has a branch that an earlier pass has left, or had deleted.
func (p *pass) branchIsKept(ctx context.Context, c *contract.Contract) (bool, error) {
	tip, generation := p.view.Refs.Branch(contract.Branch(c.Issue())), c.Wave().Generation
	if tip == "" {
		return false, nil
	}
	note, err := p.seen.Comments.Note(ctx, c)
	return note.Checked == render.Concluded(generation, c.Phase, "") || note.Checked == render.Concluded(generation, c.Phase, tip), err
}
