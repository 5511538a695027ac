package attempt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/internal/markdown"
	"landfall/waves/internal/agent"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/scope"
	"landfall/waves/internal/workerlog"
	"landfall/waves/internal/workspace"
)

// briefRest is how long a pool rests after a bare 429.
const briefRest = 3 * time.Minute

// endingOf says whether a turn ends the attempt, whatever its work is like.
func (b *builder) endingOf(outcome agent.Outcome, p budgets) (ending workerlog.Entry, ends bool) {
	if outcome.Ending == agent.Stopped {
		return b.interrupted(), true
	}
	if b.plans() { // it has no scope to widen
		outcome.Result.Paths = nil
	}
	return turnEnding(outcome, p, b.outside, time.Now())
}

func turnEnding(outcome agent.Outcome, p budgets, outside workspace.Judge, now time.Time) (ending workerlog.Entry, ends bool) {
	question := workerlog.Entry{Kind: workerlog.Ask, Notes: outcome.Result.Question, Paths: wanted(outcome.Result.Paths, outside)}
	limit := workerlog.Entry{Kind: workerlog.NoCapacity, Notes: outcome.Reason, Until: outcome.ResetsAt}
	switch {
	case outcome.Ending == agent.OutOfService:
		return workerlog.Entry{Kind: workerlog.Unusable, Notes: outcome.Reason}, true
	case outcome.Ending == agent.RateLimit, outcome.Ending == agent.UsageLimit:
		// With a time that has passed, the next attempt would meet the limit at once, and so on without end.
		if !limit.Until.After(now) && (outcome.Ending == agent.RateLimit || !limit.Until.IsZero()) {
			limit.Until = now.Add(briefRest)
		}
		return limit, true
	case question.Notes != "" || len(question.Paths) > 0:
		return question, true
	case outcome.Ending == agent.BudgetReached:
		return p.reached(), true
	case outcome.Ending != agent.Done:
		return workerlog.Entry{Kind: workerlog.Fail, Notes: paragraphs("The agent failed: "+outcome.Reason, outcome.Text)}, true
	}
	return ending, false
}

// wanted leaves out of the paths that an agent asks for those that it has, and what is no path in the repository.
func wanted(asked []string, outside workspace.Judge) []string {
	var paths []string
	for _, typed := range asked {
		path, err := scope.Clean(typed)
		sample := path
		if strings.HasSuffix(path, "/") {
			sample += "any"
		}
		if err == nil && len(outside([]string{sample})) > 0 && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// mustChange reports whether the running attempt is there to correct the one before, with no word of a writer's since.
func mustChange(w *contract.Wave) bool {
	if w.Correction == nil || w.Correction.Attempt != w.LastNumber()-1 {
		return false
	}
	return !slices.ContainsFunc(w.Exchange, func(r contract.Remark) bool { return r.After >= w.Correction.Attempt })
}

// turnFacts is what is known of a turn before the proofs run.
type turnFacts struct {
	work      workspace.Work
	base      string
	resultErr error
	// last says that no turn follows.
	last bool
	// ignoresCorrection says that the first turn of a correction has changed nothing.
	ignoresCorrection bool
}

// fault is the evidence for the next turn, or nil if the work is fit to be proved.
func (t turnFacts) fault() *workerlog.Entry {
	var faults []string
	switch {
	case t.work.LacksBase: // so the base's own changes would seem to leave the scope
		return &workerlog.Entry{
			Notes: fmt.Sprintf("The branch no longer holds its base. Run `git merge origin/%s`, and resolve what conflicts.", t.base),
		}
	case len(t.work.Unresolved) > 0:
		faults = append(faults, "These files still hold conflict markers:\n"+listed(t.work.Unresolved))
	case t.work.Empty:
		faults = append(faults, "The agent changed nothing. Do the work, or ask a question in WAVE_RESULT.")
	case t.ignoresCorrection:
		faults = append(faults, "The agent changed nothing, though the last attempt's failure is to be corrected.")
	}
	if len(t.work.Outside) > 0 {
		faults = append(faults, fmt.Sprintf("These files are outside the scope, or protected. Delete the new ones and restore the "+
			"others (git show origin/%s:PATH >PATH), or ask for them under \"paths\" in WAVE_RESULT:\n%s", t.base, listed(t.work.Outside)))
	}
	if t.resultErr != nil && (!t.last || len(faults) > 0) { // it may have been a question
		faults = append(faults, t.resultErr.Error())
	}
	if len(faults) == 0 {
		return nil
	}
	return &workerlog.Entry{Notes: paragraphs(faults...), Paths: t.work.Outside}
}

func conflictEvidence(base string, files []string) string {
	return fmt.Sprintf("A merge of %s into the branch is under way, and conflicts in these files. "+
		"Edit them until they hold both sides' work and no markers:\n%s",
		base, listed(files))
}

// followUp words evidence for the agent. It stays text, whatever a proof has printed.
func followUp(evidence string, turnsSoFar int) string {
	lead := "## Before you start\n\nMend this as part of the work."
	if turnsSoFar > 0 {
		lead = "## Your last turn\n\nYour work is still in the folder, and was not accepted. Mend this."
	}
	return withEvidence(lead, evidence)
}

func withEvidence(lead, evidence string) string {
	return lead + "\n\n" + markdown.Block(strings.TrimSpace(evidence)) + "\n"
}

func subject(title string) string {
	const longest = 200
	return markdown.Clip(markdown.Line(cmp.Or(title, "Untitled")), longest)
}

func listed(paths []string) string {
	const most = 100
	var lines []string
	for _, path := range paths[:min(len(paths), most)] {
		lines = append(lines, "- "+markdown.Line(path))
	}
	if len(paths) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(paths)-most))
	}
	return strings.Join(lines, "\n")
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
