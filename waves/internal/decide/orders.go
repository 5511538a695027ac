package decide

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/change"
	"landfall/internal/markdown"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/scope"
	"landfall/waves/internal/wave"
)

// Reply is what came of an Order.
type Reply struct {
	Kind ReplyKind
	// Err is a *change.Refusal, or why a fact that the order needs is unknown.
	Err error
	// Changes is set with Amended, and Obligations with Attested.
	Changes     []contract.Change
	Obligations []string
}

// ReplyKind is what a reply says before the wave's status.
type ReplyKind int

// The kinds of reply.
const (
	OnlyStatus ReplyKind = iota
	Admitted
	AlreadyAdmitted
	AdmittedAndDispatched
	Dispatched
	AlreadyQueued
	AlreadyUnderWay
	Amended
	NothingToAmend
	Held
	HoldLifted
	Attested
)

func refuse(code, format string, args ...any) Reply {
	return Reply{Err: change.RefuseAs(code, format, args...)}
}

// obey runs a command. Its id goes into the same commit as its events.
func (t *turn) obey(o Order) Reply {
	_, cancels := o.Command.(command.Cancel)
	switch {
	case t.c != nil && t.c.Wave().Handled(o.ID):
		return Reply{}
	case t.entry.Fault != nil && !cancels:
		return refuse(command.DamagedFile, "Wave %d cannot be changed: %s. Restore the file from the ledger's history; "+
			"`/cancel` ends a wave whose file is damaged.", t.issue, markdown.Code(t.entry.Fault.Error()))
	}
	before := t.events
	reply := t.run(o)
	// A command can be refused after it has taken in a worker's question. It has then not been obeyed.
	if t.events > before && o.ID != "" && reply.Err == nil && !t.stalled {
		if reply.Kind == Amended { // it lists the changes
			o.Answers = 0
		}
		t.c.Wave().Obeyed(o.ID, o.Answers)
	}
	if t.stalled {
		return Reply{Err: t.Unknown[t.issue]}
	}
	return reply
}

func (t *turn) run(o Order) Reply {
	if reply, handled := t.runOnPlan(o); handled {
		return reply
	}
	switch c := o.Command.(type) {
	case command.Plan:
		return t.plan(o, c)
	case command.Admit:
		if t.isOpen() {
			return Reply{Kind: AlreadyAdmitted}
		}
		return Reply{Kind: Admitted, Err: t.admit(o)}
	case command.Dispatch:
		return t.dispatch(o, c)
	case command.Retry:
		return t.retry(o, command.Dispatch(c))
	case command.Answer:
		return t.answer(o, c)
	case command.Grant:
		return t.grant(o, c)
	case command.Revise:
		return t.revise(o, c)
	case command.Amend:
		return t.amend(o)
	case command.Hold:
		return t.hold(o, c)
	case command.Cancel:
		return t.cancelByOrder(o, c)
	case command.Done:
		return t.done(o)
	case command.Attest:
		return t.attest(o, c)
	}
	return refuse(command.UnknownCommand, "`/%s` changes no wave.", o.Command.Name())
}

// needOpen refuses a command on a wave that is not under way.
func (t *turn) needOpen(o Order) error {
	switch {
	case t.c == nil:
		return change.RefuseAs(command.NoWave,
			"`/%s` needs a wave, and this issue has not been admitted. Give `/admit` or `/dispatch` first.", o.Command.Name())
	case !t.isOpen():
		return change.RefuseAs(command.WrongPhase,
			"`/%s` came too late: wave %d is %s. `/admit` starts it afresh.", o.Command.Name(), t.issue, t.c.Phase)
	}
	return nil
}

// admit mints the contract of an issue that has no open wave.
func (t *turn) admit(o Order) error {
	draft, known := t.draft(o)
	if !known {
		return nil
	}
	_, onlyAdmits := o.Command.(command.Admit)
	closed := draft.Issue.Number > 0 && !draft.Issue.Open
	if closed && (t.c == nil || !onlyAdmits) {
		return change.RefuseAs(command.BadIssue, "This issue is closed. Reopen it, then give `/%s` again.", o.Command.Name())
	}
	if err := t.refusalOf(draft); err != nil {
		return err
	}
	t.apply(wave.Admit{Draft: asChild(draft.Contract, t.parent()), By: o.By, Closed: draft.Issue.Closed, Reopen: closed}, "by "+o.By)
	return nil
}

// refusalOf checks for a cycle once more, since the waves that this decision admits can close one.
func (t *turn) refusalOf(draft Draft) error {
	if draft.Refusal != nil || len(draft.Contract.Wave().After) == 0 {
		return draft.Refusal
	}
	return RefuseProblems(Cycle(draft.Contract, t.open()))
}

func (t *turn) amend(o Order) Reply {
	if err := t.needOpen(o); err != nil {
		return Reply{Err: err}
	}
	draft, known := t.draft(o)
	if !known {
		return Reply{}
	}
	if err := t.refusalOf(draft); err != nil {
		return Reply{Err: err}
	}
	draft.Contract = admission.Widen(draft.Contract, t.c.Wave().Granted()) // the issue does not have those
	changes := admission.Changes(t.c, draft.Contract)
	switch {
	case len(changes) == 0:
		return Reply{Kind: NothingToAmend}
	case !t.c.HoldsLocks():
	case draft.Contract.Wave().Base != wave.Base(t.Refs, t.c):
		return refuse(command.WrongPhase,
			"Nothing was amended: the base cannot change while the work is under way. Give `/cancel`, then `/dispatch`.")
	default:
		if err := t.checkLocks(draft.Contract.Identities.Scope, "Nothing was amended"); err != nil {
			return Reply{Err: err}
		}
	}
	t.apply(wave.Amend{Draft: draft.Contract, By: o.By}, "by "+o.By)
	return Reply{Kind: Amended, Changes: changes}
}

// checkLocks refuses to let the wave hold locks that overlap another's.
func (t *turn) checkLocks(patterns []string, result string) error {
	var holders []string
	for _, conflict := range t.queue(t.out.Update.Routes).Conflicts(t.issue, patterns) {
		holders = append(holders, fmt.Sprintf("wave #%d on %s", conflict.Issue, scope.Some(conflict.Paths)))
	}
	if len(holders) == 0 {
		return nil
	}
	return change.RefuseAs(command.Locked, "%s: the scope overlaps the locks of %s. "+
		"Give the command again once those are free, or narrow the scope.", result, strings.Join(holders, "; "))
}

func (t *turn) hold(o Order, c command.Hold) Reply {
	err := t.needOpen(o)
	if err != nil && (t.c == nil || len(t.activeChildren()) == 0) { // the children of a parent that was closed go on
		return Reply{Err: err}
	}
	// An id is recorded even if nothing changes, or the command could undo a later one when it is run again.
	// A hold that came from a parent becomes this person's own.
	if w := t.c.Wave(); t.isOpen() && (c.Lift == w.Held || o.ID != "" || w.HeldWith != 0 || w.HoldsMergeOnly) {
		t.apply(wave.Hold{By: o.By, Lift: c.Lift}, "by "+o.By)
	}
	t.holdChildren(o.By, c.Lift)
	if c.Lift {
		return Reply{Kind: HoldLifted}
	}
	return Reply{Kind: Held}
}

func (t *turn) cancelByOrder(o Order, c command.Cancel) Reply {
	reason := strings.TrimSuffix("by "+o.By+": "+c.Reason, ": ")
	switch fault := t.entry.Fault; {
	case errors.Is(fault, ledger.ErrNewer), fault != nil && !t.entry.Open():
		return refuse(command.DamagedFile, "Wave %d cannot be changed: %s.", t.issue, markdown.Code(fault.Error()))
	case fault != nil && t.c == nil:
		t.c = placeholder(t.issue, t.entry.Path)
	case t.c != nil && t.c.Phase == contract.Cancelled:
		t.cancelChildren("user:"+o.By, reason) // closing its issue has ended a parent alone
		return Reply{}
	}
	// It may have been merged a moment ago. If the forge does not tell, the command still counts.
	if t.sound() && t.c.Phase == contract.Review && t.Unknown[t.issue] == nil && t.landIfMerged() {
		return Reply{Err: t.needOpen(o)}
	}
	if err := t.needOpen(o); err != nil {
		return Reply{Err: err}
	}
	t.cancelChildren("user:"+o.By, reason)
	t.cancel("user:"+o.By, reason)
	return Reply{}
}

// placeholder is the least that is a contract, for a file that was never readable.
func placeholder(issue int, path string) *contract.Contract {
	c := &contract.Contract{ID: "contract:" + contract.Name(issue), Phase: contract.Draft}
	c.Identities.Scope = []string{path}
	c.Ext.Wave = contract.Wave{Issue: issue, Generation: 1}
	return c
}

func (t *turn) done(o Order) Reply {
	if t.c != nil && (t.c.Phase == contract.Landed || t.c.Phase == contract.Review) {
		return Reply{}
	}
	if err := t.needOpen(o); err != nil {
		return Reply{Err: err}
	}
	var log Log
	running, known := t.c.Wave().Running(), true
	if running != nil {
		log, known = t.wholeLog(running.Number)
	}
	// The command may be newer than the refs.
	if !t.currentRefs() || !known {
		return Reply{}
	}
	work, known := t.finishedWork()
	if !known {
		return Reply{}
	}
	own := t.Work[WorkID{t.issue, true}]
	arrived := len(own.Landed) > 0 && len(own.Pending) == 0
	if running != nil {
		t.endAttempt(ending{outcome: contract.Succeeded, reason: o.By + " called it done", log: log.Report, runGoesOn: log.End == nil})
	} else if !t.c.HoldsLocks() && !arrived { // work that has all arrived needs no locks
		if err := t.checkLocks(t.c.Identities.Scope, "It cannot go to review yet"); err != nil {
			return Reply{Err: err}
		}
	}
	t.apply(wave.Done{By: o.By, Work: work}, "by "+o.By)
	return Reply{}
}

func (t *turn) attest(o Order, c command.Attest) Reply {
	if t.c == nil || t.c.Phase == contract.Cancelled {
		return Reply{Err: t.needOpen(o)}
	}
	obligations := t.c.Identities.Obligations
	if len(obligations) == 0 {
		return refuse(command.BadArgument,
			"There is nothing to attest: the contract has no verification. Add some to the issue and give `/amend`.")
	}
	if len(c.Numbers) == 0 || slices.Min(c.Numbers) < 1 || slices.Max(c.Numbers) > len(obligations) {
		var list strings.Builder
		for i, obligation := range obligations[:min(len(obligations), 100)] {
			fmt.Fprintf(&list, "\n%d. %s", i+1, markdown.Code(markdown.Clip(obligation, 200)))
		}
		return refuse(command.BadArgument,
			"Nothing was attested. Name one of the contract's obligations by its number, as in `/attest %d`:\n%s", len(obligations), &list)
	}
	var attested []string
	for _, n := range c.Numbers {
		attested = append(attested, obligations[n-1])
	}
	t.apply(wave.Attest{Obligations: attested, By: o.By, Note: c.Note}, "by "+o.By)
	return Reply{Kind: Attested, Obligations: attested}
}
