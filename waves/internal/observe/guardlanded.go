package observe

import (
	"context"
	"slices"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/history"
	"landfall/waves/internal/wave"
)

// Landed judges, one by one, a wave's commits that came to a watched branch with no pull request.
func (g *Guard) Landed(ctx context.Context, w *contract.Contract, work history.Work) ([]Judgement, error) {
	var pulled []forge.Commit
	if work.Pull != nil {
		var err error
		pulled, err = g.history.Range(ctx, work.Pull.MergeSHA, work.Pull.BaseSHA)
		if err != nil {
			return nil, err
		}
	}
	var all []Judgement
	for i, commit := range work.Landed {
		if slices.Contains(history.IDs(pulled), commit.SHA) {
			continue
		}
		waves, err := g.owners(ctx, w, commit)
		if err != nil {
			return nil, err
		}
		// The verdict on a branch's tip stays that of the whole branch, as it was before the merge.
		commits := work.Landed[i : i+1]
		if commit.SHA == wave.Tip(g.view.Refs, w) {
			commits = work.Landed[:i+1]
		}
		changed, err := g.changedBy(ctx, commits)
		if err != nil {
			return nil, err
		}
		all = append(all, g.judge(commit.SHA, changed, waves))
	}
	return all, nil
}

// owners returns the contracts that one of a wave's commits is held to. A commit of several waves is held to all
// their scopes together.
func (g *Guard) owners(ctx context.Context, w *contract.Contract, commit forge.Commit) ([]*contract.Contract, error) {
	named := history.Named(g.parser, commit.Message)
	if !slices.Contains(named, w.Issue()) {
		return []*contract.Contract{w}, nil
	}
	ledger, err := g.ledger.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return g.contracts(ctx, w, slices.DeleteFunc(named,
		func(issue int) bool { return issue != w.Issue() && !ledger.IsOpen(issue) }), 0)
}

// changedBy lists the paths that some commits touch, and that differ once they have all been made.
func (g *Guard) changedBy(ctx context.Context, commits []forge.Commit) ([]string, error) {
	first, last := commits[0], commits[len(commits)-1]
	if len(commits) == 1 || len(first.Parents) == 0 {
		return g.history.Touched(ctx, last)
	}
	touched := map[string]bool{}
	for _, commit := range commits {
		paths, err := g.history.Touched(ctx, commit)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			touched[path] = true
		}
	}
	changed, err := g.history.Changed(ctx, last.SHA, first.Parents[0])
	return slices.DeleteFunc(slices.Clone(changed), func(path string) bool { return !touched[path] }), err
}

// Cancelled fails the landed commits of cancelled waves. A mere reference counts only while a wave is open.
func (g *Guard) Cancelled(ctx context.Context, arrivals []Arrival) ([]Judgement, error) {
	ledger, err := g.ledger.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	tips := map[string][]int{}
	for _, f := range ledger.State.Finished {
		if tip := g.view.Refs.Branch(contract.Branch(f.Issue)); f.Phase == contract.Cancelled && tip != "" {
			tips[tip] = append(tips[tip], f.Issue)
		}
	}
	var all []Judgement
	for _, a := range arrivals {
		for _, commit := range a.Commits {
			issues := slices.Concat(history.Trailers(commit.Message), tips[commit.SHA])
			if merged := history.Merges(commit); merged > 0 {
				issues = append(issues, merged)
			}
			waves, err := g.contracts(ctx, nil, issues, 0)
			if err != nil {
				return nil, err
			}
			i := slices.IndexFunc(waves, func(w *contract.Contract) bool {
				return w.Phase == contract.Cancelled && !slices.Contains(wave.Starts(w), commit.SHA)
			})
			if i < 0 {
				continue
			}
			changed, err := g.history.Touched(ctx, commit)
			if err != nil {
				return nil, err
			}
			all = append(all, g.judge(commit.SHA, changed, waves[i:i+1]))
		}
	}
	return all, nil
}
