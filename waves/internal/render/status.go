// Package render words what waves say: status comments, replies, notices and the board's texts. It is pure.
package render

import (
	"cmp"
	"fmt"
	"strings"

	"landfall/internal/lazy"
	"landfall/internal/markdown"
	"landfall/internal/slash"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/scope"
)

// Status is the result first, then the reason, then the next step. It holds none of the forge's
// addresses but those on the ledger, since the server, a job and a terminal may each know it by another.
func (s Standing) Status() string {
	if s.Wave == nil {
		return fmt.Sprintf("Wave %d cannot be read: %s. Restore the file from the ledger's history, or give `/cancel`.",
			s.Issue, markdown.Code(s.Wait.Detail))
	}
	return strings.TrimSpace(s.headline() + "\n\n" + strings.Join(s.details(), "\n") + "\n\n" + s.nextStep())
}

// StatusComment is Status, names the person whose own command the wave waits on, and answers the commands that simply worked.
func (s Standing) StatusComment() string {
	text := s.Status()
	if s.askedInStatus() && address(s.Wait.Who) != "" {
		_, do := s.cause()
		text += fmt.Sprintf("\n\n%sGive %s when it is to go on.", address(s.Wait.Who), do)
	}
	if s.Wave == nil {
		return text
	}
	var marks []voice.Mark
	for _, comment := range s.Wave.Wave().Answered {
		mark := slash.Answered(comment)
		mark.Note = slash.Done
		marks = append(marks, mark)
	}
	return strings.TrimSpace(voice.Sign(text, marks...))
}

func (s Standing) headline() string {
	c, w := s.Wave, s.Wave.Wave()
	line := fmt.Sprintf("**Wave %d is %s.**", w.Issue, Phase(c.Phase))
	switch {
	case c.Builds(), c.Phase.Finished(), c.Phase == contract.Blocked:
	case c.Phase == contract.Draft:
		line = fmt.Sprintf("**Wave %d has a proposal.**", w.Issue)
	case w.Planning != nil:
		line = fmt.Sprintf("**Wave %d is being planned.**", w.Issue)
	default:
		line = fmt.Sprintf("**Wave %d is split into %d waves.**", w.Issue, len(w.Split.Items))
	}
	switch running := w.Running(); {
	case c.Phase == contract.Landed && w.Landing != nil:
		line = fmt.Sprintf("**Wave %d has landed** on %s with %s.", w.Issue, markdown.Code(w.Landing.Branch),
			markdown.Name(w.Landing.Commit))
	case c.Phase == contract.Cancelled:
		line += " " + markdown.Code(c.Since().Note)
	case c.Phase == contract.Building && running != nil:
		line += fmt.Sprintf(" Attempt %d is with %s.", running.Number, worker(running))
	case s.WaitingFor() != "":
		line += " It waits for " + s.WaitingFor() + "."
	}
	if w.Block != nil {
		line += " " + w.Block.Detail
	}
	return line
}

func (s Standing) details() []string {
	c, w := s.Wave, s.Wave.Wave()
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if s.WaitingFor() != "" && c.Phase == contract.Building && w.Running() != nil {
		add("- **Waits for:** %s", s.WaitingFor())
	}
	switch {
	case !w.Held || c.Phase.Finished():
	case w.HoldsMergeOnly:
		add("- **On hold:** it is corrected, and not merged until `/hold cancel`")
	default:
		add("- **On hold:** nothing starts or merges until `/hold cancel`")
	}
	switch {
	case w.Split != nil:
		lines = append(lines, childLines(w.Split)...)
	case len(s.Locks) > 0:
		add("- **Locks:** %s", scope.Some(s.Locks))
	case w.Planning == nil:
		add("- **Scope:** %s", scope.Some(c.Identities.Scope))
	}
	if fix := w.Correction; fix != nil && c.Phase != contract.Blocked && !c.Phase.Finished() {
		add("- **Attempt %d failed** (%d of %d spent): %s", fix.Attempt, w.Spent, s.Attempts, markdown.Code(fix.Failure))
	}
	if spend := w.Spend(); !spend.IsZero() {
		what := "Spend"
		if w.Split != nil {
			what = "Spend on its plan"
		}
		add("- **%s:** %s", what, markdown.Code(spend.String()))
	}
	if w.Planning == nil {
		add("- **Approved by** %s", markdown.Name(cmp.Or(w.Approver, "nobody")))
	}
	return lines
}

// Phase follows "the wave is".
func Phase(phase contract.Phase) string {
	if phase == contract.Review {
		return "in review"
	}
	return string(phase)
}

func worker(a *contract.Attempt) string {
	switch {
	case a.Agent != "":
		return "the agent " + markdown.Code(a.Agent)
	case a.Dispatched():
		return "the route " + markdown.Code(a.Route)
	case a.Route != "":
		return markdown.Name(a.Person) + ", on the route " + markdown.Code(a.Route)
	case a.Person == "":
		return "whoever dispatched it"
	}
	return markdown.Name(a.Person)
}

func (s Standing) nextStep() string {
	c, w := s.Wave, s.Wave.Wave()
	switch a := w.Running(); {
	case c.Phase == contract.Building && a != nil && !a.Dispatched():
		return fmt.Sprintf("Push to %s, or straight to the base with the trailer `Wave: %d`. "+
			"Give `/done` when the work is finished.", markdown.Code(contract.Branch(w.Issue)), w.Issue)
	case c.Phase == contract.Blocked:
		return s.unblocking().advice
	case c.Phase == contract.Cancelled && !c.Builds():
		return "`/plan` starts it afresh."
	case c.Phase == contract.Cancelled:
		return "`/admit` starts it afresh."
	}
	return ""
}

var plainLogin = lazy.Compile(`^[A-Za-z0-9][\w.-]*$`)

// address opens a comment with a mention of a user whom the forge named, never a text.
func address(login string) string {
	if !plainLogin().MatchString(login) {
		return ""
	}
	return "@" + login + " "
}

// IsLogin reports whether a name can be an account's.
func IsLogin(name string) bool { return plainLogin().MatchString(name) }
