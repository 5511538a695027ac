package decide

import (
	"slices"
	"strings"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/wave"
)

const (
	// shortestPoll and longestPoll bound the pause between two looks at a wave that waits to be merged.
	shortestPoll = 2 * time.Second
	longestPoll  = 10 * time.Minute
	// patience is how long the forge may put off a merge, an update or a required check before a person is asked.
	patience = 10 * time.Minute
)

// candidate is a finished wave's branch, as it stands against its base.
type candidate struct {
	head, base string
	// ahead holds the commits that head has and base has not, oldest first.
	ahead []forge.Commit
	// pull is zero where the token may open none.
	pull forge.Pull
	// unproved are the proofs that have not run on head.
	unproved []string
	// current says that head contains base.
	current bool
}

// gate stands between finished work and its base. Like a rule it returns true to stop, and false lets the work through.
type gate func(t *turn, work candidate) (stop bool)

// gates are passed in this order, and the first that stops the work sends it back or names its wait.
func gates() []gate {
	return []gate{
		hasPull, noNewReviews, withinScope, mergesCleanly, noRedCheck, described,
		ciStarted, noRejection, botMayMerge, revisionMade, notHeld, notDraft, canLand, approved,
	}
}

// review takes finished work one step towards its base, or finds what it waits for.
func review(t *turn) bool {
	if t.c.Phase != contract.Review {
		return false
	}
	work := candidate{
		head: t.Refs.Branch(contract.Branch(t.issue)), base: wave.BaseHead(t.Refs, t.c),
		pull: wave.OwnPull(t.Refs, t.c, t.Pulls[t.issue]),
	}
	if work.head == "" || work.head != wave.Tip(t.Refs, t.c) {
		return t.awaitCommits()
	}
	ahead, known := t.ahead()
	if !known {
		return true
	}
	if len(ahead) == 0 {
		return t.awaitCommits()
	}
	work.ahead = ahead
	work.current = slices.ContainsFunc(ahead, func(c forge.Commit) bool { return slices.Contains(c.Parents, work.base) })
	statuses, proofsKnown := t.newestStatuses(work.head)
	failed, unproved := sortProofs(statuses, t.c.Proofs())
	_, verdictKnown := t.verdict()
	work.unproved = unproved
	switch {
	case !proofsKnown || !verdictKnown:
		return true
	case len(failed) > 0:
		return t.failProofs(failed)
	}
	for _, gate := range gates() {
		if !gate(t, work) {
			continue
		}
		if _, read := t.Checks[work.head]; read && !t.stalled && t.waiting.Kind != "" {
			t.noteChecks(work) // a person may replace the head while it waits
		}
		return true
	}
	t.poll()
	return t.autoLand(work)
}

func hasPull(t *turn, work candidate) bool {
	if work.pull.Number > 0 {
		return false
	}
	_, tried := t.make(Effect{EffectID: EffectID{Action: OpenPull, Head: work.head}, Unproved: work.unproved})
	if tried {
		t.poll() // the refusal may not last
	}
	return !tried
}

// correctable reports whether a machine built the wave, and so can be sent to mend it. A person is told instead.
func (t *turn) correctable() bool {
	build := t.c.Wave().LastBuild()
	return build != nil && !build.ByPerson()
}

// withinScope sends back only what the worker left. An agent is not to undo what a person has pushed since.
func withinScope(t *turn, work candidate) bool {
	verdict := t.Verdicts[t.issue]
	if verdict.OK {
		return false
	}
	paths := slices.Concat(verdict.Outside, verdict.Protected)
	if t.correctable() && work.head == t.c.Wave().Head && len(paths) > 0 {
		const mostPaths = 100
		paths = paths[:min(len(paths), mostPaths)]
		output := "These files must be as they are on the base:\n" + strings.Join(paths, "\n")
		return t.correct(work, ending{reason: leavesScope(paths), output: output, paths: paths})
	}
	return t.wait(contract.Wait{Kind: contract.ForScope, Who: responsible(t.c)})
}

// mergesCleanly looks for a conflict where the forge hints at one, or has had no time to.
func mergesCleanly(t *turn, work candidate) bool {
	doubted := work.pull.Mergeable == forge.MergeDoubtful && !work.pull.Draft || work.pull.Mergeable == forge.MergeConflicts
	// With land: auto the forge's own merge tells, and for certain.
	if work.current || t.Config.Waves.Land == config.LandAuto || !t.correctable() || !doubted && !t.Look[t.issue].Base {
		return false
	}
	files, known := t.conflicts()
	return !known || len(files) > 0 && t.failConflict(work)
}

func (t *turn) failConflict(work candidate) bool {
	files, known := t.conflicts()
	if !known {
		return true
	}
	base := wave.Base(t.Refs, t.c)
	if len(files) == 0 {
		return t.correct(work, ending{reason: "its branch conflicts with " + base + ": merge that into it"})
	}
	reason := "its branch conflicts with " + base + " in " + somePaths(files) + ": merge that into it"
	return t.correct(work, ending{reason: reason, output: "These files conflict:\n" + strings.Join(files, "\n")})
}

// correct spends an attempt on a fault in finished work.
func (t *turn) correct(work candidate, e ending) bool {
	_, known := t.ahead()
	if t.noteChecks(work) || !known {
		return true
	}
	e.ofWork = true
	return t.fail(e)
}

// described has the pull request tell of the last build. A failure to is owed, and keeps the wave from landing untold.
func described(t *turn, work candidate) bool {
	build, told := t.c.Wave().LastBuild(), wave.Described(work.pull)
	if work.pull.Number == 0 || build == nil || told.Attempt >= build.Number || !told.Ours && len(wave.Untold(t.c, told)) == 0 {
		return false
	}
	_, tried := t.make(Effect{EffectID: EffectID{Action: Describe, Head: work.head}, Pull: work.pull, Unproved: work.unproved})
	return !tried
}

func botMayMerge(t *turn, work candidate) bool {
	if t.Config.Waves.Land == config.LandAuto && (work.pull.Number == 0 || work.pull.Base == wave.Base(t.Refs, t.c)) {
		return false
	}
	if work.pull.Number == 0 || !t.correctable() {
		return t.wait(t.mergeWait(work))
	}
	// A person is asked once the checks have had their say, since a red one would send the work back.
	checked := checksPass
	if t.askedToMerge(work) {
		checked = checksEnded
	}
	if checked(t, work) {
		return true
	}
	t.watchLateChecks(work)
	return t.wait(t.mergeWait(work))
}

func (t *turn) mergeWait(work candidate) contract.Wait {
	return contract.Wait{Kind: contract.ForMerge, Who: responsible(t.c), Pull: work.pull.Number, Head: work.head}
}

// askedToMerge reports whether a person has been asked to merge this very head. The checks that were
// expected on it have then had their time, and it is not worked out again which those are.
func (t *turn) askedToMerge(work candidate) bool {
	stored := t.c.Wave().Wait
	return stored != nil && stored.SameCause(t.mergeWait(work))
}

func notHeld(t *turn, _ candidate) bool { return t.c.Wave().Held && t.wait(heldWait(t.c)) }

func notDraft(t *turn, work candidate) bool {
	return work.pull.Draft && t.wait(contract.Wait{Kind: contract.ForReady, Who: responsible(t.c), Pull: work.pull.Number})
}

// make is effect for a write whose result the rule needs. Until that is in, the wave's wait stays as it is.
func (t *turn) make(e Effect) (result Result, tried bool) {
	result, tried = t.effect(e)
	t.stalled = t.stalled || !tried
	return result, tried
}

// poll keeps an eye on what no listing shows, such as a commit status or a branch's protection. Each
// look costs about ten requests, so they grow rarer the longer the wave has waited.
func (t *turn) poll() {
	t.next.OnChecks = true
	t.passed(t.Now.Add(min(max(t.Now.Sub(t.c.Since().At)/2, shortestPoll), longestPoll)))
}

func (t *turn) failProofs(failed []string) bool {
	log, known := t.wholeLog(t.c.Wave().LastNumber())
	if !known {
		return true
	}
	log.End = log.FailedProof
	return t.fail(ending{reason: "these proofs failed: " + strings.Join(failed, ", "), log: log.Report, ofWork: true})
}

func (t *turn) awaitCommits() bool {
	if pull := t.awaitedPull(t.Pulls[t.issue]); pull > 0 {
		return t.wait(contract.Wait{Kind: contract.ForMerge, Who: responsible(t.c), Pull: pull})
	}
	if last := t.c.Wave().Last(); last == nil || last.ByPerson() {
		return t.wait(contract.Wait{Kind: contract.ForCommits, Who: responsible(t.c)})
	}
	deadline := t.c.Since().At.Add(t.Config.Waves.IdleTimeout)
	if t.passed(deadline) {
		return t.fail(ending{reason: "the worker finished and pushed no commit"})
	}
	return t.wait(contract.Wait{Kind: contract.ForCommits, Until: deadline})
}
