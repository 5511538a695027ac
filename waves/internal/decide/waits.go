package decide

import (
	"cmp"
	"slices"
	"time"

	"landfall/internal/markdown"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/store"
)

// WaitOf is what an open wave waits for. It needs only the ledger and the scheduler's plan, so the
// status comment, the commands, the digest and the pages all give the same cause.
func WaitOf(e store.Entry, ledger store.Snapshot, plan schedule.Plan) contract.Wait {
	c := e.Contract
	if e.Fault != nil {
		return contract.Wait{Kind: contract.ForRepair, Who: responsible(c), Detail: e.Fault.Error()}
	}
	if owed := c.Wave().Owed; owed != nil && mayOwe(c) {
		return *owed
	}
	if split := c.Wave().Split; split != nil && !c.Phase.Finished() {
		return childrenWait(c, split)
	}
	if c.Phase == contract.Draft && c.Wave().Planning != nil {
		return contract.Wait{Kind: contract.ForProposal, Who: cmp.Or(c.Wave().Dispatcher, responsible(c))}
	}
	switch c.Phase {
	case contract.Draft, contract.Approved:
		return contract.Wait{Kind: contract.ForDispatch, Who: responsible(c)}
	case contract.Queued:
		return queueWait(c, ledger, plan)
	case contract.Blocked:
		return contract.Wait{Kind: contract.ForUnblock, Who: responsible(c)}
	case contract.Landed, contract.Cancelled:
		return contract.Wait{}
	}
	switch running := c.Wave().Running(); {
	case running != nil && running.Refusal != "":
		return contract.Wait{Kind: contract.ForLaunch, Until: running.Resend, Detail: running.Refusal}
	case c.Wave().Wait != nil:
		return *c.Wave().Wait
	case c.Phase == contract.Review:
		return contract.Wait{Kind: contract.ForPass}
	case running == nil:
		return contract.Wait{Kind: contract.ForWorker, Who: responsible(c)}
	}
	return contract.Wait{}
}

func queueWait(c *contract.Contract, ledger store.Snapshot, plan schedule.Plan) contract.Wait {
	queued, waits := plan.Waits[c.Issue()]
	if !waits {
		return contract.Wait{Kind: contract.ForPass}
	}
	wait := contract.Wait{Kind: contract.ForQueue, Waves: queued.Issues, Until: queued.Until, Detail: queued.Text}
	switch queued.Kind {
	case schedule.WaitHeld:
		return heldWait(c)
	case schedule.WaitShared:
		return sharedWait(c, queued)
	case schedule.WaitAfter:
		wait.Kind = contract.ForAfter
		wait.Waves = slices.DeleteFunc(slices.Clone(queued.Issues), func(issue int) bool { return !ledger.IsOpen(issue) })
		if len(wait.Waves) < len(queued.Issues) { // no wave will close the others
			wait.Who = responsible(c)
		}
	case schedule.WaitRoute:
		wait.Kind = contract.ForRoute
		if ledger.Routes.ToldOn(c.Issue()) {
			wait.Kind, wait.Until = contract.ForLimit, time.Time{}
		}
		if wait.Until.IsZero() {
			wait.Who = responsible(c)
		}
	case schedule.WaitLane:
		for _, e := range ledger.Open {
			if e.Contract != nil && slices.Contains(queued.Routes, e.Contract.Lane()) {
				wait.Waves = append(wait.Waves, e.Issue)
				if held := e.Contract.Wave().Wait; held != nil && held.Kind == contract.ForIdleRoute {
					wait.Detail = queued.Text + "; the route " + markdown.Code(held.Detail) + " has had no worker for ten minutes"
				}
			}
		}
		for _, d := range ledger.State.Draining {
			if slices.Contains(queued.Routes, d.Attempt.Route) && (wait.Until.IsZero() || d.Until.Before(wait.Until)) {
				wait.Until = d.Until
			}
		}
	}
	return wait
}

func childrenWait(c *contract.Contract, split *contract.Split) contract.Wait {
	wait := contract.Wait{Kind: contract.ForChildren, Waves: split.Open(), Until: split.Lease}
	if len(split.Dropped()) > 0 {
		wait.Who = responsible(c)
	}
	return wait
}

func heldWait(c *contract.Contract) contract.Wait {
	return contract.Wait{Kind: contract.ForHold, Who: cmp.Or(c.Wave().HeldBy, responsible(c))}
}

// responsible is who is asked to move a wave. c may be nil, for a file that was never readable.
func responsible(c *contract.Contract) string {
	const anyone = "a maintainer"
	if c == nil {
		return anyone
	}
	return cmp.Or(c.Wave().Approver, c.Wave().Dispatcher, anyone)
}
