package observe

import (
	"context"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/references"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/history"
)

// Revert is a commit that undoes a wave's landing.
type Revert struct {
	Wave           *contract.Contract
	Commit, Undoes forge.Commit
	// Arrived holds all the commits that came with it.
	Arrived []forge.Commit
}

// Reverts reports whether one of its commits reverts another.
func (a Arrival) Reverts() bool {
	return slices.ContainsFunc(a.Commits, func(c forge.Commit) bool { return len(references.Reverted(c.Message)) > 0 })
}

// Reverts finds the landings that arrivals undo.
func (c *Commits) Reverts(ctx context.Context, arrivals []Arrival) ([]Revert, error) {
	var found []Revert
	for _, a := range arrivals {
		undone := history.Undone(a.Commits)
		for _, commit := range a.Commits {
			if undone[commit.SHA] {
				continue
			}
			for _, target := range references.Reverted(commit.Message) {
				reverted, waves, err := c.landedWith(ctx, a.Branch, target)
				if err != nil {
					return nil, err
				}
				for _, w := range waves {
					found = append(found, Revert{Wave: w, Commit: commit, Undoes: reverted, Arrived: a.Commits})
				}
			}
		}
	}
	return found, nil
}

// landedWith returns a commit, and the waves that it landed on a branch.
func (c *Commits) landedWith(ctx context.Context, branch, sha string) (forge.Commit, []*contract.Contract, error) {
	commit, err := c.view.Repo.Commit(ctx, sha)
	if err != nil {
		return commit, nil, forge.Ignore(err, forge.ErrNotFound)
	}
	ledger, err := c.ledger.Snapshot(ctx)
	if err != nil {
		return commit, nil, err
	}
	// A wave that has dropped out of the state is still found if the commit names it.
	suspects := history.Named(c.parser, commit.Message)
	for _, f := range ledger.State.Finished {
		if f.Has(commit.SHA) && !slices.Contains(suspects, f.Issue) {
			suspects = append(suspects, f.Issue)
		}
	}
	var waves []*contract.Contract
	for _, issue := range suspects {
		e, err := c.ledger.Find(ctx, issue)
		if err != nil {
			return commit, nil, err
		}
		if e.Sound() && c.landed(commit, branch, e.Contract) {
			waves = append(waves, e.Contract)
		}
	}
	return commit, waves, nil
}

// landed reports whether a commit is the one that landed a wave. Reverting another of its commits is only a correction.
func (c *Commits) landed(commit forge.Commit, branch string, w *contract.Contract) bool {
	landing, commits := w.Wave().Landing, w.Wave().Commits
	if w.Phase != contract.Landed || landing == nil || landing.Branch != branch || !w.Builds() {
		return false
	}
	own := slices.Index(commits, commit.SHA)
	closes := slices.Contains(c.parser.Parse(commit.Message).Closes, w.Issue())
	return commit.SHA == landing.Commit || own >= 0 && (own == len(commits)-1 || closes)
}
