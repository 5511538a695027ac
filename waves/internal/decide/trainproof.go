package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
	"landfall/waves/internal/workerlog"
)

const newTip = "its base has moved"

// watchProof drops a train whose run has ended with no result, and calls off a run whose result could not be used.
func (b *board) watchProof(line store.Line) {
	lead, reason := b.turn(line.Train.Cars[0].Issue), "its proving run has ended with no result"
	if lead.sound() && lead.c.Wave().Running() != nil && lead.c.Wave().LastNumber() == line.Train.Attempt {
		reason = lead.outdated()
		if reason == "" {
			return
		}
		// One that is unclaimed keeps its deadlines however often the base moves, and one that has ended may have found a culprit.
		if log := lead.logIfReadable(line.Train.Attempt); log.Claim == nil && reason == newTip || log.End != nil {
			return
		}
		lead.callOff("its train stopped, since " + reason)
	}
	line.Train = store.Train{}
	b.setLine(line, "it stops, since "+reason)
	if lead.isOpen() {
		lead.advance()
	}
}

// outdated says why the train that a wave leads can no longer land as it is being proved, or is "".
func (t *turn) outdated() string {
	a := t.c.Wave().Running()
	for _, car := range a.Cars() {
		if !t.onBoard(car) || t.turn(car.Issue).c.Wave().Held {
			return voice.Subject(car.Issue) + " has changed, or may not land"
		}
	}
	if wave.BaseHead(t.Refs, t.c) != a.BaseCommit {
		return newTip
	}
	return ""
}

// onBoard reports whether a car's wave is still in review with that head.
func (b *board) onBoard(car contract.Car) bool {
	t := b.turn(car.Issue)
	return t.sound() && t.c.Phase == contract.Review && b.Refs.Branch(contract.Branch(car.Issue)) == car.Head
}

// trainProved takes a run's word for nothing: the commit must be the train's, and carry the proofs' statuses.
func (t *turn) trainProved(log workerlog.Report) {
	a, line := *t.c.Wave().Running(), t.line()
	cars, known := t.mergedCars(a.Number)
	if !known {
		return
	}
	commit := ""
	if len(cars) > 0 {
		commit = cars[len(cars)-1].Merge
		failed, missing, known := t.proofsOn(commit, t.proofsOf(a, cars))
		if !known {
			return
		}
		if len(failed)+len(missing) > 0 {
			t.fail(ending{reason: "these proofs did not pass: " + strings.Join(slices.Concat(failed, missing), ", "), log: log})
			return
		}
	}
	t.endAttempt(ending{outcome: contract.Succeeded, reason: "the worker finished", log: log})
	// A dispatch that was sent again has taken the base's newer tip.
	line.Train = store.Train{BaseCommit: a.BaseCommit, Cars: cars, Attempt: a.Number, Commit: commit}
	t.setLine(line, cmp.Or(voice.Subjects(contract.Issues(cars)), "no wave")+" proved on "+forge.Short(cmp.Or(commit, a.BaseCommit)))
	if len(cars) == 0 && wave.BaseHead(t.Refs, t.c) != a.BaseCommit { // the run may have found the base rewritten
		return
	}
	for _, car := range a.Cars() {
		if slices.Contains(contract.Issues(cars), car.Issue) || !t.onBoard(car) {
			continue
		}
		left := t.turn(car.Issue)
		left.apply(wave.Uncouple{Reason: "it did not merge cleanly into its train"}, "it was left out of its train")
		if left != t {
			left.advance()
		}
	}
}

// proofsOf lists the proofs that a train owes, of which some cars may have been left out.
func (t *turn) proofsOf(a contract.Attempt, cars []contract.Car) []string {
	owed := t.line().Proofs
	for _, car := range cars {
		if c := t.turn(car.Issue).c; c != nil {
			owed = union(owed, c.TrainProofs())
		}
	}
	return without(a.Proofs(), without(a.Proofs(), owed))
}

// trainFailed halves the search for the culprit. Once that is the lead alone, it returns true and adds to the evidence.
func (t *turn) trainFailed(e *ending) (culprit bool) {
	line, issues := t.line(), contract.Issues(t.c.Wave().Running().Cars())
	if len(line.Suspects) == 0 {
		line.Suspects = issues
	}
	line.Train, line.Failing = store.Train{}, len(issues)
	if len(issues) > 1 {
		line.Proofs = union(line.Proofs, t.provesHalves(e.log, issues))
		reason := "the train of " + voice.Subjects(issues) + " failed: " + e.reason
		t.endAttempt(ending{outcome: contract.Stopped, reason: reason, log: e.log, runGoesOn: e.runGoesOn})
		t.setLine(line, voice.Subjects(issues)+" failed together")
		return false
	}
	if end := e.log.End; end != nil && len(end.Proofs) > 0 {
		t.explainClash(e, line)
	}
	line.Suspects, line.Failing = without(line.Suspects, issues), 0
	t.setLine(line, voice.Subject(t.issue)+" is the culprit")
	return true
}

// provesHalves lists the failed proofs that each half of a train must run, since the wave that has one may not be the one that broke it.
// It leaves out those of a wave with `baseline=off`, which cannot pass without that wave.
func (b *board) provesHalves(log workerlog.Report, riders []int) []string {
	if log.End == nil {
		return nil
	}
	proofs := log.End.Proofs
	for _, issue := range riders {
		if c := b.turn(issue).c; c != nil && c.Wave().NoBaseline {
			proofs = without(proofs, c.TrainProofs())
		}
	}
	return proofs
}

// explainClash tells a culprit with which waves it has failed, and holds it to those of their proofs that it broke.
func (t *turn) explainClash(e *ending, line store.Line) {
	e.reason += ", once it was merged with " + line.Base
	if waves := t.landedSinceBuilt(line); len(waves) > 0 {
		e.reason += ", where these waves have landed meanwhile: " + voice.Subjects(waves)
	}
	broke := without(e.log.End.Proofs, t.c.Proofs())
	if len(broke) == 0 {
		return
	}
	t.apply(wave.Clash{Proofs: broke}, "")
	for _, name := range broke {
		e.output += fmt.Sprintf("The proof %s is another wave's, and must pass too. It runs:\n%s\n\n", name, t.Config.Proofs[name].Run)
	}
	e.output += e.log.End.Notes
}

// landedSinceBuilt lists the latest waves to reach the base that this one's agent may not have seen.
func (t *turn) landedSinceBuilt(line store.Line) []int {
	const mostWaves = 32
	built := t.c.Since().At
	if build := t.c.Wave().LastBuild(); build != nil {
		built = build.Started
	}
	var waves []int
	for _, f := range t.out.Update.State.Finished {
		if f.Branch == line.Base && !f.Ended.Before(built) {
			waves = append(waves, f.Issue)
		}
	}
	return waves[max(0, len(waves)-mostWaves):]
}
