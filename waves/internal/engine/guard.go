package engine

import (
	"context"
	"fmt"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/history"
)

// room is the longest description that the forge keeps whole.
func (s *session) room() int {
	if s.v.Repo.Links().Kind == forge.GitHub {
		return forge.MaxDescription
	}
	return 1000
}

// judges returns the contracts that work naming these issues is held to: open and cancelled ones,
// and that of the branch it comes from.
func (s *session) judges(ctx context.Context, issues []int, branch int) ([]*contract.Contract, error) {
	var waves []*contract.Contract
	for _, issue := range issues {
		e, err := s.find(ctx, issue)
		if err != nil {
			return nil, err
		}
		if e.Contract != nil && (e.Contract.Phase != contract.Landed || issue == branch) {
			waves = append(waves, e.Contract)
		}
	}
	return waves, nil
}

// guardWave gives a wave's branch and pull requests their status, and returns the branch's verdict.
// Anyone who can push can post a status, so none is ever believed.
func (s *session) guardWave(ctx context.Context, c *contract.Contract, pulls []forge.Pull) (guard.Verdict, error) {
	verdict := guard.Verdict{OK: true}
	for _, p := range pulls {
		if !p.Open {
			continue
		}
		own := fromBranch(p, c.Issue())
		branch := 0
		if !p.Fork {
			branch = contract.OfBranch(p.Head)
		}
		waves, err := s.judges(ctx, s.namedBy(p), branch)
		if err != nil {
			return verdict, err
		} else if len(waves) == 0 {
			continue
		}
		v, err := s.guardHead(ctx, s.headOf(p), p.Base, own, waves...)
		if err != nil {
			return verdict, err
		} else if own {
			verdict = v
		}
	}
	if tip := s.tip(c); tip != "" && tip == s.v.Refs.Branch(contract.Branch(c.Issue())) && openPull(pulls, c.Issue()).Number == 0 {
		return s.guardHead(ctx, tip, s.base(c), true, c)
	}
	return verdict, nil
}

// guardHead judges what a head would bring to a base. With tell, the first wave's issue hears of a failure.
func (s *session) guardHead(ctx context.Context, head, base string, tell bool, waves ...*contract.Contract) (guard.Verdict, error) {
	ahead, err := s.history.Range(ctx, head, s.v.Refs.Branch(base))
	if err != nil || len(ahead) == 0 {
		return guard.Verdict{OK: true}, err
	}
	changed, err := s.history.Changed(ctx, head, s.v.Refs.Branch(base))
	if err != nil {
		return guard.Verdict{}, err
	}
	verdict := guard.Judge(s.v.Config, changed, waves...)
	return verdict, s.setStatus(ctx, head, verdict.Status(s.room()), func() error {
		if !tell || waves[0].Phase.Finished() {
			return nil
		}
		return forge.Ignore(s.tellVerdict(ctx, waves[0].Issue(), head, verdict), forge.ErrNotFound)
	})
}

// tellVerdict keeps one comment true from the first failure on, since a status has little room.
func (s *session) tellVerdict(ctx context.Context, issue int, head string, verdict guard.Verdict) error {
	const mostFiles = 100
	mark, at := voice.Mark{Kind: "wave", Key: "scope"}, markdown.Code(contract.Branch(issue))+" at "+markdown.Code(forge.Short(head))
	if !verdict.OK {
		return s.keep(ctx, issue, mark, "**"+at+" leaves its scope.** "+verdict.Explain(mostFiles), "the wave's diff leaves its scope")
	}
	if found, err := s.v.Voice.Find(ctx, issue, mark); err != nil || len(found) == 0 {
		return err
	}
	return s.keep(ctx, issue, mark, at+" is within its scope again.", "the wave's diff is within its scope")
}

// setStatus posts a status unless it is the one that shows, and before that calls first.
func (s *session) setStatus(ctx context.Context, sha string, status forge.Status, first func() error) error {
	key := sha + " " + status.Description
	if s.guarded[key] {
		return nil
	}
	statuses, err := s.v.Repo.Statuses(ctx, sha)
	if latest, _ := forge.LatestStatus(statuses, status.Context); err == nil && !latest.Says(status) {
		if first != nil {
			err = first()
		}
		if err == nil {
			err = s.do(ctx, "set status", forge.Short(sha), status.Description, func(ctx context.Context) error { return s.v.Repo.SetStatus(ctx, sha, status) })
		}
	}
	s.guarded[key] = err == nil
	return err
}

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
	for _, commit := range work.Landed {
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
		if err := s.guardCommit(ctx, commit.SHA, waves); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) guardCommit(ctx context.Context, sha string, waves []*contract.Contract) error {
	if len(waves) == 0 || s.guarded[sha] {
		return nil
	}
	paths, err := s.history.Paths(ctx, sha)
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
			waves, err := s.judges(ctx, slices.Concat(history.Trailers(commit.Message), tips[commit.SHA]), 0)
			waves = slices.DeleteFunc(waves, func(c *contract.Contract) bool {
				return c.Phase != contract.Cancelled || slices.Contains(starts(c), commit.SHA)
			})
			if err == nil {
				err = s.guardCommit(ctx, commit.SHA, waves[:min(1, len(waves))])
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// guardUnadmitted fails a branch that is named for a wave which has no contract.
func (s *session) guardUnadmitted(ctx context.Context, issue int) error {
	tip := s.v.Refs.Branch(contract.Branch(issue))
	if ahead, err := s.history.Range(ctx, tip, s.v.Head()); err != nil || len(ahead) == 0 {
		return err
	}
	description := fmt.Sprintf("wave %d has no contract: give /admit on its issue", issue)
	return s.setStatus(ctx, tip, forge.Status{Context: guard.Context, State: forge.Failure, Description: description}, nil)
}
