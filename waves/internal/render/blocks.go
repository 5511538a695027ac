package render

import (
	"cmp"

	"landfall/waves/internal/contract"
)

// unblocking is the way out of a block: what follows "waits for", the act that moves it, and a sentence on that. All are Markdown.
type unblocking struct{ waitsFor, do, advice string }

func (s Standing) blockReason() string {
	return cmp.Or(s.Wave.Wave().Block, &contract.Block{Reason: s.Wave.Since().Evidence}).Reason
}

func (s Standing) unblocking() unblocking {
	switch s.blockReason() {
	case contract.BaselineFailed:
		return unblocking{"its base to move", "mend the base, or give `/retry baseline=off`",
			"Mend the base, and the wave queues again by itself. If this wave is what mends it, give `/retry baseline=off`."}
	case contract.Question:
		return unblocking{"an answer", "`/answer TEXT`", "Give `/answer` with your answer after it. The work so far is kept."}
	case contract.NeedsPaths:
		return unblocking{"more paths", "`/grant`, or `/answer TEXT` to say no",
			"Give `/grant` to add those paths to its scope, or `/grant PATH...` for some, or for protected ones. `/answer TEXT` says no."}
	case contract.BudgetSpent:
		raise := s.Wave.Wave().RaiseBudget(s.Budget)
		return unblocking{"a larger budget", raise, "Give " + raise + " to let it go on, or `/cancel`. The work so far is kept."}
	case contract.CannotLand:
		return unblocking{"a way to land", "mend what keeps it from landing, then give `/retry`",
			"Then give `/retry`, which builds nothing anew. Or merge it yourself."}
	}
	if s.Wave.Wave().Planning != nil {
		return unblocking{"a maintainer", "`/retry`",
			"Give `/retry` or `/revise TEXT` to have the planner try again, `/amend` once you have written a scope yourself, or `/cancel`."}
	}
	return unblocking{"a maintainer", "`/retry`", "Give `/retry` for new attempts, `/done` if you have finished it yourself, or `/cancel`."}
}
