package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/wave"
	"landfall/waves/internal/workerlog"
)

// watchAttempt ends the running attempt if its worker, its run or the clock says so.
func watchAttempt(t *turn) bool {
	a := t.c.Wave().Running()
	if a == nil || t.startedNow() {
		return false
	}
	// The runs are read first, since a run's last entries come before its end.
	runsKnown := a.Workflow == "" || t.runsSince(a.Started)
	log, known := t.log(a.Number)
	if !known || !runsKnown {
		return true
	}
	before := t.events
	switch {
	case log.End != nil && (log.End.Kind != workerlog.FailedProof || !a.ByPerson()):
		if t.trusts(log) {
			t.heed(log.Report)
		}
	case a.Workflow != "" && log.Claim == nil:
		t.watchUnclaimed(a, log)
	case a.Workflow != "":
		t.watchRun(a, log)
	case a.Worker && log.Claim == nil:
		t.watchUnserved(a, log)
	case a.ByPerson():
		t.watchPerson(a, log)
	default:
		t.timeOut(a, log)
	}
	if t.events > before || t.stalled {
		return true
	}
	if t.c.Phase == contract.Review && (t.waiting.Kind == contract.ForRunner || t.waiting.Kind == contract.ForIdleRoute) {
		return t.reviewWithNoRunner()
	}
	return t.waiting.Kind != ""
}

// reviewWithNoRunner lets proofs that were run by hand count. The runner is missed only while its run is all that is waited for.
func (t *turn) reviewWithNoRunner() bool {
	noRunner := t.waiting
	stop := review(t)
	if slices.Contains([]contract.WaitKind{contract.ForProofRun, contract.ForTrain, contract.ForTurn}, t.waiting.Kind) {
		t.waiting = noRunner
	}
	return stop
}

// startedNow reports whether the running attempt is one of this very decision.
func (t *turn) startedNow() bool {
	return t.entry.Contract == nil || t.c.Wave().LastNumber() > t.entry.Contract.Wave().LastNumber()
}

// trusts reports whether a log is enough to act on, and otherwise asks for the whole of it.
func (t *turn) trusts(log Log) bool {
	return t.knows(log.Whole, Question{Ask: AskWholeLog, Attempt: t.c.Wave().LastNumber()})
}

// watchRun follows the run that has claimed the attempt. No other run can spend it.
func (t *turn) watchRun(a *contract.Attempt, log Log) {
	run := t.claimingRun(a, log.Claim)
	fail := func(format string) {
		if t.trusts(log) {
			t.fail(ending{reason: fmt.Sprintf(format, run.Number), log: log.Report})
		}
	}
	switch {
	case run.Conclusion == "":
		t.timeOut(a, log)
	case run.Conclusion == forge.RunFailed:
		fail("run %d failed")
	case run.Conclusion == forge.RunCancelled && a.Sent > 1 && run.Updated.Before(a.Resend):
		if t.trusts(log) {
			t.startOver(run)
		}
	case run.Conclusion == forge.RunCancelled:
		fail("run %d was cancelled")
	case t.isOver(run):
		fail("run %d ended without `landfall wave finish`")
	}
}

// startOver replaces an attempt whose run began just as it was sent again, and was cancelled by that.
// The fault is the bot's, so no attempt is spent.
func (t *turn) startOver(run forge.Run) {
	reason := fmt.Sprintf("run %d began just as it was dispatched again, which cancelled it", run.Number)
	t.handBack(ending{outcome: contract.Stopped, reason: reason}, false)
}

// watchPerson reminds a person once, and never times them out.
func (t *turn) watchPerson(a *contract.Attempt, log Log) {
	stored := t.c.Wave().Wait
	reminded := stored != nil && stored.Kind == contract.ForPerson
	switch {
	case !a.Resend.IsZero():
		if t.passed(a.Resend) && !t.launched() {
			t.apply(wave.Resend{BaseCommit: a.BaseCommit}, "the assignment did not go through")
			t.launch()
		}
		return
	// The label is set last, so without it the assignment may have been lost in a crash.
	case !reminded && !t.Issues[t.issue].HasLabel(contract.Building.Label()):
		t.launch()
	}
	reason := t.overdue(a.Started, log)
	if reason == "" {
		return
	}
	t.wait(contract.Wait{Kind: contract.ForPerson, Who: cmp.Or(a.Person, responsible(t.c)), Detail: reason})
	if reminded && stored.Detail != reason { // recordWait takes the two limits for one cause
		t.apply(wave.Wait{For: t.waiting}, reason)
	}
}

func (t *turn) timeOut(a *contract.Attempt, log Log) {
	if reason := t.overdue(began(a, log.Report), log); reason != "" && t.trusts(log) {
		t.fail(ending{reason: reason, log: log.Report, runGoesOn: true})
	}
}

// overdue says which of its time limits an attempt has passed, or is "".
func (t *turn) overdue(began time.Time, log Log) string {
	limits := t.Config.Waves
	if t.passed(began.Add(limits.MaxDuration)) {
		return "it has run for more than " + voice.Duration(limits.MaxDuration)
	}
	// Finding the pushes costs several requests, so that is done only when nothing else shows life.
	if t.stale(began) && (log.Claim == nil || t.stale(log.Claim.Comment.Updated)) && t.pushesAreStale() {
		return "there has been no sign of life for " + voice.Duration(limits.IdleTimeout)
	}
	return ""
}

// stale allows for the forge's times, which are cut to whole seconds.
func (t *turn) stale(sign time.Time) bool {
	return t.passed(sign.Add(t.Config.Waves.IdleTimeout + time.Second))
}

// pushesAreStale goes by when the guard first judged a commit, since a commit's own date can be anything.
func (t *turn) pushesAreStale() bool {
	work, workKnown := t.work(false)
	ahead, aheadKnown := t.ahead()
	if !workKnown || !aheadKnown {
		return false
	}
	tip := wave.Tip(t.Refs, t.c)
	pushed := []string{tip}
	if len(work.Landed) > 0 {
		pushed = append(pushed, work.Landed[len(work.Landed)-1].SHA)
	}
	for _, sha := range pushed {
		if sha == "" || slices.Contains(wave.Starts(t.c), sha) {
			continue
		}
		statuses, known := t.statuses(sha)
		first := slices.IndexFunc(statuses, func(s forge.Status) bool { return s.Context == guard.Context })
		switch {
		case !known, first >= 0 && !t.stale(statuses[first].Created):
			return false
		case first < 0 && sha == tip && len(ahead) > 0: // this pass is the first to see it
			return t.stale(t.Now)
		}
	}
	return true
}
