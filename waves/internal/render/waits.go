package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/store"
)

// Standing is a wave and what it waits for.
type Standing struct {
	Issue int
	// Wave is nil for a file that was never readable.
	Wave *contract.Contract
	Wait contract.Wait
	// Base is the branch that it builds on, and Locks is what it holds now.
	Base  string
	Locks []string
	// Attempts is how many the config allows.
	Attempts int
	Budget   config.Budget
	// Outages and Throttles are by route.
	Outages   map[string]governor.Outage
	Throttles map[string]governor.Throttle
	Line      store.Line
	Now       time.Time
}

// cause words a wait: what follows "waits for", and what its person is to do. Both are Markdown.
func (s Standing) cause() (waitsFor, do string) {
	w, branch, base := s.Wait, markdown.Code(contract.Branch(s.Issue)), markdown.Code(s.Base)
	switch w.Kind {
	case contract.ForDispatch:
		if s.leftClosed() {
			return "`/dispatch`", "reopen the issue if it is closed, and give `/dispatch`"
		}
		return "`/dispatch`", "`/dispatch`"
	case contract.ForProposal:
		return "the approval of its proposal", "`/dispatch` to approve the proposal, or `/revise TEXT` for another"
	case contract.ForChildren:
		return childrenCause(s.Wave.Wave().Split)
	case contract.ForHold:
		return "`/hold cancel`, since it is on hold", "`/hold cancel`"
	case contract.ForAfter:
		return w.Detail, "close the issues under `After`, or take them out and give `/amend`"
	case contract.ForQueue:
		return w.Detail, ""
	case contract.ForSharedLane:
		return w.Detail, "see who keeps the pool's lanes with `landfall doctor`, and have those waves finished or cancelled"
	case contract.ForSharedLedger:
		return "a bot that can take a shared lane: " + markdown.Code(w.Detail),
			"mend what that names, and the wave starts by itself; `landfall doctor` checks the set-up"
	case contract.ForRoute:
		if len(s.Outages) > 0 {
			return w.Detail, "mend that, then restart the worker or give `/retry`"
		}
		if s.Wave != nil && s.Wave.Wave().Planning != nil {
			return w.Detail + s.lastLimit(), "name a route that is in service as `waves.planner`, or write a scope and give `/amend`"
		}
		return w.Detail + s.lastLimit(), "`/dispatch route=NAME` with a route that is in service, or bring this one back"
	case contract.ForLimit:
		return w.Detail + s.lastLimit(), mendLimit
	case contract.ForUnblock:
		way := s.unblocking()
		return way.waitsFor + " (" + markdown.Code(s.blockReason()) + ")", way.do
	case contract.ForRepair:
		return "its file in the ledger to be mended: " + markdown.Code(w.Detail),
			"restore the file from the ledger's history, or give `/cancel`"
	case contract.ForWorker:
		return "a worker, since no attempt is running", "`/retry`, or `/done` if the work is finished"
	case contract.ForPass:
		return "the bot's next pass", ""
	case contract.ForLaunch:
		return "another try to start it, since the forge refused the last: " + markdown.Code(w.Detail), ""
	case contract.ForRunner:
		return "a runner to take its job", "start a runner, or give `/retry route=NAME`"
	case contract.ForIdleRoute:
		return "a worker, since the route " + markdown.Code(w.Detail) + " has had no worker for ten minutes",
			"start `landfall worker`, unless one is only busy with another repository; or give `/retry route=NAME`"
	case contract.ForPerson:
		return "its work to be finished, since " + w.Detail,
			"`/done` when the work is finished, or `/cancel` to let other waves at its files"
	case contract.ForCommits:
		where := fmt.Sprintf("on %s, or on %s with the trailer `Wave: %d`", branch, base, s.Issue)
		return "its commits: " + where, "push its commits " + where
	case contract.ForScope:
		return "its diff to come within its scope, or for `/amend`",
			"take those changes out, or add their paths to the issue and give `/amend`"
	case contract.ForMerge:
		return mergeCause(w, branch)
	case contract.ForReady:
		return fmt.Sprintf("#%d to be marked as ready", w.Pull), fmt.Sprintf("mark #%d as ready", w.Pull)
	case contract.ForProofRun:
		return fmt.Sprintf("attempt %d to run the proofs", s.Wave.Wave().LastNumber()) + s.whyAlone(), ""
	case contract.ForProofs:
		head := markdown.Code(forge.Short(w.Head))
		return "the proofs " + markdown.Codes(w.Proofs) + " to pass on " + head + ": run `landfall wave prove` there",
			fmt.Sprintf("`landfall wave prove %d` on %s", s.Issue, head)
	case contract.ForTurn:
		return fmt.Sprintf("wave #%d, which is being proved to land first", cmp.Or(w.Waves...)) + s.whyAlone(), ""
	case contract.ForUpdate:
		return base + " to be merged into its branch", "merge " + base + " into " + branch + ", and push"
	case contract.ForCommand:
		return markdown.Code("/"+w.Detail) + " to be answered before it is merged",
			"see why the bot does not run that command, or delete its comment"
	case contract.ForRetry:
		return "another try at a step that has failed: " + markdown.Code(w.Detail),
			"mend what that names, and the bot goes on by itself; `landfall doctor` checks the set-up"
	case contract.ForMergeRights:
		return "the forge to allow its merge into " + base + ", which it refuses: " + markdown.Code(w.Detail) +
				". Its scope and proofs pass, so see the base's protection",
			"give what the protection of " + base + " asks for, or merge it yourself"
	}
	return s.landingCause()
}

func mergeCause(w contract.Wait, branch string) (waitsFor, do string) {
	do = fmt.Sprintf("merge #%d", w.Pull)
	if w.Pull == 0 {
		do = "merge " + branch
	}
	waitsFor = "a maintainer to " + do
	switch {
	case w.Detail != "":
		return waitsFor + ", since its agent has changed nothing for the revision that " + markdown.Name(w.Detail) + " asked for",
			"give `/revise TEXT` again, or " + do + " as it is"
	case w.Pull == 0:
		waitsFor += ", or to open its pull request, which the bot's token may not"
	}
	return waitsFor, do
}

func theChecks(names []string) string {
	if len(names) == 1 {
		return "the check " + markdown.Codes(names)
	}
	return "the checks " + markdown.Codes(names)
}

// landingCause is cause for reviews, checks and trains.
func (s Standing) landingCause() (waitsFor, do string) {
	w, base, head := s.Wait, markdown.Code(s.Base), markdown.Code(forge.Short(s.Wait.Head))
	switch w.Kind {
	case contract.ForReviews:
		return fmt.Sprintf("more reviews of #%d, for a minute. Then its agent makes the changes that were requested", w.Pull), ""
	case contract.ForApproval:
		if w.Detail == "" {
			return fmt.Sprintf("an approval of #%d, which the protection of %s wants", w.Pull, base), fmt.Sprintf("approve #%d", w.Pull)
		}
		do = fmt.Sprintf("approve #%d, or dismiss that review", w.Pull)
		if w.Who != w.Detail {
			do = "make those changes, and have " + markdown.Name(w.Detail) + " " + do
		}
		return fmt.Sprintf("the approval of %s, who has requested changes to #%d", markdown.Name(w.Detail), w.Pull), do
	case contract.ForChecks:
		return theChecks(w.Checks) + " to finish on " + head + s.whyAlone(),
			"see that a runner takes them, or list them under `waves.ignore_checks`"
	case contract.ForCheckStart:
		if len(w.Checks) == 0 {
			return "CI to start on " + head, ""
		}
		return theChecks(w.Checks) + " to start on " + head, ""
	case contract.ForRedCheck:
		return theChecks(w.Checks) + " to turn green on " + head,
			"push a fix or run them again, or list them under `waves.ignore_checks`"
	case contract.ForBase:
		return "its base " + base + " to be mended, which itself fails " + markdown.Codes(slices.Concat(w.Checks, w.Proofs)),
			"mend " + base + ", and the wave goes on by itself"
	case contract.ForTrain:
		return s.train(), ""
	}
	return markdown.Line(string(w.Kind)), "" // of a later version
}

// leftClosed reports whether a revert began this generation and did not reopen its issue.
func (s Standing) leftClosed() bool {
	return s.Wave != nil && !s.Wave.Wave().Previous().Closed.IsZero() && !s.Wave.Wave().Previous().Reopen
}

// WaitingFor is Markdown that follows "waits for", or "" for a wave that waits for nothing.
func (s Standing) WaitingFor() string {
	waitsFor, _ := s.cause()
	return waitsFor
}

// Todo is Markdown: what the wave's person is to do.
func (s Standing) Todo() string {
	_, do := s.cause()
	return do
}

// Needs is nil unless the wave waits for a person.
func (s Standing) Needs() *contract.Needs {
	if !s.Wait.NeedsPerson(s.Now) {
		return nil
	}
	needs := &contract.Needs{Who: s.Wait.Who, Why: string(s.Wait.Kind), Do: Plain(s.Todo())}
	if s.Wait.Kind == contract.ForUnblock {
		needs.Why = s.blockReason()
	}
	return needs
}

// Plain takes the Markdown off one of this package's phrases.
func Plain(text string) string { return strings.ReplaceAll(text, "`", "") }

// askedInStatus reports whether the wave's person brought its wait about by a command, and so needs no notification.
func (s Standing) askedInStatus() bool {
	reverted := s.Wave != nil && s.Wave.Since().Note != "" && s.Wave.Wave().Generation > 1
	return s.Wait.Kind == contract.ForHold || s.Wait.Kind == contract.ForDispatch && !reverted
}
