package decide

import (
	"fmt"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/wave"
)

const ownContexts = "landfall/"

// IsOwnStatus reports whether a check is one of Landfall's statuses, such as a proof's.
func IsOwnStatus(c forge.Check) bool { return strings.HasPrefix(c.Context, ownContexts) }

// heededChecks lists a commit's checks but for the bot's own statuses, and those that the config ignores.
func (t *turn) heededChecks(sha string) ([]forge.Check, bool) {
	checks, known := t.checks(sha)
	return slices.DeleteFunc(slices.Clone(checks), func(c forge.Check) bool {
		return IsOwnStatus(c) || t.Config.Waves.Ignores(c.Name) || t.Config.Waves.Ignores(c.Context)
	}), known
}

// foreignChecks lists those of a commit's checks that say something of the work: all, or those in some states.
// If there are any, it takes a reading of the workflows to tell them from the bot's own jobs and the routes'.
func (t *turn) foreignChecks(sha string, states ...forge.State) ([]forge.Check, bool) {
	checks, known := t.heededChecks(sha)
	checks = slices.DeleteFunc(checks, func(c forge.Check) bool { return len(states) > 0 && !slices.Contains(states, c.State) })
	if len(checks) == 0 {
		return nil, known
	}
	ci, known := t.ci()
	return slices.DeleteFunc(checks, func(c forge.Check) bool { return slices.Contains(ci.Own, c.Name) }), known
}

func inState(checks []forge.Check, state forge.State) []forge.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c forge.Check) bool { return c.State != state || c.Cancelled })
}

func names(checks []forge.Check) []string {
	var all []string
	for _, c := range checks {
		all = append(all, markdown.Clip(c.Name, 200))
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// namesakes lists those of some checks that have the name of one of the others.
func namesakes(checks, others []forge.Check) []forge.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c forge.Check) bool {
		return !slices.ContainsFunc(others, func(other forge.Check) bool { return other.Name == c.Name })
	})
}

func except(checks, others []forge.Check) []forge.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c forge.Check) bool { return slices.Contains(others, c) })
}

// noteChecks records the checks on a head that is about to be replaced. It reports whether they are unknown.
func (t *turn) noteChecks(work candidate) (stalled bool) {
	checks, known := t.heededChecks(work.head)
	news := slices.DeleteFunc(names(checks), func(name string) bool { return slices.Contains(t.c.Wave().Checks, name) })
	if known && len(news) > 0 {
		t.apply(wave.SawChecks{Names: news}, "they are expected on its next head")
	}
	return !known
}

// noRedCheck sends back work that fails a check which its base does not.
func noRedCheck(t *turn, work candidate) bool {
	checks, known := t.foreignChecks(work.head, forge.Failure, forge.Pending)
	red := inState(checks, forge.Failure)
	if len(inState(checks, forge.Pending)) > 0 {
		t.poll()
	}
	if !known || len(red) == 0 {
		return !known
	}
	t.poll()
	onTip, tipKnown := t.foreignChecks(work.base)
	onFork, forkKnown := t.foreignChecks(forkPoint(work))
	rules, rulesKnown := t.mergeRules()
	if !tipKnown || !forkKnown || !rulesKnown {
		return true
	}
	shared := namesakes(red, inState(onTip, forge.Failure))
	red = except(red, shared)
	untold, inherited := namesakes(red, inState(onTip, forge.Pending)), namesakes(red, inState(onFork, forge.Failure))
	required := slices.DeleteFunc(shared, func(c forge.Check) bool { return !rules.Requires(c) })
	switch own := except(except(red, untold), inherited); {
	case len(own) > 0:
		return t.failChecks(work, own)
	case len(untold) > 0: // the base has yet to say whose fault they are
		return t.awaitChecks(work, contract.Wait{Head: work.base, Checks: names(untold)})
	case len(inherited) > 0: // the base has been mended since
		return t.c.Wave().Running() != nil && t.wait(contract.Wait{Kind: contract.ForProofRun}) || t.catchUp(work)
	case len(required) > 0:
		return t.wait(contract.Wait{Kind: contract.ForBase, Who: responsible(t.c), Checks: names(required)})
	}
	return false
}

// forkPoint is the newest commit of the base that a head contains.
func forkPoint(work candidate) string {
	for _, commit := range slices.Backward(work.ahead) {
		for _, parent := range commit.Parents {
			if !slices.ContainsFunc(work.ahead, func(c forge.Commit) bool { return c.SHA == parent }) {
				return parent
			}
		}
	}
	return work.base
}

func (t *turn) failChecks(work candidate, red []forge.Check) bool {
	const mostLogs = 4
	if !t.correctable() {
		return t.wait(contract.Wait{Kind: contract.ForRedCheck, Who: responsible(t.c), Head: work.head, Checks: names(red)})
	}
	var output strings.Builder
	for _, check := range red[:min(len(red), mostLogs)] {
		log, _ := t.checkLog(work.head, check)
		fmt.Fprintf(&output, "%s\n\n", strings.TrimSpace(check.Name+": "+markdown.Clip(check.Description, 1000)+"\n"+log))
	}
	reason := "these checks failed: " + strings.Join(names(red), ", ")
	return t.stalled || t.correct(work, ending{reason: reason, output: strings.TrimSpace(output.String())})
}
