package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

// rule looks at one side of a wave. It reports whether the rules after it are to be left out: it has
// applied an event, stalled, or found that they do not apply.
type rule func(t *turn) (stop bool)

// openRules are tried in this order, and from the top again after each event.
func openRules() []rule {
	return []rule{
		issueDeleted,
		reopenForAdmission,
		workLanded,
		pullDropped,
		baseRecovered,
		baseMoved,
		noteReviews,
		budgetSpent,
		watchAttempt,
		review,
	}
}

// planRules are for a wave that is being planned, or has been split.
func planRules() []rule {
	return []rule{issueDeleted, issueClosed, budgetSpent, watchAttempt, openChildren}
}

func finishedRules() []rule { return []rule{lateReport, closeIssue} }

// maxEvents bounds what one look does to one wave.
const maxEvents = 40

// advance moves a wave as far as the facts allow, and records what it then waits for.
func (t *turn) advance() {
	for t.sound() && t.events < maxEvents {
		before, rules := t.events, openRules()
		if !t.isOpen() {
			rules = finishedRules()
		} else if !t.c.Builds() {
			rules = planRules()
		}
		t.waiting, t.stalled, t.next, t.ready = contract.Wait{}, false, Next{}, nil
		for _, rule := range rules {
			if rule(t) {
				break
			}
		}
		if t.events == before {
			break
		}
	}
	if t.sound() && t.c.Phase.HoldsLocks() && !t.stalled {
		t.recordWait()
	}
	t.looked, t.out.Looked[t.issue] = true, t.next
}

// wait notes what a wave waits for. Like a rule, it returns true to stop.
func (t *turn) wait(w contract.Wait) bool {
	if stored := t.c.Wave().Wait; stored != nil && stored.SameCause(w) {
		w.Until = stored.Until
	}
	t.waiting = w
	t.passed(w.Until)
	return true
}

// recordWait writes a wait only when its cause changes, so that a wave that goes on waiting costs no commit.
func (t *turn) recordWait() {
	var stored contract.Wait
	if t.c.Wave().Wait != nil {
		stored = *t.c.Wave().Wait
	}
	if !stored.SameCause(t.waiting) {
		t.apply(wave.Wait{For: t.waiting}, "it now waits for: "+cmp.Or(string(t.waiting.Kind), "nothing"))
	}
}

func issueDeleted(t *turn) bool {
	issue, known := t.ownIssue()
	if known && issue.Deleted {
		t.cancel("issue:deleted", "its issue was deleted")
	}
	return !known || issue.Deleted
}

func reopenForAdmission(t *turn) bool {
	previous, issue := t.c.Wave().Previous(), t.Issues[t.issue]
	if previous.Reopen && !issue.Open && issue.Closed.Equal(previous.Closed) {
		t.effect(Effect{EffectID: EffectID{Action: ReopenIssue}})
	}
	return false
}

// pullDropped blocks a wave whose pull request was closed unmerged while its work was under way, unless another has replaced it.
func pullDropped(t *turn) bool {
	pulls := t.Pulls[t.issue]
	since, underWay := underWaySince(t.c)
	if !underWay || wave.OwnPull(t.Refs, t.c, pulls).Number > 0 {
		return false
	}
	for _, p := range pulls {
		if wave.FromBranch(p, t.issue) && !p.Merged && p.Closed.Unix() >= since.Unix() && !slices.Contains(t.c.Wave().Dropped, p.Number) {
			detail := fmt.Sprintf("Its pull request #%d was closed without being merged.", p.Number)
			t.callOff("the wave was blocked")
			t.apply(wave.Block{Block: contract.Block{Reason: contract.PullClosed, Detail: detail}, Pull: p.Number}, contract.PullClosed)
			return true
		}
	}
	return false
}

// underWaySince is when a wave's present run of work began. A wait in the queue for a further attempt is part of that.
// A person who sends the wave there begins a new run, and so overrides what was closed before.
func underWaySince(c *contract.Contract) (since time.Time, underWay bool) {
	since, underWay = c.Since().At, c.Phase.HoldsLocks()
	for i, point := range slices.Backward(c.Checkpoints) {
		before := c.Checkpoints[max(0, i-1)].Phase
		requeued := point.Phase == contract.Queued && (before.HoldsLocks() || before == contract.Blocked)
		if !requeued && !point.Phase.HoldsLocks() {
			break
		}
		since, underWay = point.At, true
		if requeued && strings.HasPrefix(point.Evidence, "user:") {
			break
		}
	}
	return since, underWay
}

// baseRecovered notes that a red base passes its proofs again, once a later attempt has run them.
func baseRecovered(t *turn) bool {
	state, last := t.out.Update.State, t.c.Wave().Last()
	i := slices.IndexFunc(state.Baselines, func(b store.Baseline) bool { return b.Red && b.Branch == wave.Base(t.Refs, t.c) })
	if last == nil || i < 0 || last.Started.Before(state.Baselines[i].At) {
		return false
	}
	red := state.Baselines[i]
	failed, missing, known := t.proofsOn(last.BaseCommit, red.Proofs)
	if known && len(failed)+len(missing) == 0 {
		state.SetBaseline(store.Baseline{Branch: red.Branch, Commit: last.BaseCommit, Issue: t.issue, Proofs: red.Proofs, At: t.Now})
		t.step("note", red.Branch, "the base passes its proofs again")
	}
	return !known
}

// baseMoved gives a wave that a red base has blocked another try on the next commit.
func baseMoved(t *turn) bool {
	const reason = "the base has moved"
	block, head := t.c.Wave().Block, wave.BaseHead(t.Refs, t.c)
	if t.c.Phase != contract.Blocked || block == nil || block.Reason != contract.BaselineFailed || block.Commit == head {
		return false
	}
	t.apply(wave.Requeue{Evidence: "commit:" + head, Reason: reason}, reason)
	return true
}
