package attempt

import (
	"context"
	"errors"
	"fmt"

	"landfall/waves/internal/contract"
	"landfall/waves/internal/defuse"
	"landfall/waves/internal/proof"
	"landfall/waves/internal/wave"
	"landfall/waves/internal/worker"
	"landfall/waves/internal/workerlog"
	"landfall/waves/internal/workspace"
)

var errBaseGone = errors.New("the wave's base branch is gone")

// fetch brings the base and the wave's branch as they stand now, and returns the commit to start from: the
// branch's head if that holds work, and otherwise the base's.
func (a *attempt) fetch(ctx context.Context) (start string, err error) {
	a.monitor.step("fetching")
	c, refs := a.entry.Contract, a.view.Refs
	a.tree.Branch = contract.Branch(a.id.Issue)
	err = a.retry(ctx, func() error {
		if a.viewIsOld {
			v, err := a.host.Reader.Open(ctx, a.view.Repo.Name())
			if err != nil {
				return err
			}
			refs = v.Refs
		}
		a.viewIsOld = true
		a.tree.Base = workspace.Branch{Name: wave.Base(refs, c), Head: wave.BaseHead(refs, c)}
		a.state.Pushed = refs.Branch(a.tree.Branch)
		return a.clone.Fetch(ctx, a.tree.Base, workspace.Branch{Name: a.tree.Branch, Head: a.state.Pushed})
	})
	switch {
	case err != nil:
		return "", err
	case a.tree.Base.Head == "":
		return "", errBaseGone
	case a.state.Pushed == "" || a.state.Pushed != wave.Tip(refs, c):
		return a.tree.Base.Head, nil
	}
	landed, err := a.clone.Contains(ctx, a.tree.Base.Head, a.state.Pushed)
	if landed {
		return a.tree.Base.Head, nil
	}
	return a.state.Pushed, err
}

// mergeMessage has no trailer, which would make all that the merge brings the wave's own work.
func mergeMessage(branch string) string { return defuse.Text("Merge "+branch) + "\n" }

// prepare makes the agent's worktree. It returns an ending if the agent is not to start.
func (a *attempt) prepare(ctx context.Context) (*workerlog.Entry, error) {
	if a.plans() {
		return nil, a.prepareToPlan(ctx)
	}
	start, err := a.fetch(a.monitor.work)
	if err != nil {
		return nil, err
	}
	baseline, err := a.baselineCommit(ctx)
	if err != nil {
		return nil, err
	}
	if baseline != "" {
		ending, err := a.baseline(ctx, baseline)
		if ending != nil || err != nil || start == baseline {
			return ending, err
		}
	}
	err = a.checkout(ctx, start)
	if err != nil {
		return nil, err
	}
	if a.tree.Conflict != nil {
		a.state.Evidence = conflictEvidence(a.tree.Base.Name, a.tree.Conflict.Files)
	}
	a.state.Changed = a.tree.Head != start
	failure, err := a.setup(ctx)
	// The branch's own work may be what breaks it, and a wave may be there to mend a broken base.
	if failure != "" && start == a.tree.Base.Head && !a.entry.Contract.Wave().NoBaseline {
		return &workerlog.Entry{Kind: workerlog.Fail, Notes: failure}, err
	}
	a.state.NeedsSetup, a.state.Evidence = failure != "", paragraphs(a.state.Evidence, failure)
	return nil, err
}

// checkout starts the worktree afresh at a commit, and merges the base if that lacks it.
func (a *attempt) checkout(ctx context.Context, start string) error {
	err := a.tree.Checkout(ctx, start)
	if err != nil || start == a.tree.Base.Head {
		return err
	}
	return a.tree.MergeBase(ctx, mergeMessage(a.tree.Base.Name))
}

// baselineCommit is "" if no baseline is due.
func (a *attempt) baselineCommit(ctx context.Context) (string, error) {
	var commit, skip string
	err := a.retry(a.monitor.work, func() (err error) {
		commit, skip, err = worker.BaselineOf(a.monitor.work, a.view, a.entry.Contract)
		return err
	})
	switch {
	case err != nil || skip != "":
		return "", err
	case commit != a.tree.Base.Head && !a.clone.Has(ctx, commit): // the base was rewritten
		return a.tree.Base.Head, nil
	}
	return commit, nil
}

func (a *attempt) baseline(ctx context.Context, commit string) (*workerlog.Entry, error) {
	err := a.tree.Checkout(ctx, commit)
	if err != nil {
		return nil, err
	}
	failure, err := a.setup(ctx)
	if failure != "" || err != nil {
		return &workerlog.Entry{Kind: workerlog.Fail, Notes: failure}, err
	}
	a.monitor.step("proving the base")
	results, err := a.runProofs(ctx)
	if err != nil {
		return nil, err
	}
	// If they cannot be recorded, the next attempt only runs them again.
	a.recording.Go(func() { _ = a.speaker.Record(ctx, results) })
	red := worker.Failures(results)
	if len(red.Proofs) == 0 {
		return nil, nil
	}
	red.Kind = workerlog.RedBaseline
	return &red, nil
}

func (a *attempt) runner() proof.Runner {
	return proof.Runner{Dir: a.tree.Dir, Env: a.env, Secrets: workspace.ForgeSecrets(a.host.Env, a.host.Secrets), Output: a.monitor}
}

// setup runs the config's command, and returns the evidence if that fails.
func (a *attempt) setup(ctx context.Context) (failure string, err error) {
	script := a.view.Config.Waves.Setup
	if script == "" {
		return "", nil
	}
	a.monitor.step("running setup")
	code, tail, err := a.runner().Script(a.monitor.work, script)
	err = errors.Join(err, a.tree.KeepLeftovers(ctx))
	if err != nil || code == 0 {
		return "", err
	}
	return fmt.Sprintf("The command in waves.setup failed with exit code %d:\n%s\n\n%s", code, script, a.redact(tail)), nil
}

// runProofs proves the worktree's head, and clears away what that leaves.
func (a *attempt) runProofs(ctx context.Context) ([]proof.Result, error) {
	return a.runNamedProofs(ctx, a.entry.Contract.Proofs())
}

func (a *attempt) runNamedProofs(ctx context.Context, names []string) ([]proof.Result, error) {
	if len(names) == 0 {
		return nil, nil
	}
	a.state.Proving = true
	err := a.save()
	if err != nil {
		return nil, err
	}
	results, err := a.runner().RunOn(a.monitor.work, a.tree.Head, names, a.view.Config.Proofs)
	for i := range results {
		results[i].Tail = a.redact(results[i].Tail)
	}
	return results, errors.Join(err, a.tidy(ctx))
}

func (a *attempt) tidy(ctx context.Context) error {
	a.state.Proving = false
	return errors.Join(a.tree.Tidy(ctx), a.save())
}
