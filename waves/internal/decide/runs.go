package decide

import (
	"path"
	"slices"
	"strconv"
	"time"

	"landfall/internal/forge"
	"landfall/internal/lazy"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
	"landfall/waves/internal/workerlog"
)

// nextJobGrace is how long a run may look complete before it is taken to be: on Gitea it also does
// while its next job waits for a runner.
const nextJobGrace = 5 * time.Minute

// RunsOf picks from a listing the runs that may be an attempt's: those of its workflow, dispatched on
// its wave's branch since it began, whose titles name no other attempt.
func RunsOf(runs []forge.Run, issue int, a *contract.Attempt) []forge.Run {
	return slices.DeleteFunc(runsOnBranch(runs, issue, a.Workflow), func(r forge.Run) bool {
		return r.Number <= a.AfterRun || titledAttempt(r) != 0 && titledAttempt(r) != a.Number
	})
}

func runsOnBranch(runs []forge.Run, issue int, workflow string) []forge.Run {
	var found []forge.Run
	for _, r := range runs {
		if r.Branch == contract.Branch(issue) && r.Workflow == path.Base(workflow) && r.Event == "workflow_dispatch" {
			found = append(found, r)
		}
	}
	return found
}

// HasActiveRun reports whether a run of a workflow is still going on a wave's branch.
func HasActiveRun(runs []forge.Run, issue int, workflow string) bool {
	return slices.ContainsFunc(runsOnBranch(runs, issue, workflow), active)
}

func active(r forge.Run) bool { return r.Conclusion == "" }

// runTitle is the example workflow's run-name.
var runTitle = lazy.Compile(`^Wave \d+, attempt (\d{1,9})$`)

// titledAttempt is the attempt that a run's title names, or 0.
func titledAttempt(r forge.Run) int {
	match := runTitle().FindStringSubmatch(r.Title)
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1]) // the pattern allows only digits
	return number
}

// claimingRun is the run that made a claim, or the zero Run if that is not listed or a person made it.
func (t *turn) claimingRun(a *contract.Attempt, claim *workerlog.Entry) forge.Run {
	for _, r := range RunsOf(t.Runs, t.issue, a) {
		// A claim that names no run can be only from one that was going at the time.
		if r.Number == claim.Run.Number || claim.Run.Number == 0 && wasGoing(r, claim.Comment.Created) {
			return r
		}
	}
	return forge.Run{}
}

func wasGoing(r forge.Run, at time.Time) bool {
	return !r.Started.IsZero() && !r.Started.After(at) && (active(r) || !r.Updated.Before(at))
}

// isOver reports whether a run has ended for good.
func (t *turn) isOver(r forge.Run) bool {
	if r.Conclusion == forge.RunSucceeded || r.Conclusion == forge.RunSkipped {
		return t.passed(r.Updated.Add(min(nextJobGrace, t.Config.Waves.IdleTimeout)))
	}
	return !active(r)
}

// markEarlierRuns notes on a new attempt which runs cannot be its own: those that are listed already,
// and as many more as earlier dispatches have yet to show. Only some forges cancel those.
func (t *turn) markEarlierRuns(a *contract.Attempt) (known bool) {
	previous := t.c.Wave().Last()
	for _, d := range t.out.Update.State.Draining {
		if d.Issue == t.issue && t.c.Wave().Last() == nil { // of the generation before
			previous = &d.Attempt
		}
	}
	since := t.Now
	if previous != nil {
		since = previous.Started
	}
	if !t.runsSince(since) {
		return false
	}
	listed := runsOnBranch(t.Runs, t.issue, a.Workflow)
	if len(listed) > 0 {
		a.AfterRun = listed[0].Number
	}
	if previous != nil && previous.Workflow == a.Workflow {
		shown := slices.DeleteFunc(listed, func(r forge.Run) bool { return r.Number <= previous.AfterRun })
		a.Strays = max(0, previous.Strays+previous.Sent-previous.Refusals-len(shown))
	}
	return true
}

// closeDrains keeps a wave's earlier attempts from taking a new attempt's runs for their own.
func (t *turn) closeDrains(next contract.Attempt) {
	state := t.out.Update.State
	var kept []store.Drain
	for _, d := range state.Draining {
		if d.Issue == t.issue && d.Attempt.Workflow == next.Workflow && d.LastRun == 0 {
			if !slices.ContainsFunc(RunsOf(t.Runs, t.issue, &d.Attempt), active) {
				continue // a run that has not begun will be refused its claim
			}
			d.LastRun = next.AfterRun
		}
		kept = append(kept, d)
	}
	state.Draining = kept
}

// freeLanes frees the lanes of runs that were called off, once they have ended or timed out.
func (b *board) freeLanes() {
	state := b.out.Update.State
	state.Draining = slices.DeleteFunc(state.Draining, func(d store.Drain) bool {
		over := b.stopped(d) || !b.Now.Before(d.Until)
		if !over && b.PollRuns && b.turn(d.Issue).runsSince(d.Attempt.Started) {
			runs := slices.DeleteFunc(RunsOf(b.Runs, d.Issue, &d.Attempt),
				func(r forge.Run) bool { return d.LastRun > 0 && r.Number > d.LastRun })
			over = len(runs) > 0 && !slices.ContainsFunc(runs, active)
		}
		if over {
			b.step("free lane", d.Attempt.Route, "the earlier run of wave "+voice.Subject(d.Issue)+" is over")
		}
		return over
	})
}
