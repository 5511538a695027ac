package decide

import (
	"cmp"
	"fmt"
	"slices"

	"landfall/internal/forge"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/history"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
	"landfall/waves/internal/workerlog"
)

// workLanded ends a wave whose work has arrived, or whose issue was closed.
func workLanded(t *turn) bool {
	closed := closedSinceAdmission(t.c, t.Issues[t.issue])
	// The refs must be no older than a close, to show what caused it.
	if closed && !t.currentRefs() {
		return true
	}
	pulls, known := t.pulls()
	if !known {
		return true
	}
	inReview, merged := t.c.Phase == contract.Review, slices.ContainsFunc(pulls, func(p forge.Pull) bool { return p.Merged })
	// An amendment may change the verdict on commits that have already landed.
	amended := t.entry.Contract != nil && len(t.c.Wave().Amendments) > len(t.entry.Contract.Wave().Amendments)
	if !closed && !inReview && !merged && !amended && !t.Look[t.issue].Commits {
		return false
	}
	work, known := t.work(inReview)
	if !known {
		return true
	}
	landing, reason := t.landing(work, pulls, closed)
	switch {
	case reason != "":
		t.land(wave.Land{Landing: landing, Commits: history.IDs(work.Landed), Reason: reason})
		return true
	case closed && len(work.Landed) == 0:
		t.cancel("issue:closed", "its issue was closed with nothing landed")
	case closed: // Gitea closes on "does not fix #1" too, which convergence has yet to undo
		t.stalled, t.next.At = true, t.Now
	}
	return closed
}

// landIfMerged has a rule's result.
func (t *turn) landIfMerged() bool {
	pulls, known := t.pulls()
	if !known || !slices.ContainsFunc(pulls, func(p forge.Pull) bool { return p.Merged && wave.FromBranch(p, t.issue) }) {
		return !known
	}
	_, known = t.ownIssue()
	return !known || !t.currentRefs() || workLanded(t)
}

// closedSinceAdmission leaves out a close from the generation before, which ends nothing.
func closedSinceAdmission(c *contract.Contract, issue Issue) bool {
	return !issue.Open && !issue.Closed.Equal(c.Wave().Previous().Closed)
}

// landing says how a wave has landed. The reason is "" if it has not.
func (t *turn) landing(work history.Work, pulls []forge.Pull, closed bool) (l contract.Landing, reason string) {
	l = contract.Landing{At: t.Now, Branch: work.Branch, Commit: work.Arrival, Head: work.Head}
	switch pull := work.Pull; {
	case pull != nil:
		l = contract.Landing{
			At: pull.Closed, By: contract.ByPull, Branch: work.Branch, Commit: pull.MergeSHA, Head: pull.HeadSHA, Pull: pull.Number,
		}
		reason = fmt.Sprintf("pull request #%d was merged", pull.Number)
	case work.Closer != nil:
		l.By, l.Commit = contract.ByCommit, cmp.Or(work.Arrival, work.Closer.SHA)
		if work.Closer.Committed.Before(l.At) {
			l.At = work.Closer.Committed
		}
		reason = forge.Short(work.Closer.SHA) + " closes its issue"
	case len(work.Landed) == 0:
	case t.c.Phase == contract.Review && len(work.Pending) == 0 && t.awaitedPull(pulls) == 0:
		l.By, reason = contract.ByDone, "it is done, and its commits are all on "+work.Branch
	case closed && t.Converged[work.Branch] == t.Refs.Branch(work.Branch):
		l.By, reason = contract.ByClose, "its issue was closed after its commits had landed"
	}
	if last := len(work.Landed) - 1; l.Head == "" && last >= 0 && l.Commit != work.Landed[last].SHA {
		l.Head = work.Landed[last].SHA
	}
	return l, reason
}

// awaitedPull is an open pull request that is still to bring the wave's work from another branch, or 0.
func (t *turn) awaitedPull(pulls []forge.Pull) int {
	for _, p := range pulls {
		if p.Open && !p.Fork && !wave.FromBranch(p, t.issue) {
			return p.Number
		}
	}
	return 0
}

func (t *turn) land(event wave.Land) {
	if a := t.c.Wave().Running(); a != nil {
		log, known := t.wholeLog(a.Number)
		if !known {
			return
		}
		outcome := contract.Stopped
		if log.End != nil && log.End.Kind == workerlog.Finish {
			outcome = contract.Succeeded
		}
		atWork := log.Claim != nil && log.End == nil
		t.endAttempt(ending{outcome: outcome, reason: "the wave landed", log: log.Report, runGoesOn: atWork})
	}
	if train := t.line().Train; train.Commit != "" && slices.Contains(contract.Issues(train.Cars), t.issue) {
		event.Landing.Train = &contract.Ride{Waves: contract.Issues(train.Cars), Commit: train.Commit}
	}
	t.apply(event, event.Reason)
}

func (t *turn) cancel(evidence, reason string) {
	t.callOff("the wave was cancelled")
	t.apply(wave.Cancel{Evidence: evidence, Reason: reason}, reason)
}

// lateReport takes in the notes of a worker that pushed its work first and called it finished afterwards.
func lateReport(t *turn) bool {
	last := t.c.Wave().Last()
	if t.c.Phase != contract.Landed || last == nil || last.Outcome != contract.Stopped {
		return false
	}
	issue, known := t.ownIssue()
	if !known || issue.Deleted {
		return true
	}
	log, known := t.wholeLog(last.Number)
	if !known || log.End == nil || log.End.Kind != workerlog.Finish {
		return !known
	}
	t.endAttempt(ending{outcome: contract.Succeeded, reason: "the wave landed", log: log.Report})
	state := t.out.Update.State
	state.Draining = slices.DeleteFunc(state.Draining, func(d store.Drain) bool {
		return d.Issue == t.issue && d.Attempt.Number == last.Number
	})
	t.step("note", t.subject(), "the worker finished after the landing")
	return true
}

// closeIssue closes a landed wave's issue, unless somebody has reopened it since.
func closeIssue(t *turn) bool {
	landing := t.c.Wave().Landing
	if t.c.Phase != contract.Landed || landing == nil {
		return false
	}
	issue, known := t.ownIssue()
	if !known || !issue.Open {
		return true
	}
	events, known := t.timeline()
	reopened := func(e forge.TimelineEvent) bool { return e.Kind == forge.Reopened && e.At.Unix() >= landing.At.Unix() }
	if known && !slices.ContainsFunc(events, reopened) {
		t.effect(Effect{EffectID: EffectID{Action: CloseIssue}, Timeline: events})
	}
	return true
}

// readmit starts a new generation of a wave whose landing has been reverted.
func (t *turn) readmit(r Revert) {
	if !t.sound() || t.c.Phase != contract.Landed || t.c.Wave().Generation != r.Generation || !t.c.Builds() {
		return
	}
	draft := admission.Redraft(t.c, wave.BaseHead(t.Refs, t.c), t.Now)
	draft.Wave().Heads = wave.OtherHeads(t.Refs, t.Watched, draft)
	t.apply(wave.Admit{Draft: draft, By: t.c.Wave().Approver, Note: r.Reason, Closed: r.Closed}, r.Reason)
}
