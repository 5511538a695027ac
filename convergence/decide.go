package convergence

import (
	"fmt"
	"slices"

	"landfall/internal/config"
	"landfall/internal/forge"
)

// landing is where a range landed, and the rules that hold there.
type landing struct {
	branch    string
	isDefault bool
	// undoOnly is for a range that is already handled: only wrong closes by the forge are undone.
	undoOnly bool
	// backfill says that the range was chosen by hand, and so may have landed long ago.
	backfill bool
	// openOnly passes over closed issues.
	openOnly bool
	rules    config.Converge
	links    forge.Links
}

type action int

const (
	leave action = iota
	mention
	// keepClosed says that a new fix is all that keeps the issue closed, so that its revert can reopen it.
	keepClosed
	closeIssue
	reopenByKeyword
	reopenByRevert
	undoNegated
	undoOverruled
	undoReverted
)

// changesState reports whether the action closes or reopens the issue.
func (a action) changesState() bool { return a != leave && a != mention && a != keepClosed }

// undoes reports whether the action takes back a close that a commit made.
func (a action) undoes() bool {
	return a == reopenByRevert || a == undoNegated || a == undoOverruled || a == undoReverted
}

// decision is what is to become of one issue.
type decision struct {
	action action
	// causes are the commits that the comment is about.
	causes []touch
	// announced says that the comment is there already, from a run that did not finish.
	announced bool
	// withdraw lists the remarks of such a run that no longer hold.
	withdraw []remark
	// skip is the reason for leaving the issue, if that is worth telling.
	skip string
}

// netEffect is the net effect of a range on one issue: a later revert or reopen cancels an earlier fix.
type netEffect struct {
	fixes, reverts []touch
	reopen         *touch
}

func netEffectOf(touches []touch) netEffect {
	var n netEffect
	for _, t := range touches {
		switch t.verb {
		case fixes:
			n.fixes = append(n.fixes, t)
			n.reopen = nil
		case reopens:
			n.fixes, n.reopen = nil, &t
		case reverts:
			n.fixes = slices.DeleteFunc(n.fixes, func(fix touch) bool { return slices.ContainsFunc(t.undoes, fix.is) })
			n.reverts = append(n.reverts, t)
		}
	}
	return n
}

// decide is pure: it makes no request and reads no clock.
func decide(on landing, touches []touch, h *history) decision {
	var d decision
	kinds := []string{markClosed}
	newWork, others := splitNew(touches)
	switch {
	case h.open:
		d = decideOpen(on, newWork, h)
		if d.action == leave && d.skip == "" {
			d.skip = whyLeftOpen(on, others, h)
		}
	case slices.ContainsFunc(others, func(t touch) bool { return h.forgeClosedFor(h.lastClosing(), t) }):
		d, kinds = decideClosed(on, touches, h), []string{markReopened, markRestored}
	default:
		d, kinds = decideClosed(on, newWork, h), []string{markReopened, markRestored}
	}
	if on.undoOnly && !d.action.undoes() {
		return decision{}
	}
	for _, r := range h.pending(kinds...) {
		about := func(t touch) bool { return markedCommit(r.marks[0]).is(t.commit) }
		if d.action.changesState() && slices.ContainsFunc(d.causes, about) {
			d.announced = true
		} else if slices.ContainsFunc(touches, about) {
			d.withdraw = append(d.withdraw, r)
		}
	}
	return d
}

// splitNew separates new work from the touches that are another project's, or that the branch had before a
// rewrite. Those others only serve to undo what the forge has done about them.
func splitNew(touches []touch) (newWork, others []touch) {
	for _, t := range touches {
		if t.foreign != "" || t.rewritten {
			others = append(others, t)
		} else {
			newWork = append(newWork, t)
		}
	}
	return newWork, others
}

// whyLeftOpen says why an open issue is left alone, if one of these touches would have closed it.
func whyLeftOpen(on landing, others []touch, h *history) string {
	if i := slices.IndexFunc(others, func(t touch) bool { return t.foreign != "" }); i >= 0 {
		return forge.Short(others[i].sha) + " " + others[i].foreign
	}
	d := decideOpen(on, others, h)
	if d.action == closeIssue {
		return forge.Short(d.causes[0].sha) + " is a copy of a commit that the branch had before it was rewritten"
	}
	return d.skip
}

func decideOpen(on landing, touches []touch, h *history) decision {
	var d decision
	standing := netEffectOf(touches).fixes
	for _, fix := range standing {
		switch {
		case h.mayBeOverruled(fix.commit):
			d.skip = fmt.Sprintf("a person reopened it after %s, so only a new fix closes it", forge.Short(fix.sha))
		case h.done(markClosed, fix.commit), h.done(markUndone, fix.commit):
			d.skip = fmt.Sprintf("its fix %s was reverted", forge.Short(fix.sha))
		default:
			d.causes = append(d.causes, fix)
		}
	}
	if len(d.causes) > 0 {
		return decision{action: closeIssue, causes: d.causes}
	}
	if !on.rules.Mentions {
		return d
	}
	d.causes = slices.DeleteFunc(h.unreported(touches), func(t touch) bool {
		return !t.named || t.verb == reopens ||
			t.verb == fixes && slices.ContainsFunc(standing, func(fix touch) bool { return fix.sha == t.sha })
	})
	if len(d.causes) > 0 {
		d.action = mention
	}
	return d
}

func decideClosed(on landing, touches []touch, h *history) decision {
	already := decision{skip: "already closed"}
	n, last := netEffectOf(touches), h.lastClosing()
	closed := func(fix touch) bool { return fix.verb == fixes && h.closedBy(last, fix.commit) }
	if standing := slices.DeleteFunc(n.fixes, func(fix touch) bool { return h.overruled(fix.commit) }); len(standing) > 0 {
		others := slices.DeleteFunc(slices.Clone(touches), func(t touch) bool {
			return slices.ContainsFunc(standing, func(fix touch) bool { return fix.sha == t.sha })
		})
		if on.rules.ReopenOnRevert && !slices.ContainsFunc(standing, closed) && decideClosed(on, others, h).action != leave {
			return decision{action: keepClosed, causes: standing, skip: already.skip}
		}
		return already
	}
	if t := n.reopen; t != nil && !h.done(markReopened, t.commit) &&
		(!h.seenBefore(t.commit, last.position) || slices.ContainsFunc(touches, closed)) {
		return decision{action: reopenByKeyword, causes: []touch{*t}}
	}
	for _, t := range n.reverts {
		undoesClose := last.native.sha == t.sha ||
			slices.ContainsFunc(t.undoes, func(fix commit) bool { return h.closedBy(last, fix) && !h.done(markUndone, fix) })
		// A fix that lands together with its revert never counts, whatever the config says of later reverts.
		together := slices.ContainsFunc(touches, func(fix touch) bool { return slices.ContainsFunc(t.undoes, fix.is) })
		if undoesClose && (on.rules.ReopenOnRevert || together && on.rules.UndoWrongCloses) && !h.done(markRestored, t.commit) {
			return decision{action: reopenByRevert, causes: []touch{t}}
		}
	}
	if !on.rules.UndoWrongCloses || len(last.announced) > 0 {
		return already
	}
	for _, t := range touches {
		switch {
		case !on.isDefault && t.merged.pull == 0: // only a pull request closes from another branch
		case !h.forgeClosedFor(last, t) || h.done(markRestored, t.commit):
		case t.verb == denies:
			return decision{action: undoNegated, causes: []touch{t}}
		case t.verb == fixes && h.overruled(t.commit):
			return decision{action: undoOverruled, causes: []touch{t}}
		// The fix was reverted on another branch, which is now merged.
		case t.verb == fixes && !on.backfill &&
			slices.ContainsFunc(n.reverts, func(r touch) bool { return slices.ContainsFunc(r.undoes, t.is) }):
			return decision{action: undoReverted, causes: []touch{t}}
		}
	}
	return already
}
