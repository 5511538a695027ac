package observe

import (
	"cmp"
	"context"
	"slices"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/history"
	"landfall/waves/internal/scope"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

// Commits works out whose the commits on the watched branches are.
type Commits struct {
	*source
	pulls    *Pulls
	statuses *Statuses
}

// Own finds a wave's own commits. done says that its work has been called done.
func (c *Commits) Own(ctx context.Context, w *contract.Contract, done bool) (history.Work, error) {
	refs, progress := c.view.Refs, w.Wave()
	q := history.Query{Issue: w.Issue(), Tip: wave.Tip(refs, w), TipIsWork: done, Starts: wave.Starts(w), Known: progress.Commits}
	for _, name := range wave.Watched(c.view.Watched(), wave.Base(refs, w)) {
		// A contract from elsewhere has no base commit, and owns only what is new to the cursor.
		since := cmp.Or(progress.Since(name), refs.Targets[Cursors.Ref(name)])
		q.Branches = append(q.Branches, history.Branch{Name: name, Head: refs.Branch(name), Since: since})
	}
	pulls, err := c.pulls.Of(ctx, w.Issue())
	if err != nil {
		return history.Work{}, err
	}
	q.Merged = slices.DeleteFunc(pulls, func(p forge.Pull) bool { return !p.Merged })
	ledger, err := c.ledger.Snapshot(ctx)
	if err != nil {
		return history.Work{}, err
	}
	q.Foreign, q.OtherTips = c.others(ledger, w.Issue())
	if !done && q.Tip != "" && !slices.Contains(q.Starts, q.Tip) {
		// The guard has seen any tip that was once ahead of the base.
		statuses, err := c.statuses.On(ctx, q.Tip)
		if err != nil {
			return history.Work{}, err
		}
		status, _ := forge.LatestStatus(statuses, guard.Context)
		q.TipIsWork = guard.Concerns(status, w.Issue())
	}
	return c.history.Own(ctx, q)
}

// others returns a test for the commits of other waves, and the tips of their branches.
func (c *Commits) others(ledger store.Snapshot, self int) (foreign func(forge.Commit) bool, tips []string) {
	theirs := map[string]bool{}
	for _, e := range ledger.Open {
		if e.Issue != self && e.Contract != nil {
			tips = append(tips, c.view.Refs.Branch(contract.Branch(e.Issue)))
			for _, sha := range e.Contract.Wave().Commits {
				theirs[sha] = true
			}
		}
	}
	return func(commit forge.Commit) bool {
		landedBy := func(f store.Finished) bool { return f.Issue != self && f.Has(commit.SHA) }
		return theirs[commit.SHA] || slices.ContainsFunc(ledger.State.Finished, landedBy) ||
			slices.ContainsFunc(c.parser.Parse(commit.Message).Closes, ledger.IsOpen)
	}, tips
}

// Contains reports whether head reaches a commit.
func (c *Commits) Contains(ctx context.Context, head, sha string) (bool, error) {
	return c.history.Contains(ctx, head, sha)
}

// ForeignWorkflows lists the workflow files that differ between two commits.
func (c *Commits) ForeignWorkflows(ctx context.Context, base, tip string) ([]string, error) {
	changed, err := forge.ChangedPaths(ctx, c.history, base, tip)
	return scope.NewSet(guard.Workflows()...).Filter(changed), err
}

// mergedCars reads a train's ref. It has no cars unless that holds just the attempt's base and merges of its cars' heads, in order.
func (c *Commits) mergedCars(ctx context.Context, lead int, a contract.Attempt) ([]contract.Car, error) {
	at := c.view.Refs.Targets[contract.TrainRef(lead)]
	var merged []contract.Car
	for left := a.Cars(); at != a.BaseCommit; {
		if at == "" {
			return nil, nil
		}
		commit, err := c.view.Repo.Commit(ctx, at)
		if err != nil || len(commit.Parents) != 2 {
			return nil, err
		}
		i := slices.IndexFunc(left, func(car contract.Car) bool { return car.Head == commit.Parents[1] })
		if i < 0 {
			return nil, nil
		}
		merged = slices.Insert(merged, 0, contract.Car{Issue: left[i].Issue, Head: left[i].Head, Merge: at})
		at, left = commit.Parents[0], left[:i]
	}
	return merged, nil
}
