package decide

import (
	"fmt"
	"slices"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

// canLand blocks a wave that the base's protection will never let the bot land.
func canLand(t *turn, work candidate) bool {
	rules, known := t.mergeRules()
	base := markdown.Code(wave.Base(t.Refs, t.c))
	switch {
	case !known:
		return true
	case work.pull.Number == 0 && rules.NoPush:
		return t.cannotLand("The bot's token may neither open a pull request nor push to " + base +
			", which is protected. Run the bot with a token of its own, or set `land: review`.")
	case work.pull.Number > 0 && rules.NoMerge:
		return t.cannotLand("The protection of " + base + " does not let the bot merge. Add it to those who may, or set `land: review`.")
	}
	return false
}

// cannotLand has a rule's result.
func (t *turn) cannotLand(detail string) bool {
	t.callOff("the wave was blocked")
	t.apply(wave.Block{Block: contract.Block{Reason: contract.CannotLand, Detail: detail}}, contract.CannotLand)
	return true
}

// autoLand merges a head that contains the base's tip and has passed every proof and check, or works towards one.
func (t *turn) autoLand(work candidate) bool {
	proved := len(work.unproved) == 0
	if proved && t.ridesTrain() {
		return checksPass(t, work) || t.awaitTrain(work)
	}
	if line := t.line(); line.Train.UnderWay() { // a merge would undo its proof
		return t.wait(contract.Wait{Kind: contract.ForTurn, Waves: t.stillOpen(line.Train.Cars)})
	}
	if work.current && proved {
		return checksPass(t, work) || t.standsBack(Merge) || t.merge(work)
	}
	if t.c.Wave().Running() != nil {
		return t.wait(contract.Wait{Kind: contract.ForProofRun})
	}
	if work.current {
		return t.prove(work, contract.Wait{Kind: contract.ForProofs, Who: responsible(t.c), Head: work.head, Proofs: work.unproved})
	}
	// Each landing puts the others behind again, so they are brought up to date one at a time.
	for _, other := range t.rivals() {
		if t.goesBefore(other) {
			return t.wait(contract.Wait{Kind: contract.ForTurn, Waves: []int{other.Issue}})
		}
	}
	return t.standsBack(Merge, UpdatePull, StartCI) || t.catchUp(work)
}

// standsBack leaves a wave to the next round, if this one moves a rival's branch by one of some actions.
func (t *turn) standsBack(actions ...Action) bool {
	if !slices.ContainsFunc(t.rivals(), func(other store.Entry) bool { return t.aboutTo(other.Issue, actions...) }) {
		return false
	}
	t.stalled, t.next.At = true, t.Now
	return true
}

// rivals lists the other waves in review on the same base.
func (t *turn) rivals() []store.Entry {
	return slices.DeleteFunc(t.open(), func(other store.Entry) bool {
		return other.Issue == t.issue || !other.Sound() || other.Contract.Phase != contract.Review ||
			wave.Base(t.Refs, other.Contract) != wave.Base(t.Refs, t.c)
	})
}

func waitsFor(c *contract.Contract, kinds ...contract.WaitKind) bool {
	return c.Wave().Wait != nil && slices.Contains(kinds, c.Wave().Wait.Kind)
}

// hasTurn reports whether a wave is being proved or checked in order to land by itself.
func (b *board) hasTurn(other store.Entry) bool {
	w := other.Contract.Wave()
	checked := waitsFor(other.Contract, contract.ForChecks, contract.ForCheckStart) && b.Now.Before(w.Wait.Until)
	return w.Running() != nil || checked && w.Wait.Current || b.justUpdated(other.Issue)
}

// justUpdated reports whether this pass has brought a wave up to date, and this decision has yet to start its proof.
func (b *board) justUpdated(issue int) bool {
	if _, due := b.Look[issue]; !due || b.turn(issue).looked {
		return false
	}
	for effect, result := range b.Tried {
		if effect.Issue == issue && effect.Action == UpdatePull && result.Outcome == Made {
			return true
		}
	}
	return false
}

// goesBefore reports whether another wave is to land before this one is brought up to date.
func (t *turn) goesBefore(other store.Entry) bool {
	older := other.Contract.Since().At.Before(t.c.Since().At)
	return t.hasTurn(other) || older && waitsFor(other.Contract, contract.ForTrain)
}

func (b *board) aboutTo(issue int, actions ...Action) bool {
	return slices.ContainsFunc(b.out.Effects, func(e Effect) bool { return e.Issue == issue && slices.Contains(actions, e.Action) })
}

// passTurnToLand looks at the waves that have waited for one which no longer goes first.
func (b *board) passTurnToLand() {
	for _, e := range b.open() {
		if !e.Sound() || !waitsFor(e.Contract, contract.ForTurn) {
			continue
		}
		t := b.turn(e.Issue)
		first := func(other store.Entry) bool {
			return slices.Contains(e.Contract.Wave().Wait.Waves, other.Issue) && (t.goesBefore(other) || t.line().Train.UnderWay())
		}
		if !slices.ContainsFunc(t.rivals(), first) {
			t.advance()
		}
	}
}

// catchUp has the base merged into the wave's branch: by the forge if it will, and otherwise by a run.
func (t *turn) catchUp(work candidate) bool {
	byHand := contract.Wait{Kind: contract.ForUpdate, Who: responsible(t.c), Head: work.head}
	if t.noteChecks(work) {
		return true
	}
	if work.pull.Number == 0 {
		return t.prove(work, byHand)
	}
	result, tried := t.make(Effect{EffectID: EffectID{Action: UpdatePull, Head: work.head, Base: work.base}, Pull: work.pull})
	switch {
	case !tried:
		return true
	case result.Outcome == Conflicted:
		return t.failConflict(work)
	case result.Outcome == Refused: // as it is to Gitea's job token
		return t.prove(work, byHand)
	}
	byHand.Until = t.Now.Add(patience) // the forge may finish the update after it has answered
	return t.wait(byHand)
}

// prove starts a run that only merges the base and runs the proofs. With no route for that, the wave waits for a person.
func (t *turn) prove(work candidate, byHand contract.Wait) bool {
	routes := t.Config.Waves.Routes
	if last := t.c.Wave().Last(); last != nil {
		alone := last.Task == contract.Prove && len(last.Cars()) == 0
		if alone && last.Outcome == contract.Succeeded && last.Head == work.head && last.BaseCommit == work.base {
			return t.fail(ending{reason: "the run that was to merge the base and run the proofs did not"})
		}
		route, _ := t.route(last.Route)
		routes = append([]config.Route{route}, routes...)
	}
	i := slices.IndexFunc(routes, func(r config.Route) bool { return r.RunsProofs() })
	if i < 0 {
		return t.wait(byHand)
	}
	attempt, known := t.newAttempt(contract.Prove, routes[i])
	if known {
		attempt.Head = work.head
		t.apply(wave.Prove{Attempt: attempt}, forge.Short(work.head)+" must be proved before it lands")
		t.launch()
	}
	return true
}

// merge lands a wave by itself.
func (t *turn) merge(work candidate) bool {
	result, tried := t.tryMerge(work, Effect{Merged: work.head})
	return !tried || t.mergeRefused(work, result)
}

// tryMerge returns a result only if the merge was tried and not made.
func (t *turn) tryMerge(work candidate, e Effect) (result Result, refused bool) {
	if !t.knows(!t.Verdicts[t.issue].Remembered, Question{Ask: AskFreshVerdict}) {
		return result, false
	}
	e.EffectID, e.Pull = EffectID{Action: Merge, Head: work.head, Base: work.base}, work.pull
	result, tried := t.make(e)
	if !tried || result.Outcome == Made {
		t.stalled = true // the next look finds it landed
	}
	return result, !t.stalled
}

// trialTakes is how long the forge's trial merge may take before it counts as failed.
const trialTakes = 2 * time.Minute

// restartTrial pushes an empty commit. Gitea repeats a trial merge that has met an error only after a push, and until
// then says "try again later". Its result is a rule's.
func (t *turn) restartTrial(work candidate) bool {
	last := work.ahead[max(0, len(work.ahead)-2):] // one of the two may have been for CI
	spent := !slices.ContainsFunc(last, func(c forge.Commit) bool { return !startsCI(c) })
	if !spent && t.passed(t.waiting.Until.Add(trialTakes-patience)) {
		t.make(Effect{EffectID: EffectID{Action: StartCI, Head: work.head}})
	}
	return true
}

func (t *turn) mergeRefused(work candidate, result Result) bool {
	switch result.Outcome {
	case Deferred:
		return t.wait(contract.Wait{Kind: contract.ForCommand, Who: responsible(t.c), Until: t.Now.Add(patience), Detail: result.Detail})
	case Unapproved:
		return t.awaitApproval(work)
	}
	t.wait(contract.Wait{
		Kind: contract.ForMergeRights, Until: t.Now.Add(patience), Head: work.head, Pull: work.pull.Number,
		Detail: markdown.Clip(result.Detail, 500),
	})
	overdue := !t.Now.Before(t.waiting.Until)
	switch {
	case result.Outcome == Undecided && overdue:
		return t.cannotLand("Its scope and proofs pass, but the forge does not finish working out whether it merges. " +
			"The forge's log should say why. A push to " + markdown.Code(contract.Branch(t.issue)) + " makes it try anew.")
	case result.Outcome == Undecided:
		return t.restartTrial(work)
	case result.Outcome != Impossible && !overdue:
		return true
	}
	return t.cannotLand(fmt.Sprintf("Its scope and proofs pass, but the forge refuses to merge it into %s: %s. "+
		"Give the base's protection what it asks for, or let the bot pass it.", markdown.Code(wave.Base(t.Refs, t.c)), markdown.Code(result.Detail)))
}
