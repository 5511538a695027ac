package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

const (
	// SplitLease is how long one pass has to open a parent's children. If it dies, another goes on after that.
	SplitLease = 20 * time.Second
	// SplitMargin is how much of its lease a pass must have left to open one more. With less, it renews that.
	SplitMargin = SplitLease / 2
)

// openChildren has a parent's issues opened, by one pass at a time, and then admits them all in one commit.
func openChildren(t *turn) bool {
	split := t.c.Wave().Split
	if !split.Opening() {
		return false
	}
	found, known := t.children()
	stored := cmp.Or(t.entry.Contract.Wave().Split, &contract.Split{})
	opening := EffectID{Action: OpenChildren, Issue: t.issue, Attempt: split.Leases}
	_, ours := t.Tried[opening]
	switch {
	case !known:
	case len(found) == len(split.Items):
		t.admitChildren(found)
	case split.Leases > stored.Leases: // this very decision has the lease
		t.effect(Effect{EffectID: opening})
		t.passed(split.Lease)
	case ours && split.Lease.Sub(t.Now) < SplitMargin, t.passed(split.Lease.Add(t.leasePause())):
		t.apply(wave.Lease{Until: t.Now.Add(SplitLease)}, fmt.Sprintf("into %d waves", len(split.Items)))
	}
	return true
}

// leasePause spares the ledger a commit every few seconds while the forge refuses to open issues.
func (t *turn) leasePause() time.Duration {
	const longest = 10 * time.Minute
	if t.c.Wave().Owed == nil {
		return 0
	}
	return min(time.Duration(t.c.Wave().Split.Leases-1)*SplitLease, longest)
}

// admitChildren admits them under their parent's approval. One that a person has admitted meanwhile stays as it is.
func (t *turn) admitChildren(found map[int]Draft) {
	w := t.c.Wave()
	children := make([]contract.Child, len(found))
	for _, i := range contract.Order(w.Split.Items) {
		draft := found[i]
		children[i].Issue = draft.Issue.Number
		child := t.turn(draft.Issue.Number)
		if child.c != nil || draft.Refusal != nil {
			continue
		}
		reason := fmt.Sprintf("with the plan of wave %d", t.issue)
		child.apply(wave.Admit{Draft: asChild(draft.Contract, t.c), By: w.Approver, Note: reason}, reason)
		child.apply(wave.Dispatch{By: w.Approver}, "")
		child.apply(wave.Redirect{Route: w.Route, Priority: w.Priority}, "")
		child.apply(wave.Allow{Budget: w.Budget, Baseline: new(!w.NoBaseline)}, "")
		if w.Held {
			child.apply(wave.Hold{By: w.HeldBy, With: t.issue}, "")
		}
	}
	t.apply(wave.Track{Children: t.phasesOf(children)}, "its waves are admitted")
}

// parent is the open wave that lists this one among its children, or nil.
func (t *turn) parent() *contract.Contract {
	for _, e := range t.open() {
		if e.Sound() && e.Contract.Wave().Split != nil &&
			slices.ContainsFunc(e.Contract.Wave().Split.Children, func(c contract.Child) bool { return c.Issue == t.issue }) {
			return e.Contract
		}
	}
	return nil
}

// asChild gives a draft its parent's text, and all that was said while that was planned. parent may be nil.
func asChild(draft, parent *contract.Contract) *contract.Contract {
	if parent == nil {
		return draft
	}
	child, w := draft.Clone(), parent.Wave()
	child.Wave().Parent = &contract.Parent{Issue: w.Issue, Title: w.Title, Text: w.Text}
	for _, remark := range w.Exchange {
		remark.After = 0 // it came before the child's first attempt
		child.Wave().Exchange = append(child.Wave().Exchange, remark)
	}
	return child
}

func (b *board) phasesOf(children []contract.Child) []contract.Child {
	children = slices.Clone(children)
	for i, child := range children {
		if t := b.turns[child.Issue]; t != nil && t.c != nil {
			children[i].Phase = t.c.Phase
		} else if e, open := b.Ledger.Entry(child.Issue); open && e.Contract != nil {
			children[i].Phase = e.Contract.Phase
		} else if last, found := lastFinish(b.Ledger.State, child.Issue); found {
			children[i].Phase = last.Phase
		}
		children[i].Waived = child.Waived && children[i].Phase == child.Phase
	}
	return children
}

func lastFinish(state *store.State, issue int) (store.Finished, bool) {
	for _, f := range slices.Backward(state.Finished) {
		if f.Issue == issue {
			return f, true
		}
	}
	return store.Finished{}, false
}

// tendParents keeps each parent's list of its children true, and lands it with the last of them.
func (b *board) tendParents() {
	for _, e := range slices.Backward(b.open()) { // a child, which is newer, may be a parent too
		if e.Sound() && e.Contract.Wave().Split != nil && b.turn(e.Issue).landParent() {
			b.turn(e.Issue).advance()
		}
	}
}

// track brings a parent's list of its children up to date. Any other wave has none.
func (t *turn) track() {
	if split := t.c.Wave().Split; split != nil && !slices.Equal(t.phasesOf(split.Children), split.Children) {
		t.apply(wave.Track{Children: t.phasesOf(split.Children)}, "its waves have moved")
	}
}

// landParent lands a parent whose children all have, but for those that were waived.
func (t *turn) landParent() bool {
	t.track()
	if split := t.c.Wave().Split; len(split.Landed()) == 0 || len(split.Open())+len(split.Dropped()) > 0 {
		return false
	}
	landing := contract.Landing{At: t.Now, By: contract.ByChildren, Branch: wave.Base(t.Refs, t.c), Commit: wave.BaseHead(t.Refs, t.c)}
	t.apply(wave.Land{Landing: landing, Reason: "its waves have landed"}, "its waves have landed")
	return true
}

// holdChildren passes a hold on to all that is below a parent. One that a person has put on a child is theirs to lift.
func (t *turn) holdChildren(by string, lift bool) {
	for _, child := range t.activeChildren() {
		if w := child.c.Wave(); !lift && !w.Held || lift && w.HeldWith == t.issue {
			child.apply(wave.Hold{By: by, Lift: lift, With: t.issue}, "by "+by)
			child.holdChildren(by, lift)
		}
	}
}

// cancelChildren ends all that is below a parent.
func (t *turn) cancelChildren(evidence, reason string) {
	for _, child := range t.activeChildren() {
		child.cancelChildren(evidence, reason)
		child.cancel(evidence, fmt.Sprintf("with wave %d, %s", t.issue, reason))
	}
	if t.c.Phase == contract.Approved {
		t.track()
	}
}

// activeChildren lists a parent's children that are under way, and for any other wave none.
func (t *turn) activeChildren() []*turn {
	var children []*turn
	if split := t.c.Wave().Split; split != nil {
		for _, child := range split.Children {
			if turn := t.turn(child.Issue); turn.sound() && turn.isOpen() {
				children = append(children, turn)
			}
		}
	}
	return children
}

func (t *turn) runOnParent(o Order) (reply Reply, handled bool) {
	switch o.Command.(type) {
	case command.Hold, command.Cancel:
		return reply, false
	case command.Dispatch, command.Admit:
		return reply, true
	case command.Done:
		return t.waive(o), true
	}
	return refuse(command.WrongPhase, "This issue has been split, and builds nothing itself. Give `/%s` on one of its waves.",
		o.Command.Name()), true
}

// waive lets a parent land without the children that will not.
func (t *turn) waive(o Order) Reply {
	now := &contract.Split{Children: t.phasesOf(t.c.Wave().Split.Children)}
	switch {
	case len(now.Dropped()) == 0:
		return refuse(command.WrongPhase, "This issue closes by itself once its waves have landed. "+
			"To do without one, give `/cancel` on that wave, and then `/done` here.")
	case now.Barren():
		return refuse(command.WrongPhase, "None of its waves has landed. Give `/dispatch` on one of them, or `/cancel` here.")
	}
	for i, child := range now.Children {
		now.Children[i].Waived = child.Waived || child.Dropped()
	}
	t.apply(wave.Track{Children: now.Children}, o.By+" does without the waves that will not land")
	return Reply{}
}
