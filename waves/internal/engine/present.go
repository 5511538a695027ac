package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/labels"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/store"
)

// present brings the issues of open waves up to date: of those that were changed, and with wide of all
// whose status reads differently. If the ledger moves meanwhile, what was shown may be stale and is checked.
func (s *session) present(ctx context.Context, wide bool) error {
	for range 3 {
		head, written := s.ledger.Head(), len(s.apply.Applied())
		if err := s.presentOnce(ctx, wide); err != nil || len(s.apply.Applied()) == written {
			return err
		}
		if err := s.refresh(ctx); err != nil || s.ledger.Head() == head {
			return err
		}
	}
	return nil
}

func (s *session) presentOnce(ctx context.Context, wide bool) error {
	live, err := s.live(ctx)
	if err != nil {
		return err
	}
	var waits map[int]schedule.Wait
	var failures []error
	for _, e := range live {
		shown, known := s.mem.shown[e.Issue]
		if e.Contract == nil || !s.changed[e.Issue] && (!wide || !known || e.Contract.Phase != contract.Queued) {
			continue
		}
		if waits == nil && e.Contract.Phase == contract.Queued {
			board, _, err := s.readBoard(ctx)
			if err != nil {
				return err
			}
			waits = decide(board).Waits
		}
		if text := s.status(e.Contract, s.waitingFor(e, waits)); s.changed[e.Issue] || text != shown {
			failures = append(failures, s.show(ctx, e, text))
		}
	}
	for _, issue := range sorted(s.changed) {
		if e, err := s.find(ctx, issue); err != nil {
			return err
		} else if e.Sound() && !e.Open() && !s.mem.settled[ending{issue, e.Contract.Wave().Generation}] {
			failures = append(failures, s.settle(ctx, e))
		}
	}
	return errors.Join(failures...)
}

// show gives an issue its wave's status comment and, last, its label.
func (s *session) show(ctx context.Context, e store.Entry, text string) error {
	c := e.Contract
	issue, err := s.issue(ctx, e.Issue)
	if err == nil && s.mem.shown[e.Issue] != text {
		err = s.keep(ctx, e.Issue, voice.Mark{Kind: "wave", Key: "status"}, text, "the wave is "+phaseWords(c.Phase))
		if err == nil && c.Phase == contract.Blocked {
			err = s.askApprover(ctx, c)
		}
	}
	if err == nil && len(labels.SetPhase(s.v.Repo, issue, c.Phase)) > 0 {
		if issue, err = s.v.Repo.Issue(ctx, e.Issue); err == nil {
			err = s.apply.Apply(ctx, labels.SetPhase(s.v.Repo, issue, c.Phase)...)
		}
		if issue.Open {
			delete(s.mem.issues, e.Issue)
		}
	}
	if err = forge.Ignore(err, forge.ErrNotFound); err != nil {
		s.mem.wake(e.Issue, s.now())
		return err
	}
	s.mem.shown[e.Issue] = text
	return nil
}

// askApprover is a comment of its own, since an edit notifies nobody.
func (s *session) askApprover(ctx context.Context, c *contract.Contract) error {
	w := c.Wave()
	if w.Block == nil {
		return nil
	}
	text := fmt.Sprintf("%sThis wave is blocked (`%s`). %s\n\n%s", address(w.Approver), w.Block.Reason, w.Block.Detail, nextStep(c))
	mark := voice.Mark{Kind: "wave", Key: fmt.Sprintf("blocked.%d.%d", w.Generation, len(c.Checkpoints))}
	return s.say(ctx, w.Issue, mark, text, "the wave is blocked")
}

// waitingFor is Markdown that follows "waits for", or "" for a wave that waits for nothing.
func (s *session) waitingFor(e store.Entry, waits map[int]schedule.Wait) string {
	if e.Fault != nil {
		return "its file in the ledger to be mended: " + markdown.Code(e.Fault.Error())
	}
	switch c := e.Contract; c.Phase {
	case contract.Draft, contract.Approved:
		return "`/dispatch`"
	case contract.Queued:
		return cmp.Or(waits[e.Issue].Text, "the next scheduling pass")
	case contract.Review:
		if s.settings().Land == config.LandAuto {
			return cmp.Or(s.mem.waits[e.Issue], "its scope and proofs to pass, and then the bot's merge")
		}
		return cmp.Or(s.mem.waits[e.Issue], "a maintainer to merge it")
	case contract.Blocked:
		block := cmp.Or(c.Wave().Block, &contract.Block{Reason: c.Since().Evidence})
		if block.Reason == contract.BaselineFailed {
			return "its base to move (" + markdown.Code(block.Reason) + ")"
		}
		return "a maintainer (" + markdown.Code(block.Reason) + ")"
	}
	return ""
}

// status is the result first, then the reason, then the next step. It holds no address, since the
// server, a job and a terminal may each know the forge by another.
func (s *session) status(c *contract.Contract, waiting string) string {
	w := c.Wave()
	lines := []string{fmt.Sprintf("**Wave %d is %s.**", w.Issue, phaseWords(c.Phase))}
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	switch a := w.Running(); {
	case c.Phase == contract.Landed && w.Landing != nil:
		lines[0] = fmt.Sprintf("**Wave %d has landed** on %s with %s.", w.Issue, markdown.Code(w.Landing.Branch), markdown.Name(w.Landing.Commit))
	case c.Phase == contract.Cancelled:
		lines[0] += " " + markdown.Code(c.Since().Note)
	case c.Phase == contract.Building && a != nil:
		lines[0] += fmt.Sprintf(" Attempt %d is with %s.", a.Number, worker(a))
	case waiting != "":
		lines[0] += " It waits for " + waiting + "."
	}
	if w.Block != nil {
		lines[0] += " " + w.Block.Detail
	}
	add("")
	if waiting != "" && c.Phase == contract.Building {
		add("- **Waits for:** %s", waiting)
	}
	if w.Held && !c.Phase.Finished() {
		add("- **On hold:** nothing starts or merges until `/hold cancel`")
	}
	if locks := s.locks(c); c.Phase.HoldsLocks() && len(locks) > 0 {
		add("- **Locks:** %s", some(locks))
	} else {
		add("- **Scope:** %s", some(c.Identities.Scope))
	}
	if fix := w.Correction; fix != nil && c.Phase != contract.Blocked && !c.Phase.Finished() {
		add("- **Attempt %d failed** (%d of %d spent): %s", fix.Attempt, w.Spent, s.settings().Attempts, markdown.Code(fix.Failure))
	}
	add("- **Contract:** `%s`, generation %d, %s, approved by %s", contract.Name(w.Issue),
		w.Generation, markdown.Code(string(c.Ext.Activation.Mode)), markdown.Name(cmp.Or(w.Approver, "nobody")))
	add("\n%s", nextStep(c))
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func phaseWords(phase contract.Phase) string {
	if phase == contract.Review {
		return "in review"
	}
	return string(phase)
}

func worker(a *contract.Attempt) string {
	switch {
	case a.Agent != "":
		return "the agent " + markdown.Code(a.Agent)
	case a.Workflow != "":
		return "the route " + markdown.Code(a.Route)
	case a.Route != "":
		return markdown.Name(a.Person) + ", on the route " + markdown.Code(a.Route)
	case a.Person == "":
		return "whoever dispatched it"
	}
	return markdown.Name(a.Person)
}

func nextStep(c *contract.Contract) string {
	w := c.Wave()
	switch a := w.Running(); {
	case c.Phase == contract.Building && a != nil && a.Workflow == "":
		return fmt.Sprintf("Push to %s, or straight to the base with the trailer `Wave: %d`. Give `/done` when the work is finished.", markdown.Code(contract.Branch(w.Issue)), w.Issue)
	case w.Block != nil && w.Block.Reason == contract.BaselineFailed:
		return "Mend the base, and the wave queues again by itself. `/retry` tries the same base again."
	case c.Phase == contract.Blocked:
		return "Give `/retry` for new attempts, `/done` if you have finished it yourself, or `/cancel`."
	case c.Phase == contract.Cancelled:
		return "`/admit` starts it afresh."
	}
	return ""
}

var plainLogin = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)

// address opens a comment with a mention of a user whom the forge named, never a text.
func address(login string) string {
	if !plainLogin.MatchString(login) {
		return ""
	}
	return "@" + login + " "
}

// span words a length of time as the config would: "2h", not "2h0m0s".
func span(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
