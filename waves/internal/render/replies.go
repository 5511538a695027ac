package render

import (
	"fmt"

	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/scope"
)

// maxPlan leaves a comment room for what stands around a plan.
const maxPlan = voice.MaxComment - 8000

// NoWave answers for an issue that has none.
const NoWave = "This issue has no wave. A maintainer can see its plan with `/plan`, and start it with `/admit` or `/dispatch`."

// Reply answers a command.
func Reply(r decide.Reply, by string, s Standing) string {
	name, lead := contract.Name(s.Issue), ""
	switch r.Kind {
	case decide.OnlyStatus:
		return s.Status()
	case decide.Admitted:
		return fmt.Sprintf("**Admitted as %s.** Give `/dispatch` to start it.\n\n%s", name, Terms(s.Wave))
	case decide.AlreadyAdmitted:
		return fmt.Sprintf("**%s is already admitted**, and is %s. To take in edits of the issue, give `/amend`.\n\n%s",
			name, Phase(s.Wave.Phase), Terms(s.Wave))
	case decide.AdmittedAndDispatched:
		lead = "Admitted as " + name + ", and dispatched."
	case decide.Dispatched:
		lead = "Dispatched."
	case decide.AlreadyQueued:
		lead = "It was in the queue already."
	case decide.AlreadyUnderWay:
		lead = "It is under way already. `/retry` would start a new attempt."
	case decide.Amended:
		return "**Amended.**\n\n" + admission.DescribeChanges(r.Changes)
	case decide.NothingToAmend:
		lead = "Nothing to amend: the issue asks for what the contract says. Edit the issue first."
	case decide.Held:
		lead = "On hold."
	case decide.HoldLifted:
		lead = "The hold is lifted."
	case decide.Attested:
		lead = "Attested by " + markdown.Name(by) + ": " + scope.Some(r.Obligations) + "."
	}
	return lead + "\n\n" + s.Status()
}

// Terms describes a contract, if that fits in a comment.
func Terms(c *contract.Contract) string {
	if text := admission.Describe(c); len(text) <= maxPlan {
		return text
	}
	return fmt.Sprintf("The contract is too long for a comment: `landfall wave show %d` prints it.", c.Issue())
}

// Plan shows a draft. Only a plan that is shown whole carries the mark that lets it be admitted.
func Plan(draft *contract.Contract, verdict schedule.Verdict, outsider bool) string {
	text := fmt.Sprintf("**Plan for wave %d.** Nothing has been written to the ledger.\n\n%s\n\n**Verdict:** `%s`. %s",
		draft.Issue(), admission.Describe(draft), verdict.Decision, verdict.Reason)
	if outsider {
		text += "\n\n" + outsiderText(draft.Wave())
	}
	if len(text) > maxPlan {
		return fmt.Sprintf("The plan for wave %d is too long for a comment. "+
			"`landfall wave plan %[1]d --json` prints it; or shorten the issue.", draft.Issue())
	}
	return voice.Sign(text, voice.Mark{Kind: PlanKind, Key: draft.Wave().Digest})
}
