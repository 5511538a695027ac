package decide

import (
	"slices"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

// A train is some ready waves of one base, which one run merges onto its tip and proves. This file forms trains,
// trainproof.go hears how they fared, and trainland.go lands them.

// redFor is how long a base's failure keeps trains off its tip. An outage may have caused it, which no commit will mend.
const redFor = time.Hour

func (t *turn) line() store.Line { return t.out.Update.State.Line(wave.Base(t.Refs, t.c)) }

func (b *board) setLine(line store.Line, reason string) {
	b.out.Update.State.SetLine(line)
	b.step("train", line.Base, reason)
}

// trainRoute is where a train that this wave leads is proved. Only `wave run` knows how, so the route needs an agent.
func (t *turn) trainRoute() (route config.Route, found bool) {
	if build := t.c.Wave().LastBuild(); build != nil {
		if own, _ := t.route(build.Route); own.RunsProofs() {
			return own, own.Agent != ""
		}
	}
	i := slices.IndexFunc(t.Config.Waves.Routes, func(r config.Route) bool { return r.Agent != "" })
	if i < 0 {
		return route, false
	}
	return t.Config.Waves.Routes[i], true
}

func (t *turn) ridesTrain() bool {
	_, served := t.trainRoute()
	return t.Config.Waves.Train > 1 && served && t.c.Wave().Alone == "" && !t.Now.Before(t.line().SinglyUntil) &&
		!t.MergeRules[wave.Base(t.Refs, t.c)].UpToDate
}

// awaitTrain is for a wave that lacks only a train's proof. The board forms the train, once all waves have been looked at.
func (t *turn) awaitTrain(work candidate) bool {
	if a := t.c.Wave().Running(); a != nil && len(a.Cars()) == 0 && !work.current {
		return t.wait(contract.Wait{Kind: contract.ForProofRun})
	}
	red := t.redOnBase()
	mends := work.current && len(without(red, t.c.Proofs())) == 0
	if len(red) > 0 && !mends && !t.c.Wave().NoBaseline {
		return t.wait(contract.Wait{Kind: contract.ForBase, Who: responsible(t.c), Proofs: red})
	}
	t.ready = &work
	wait := contract.Wait{Kind: contract.ForTrain, Waves: t.stillOpen(t.line().Train.Cars)}
	if len(wait.Waves) == 0 {
		for _, other := range t.singlesAhead() {
			wait.Waves = append(wait.Waves, other.Issue)
		}
	}
	// It is about to start or to land, which will say so itself. A refused merge keeps its deadline.
	landing := t.line().Train.Commit != "" && slices.Contains(wait.Waves, t.issue)
	t.stalled = len(wait.Waves) == 0 || landing && waitsFor(t.c, contract.ForTrain, contract.ForMergeRights, contract.ForCommand)
	return t.wait(wait)
}

// redOnBase lists those proofs of the wave's train that have lately failed on the base's present tip.
func (t *turn) redOnBase() []string {
	owed := t.c.TrainProofs()
	if line := t.line(); slices.Contains(line.Suspects, t.issue) {
		owed = union(owed, line.Proofs)
	}
	for _, b := range t.out.Update.State.Baselines {
		if b.Red && b.Commit == wave.BaseHead(t.Refs, t.c) && !t.passed(b.At.Add(redFor)) {
			return without(b.Proofs, without(b.Proofs, owed))
		}
	}
	return nil
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func without[T comparable](list, others []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(others, item) })
}

// singlesAhead lists the waves that land by themselves before a train with this one starts.
func (t *turn) singlesAhead() []store.Entry {
	return slices.DeleteFunc(t.rivals(), func(other store.Entry) bool {
		return !t.hasTurn(other) && !t.aboutTo(other.Issue, Merge, UpdatePull)
	})
}

func (b *board) stillOpen(cars []contract.Car) []int {
	return slices.DeleteFunc(contract.Issues(cars), func(issue int) bool { return !b.turn(issue).isOpen() })
}

// startTrains starts a train on each base that has ready waves and none.
func (b *board) startTrains() {
	waiting := map[string][]*turn{}
	var bases []string
	for _, e := range b.open() {
		if t := b.turns[e.Issue]; e.Sound() && (waitsFor(e.Contract, contract.ForTrain) || t != nil && t.ready != nil) {
			base := wave.Base(b.Refs, e.Contract)
			waiting[base], bases = append(waiting[base], b.turn(e.Issue)), append(bases, base)
		}
	}
	for _, base := range slices.Compact(slices.Sorted(slices.Values(bases))) {
		turns := waiting[base]
		if b.out.Update.State.Line(base).Train.UnderWay() {
			continue
		}
		// A wave that is being proved by itself may be the very one that is ready.
		behind := func(t *turn) bool { return len(t.singlesAhead()) > 0 }
		for _, t := range turns {
			if !behind(t) || t.ready != nil && t.stalled { // one that was about to start must now say what it waits for
				t.advance()
			}
		}
		turns = slices.DeleteFunc(turns, func(t *turn) bool { return t.ready == nil || behind(t) })
		if len(turns) > 0 && len(b.out.Questions) == 0 {
			b.startTrain(turns)
		}
	}
}

func (b *board) startTrain(ready []*turn) {
	slices.SortStableFunc(ready, func(x, y *turn) int { return x.c.Since().At.Compare(y.c.Since().At) })
	line, riders := pickRiders(ready[0].line(), ready, b.Config.Waves.Train)
	// A wave that is to mend a red base goes by itself, or its train's failure would be put down to the base again.
	mends := func(t *turn) bool { return len(t.redOnBase()) > 0 }
	if i := slices.IndexFunc(riders, mends); i >= 0 {
		riders = riders[:max(i, 1)]
	}
	lead := riders[0]
	borrowed := without(union(line.Proofs, lead.c.Wave().Broke), lead.c.Proofs())
	owesMore := len(line.Landed)+len(borrowed) > 0 && !mends(lead)
	if len(riders) == 1 && lead.ready.current && !owesMore {
		lead.landAlone()
		if !lead.stalled && len(ready) > 1 { // its merge was refused
			b.startTrain(without(ready, riders))
		}
		return
	}
	lead.lead(line, riders)
	for _, t := range ready {
		if t.line().Train.UnderWay() {
			t.advance()
		}
	}
}

// pickRiders picks a train's waves: the suspects of the last, or half of those that are known to fail, before all others.
func pickRiders(line store.Line, ready []*turn, most int) (store.Line, []*turn) {
	var suspects []*turn
	failing := 0
	for i, issue := range line.Suspects {
		if at := slices.IndexFunc(ready, func(t *turn) bool { return t.issue == issue }); at >= 0 {
			suspects = append(suspects, ready[at])
			if i < line.Failing {
				failing++
			}
		}
	}
	line.Suspects, line.Failing = nil, failing
	for _, t := range suspects {
		line.Suspects = append(line.Suspects, t.issue)
	}
	switch {
	case len(suspects) == 0:
		return store.Line{Base: line.Base}, ready[:min(len(ready), most)]
	case failing > 0:
		return line, suspects[:max(1, failing/2)]
	}
	return line, suspects[:min(len(suspects), most)]
}

// landAlone merges a wave that contains the base's tip, and so is proved as it stands.
func (t *turn) landAlone() {
	work, before := *t.ready, t.events
	t.stalled, t.ready = false, nil
	t.merge(work)
	if !t.stalled && t.events == before {
		t.recordWait()
	}
	t.out.Looked[t.issue] = t.next
}

// lead starts the attempt that proves a train.
func (t *turn) lead(line store.Line, riders []*turn) {
	if t.c.Wave().Running() != nil { // its own proofs have passed, and their run is about to say so
		t.callOff("its proofs have passed")
	}
	route, _ := t.trainRoute()
	attempt, known := t.newAttempt(contract.Prove, route)
	if !known {
		return
	}
	task := &contract.TrainTask{}
	attempt.Head, attempt.Train = t.ready.head, task
	borrowed := line.Proofs
	for _, rider := range riders {
		task.Cars = append(task.Cars, contract.Car{Issue: rider.issue, Head: rider.ready.head})
		task.Proofs, borrowed = union(task.Proofs, rider.c.Proofs()), union(borrowed, rider.c.Wave().Broke)
	}
	// No wave is to fail for another's proof that has left the config.
	borrowed = slices.DeleteFunc(borrowed, func(name string) bool { return t.Config.Proofs[name].Run == "" })
	task.Proofs = union(task.Proofs, borrowed)
	t.apply(wave.Prove{Attempt: attempt}, "")
	t.releaseSuspects(t.line(), line.Suspects)
	line.Train = store.Train{BaseCommit: attempt.BaseCommit, Cars: task.Cars, Attempt: t.c.Wave().LastNumber()}
	t.setLine(line, voice.Subjects(contract.Issues(task.Cars))+" to be proved on "+forge.Short(attempt.BaseCommit))
	t.launch()
}

// releaseSuspects has the suspects that are not kept on a line, since they are not ready, take along the proofs that they owe it.
func (b *board) releaseSuspects(line store.Line, kept []int) {
	for _, issue := range without(line.Suspects, kept) {
		t := b.turn(issue)
		if !t.sound() || t.c.Phase != contract.Review {
			continue
		}
		if owed := without(line.Proofs, t.c.TrainProofs()); len(owed) > 0 {
			t.apply(wave.Clash{Proofs: owed}, "the trains go on without it")
		}
	}
}
