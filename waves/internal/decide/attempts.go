package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/history"
	"landfall/waves/internal/scope"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
	"landfall/waves/internal/workerlog"
)

// newAttempt describes a wave's next attempt. With no route, it goes to an agent or a person.
func (t *turn) newAttempt(task contract.Task, route config.Route) (a contract.Attempt, known bool) {
	w := t.c.Wave()
	a = contract.Attempt{
		Number: w.LastNumber() + 1, Task: task, Route: route.Name, Workflow: route.Workflow, Person: route.Assignee,
		Worker: route.ByWorker(), BaseCommit: wave.BaseHead(t.Refs, t.c), Started: t.Now,
	}
	switch assignees := t.Issues[t.issue].Assignees; {
	case route.Workflow != "":
		a.Sent, a.Resend = 1, t.resendAfter(1)
		known = t.markEarlierRuns(&a)
		return a, known
	case route.Name != "":
	case w.Agent != "":
		a.Agent = w.Agent
	case len(assignees) > 0:
		a.Person = assignees[0]
	default:
		a.Person = w.Dispatcher
	}
	return a, true
}

// ending is how an attempt ends.
type ending struct {
	outcome contract.Outcome
	reason  string
	log     workerlog.Report
	// runGoesOn says that neither the worker nor its run has said that it is over.
	runGoesOn bool
	// output is the evidence of a failure that the worker did not report, and paths those by which the work left its scope.
	output string
	paths  []string
	// ofWork says that the fault was found in the wave's finished work, and not by the attempt that runs.
	ofWork bool
}

// endAttempt is the one place where an attempt ends. No forge lets the bot end a run, so one that goes on keeps its lane.
func (t *turn) endAttempt(e ending) {
	a := *t.c.Wave().Last()
	event := wave.EndAttempt{Outcome: e.outcome, Reason: e.reason, Ended: t.Now, Units: e.log.Units, Spend: e.log.Spend}
	if e.log.Claim != nil {
		event.Claimed = e.log.Claim.Comment.Created.UTC()
	}
	if end := e.log.End; end != nil {
		event.Notes = end.Notes
		// The bot may hear of the end much later.
		if said := end.At().UTC(); said.After(a.Started) && said.Before(t.Now) {
			event.Ended = said
		}
	}
	route, configured := t.route(a.Route)
	routes := t.out.Update.Routes
	routes.Use(route.Pool, event.Ended, e.log.Spend.Beyond(a.Spend), e.log.Windows)
	if configured && a.Task == contract.Build {
		routes.Record(route, t.sample(t.issue, &a, e.log))
		if e.outcome == contract.Succeeded {
			routes.Succeeded(route.Pool, event.Ended)
		}
	}
	if configured && e.outcome == contract.NoCapacity {
		reason := markdown.Clip(markdown.Line(event.Notes), 500)
		limit := governor.Limit{Issue: t.issue, Reason: reason, At: event.Ended, Until: e.log.End.Until}
		routes.Rest(route.Pool, event.Ended, routes.Limited(route.Name, limit))
	}
	if a.Task != contract.Prove && (e.outcome == contract.Succeeded || e.outcome == contract.Asking) {
		routes.Served(route.Name)
	}
	if e.runGoesOn && a.Task != contract.Prove && (a.Workflow != "" || a.Worker && e.log.Claim != nil) {
		limits, state := t.Config.Waves, t.out.Update.State
		until := t.Now.Add(min(limits.IdleTimeout, limits.MaxDuration))
		if a.Worker {
			until = t.Now.Add(workerStops)
		}
		a.Spend = e.log.Spend
		state.Draining = append(state.Draining, store.Drain{Issue: t.issue, Attempt: a, Until: until})
	}
	t.apply(event, "")
}

// callOff ends the running attempt, if there is one, through no fault of its own.
func (t *turn) callOff(reason string) {
	a := t.c.Wave().Running()
	if a == nil {
		return
	}
	e := ending{outcome: contract.Stopped, reason: reason, runGoesOn: true}
	if t.byAgent(a) { // for what it has spent
		e.log = t.logIfReadable(a.Number).Report
		e.runGoesOn = e.log.End == nil || !a.Worker
	}
	t.endAttempt(e)
}

// byAgent reports whether `wave run` or a worker runs an attempt.
func (b *board) byAgent(a *contract.Attempt) bool {
	route, _ := b.route(a.Route)
	return a.Worker || route.Agent != ""
}

// sample measures an attempt from its claim to its last count of units.
func (b *board) sample(issue int, a *contract.Attempt, log workerlog.Report) governor.Sample {
	lanes := 0
	for _, e := range b.open() {
		if e.Contract != nil && e.Contract.Lane() == a.Route {
			lanes++
		}
	}
	return governor.Sample{
		At: log.Measured.UTC(), Lanes: max(lanes, a.Lanes), Units: log.Units,
		Wall: max(log.Measured.Sub(began(a, log)), time.Second), Key: fmt.Sprint(issue, "/", a.Number),
	}
}

// began is when the work began: for a workflow or a worker, at its claim.
func began(a *contract.Attempt, log workerlog.Report) time.Time {
	if log.Claim != nil && a.Dispatched() {
		return log.Claim.Comment.Created
	}
	return a.Started
}

// heed turns a worker's last entry into events.
func (t *turn) heed(log workerlog.Report) {
	// The entry may be newer than the refs, and speaks of what was pushed before it.
	if !t.currentRefs() {
		return
	}
	switch end := log.End; end.Kind {
	case workerlog.Finish:
		t.finished(log)
	case workerlog.NoCapacity:
		t.handBack(ending{outcome: contract.NoCapacity, reason: "the worker ran out of capacity", log: log}, true)
	case workerlog.HandBack:
		t.handBack(ending{outcome: contract.HandedBack, reason: "the worker shut down", log: log}, false)
	case workerlog.OverBudget:
		t.endAttempt(ending{outcome: contract.OverBudget, reason: "the budget ran out", log: log})
		t.blockOnBudget()
	case workerlog.Unusable:
		t.withdrawRoute(log)
	case workerlog.Ask:
		t.blockOnQuestion(log)
	case workerlog.RedBaseline:
		t.blockOnBaseline(log)
	case workerlog.FailedProof:
		t.fail(ending{reason: "these proofs failed: " + strings.Join(end.Proofs, ", "), log: log})
	default:
		reason := "the worker gave up"
		if len(end.Paths) > 0 {
			reason = leavesScope(end.Paths)
		} else if len(end.Proofs) > 0 {
			reason = "these proofs failed: " + strings.Join(end.Proofs, ", ")
		}
		t.fail(ending{reason: reason, log: log, paths: end.Paths})
	}
}

func (t *turn) finished(log workerlog.Report) {
	switch a := t.c.Wave().Running(); {
	case len(a.Cars()) > 0:
		t.trainProved(log)
	case a.Task == contract.Plan:
		t.planned(log)
	default:
		if work, known := t.finishedWork(); known {
			t.endAttempt(ending{outcome: contract.Succeeded, reason: "the worker finished", log: log})
			t.apply(wave.Finish{Work: work}, "the worker has finished")
		}
	}
}

func leavesScope(paths []string) string { return "its diff leaves its scope by " + somePaths(paths) }

func somePaths(paths []string) string { return strings.ReplaceAll(scope.Some(paths), "`", "") }

// handBack ends an attempt at no cost. A wave that was being built goes back to its place in the queue.
func (t *turn) handBack(e ending, anyRoute bool) {
	t.endAttempt(e)
	if t.c.Phase == contract.Building {
		t.apply(wave.Requeue{Evidence: t.lastAttempt(), Reason: e.reason, AnyRoute: anyRoute}, e.reason)
	} else {
		t.step("start over", t.subject(), e.reason)
	}
}

func (t *turn) lastAttempt() string { return fmt.Sprint("attempt:", t.c.Wave().LastNumber()) }

func (t *turn) finishedWork() (wave.Work, bool) {
	work, known := t.work(true)
	return wave.Work{Head: wave.Tip(t.Refs, t.c), Commits: history.IDs(slices.Concat(work.Landed, work.Pending))}, known
}

func (t *turn) blockOnBaseline(log workerlog.Report) {
	branch, commit, proofs := wave.Base(t.Refs, t.c), t.c.Wave().Running().BaseCommit, log.End.Proofs
	detail := fmt.Sprintf("Before any work began, %s at %s failed %s.",
		markdown.Code(branch), markdown.Code(forge.Short(commit)), markdown.Codes(proofs))
	t.endAttempt(ending{outcome: contract.RedBaseline, reason: "the base fails its proofs", log: log})
	t.out.Update.State.SetBaseline(store.Baseline{Branch: branch, Commit: commit, Red: true, Issue: t.issue, Proofs: proofs, At: t.Now})
	if t.c.Phase == contract.Review { // its train blames no wave
		t.step("note", branch, "the base fails its proofs")
		return
	}
	t.apply(wave.Block{Block: contract.Block{Reason: contract.BaselineFailed, Commit: commit, Detail: detail}},
		contract.BaselineFailed)
}

// fail spends an attempt. The wave queues for a correction, or with no attempts left is blocked.
// Like a rule, it returns true to stop.
func (t *turn) fail(e ending) bool {
	const mostCommits = 200
	commits, known := t.ahead()
	if !known {
		return true
	}
	if a := t.c.Wave().Running(); a != nil && len(a.Cars()) > 0 {
		if e.ofWork {
			t.callOff("its wave went back")
		} else if !t.trainFailed(&e) {
			return true
		}
	}
	correction := contract.Correction{
		Attempt: t.c.Wave().LastNumber(), Failure: e.reason, Pull: wave.OwnPull(t.Refs, t.c, t.Pulls[t.issue]).Number,
		Output: e.output, Paths: e.paths,
	}
	for _, commit := range commits[max(0, len(commits)-mostCommits):] {
		correction.Commits = append(correction.Commits, commit.SHA+" "+markdown.Clip(commit.Subject(), 200))
	}
	if e.log.End != nil && e.output == "" {
		correction.Output = e.log.End.Notes
	}
	if t.c.Wave().Running() != nil {
		e.outcome, e.runGoesOn = contract.Failed, e.runGoesOn || e.ofWork
		t.endAttempt(e)
	}
	if t.c.Wave().Spent+1 < t.Config.Waves.Attempts {
		t.apply(wave.Fail{Correction: correction}, e.reason)
	} else {
		t.apply(wave.Exhaust{Correction: correction, Attempts: t.Config.Waves.Attempts}, e.reason)
	}
	return true
}

func (b *board) route(name string) (route config.Route, configured bool) {
	return Route(b.Config.Waves, name)
}

// Route returns the config's route of a name, or one that stands in for it.
func Route(settings config.Waves, name string) (route config.Route, configured bool) {
	if i := slices.IndexFunc(settings.Routes, func(r config.Route) bool { return r.Name == name }); i >= 0 {
		return settings.Routes[i], true
	}
	return config.Route{Name: name, Pool: name}, false
}
