package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/wave"
)

const (
	// ciStarts is how long CI takes to show on a head that has started it.
	ciStarts = 10 * time.Second
	// checkAppears is how long a check that is expected, and not required, has to appear.
	checkAppears = time.Minute
	// checksEnd is how long checks may run before a person is told.
	checksEnd = time.Hour

	// StartCISubject is that of the empty commit by which the bot starts CI.
	StartCISubject = "Start CI on the finished work"
)

// headSince is when CI could first have started on a head.
func (t *turn) headSince(work candidate) (since time.Time, known bool) {
	statuses, known := t.statuses(work.head)
	return t.judgedAt(work, statuses), known
}

// judgedAt goes by the first status of the scope among some of the head's.
func (t *turn) judgedAt(work candidate, statuses []forge.Status) time.Time {
	judged := t.Now
	if first := slices.IndexFunc(statuses, func(s forge.Status) bool { return s.Context == guard.Context }); first >= 0 {
		judged = statuses[first].Created
	}
	return slices.MaxFunc([]time.Time{judged, work.pull.Created, t.c.Since().At}, time.Time.Compare)
}

// reportedChecks leaves out the cancelled runs, which say nothing and have to be started again.
func (t *turn) reportedChecks(sha string) []forge.Check {
	return slices.DeleteFunc(slices.Clone(t.Checks[sha]), func(c forge.Check) bool { return c.Cancelled })
}

// lacking is the checks that a head should have by now.
type lacking struct {
	required, optional []string
	// within is how long those that are not required may take to appear.
	within time.Duration
}

func (l lacking) any() bool { return len(l.required) > 0 || l.within > 0 }

func (t *turn) lackingChecks(work candidate) (l lacking, known bool) {
	checks, checksKnown := t.foreignChecks(work.head)
	rules, rulesKnown := t.mergeRules()
	ci, ciKnown := t.ci()
	if !checksKnown || !rulesKnown || !ciKnown {
		return l, false
	}
	reported := t.reportedChecks(work.head)
	_, absent := rules.Unmet(reported)
	l.required = slices.DeleteFunc(absent, func(pattern string) bool { return strings.HasPrefix(pattern, ownContexts) })
	l.optional = slices.DeleteFunc(slices.Concat(t.c.Wave().Checks, names(checks)), func(name string) bool {
		return slices.Contains(names(reported), name) || t.Config.Waves.Ignores(name) || slices.Contains(ci.Own, name)
	})
	l.optional = slices.Compact(slices.Sorted(slices.Values(l.optional)))
	if len(l.optional) > 0 {
		l.within = checkAppears
	}
	if len(checks) > 0 || l.any() {
		return l, true
	}
	onBase, baseKnown := t.foreignChecks(work.base)
	switch {
	case ci.ByJob:
	case ci.Declared:
		l.within = checkAppears
	case len(onBase) > 0: // of a CI outside the forge, or only for the base
		l.within = ciStarts
	}
	return l, baseKnown
}

func startsCI(c forge.Commit) bool { return c.Subject() == StartCISubject }

func ranInJob(a contract.Attempt) bool { return a.Workflow != "" }

// leftByWorker reports whether the head is as an attempt left it. If that ran in a job, its push has started nothing.
func (t *turn) leftByWorker(work candidate) bool {
	return work.head == t.c.Wave().Head && !startsCI(work.ahead[len(work.ahead)-1])
}

// ciStarted starts CI, once, on a head where a job's push has not, or where its run was cancelled.
func ciStarted(t *turn, work candidate) bool {
	cancelled := slices.ContainsFunc(t.Checks[work.head], func(c forge.Check) bool { return c.Cancelled })
	restart := cancelled && t.correctable() && !startsCI(work.ahead[len(work.ahead)-1])
	// Any attempt may have left the head: those after it can find the work done.
	unstarted := slices.ContainsFunc(t.c.Wave().Attempts, ranInJob) && t.leftByWorker(work) && !t.askedToMerge(work)
	if !restart && !unstarted || t.c.Wave().Running() != nil {
		return false
	}
	lack, known := t.lackingChecks(work)
	switch {
	case !known:
		return true
	case t.CI[t.issue].ByJob || len(lack.required) == 0 && lack.within < checkAppears:
		return false
	}
	since, known := t.headSince(work)
	switch {
	case !known:
		return true
	case !t.passed(since.Add(ciStarts)):
		return t.awaitCheckStart(work, lack, since.Add(ciStarts))
	}
	result, tried := t.make(Effect{EffectID: EffectID{Action: StartCI, Head: work.head}})
	return !tried || result.Outcome == Made
}

func (t *turn) awaitCheckStart(work candidate, lack lacking, until time.Time) bool {
	t.poll()
	wait := contract.Wait{
		Kind: contract.ForCheckStart, Until: until, Head: work.head, Current: t.landsNext(work),
		Checks: slices.Concat(lack.required, lack.optional),
	}
	// The same wait may have begun with an earlier deadline.
	if stored := t.c.Wave().Wait; stored != nil && stored.SameCause(wait) && !t.Now.Before(stored.Until) {
		t.apply(wave.Wait{For: wait}, "its checks have yet to appear")
	}
	t.waiting = wait
	return true
}

// checksEnded stops a head on which a check runs, or was cancelled with no other run of that name. By now the bot has
// started that one again, if it may.
func checksEnded(t *turn, work candidate) (stop bool) {
	checks, known := t.foreignChecks(work.head, forge.Pending, forge.Failure)
	if running := inState(checks, forge.Pending); !known || len(running) > 0 {
		return !known || t.awaitChecks(work, contract.Wait{Head: work.head, Checks: names(running)})
	}
	cancelled := except(checks, namesakes(checks, t.reportedChecks(work.head)))
	if len(cancelled) == 0 {
		return false
	}
	t.poll()
	return t.wait(contract.Wait{Kind: contract.ForRedCheck, Who: responsible(t.c), Head: work.head, Checks: names(cancelled)})
}

// checksPass stops a head on which a check runs, or has yet to appear.
func checksPass(t *turn, work candidate) (stop bool) {
	lack, known := t.lackingChecks(work)
	if !known || checksEnded(t, work) {
		return true
	}
	if !lack.any() {
		return false
	}
	since, known := t.headSince(work)
	ci, last := t.CI[t.issue], t.c.Wave().Last()
	switch {
	case !known:
		return true
	case len(lack.required) == 0:
		return !t.passed(since.Add(lack.within)) && t.awaitCheckStart(work, lack, since.Add(lack.within))
	case ci.ByJob && ci.Declared && last != nil && ranInJob(*last) && t.leftByWorker(work):
		return t.cannotLand(fmt.Sprintf("The base requires the check %s, and a job's token cannot start it. Run the bot with a token of "+
			"its own, or push an empty commit to %s.", markdown.Codes(lack.required), markdown.Code(contract.Branch(t.issue))))
	case t.passed(since.Add(patience)):
		return t.cannotLand(fmt.Sprintf("The base requires the check %s, which has not reported on %s in %s. See that it runs for "+
			"pull requests, and that the protection spells its name right.",
			markdown.Codes(lack.required), markdown.Code(forge.Short(work.head)), voice.Duration(patience)))
	}
	return t.awaitCheckStart(work, lack, since.Add(patience))
}

// watchLateChecks keeps looking at a new head, for a check that nothing had announced.
func (t *turn) watchLateChecks(work candidate) {
	statuses, _ := t.newestStatuses(work.head)
	if !t.passed(t.judgedAt(work, statuses).Add(patience)) {
		t.poll()
	}
}

func (t *turn) awaitChecks(work candidate, wait contract.Wait) bool {
	wait.Kind, wait.Who, wait.Until = contract.ForChecks, responsible(t.c), t.Now.Add(checksEnd)
	wait.Current = wait.Head == work.head && t.landsNext(work)
	if stored := t.c.Wave().Wait; stored != nil && stored.Kind == wait.Kind && stored.Head == wait.Head {
		wait.Until = stored.Until
	}
	return t.noteChecks(work) || t.wait(wait)
}

// landsNext reports whether a wave lands by itself as soon as its checks pass.
func (t *turn) landsNext(work candidate) bool {
	return t.Config.Waves.Land == config.LandAuto && work.current && !t.ridesTrain()
}
