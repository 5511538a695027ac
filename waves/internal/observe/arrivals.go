package observe

import (
	"cmp"
	"context"
	"slices"

	"landfall/internal/cursor"
	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/history"
	"landfall/waves/internal/render"
	"landfall/waves/internal/scope"
	"landfall/waves/internal/wave"
)

// Cursors say how far each branch's commits have been held against the waves.
const Cursors cursor.Family = "waves"

// Arrival is what has come to a branch since its cursor.
type Arrival struct {
	Branch, From, Head string
	Commits            []forge.Commit
}

// Arrivals reads the watched branches that are ahead of their cursors. Without follow it reads none.
// converged holds the head up to which each branch's commits have been through convergence.
func (o *Observer) Arrivals(ctx context.Context, follow bool) (arrivals []Arrival, converged map[string]string, err error) {
	ledger, err := o.ledger.Snapshot(ctx)
	if err != nil || o.ledger.Head() == "" {
		return nil, nil, err
	}
	refs := o.view.Refs
	var bases []string
	var oldest *contract.Wave
	for _, e := range ledger.Open {
		if !e.Sound() {
			continue
		}
		bases = append(bases, wave.Base(refs, e.Contract))
		if w := e.Contract.Wave(); w.BaseCommit != "" && (oldest == nil || w.AdmittedAt.Before(oldest.AdmittedAt)) {
			oldest = w
		}
	}
	converged = map[string]string{}
	for _, branch := range wave.Watched(o.view.Watched(), bases...) {
		a := Arrival{Branch: branch, From: cmp.Or(o.Memory.Unwritten[branch], refs.Targets[Cursors.Ref(branch)]), Head: refs.Branch(branch)}
		converged[branch] = a.From
		if !follow || a.Head == "" || a.From == a.Head {
			continue
		}
		if a.From == "" && oldest != nil {
			a.From = oldest.Since(branch)
		}
		a.Commits, err = o.history.Range(ctx, a.Head, a.From)
		if err != nil {
			return nil, nil, err
		}
		converged[branch] = a.Head
		arrivals = append(arrivals, a)
	}
	return arrivals, converged, nil
}

// Concerned lists the open waves that arrivals may have brought commits of.
func (c *Commits) Concerned(ctx context.Context, arrivals []Arrival) ([]int, error) {
	named, ids := map[int]bool{}, map[string]bool{}
	for _, a := range arrivals {
		for _, commit := range a.Commits {
			ids[commit.SHA], named[history.Merges(commit)] = true, true
			for _, issue := range history.Named(c.parser, commit.Message) {
				named[issue] = true
			}
		}
	}
	ledger, err := c.ledger.Snapshot(ctx)
	if err != nil || len(ids) == 0 || len(ledger.Open) == 0 {
		return nil, err
	}
	pulls, err := c.pulls.all(ctx)
	for _, p := range pulls {
		for _, issue := range c.pulls.namedBy(p) {
			named[issue] = named[issue] || ids[p.MergeSHA]
		}
	}
	var concerned []int
	for _, e := range ledger.Open {
		if named[e.Issue] || ids[c.view.Refs.Branch(contract.Branch(e.Issue))] {
			concerned = append(concerned, e.Issue)
		}
	}
	return concerned, err
}

// Trespasses finds, for each wave, the commits that have landed on its locks and are not its own.
func (c *Commits) Trespasses(ctx context.Context, arrivals []Arrival) ([]render.Trespass, error) {
	ledger, err := c.ledger.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	var found []render.Trespass
	for _, a := range arrivals {
		for _, e := range ledger.Open {
			if len(a.Commits) == 0 || !e.Sound() || !e.Contract.HoldsLocks() {
				continue
			}
			t, err := c.trespass(ctx, e.Contract, a)
			if err != nil {
				return nil, err
			}
			if len(t.Commits) > 0 {
				found = append(found, t)
			}
		}
	}
	return found, nil
}

// locked returns the files that a wave's locks cover.
func (c *Commits) locked(w *contract.Contract, files []string) []string {
	settings := c.view.Config.Waves
	return slices.DeleteFunc(scope.NewSet(decide.Locks(settings, w)...).Filter(files), scope.NewSet(settings.Shared...).Match)
}

func (c *Commits) trespass(ctx context.Context, w *contract.Contract, a Arrival) (render.Trespass, error) {
	found := render.Trespass{Issue: w.Issue(), Branch: a.Branch}
	changed, err := c.history.Changed(ctx, a.Head, a.From)
	if err != nil || len(c.locked(w, changed)) == 0 {
		return found, err
	}
	work, err := c.Own(ctx, w, w.Phase == contract.Review)
	if err != nil {
		return found, err
	}
	since := cmp.Or(w.Wave().Since(a.Branch), a.From)
	for _, attempt := range w.Wave().Attempts {
		if attempt.Task == contract.Build && a.Branch == wave.Base(c.view.Refs, w) {
			since = attempt.BaseCommit
		}
	}
	whileHeld, err := c.history.Range(ctx, a.Head, since)
	if err != nil {
		return found, err
	}
	held, own := history.IDs(whileHeld), history.IDs(work.Landed)
	for _, commit := range a.Commits {
		if len(commit.Parents) > 1 || !slices.Contains(held, commit.SHA) || slices.Contains(own, commit.SHA) ||
			slices.Contains(history.Named(c.parser, commit.Message), w.Issue()) || len(found.Commits) == scope.MostListed {
			continue
		}
		paths, err := c.history.Paths(ctx, commit.SHA)
		if err != nil {
			return found, err
		}
		if files := c.locked(w, paths); len(files) > 0 {
			found.Commits = append(found.Commits, render.Touch{SHA: commit.SHA, Files: files})
		}
	}
	return found, nil
}
