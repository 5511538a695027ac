package attempt

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"landfall/waves/internal/proof"
	"landfall/waves/internal/worker"
	"landfall/waves/internal/workerlog"
	"landfall/waves/internal/workspace"
)

// prove merges the base into finished work, and runs the proofs. It needs no agent.
func (a *attempt) prove(ctx context.Context) (workerlog.Entry, error) {
	for {
		ending, err := a.proveOnce(ctx)
		if !errors.Is(err, workspace.ErrMoved) {
			return ending, err
		}
	}
}

func (a *attempt) proveOnce(ctx context.Context) (ending workerlog.Entry, err error) {
	start, err := a.fetch(a.monitor.work)
	switch {
	case err != nil:
		return ending, err
	case start != a.state.Pushed || start == a.tree.Base.Head: // it has landed, or its branch is gone
		return workerlog.Entry{Kind: workerlog.Finish}, nil
	}
	err = a.checkout(ctx, start)
	if err != nil {
		return ending, err
	}
	if conflict := a.tree.Conflict; conflict != nil {
		notes := fmt.Sprintf("The branch conflicts with %s in:\n%s", a.tree.Base.Name, listed(conflict.Files))
		return workerlog.Entry{Kind: workerlog.Fail, Notes: notes}, nil
	}
	failure, err := a.setup(ctx)
	if failure != "" || err != nil {
		return workerlog.Entry{Kind: workerlog.Fail, Notes: failure}, err
	}
	a.monitor.step("proving")
	results, err := a.runProofs(ctx)
	if err == nil {
		err = a.deliver(ctx, results)
	}
	ending = worker.Failures(results)
	ending.Kind = workerlog.Finish
	if len(ending.Proofs) > 0 {
		ending.Kind = workerlog.FailedProof
	}
	return ending, err
}

// deliver pushes the worktree's head, and records on it the results that are its own.
func (a *attempt) deliver(ctx context.Context, results []proof.Result) error {
	err := a.push(ctx)
	if err != nil || len(results) == 0 || results[0].Commit != a.state.Pushed {
		return err
	}
	return a.retry(ctx, func() error { return a.speaker.Record(ctx, results) })
}

func (a *attempt) push(ctx context.Context) error {
	head := a.tree.Head
	if head == a.state.Pushed || head == a.tree.Base.Head {
		return nil
	}
	a.monitor.step("pushing")
	a.monitor.watch(ctx) // a cancel may have come since the last look
	err := a.retry(ctx, func() error {
		if a.monitor.calledOff() {
			return errCalledOff
		}
		return a.clone.Push(ctx, workspace.Branch{Name: a.tree.Branch, Head: a.state.Pushed}, head)
	})
	if err != nil {
		return err
	}
	a.state.Pushed, a.tree.Draft = head, nil
	return a.save()
}

// mergeOthersPush merges what somebody else has pushed to the branch meanwhile.
func (a *attempt) mergeOthersPush(ctx context.Context) error {
	base := a.tree.Base
	theirs, err := a.fetch(ctx)
	a.tree.Base = base
	if err != nil || theirs != a.state.Pushed {
		return err
	}
	conflicts, err := a.tree.Merge(ctx, theirs, mergeMessage("what was pushed meanwhile"))
	if len(conflicts) > 0 {
		return fmt.Errorf("somebody has pushed to %s meanwhile, and this attempt's work conflicts with theirs in %s",
			a.tree.Branch, strings.Join(conflicts, ", "))
	}
	return err
}
