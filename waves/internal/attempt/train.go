package attempt

import (
	"context"
	"fmt"
	"slices"

	"landfall/waves/internal/contract"
	"landfall/waves/internal/wave"
	"landfall/waves/internal/worker"
	"landfall/waves/internal/workerlog"
	"landfall/waves/internal/workspace"
)

// train merges some finished waves onto their base, and proves the result. It touches no wave's branch.
func (a *attempt) train(ctx context.Context) (ending workerlog.Entry, err error) {
	merged, err := a.mergeCars(ctx)
	if err != nil || len(merged) == 0 {
		return workerlog.Entry{Kind: workerlog.Finish}, err
	}
	owed, excused, err := a.trainProofs(ctx, merged)
	if err != nil {
		return ending, err
	}
	a.monitor.step("pushing the train")
	err = a.retry(a.monitor.work, func() error { return a.clone.Replace(ctx, contract.TrainRef(a.id.Issue), a.tree.Head) })
	if err != nil {
		return ending, err
	}
	failure, err := a.setUpAndProve(ctx, "the train", owed)
	if err != nil || failure == nil {
		return workerlog.Entry{Kind: workerlog.Finish}, err
	}
	failure.Kind = workerlog.Fail
	if len(a.terms.Cars()) > 1 { // no wave is blamed yet, so no issue gets the output
		failure.Notes = ""
	}
	red, err := a.failsOnBase(ctx,
		slices.DeleteFunc(slices.Clone(failure.Proofs), func(name string) bool { return slices.Contains(excused, name) }))
	if err != nil || red == nil {
		return *failure, err
	}
	red.Kind = workerlog.RedBaseline
	return *red, nil
}

// mergeCars returns the waves that it has merged. It leaves out one that conflicts, or whose head is gone.
func (a *attempt) mergeCars(ctx context.Context) (merged []int, err error) {
	a.monitor.step("merging the train")
	base := wave.Base(a.view.Refs, a.entry.Contract)
	err = a.retry(a.monitor.work, func() error {
		v, err := a.host.Reader.Open(ctx, a.view.Repo.Name())
		if err != nil {
			return err
		}
		branches := []workspace.Branch{{Name: base, Head: v.Refs.Branch(base)}}
		for _, car := range a.terms.Cars() {
			name := contract.Branch(car.Issue)
			branches = append(branches, workspace.Branch{Name: name, Head: v.Refs.Branch(name)})
		}
		return a.clone.Fetch(a.monitor.work, branches...)
	})
	if err != nil || !a.clone.Has(ctx, a.terms.BaseCommit) { // the base was rewritten, so the train is of no use
		return nil, err
	}
	a.tree.Branch, a.tree.Base = "train", workspace.Branch{Name: base, Head: a.terms.BaseCommit}
	err = a.tree.Checkout(ctx, a.terms.BaseCommit)
	for _, car := range a.terms.Cars() {
		if err != nil || !a.clone.Has(ctx, car.Head) {
			continue
		}
		before := a.tree.Head
		_, err = a.tree.Merge(ctx, car.Head, fmt.Sprintf("Merge branch '%s' into %s\n", contract.Branch(car.Issue), base))
		if a.tree.Head != before {
			merged = append(merged, car.Issue)
		}
	}
	return merged, err
}

// trainProofs is the attempt's proofs, less those that only the waves which were left out owe.
// The excused ones are of waves with `baseline=off`, so the base is known to fail them.
func (a *attempt) trainProofs(ctx context.Context, merged []int) (owed, excused []string, err error) {
	ledger, err := a.host.Ledger(a.view).Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	owed = slices.Clone(ledger.State.Line(a.tree.Base.Name).Proofs)
	for _, issue := range merged {
		entry, _ := ledger.Entry(issue)
		if entry.Contract == nil {
			return a.terms.Proofs(), nil, nil
		}
		owed = append(owed, entry.Contract.TrainProofs()...)
		if entry.Contract.Wave().NoBaseline {
			excused = append(excused, entry.Contract.TrainProofs()...)
		}
	}
	if len(merged) == len(a.terms.Cars()) {
		return a.terms.Proofs(), excused, nil
	}
	return slices.DeleteFunc(slices.Clone(a.terms.Proofs()), func(name string) bool { return !slices.Contains(owed, name) }), excused, nil
}

// setUpAndProve records some proofs on the worktree's head, and returns their failure or nil. If setup fails, they all do.
func (a *attempt) setUpAndProve(ctx context.Context, what string, names []string) (*workerlog.Entry, error) {
	evidence, err := a.setup(ctx)
	if evidence != "" || err != nil {
		return &workerlog.Entry{Proofs: names, Notes: evidence}, err
	}
	a.monitor.step("proving %s", what)
	results, err := a.runNamedProofs(ctx, names)
	if err == nil {
		err = a.retry(ctx, func() error { return a.speaker.Record(ctx, results) })
	}
	failure := worker.Failures(results)
	if len(failure.Proofs) == 0 {
		return nil, err
	}
	return &failure, err
}

// failsOnBase tells a red base from a red train. An earlier pass there will do, but not for blaming a wave:
// what the proof needs from outside may have broken since.
func (a *attempt) failsOnBase(ctx context.Context, failed []string) (*workerlog.Entry, error) {
	unproved := failed
	var err error
	if len(a.terms.Cars()) > 1 {
		err = a.retry(a.monitor.work, func() (err error) {
			unproved, err = worker.NotPassed(ctx, a.view, a.terms.BaseCommit, failed)
			return err
		})
	}
	if err != nil || len(unproved) == 0 {
		return nil, err
	}
	err = a.tree.Checkout(ctx, a.terms.BaseCommit)
	if err != nil {
		return nil, err
	}
	return a.setUpAndProve(ctx, "the base", unproved)
}
