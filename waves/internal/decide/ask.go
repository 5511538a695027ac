package decide

import (
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/history"
	"landfall/waves/internal/wave"
)

// Ask is the kind of a Question, and names the field of Answers that it is for.
type Ask int

// The kinds of question, in the order in which they are to be answered.
const (
	AskDraft Ask = iota
	AskIssue
	AskTimeline
	AskRuns
	AskLog
	AskWholeLog
	AskRefs
	AskPulls
	AskAhead
	AskStatuses
	AskVerdict
	AskFreshVerdict
	AskWork
	AskReviews
	AskChecks
	AskCheckLog
	AskMergeRules
	AskCI
	AskConflicts
	AskTrain
	AskSameTree
	AskPlan
	AskProposal
	AskChildren
)

// Question asks for a fact that a decision lacks.
type Question struct {
	Ask   Ask
	Issue int
	// Wave is the wave as the decision has it so far, where the answer depends on that.
	Wave *contract.Contract

	Attempt int         // AskLog, AskWholeLog, AskTrain
	Since   time.Time   // AskRuns
	SHA     string      // AskStatuses, AskChecks, AskSameTree
	Done    bool        // AskWork
	Order   Order       // AskDraft, AskProposal
	Notes   string      // AskPlan
	Pull    int         // AskReviews
	Check   forge.Check // AskCheckLog
	Other   string      // AskSameTree
}

// skew is how far the forge's clock may be from ours.
const skew = 10 * time.Minute

func (b *board) ask(q Question) {
	if b.Unknown[q.Issue] == nil {
		b.out.Questions = append(b.out.Questions, q)
	}
}

func (t *turn) knows(known bool, q Question) bool {
	if !known {
		q.Issue, q.Wave = t.issue, t.c
		t.ask(q)
		t.stalled = true
	}
	return known
}

// Each of these returns a fact and whether it is known. If it is not, it is asked for, and the turn stalls.

func (t *turn) ownIssue() (Issue, bool) {
	issue, known := t.Issues[t.issue]
	return issue, t.knows(known, Question{Ask: AskIssue})
}

func (t *turn) timeline() ([]forge.TimelineEvent, bool) {
	events, known := t.Timelines[t.issue]
	return events, t.knows(known, Question{Ask: AskTimeline})
}

func (t *turn) currentRefs() bool { return t.knows(t.RefsCurrent, Question{Ask: AskRefs}) }

func (t *turn) pulls() ([]forge.Pull, bool) {
	pulls, known := t.Pulls[t.issue]
	return pulls, t.knows(known, Question{Ask: AskPulls})
}

func (t *turn) log(attempt int) (Log, bool) {
	log, known := t.Logs[AttemptID{t.issue, attempt}]
	return log, t.knows(known, Question{Ask: AskLog, Attempt: attempt})
}

// logIfReadable does not stall where the log cannot be read, and is then empty.
func (t *turn) logIfReadable(attempt int) Log {
	log, known := t.Logs[AttemptID{t.issue, attempt}]
	if !known {
		t.ask(Question{Ask: AskLog, Issue: t.issue, Wave: t.c, Attempt: attempt})
	}
	return log
}

func (t *turn) wholeLog(attempt int) (Log, bool) {
	log := t.Logs[AttemptID{t.issue, attempt}]
	return log, t.knows(log.Whole, Question{Ask: AskWholeLog, Attempt: attempt})
}

func (t *turn) runsSince(since time.Time) bool {
	since = since.Add(-skew)
	return t.knows(!t.RunsSince.IsZero() && !since.Before(t.RunsSince), Question{Ask: AskRuns, Since: since})
}

func (t *turn) work(done bool) (history.Work, bool) {
	work, known := t.Work[WorkID{t.issue, done}]
	return work, t.knows(known, Question{Ask: AskWork, Done: done})
}

func (t *turn) ahead() ([]forge.Commit, bool) {
	commits, known := t.Ahead[t.issue]
	return commits, t.knows(known, Question{Ask: AskAhead})
}

func (t *turn) statuses(sha string) ([]forge.Status, bool) {
	statuses, known := t.Statuses[sha]
	return statuses, t.knows(known, Question{Ask: AskStatuses, SHA: sha})
}

func (t *turn) verdict() (Verdict, bool) {
	verdict, known := t.Verdicts[t.issue]
	return verdict, t.knows(known, Question{Ask: AskVerdict})
}

func (t *turn) draft(order Order) (Draft, bool) {
	draft, known := t.Drafts[t.issue]
	return draft, t.knows(known, Question{Ask: AskDraft, Order: order})
}

// reviews has none for a wave with no pull request.
func (t *turn) reviews(pull forge.Pull) ([]Review, bool) {
	reviews, known := t.Reviews[t.issue]
	return reviews, t.knows(known || pull.Number == 0, Question{Ask: AskReviews, Pull: pull.Number})
}

func (t *turn) checks(sha string) ([]forge.Check, bool) {
	checks, known := t.Checks[sha]
	return checks, t.knows(known, Question{Ask: AskChecks, SHA: sha})
}

func (t *turn) checkLog(sha string, check forge.Check) (string, bool) {
	log, known := t.CheckLogs[CheckID{sha, check.Context}]
	return log, t.knows(known, Question{Ask: AskCheckLog, SHA: sha, Check: check})
}

func (t *turn) mergeRules() (forge.MergeRules, bool) {
	rules, known := t.MergeRules[wave.Base(t.Refs, t.c)]
	return rules, t.knows(known, Question{Ask: AskMergeRules})
}

func (t *turn) ci() (CI, bool) {
	ci, known := t.CI[t.issue]
	return ci, t.knows(known, Question{Ask: AskCI})
}

func (t *turn) conflicts() ([]string, bool) {
	files, known := t.Conflicts[t.issue]
	return files, t.knows(known, Question{Ask: AskConflicts})
}

func (t *turn) mergedCars(attempt int) ([]contract.Car, bool) {
	cars, known := t.Trains[t.issue]
	return cars, t.knows(known, Question{Ask: AskTrain, Attempt: attempt})
}

func (t *turn) sameTree(sha, other string) (same, known bool) {
	same, known = t.SameTree[[2]string{sha, other}]
	return same || sha == other, t.knows(known || sha == other, Question{Ask: AskSameTree, SHA: sha, Other: other})
}

func (t *turn) checkedPlan(notes string) (CheckedPlan, bool) {
	plan, known := t.Plans[t.issue]
	return plan, t.knows(known, Question{Ask: AskPlan, Notes: notes})
}

func (t *turn) proposal(order Order) (Proposal, bool) {
	proposal, known := t.Proposals[t.issue]
	return proposal, t.knows(known, Question{Ask: AskProposal, Order: order})
}

func (t *turn) children() (map[int]Draft, bool) {
	children, known := t.Children[t.issue]
	return children, t.knows(known, Question{Ask: AskChildren})
}
