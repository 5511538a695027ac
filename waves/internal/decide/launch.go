package decide

import (
	"fmt"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/wave"
)

const (
	// firstResend is how long a dispatch may go unclaimed before it is taken for lost. It doubles each time.
	firstResend = 2 * time.Minute
	// unclearResend leaves a runner the time to show a dispatch whose answer was lost.
	unclearResend = 20 * time.Second
	// firstRetry is the pause after a launch that the forge refused. It doubles, and after maxRefusals the wave is blocked.
	firstRetry  = 30 * time.Second
	maxRefusals = 4
	// maxDeadRuns is how many of an attempt's runs may end unclaimed before its wave is blocked. One can be a runner's hiccup.
	maxDeadRuns = 2
	// askAfter is how long an attempt may go unclaimed before a person is told, and giveUpAfter before its wave is blocked.
	askAfter    = 30 * time.Minute
	giveUpAfter = 24 * time.Hour
)

func (t *turn) resendAfter(sent int) time.Time {
	return t.Now.Add(min(firstResend<<min(sent-1, 5), t.Config.Waves.IdleTimeout))
}

func (t *turn) launchID() EffectID {
	return EffectID{Action: Launch, Issue: t.issue, Attempt: t.c.Wave().LastNumber()}
}

// launch hands the running attempt to its worker. An agent has asked for its own, and `landfall worker` reads the ledger.
func (t *turn) launch() {
	switch a := t.c.Wave().Running(); {
	case a.Worker:
		t.passed(a.Started.Add(unservedAfter))
	case a.Agent == "":
		t.effect(Effect{EffectID: t.launchID()})
		t.passed(a.Resend)
	}
}

func (t *turn) launched() bool {
	_, tried := t.Tried[t.launchID()]
	return tried
}

// misfire deals with a launch that has just failed. A refusal may not last, so it is tried again before anyone is asked.
func (t *turn) misfire(r Result) {
	if !t.sound() || t.c.Wave().Running() == nil || !t.launched() {
		return
	}
	const reason = "the launch did not go through"
	a := t.c.Wave().Running()
	switch {
	case r.Outcome == Impossible:
		t.cannotStart(r.Block, false)
	case r.Outcome == Refused && a.Refusals+1 >= maxRefusals:
		detail := fmt.Sprintf("The route %s could not start it in %d tries: %s. Check the route's workflow or assignee.",
			markdown.Code(a.Route), maxRefusals, markdown.Code(r.Detail))
		t.cannotStart(contract.Block{Reason: contract.CannotStart, Detail: detail}, false)
	case r.Outcome == Refused:
		t.apply(wave.Misfire{Next: t.Now.Add(firstRetry << a.Refusals), Refusal: r.Detail}, reason)
	case r.Outcome == Unclear:
		t.apply(wave.Misfire{Next: t.Now.Add(min(unclearResend, t.Config.Waves.IdleTimeout))}, reason)
	default:
		t.apply(wave.Misfire{Next: t.Now}, reason)
	}
}

func (t *turn) cannotStart(block contract.Block, runGoesOn bool) {
	t.endAttempt(ending{outcome: contract.Stopped, reason: "it could not start", runGoesOn: runGoesOn})
	t.apply(wave.Block{Block: block}, block.Reason)
}

// watchUnclaimed follows a dispatch until a run claims it. Before that nothing is the worker's failure, so no attempt is spent.
func (t *turn) watchUnclaimed(a *contract.Attempt, log Log) {
	runs := RunsOf(t.Runs, t.issue, a)
	begun := slices.IndexFunc(runs, func(r forge.Run) bool { return active(r) && !r.Started.IsZero() })
	queued := slices.ContainsFunc(runs, active)
	block := func(detail string, runGoesOn bool) {
		if t.trusts(log) {
			t.cannotStart(contract.Block{Reason: contract.CannotStart, Detail: detail}, runGoesOn)
		}
	}
	if begun >= 0 {
		if reason := t.overdue(runs[begun].Started, log); reason != "" {
			block(fmt.Sprintf("%s has not claimed the attempt, and %s.", runLink(runs[begun]), reason), true)
		}
		return
	}
	ended := t.endedRuns(a, runs)
	if len(ended) > 0 && !queued && !t.isOver(ended[0]) {
		return
	}
	if len(ended) >= maxDeadRuns && !queued {
		block(endedUnclaimed(ended[0]), false)
		return
	}
	if t.passed(a.Started.Add(giveUpAfter)) {
		block(fmt.Sprintf("No run of %s has claimed it in %s. See that a runner takes that workflow's jobs, and that they can start.",
			markdown.Code(a.Workflow), voice.Duration(giveUpAfter)), false)
		return
	}
	// A run that is listed as queued needs no second beside it.
	allEnded := len(ended) > 0 && len(ended) >= a.Sent-a.Refusals
	if !queued && (allEnded || t.passed(a.Resend)) && !t.launched() && t.trusts(log) {
		t.apply(wave.Resend{Next: t.resendAfter(a.Sent + 1), BaseCommit: wave.BaseHead(t.Refs, t.c)}, "no run has claimed the attempt")
		t.launch()
	}
	if t.passed(a.Started.Add(askAfter)) {
		t.wait(contract.Wait{Kind: contract.ForRunner, Who: responsible(t.c)})
	}
}

// endedRuns lists, newest first, the runs that have ended by themselves and must be the attempt's own:
// their titles say so, they are more than earlier attempts can account for, or no more are coming.
func (t *turn) endedRuns(a *contract.Attempt, runs []forge.Run) []forge.Run {
	ended := slices.DeleteFunc(slices.Clone(runs), func(r forge.Run) bool { return active(r) || r.Conclusion == forge.RunCancelled })
	if len(ended) == 0 || a.Strays == 0 || titledAttempt(ended[0]) == a.Number || t.idleAfter(ended[0]) {
		return ended
	}
	return ended[:max(0, len(ended)-a.Strays)]
}

// idleAfter reports whether the runners have had nothing to do for a while after a run. Then no dispatch is queued any more.
func (t *turn) idleAfter(last forge.Run) bool {
	return !slices.ContainsFunc(t.Runs, func(r forge.Run) bool {
		return !r.Started.Before(last.Started) && (active(r) || !t.passed(r.Updated.Add(firstResend)))
	})
}

func endedUnclaimed(run forge.Run) string {
	if run.Conclusion != forge.RunFailed {
		return runLink(run) + " ended without claiming the attempt. The workflow's first step must be `landfall wave claim`."
	}
	return runLink(run) + " failed before it claimed the attempt, so no work began and no attempt is spent. Its log has the cause. " +
		"Most often the runner cannot fetch the action, whose copy must be public, or the job's token may not write."
}

func runLink(run forge.Run) string {
	return fmt.Sprintf("[Run %d](%s) of %s", run.Number, run.URL, markdown.Code(run.Workflow))
}
