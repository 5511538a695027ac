package engine

import (
	"context"
	"slices"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/history"
)

// guardLanded judges, one by one, a wave's commits that came to a watched branch with no pull request.
func (s *session) guardLanded(ctx context.Context, c *contract.Contract, work history.Work) error {
	live, err := s.live(ctx)
	if err != nil {
		return err
	}
	var pulled []forge.Commit
	if work.Pull != nil {
		if pulled, err = s.history.Range(ctx, work.Pull.MergeSHA, work.Pull.BaseSHA); err != nil {
			return err
		}
	}
	for i, commit := range work.Landed {
		if slices.Contains(history.IDs(pulled), commit.SHA) {
			continue
		}
		named := history.Named(s.parser, commit.Message)
		waves := []*contract.Contract{c}
		if slices.Contains(named, c.Issue()) {
			// A commit of several waves is held to all their scopes together.
			if waves, err = s.judges(ctx, slices.DeleteFunc(named, func(issue int) bool { return !isLive(live, issue) }), 0); err != nil {
				return err
			}
		}
		if commit.SHA == s.tip(c) && len(waves) > 0 {
			err = s.guardMergedTip(ctx, work.Landed[:i+1], waves)
		} else {
			err = s.guardCommit(ctx, commit, waves)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// guardMergedTip keeps the verdict on a branch's tip that of the whole branch, as it was before the merge.
func (s *session) guardMergedTip(ctx context.Context, commits []forge.Commit, waves []*contract.Contract) error {
	tip := commits[len(commits)-1].SHA
	if len(commits) == 1 || len(commits[0].Parents) == 0 {
		return s.guardCommit(ctx, commits[len(commits)-1], waves)
	}
	touched := map[string]bool{}
	for _, commit := range commits {
		paths, err := s.history.Touched(ctx, commit)
		if err != nil {
			return err
		}
		for _, path := range paths {
			touched[path] = true
		}
	}
	changed, err := s.history.Changed(ctx, tip, commits[0].Parents[0])
	if err != nil {
		return err
	}
	changed = slices.DeleteFunc(slices.Clone(changed), func(path string) bool { return !touched[path] })
	return s.setStatus(ctx, tip, guard.Judge(s.v.Config, changed, waves...).Status(s.room()), nil)
}

func (s *session) guardCommit(ctx context.Context, commit forge.Commit, waves []*contract.Contract) error {
	sha := commit.SHA
	if len(waves) == 0 || s.guarded[sha] {
		return nil
	}
	paths, err := s.history.Touched(ctx, commit)
	if err == nil {
		err = s.setStatus(ctx, sha, guard.Judge(s.v.Config, paths, waves...).Status(s.room()), nil)
	}
	s.guarded[sha] = err == nil
	return err
}

// guardCancelled fails the landed commits of cancelled waves. A mere reference counts only while a wave is open.
func (s *session) guardCancelled(ctx context.Context, arrivals []arrival) error {
	state, err := s.readState(ctx)
	if err != nil {
		return err
	}
	tips := map[string][]int{}
	for _, f := range state.Finished {
		if tip := s.v.Refs.Branch(contract.Branch(f.Issue)); f.Phase == contract.Cancelled && tip != "" {
			tips[tip] = append(tips[tip], f.Issue)
		}
	}
	for _, a := range arrivals {
		for _, commit := range a.commits {
			merged := slices.DeleteFunc([]int{history.Merges(commit)}, func(wave int) bool { return wave == 0 })
			waves, err := s.judges(ctx, slices.Concat(history.Trailers(commit.Message), tips[commit.SHA], merged), 0)
			waves = slices.DeleteFunc(waves, func(c *contract.Contract) bool {
				return c.Phase != contract.Cancelled || slices.Contains(starts(c), commit.SHA)
			})
			if err == nil {
				err = s.guardCommit(ctx, commit, waves[:min(1, len(waves))])
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
