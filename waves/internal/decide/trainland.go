package decide

import (
	"cmp"
	"slices"
	"time"

	"landfall/internal/config"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

// singlyFor is how long a base's refusal of a branch that is behind keeps trains off it. No API tells when that rule goes.
const singlyFor = 24 * time.Hour

const wantsTip = "its base takes only branches that contain its tip"

// moveTrains takes each train one step on: it lands the next car of a proved one, and drops one that cannot arrive.
func (b *board) moveTrains() {
	for _, t := range sortedByIssue(b.turns) {
		t.noteUpToDateRule()
	}
	for _, line := range slices.Clone(b.out.Update.State.Lines) {
		switch train := line.Train; {
		case !train.UnderWay():
			b.tidyLine(line)
		case train.Commit != "":
			b.landTrain(line)
		default:
			b.watchProof(line)
		}
	}
}

// noteUpToDateRule has a wave say why it rides no train, where the forge states that rule.
func (t *turn) noteUpToDateRule() {
	wanted := t.Config.Waves.Train > 1 && t.Config.Waves.Land == config.LandAuto
	if wanted && t.sound() && t.c.Phase == contract.Review && t.c.Wave().Alone == "" && t.MergeRules[wave.Base(t.Refs, t.c)].UpToDate {
		t.apply(wave.Uncouple{Reason: wantsTip}, wantsTip)
	}
}

// tidyLine follows the suspects that have landed by themselves or left review, and lets a base have trains again.
func (b *board) tidyLine(line store.Line) {
	tidy := b.withoutTrain(line)
	if !b.Now.Before(line.SinglyUntil) {
		tidy.SinglyUntil = time.Time{}
	}
	if len(tidy.Suspects) < len(line.Suspects) || !tidy.SinglyUntil.Equal(line.SinglyUntil) {
		b.setLine(tidy, "its suspects are now: "+cmp.Or(voice.Subjects(tidy.Suspects), "none"))
	}
}

// landTrain holds the base's tree against the proved one at each step, so it needs no memory of the merges that it has made.
func (b *board) landTrain(line store.Line) {
	train := line.Train
	var rest []*turn
	for i, car := range train.Cars {
		t := b.turn(car.Issue)
		// A look costs about ten requests. Each wave gets one before the first merge, and one before its own.
		due := len(rest) == i || len(rest) == 0 || rest[0].ready != nil && rest[0].ready.pull.Number == 0
		if due && !t.looked && t.isOpen() {
			t.advance()
		}
		if t.c == nil || t.c.Phase != contract.Landed {
			rest = append(rest, t)
		}
		if t.isOpen() && t.stalled && t.ready == nil {
			return
		}
	}
	landed := len(train.Cars) - len(rest)
	same, known := b.baseAsProved(line, landed)
	cars := train.Cars[landed:]
	unchanged := func(t *turn, car contract.Car) bool {
		return t.issue == car.Issue && b.onBoard(car) && !t.c.Wave().Held && (t.ready != nil || !t.looked)
	}
	switch {
	case !known:
	case !same:
		b.stopTrain(line, rest, "its base is not what was proved")
	case len(rest) == 0:
		b.arrive(line)
	case !slices.EqualFunc(rest, cars, unchanged):
		b.stopTrain(line, rest, "one of its waves has changed, or may not land")
	default:
		b.landCar(line, rest, cars)
	}
}

// provedAt is the train's commit that has its first so many cars.
func provedAt(train store.Train, cars int) string {
	if cars == 0 {
		return train.BaseCommit
	}
	return train.Cars[cars-1].Merge
}

// baseAsProved reports whether the base stands as it should once so many cars have landed. The forge's merges make
// commits of their own, so from the first on only the trees can be compared.
func (b *board) baseAsProved(line store.Line, landed int) (same, known bool) {
	train, tip := line.Train, b.Refs.Branch(line.Base)
	if landed == 0 || tip == "" {
		return tip == train.BaseCommit, true
	}
	last := b.turn(train.Cars[landed-1].Issue)
	same, known = last.sameTree(tip, provedAt(train, landed))
	if known && !same && landed == len(train.Cars) { // a push may have followed the last merge
		return last.landedAs(train.Commit)
	}
	return same, known
}

// landedAs reports whether a wave's landing gave its base the tree of a commit.
func (t *turn) landedAs(commit string) (same, known bool) {
	if t.c == nil || t.c.Phase != contract.Landed || t.c.Wave().Landing == nil || t.c.Wave().Landing.Commit == "" {
		return false, true
	}
	return t.sameTree(t.c.Wave().Landing.Commit, commit)
}

func (b *board) landCar(line store.Line, rest []*turn, cars []contract.Car) {
	t, e := rest[0], Effect{Merged: cars[0].Merge}
	for i, other := range rest[1:] {
		pull := wave.OwnPull(b.Refs, other.c, b.Pulls[other.issue])
		e.Others = append(e.Others, Passenger{Wave: other.c, Head: cars[i+1].Head, Pull: pull.Number})
	}
	if t.ready.pull.Number == 0 && !slices.ContainsFunc(e.Others, func(p Passenger) bool { return p.Pull > 0 }) {
		e.Merged = line.Train.Commit
	}
	if t.ready.base != provedAt(line.Train, len(line.Train.Cars)-len(cars)) { // a push would drop the base's own commits
		e.Merged = ""
	}
	if e.Merged == "" && t.ready.pull.Number == 0 {
		b.stopTrain(line, rest, "its base cannot be fast-forwarded")
		return
	}
	for _, other := range rest[1:] {
		if other.looked && !other.knows(!b.Verdicts[other.issue].Remembered, Question{Ask: AskFreshVerdict}) {
			return
		}
	}
	work := *t.ready
	t.stalled = false
	result, refused := t.tryMerge(work, e)
	if !refused {
		return
	}
	before := t.events
	switch result.Outcome {
	case Deferred, Undecided:
		t.mergeRefused(work, result)
	case Behind:
		line.SinglyUntil = b.Now.Add(singlyFor)
		t.apply(wave.Uncouple{Reason: wantsTip}, "")
		b.stopTrain(line, rest, wantsTip)
		return
	default:
		t.apply(wave.Uncouple{Reason: "the forge refused its merge in a train"}, result.Detail)
		b.stopTrain(line, rest, "a merge was refused")
		return
	}
	if t.events == before {
		t.recordWait()
	}
	b.out.Looked[t.issue] = t.next
}

// withoutTrain moves the waves that have landed from the suspects to those whose proofs the rest must pass.
func (b *board) withoutTrain(line store.Line) store.Line {
	for _, issue := range slices.Concat(contract.Issues(line.Train.Cars), line.Suspects) {
		c := b.turn(issue).c
		if c != nil && c.Phase == contract.Review {
			continue
		}
		if i := slices.Index(line.Suspects, issue); 0 <= i && i < line.Failing {
			line.Failing--
		}
		line.Suspects = without(line.Suspects, []int{issue})
		if c != nil && c.Phase == contract.Landed && !slices.Contains(line.Landed, issue) {
			line.Landed, line.Proofs = append(slices.Clone(line.Landed), issue), union(line.Proofs, c.TrainProofs())
		}
	}
	line.Train = store.Train{}
	return line
}

// stopTrain leaves the rest to be proved anew. The waves that have landed stay unverified until that arrives,
// but for a first one whose own head is the tree that landed.
func (b *board) stopTrain(line store.Line, rest []*turn, reason string) {
	car := line.Train.Cars[0]
	first := b.turn(car.Issue)
	same, known := first.landedAs(car.Head)
	if !known {
		return
	}
	if same && first.sound() {
		first.apply(wave.Arrive{Ride: contract.Ride{Waves: []int{car.Issue}, Commit: car.Head, Arrived: true}}, "")
	}
	if len(line.Suspects) == 0 {
		line.Suspects = contract.Issues(line.Train.Cars)
	}
	b.setLine(b.withoutTrain(line), "it stops, since "+reason)
	for _, t := range rest {
		t.advance()
	}
}

// arrive records that the base has come to hold the proved tree.
func (b *board) arrive(line store.Line) {
	train := line.Train
	ride := contract.Ride{Commit: train.Commit, Arrived: true}
	var proved []*turn
	passed := line.Proofs
	for _, issue := range slices.Concat(line.Landed, contract.Issues(train.Cars)) {
		t := b.turn(issue)
		if !t.sound() || t.c.Phase != contract.Landed {
			continue
		}
		if landing := t.c.Wave().Landing; landing != nil && landing.Train != nil && !landing.Train.Arrived {
			proved, ride.Waves, passed = append(proved, t), append(ride.Waves, issue), union(passed, t.c.Proofs())
		}
	}
	for _, t := range proved {
		t.apply(wave.Arrive{Ride: ride}, "")
	}
	for _, red := range slices.Clone(b.out.Update.State.Baselines) {
		if red.Red && red.Branch == line.Base && len(without(red.Proofs, passed)) == 0 {
			red.Red, red.Commit, red.At = false, b.Refs.Branch(line.Base), b.Now
			b.out.Update.State.SetBaseline(red)
		}
	}
	b.setLine(b.withoutTrain(line), voice.Subjects(contract.Issues(train.Cars))+" landed")
}
