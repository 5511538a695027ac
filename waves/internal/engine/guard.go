package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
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
	if err := s.guardPassed(ctx, c); err != nil {
		return verdict, err
	}
	for _, number := range slices.Sorted(maps.Keys(s.mem.pulls)) {
		p := s.mem.pulls[number]
		issues, err := s.heldTo(ctx, p)
		if err != nil {
			return verdict, err
		} else if !p.Open || !slices.Contains(issues, c.Issue()) {
			continue
		}
		own := fromBranch(p, c.Issue())
		branch := 0
		if !p.Fork {
			branch = contract.OfBranch(p.Head)
		}
		waves, err := s.judges(ctx, issues, branch)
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

// heldTo lists the issues whose waves a pull request answers to: those that it names, and those that
// its commits close. It reads the commits only of one that is open and has changed since a wave's admission.
func (s *session) heldTo(ctx context.Context, p forge.Pull) ([]int, error) {
	issues, head := s.namedBy(p), s.headOf(p)
	if !p.Open || !p.Fork && (contract.OfBranch(p.Head) > 0 || slices.Contains(s.watched(), p.Head)) {
		return issues, nil
	}
	if _, known := s.mem.closes[head]; !known {
		live, err := s.live(ctx)
		if err != nil || len(live) == 0 || p.Updated.Before(oldestAdmission(live, s.now())) {
			return issues, err
		}
		commits, err := s.history.Range(ctx, head, s.v.Refs.Branch(p.Base))
		if err != nil {
			return issues, err
		}
		if len(s.mem.closes) > 2*len(s.mem.pulls) { // most are of heads that have moved on
			clear(s.mem.closes)
		}
		s.mem.closes[head] = nil
		for _, c := range commits {
			s.mem.closes[head] = append(s.mem.closes[head], s.parser.Parse(c.Message).Closes...)
		}
	}
	for _, issue := range s.mem.closes[head] {
		if !slices.Contains(issues, issue) {
			issues = append(issues, issue)
		}
	}
	return issues, nil
}

// notePushes keeps the heads that events name, since the refs show only a branch's last.
func (s *session) notePushes(events []forge.Event) {
	for _, e := range events {
		wave := contract.OfBranch(e.Ref)
		for _, head := range []string{e.Before, e.SHA} {
			if e.Kind == forge.EventPush && wave > 0 && head != "" && !forge.IsZero(head) && !slices.Contains(s.mem.pushes[wave], head) {
				s.mem.pushes[wave] = append(s.mem.pushes[wave], head)
			}
		}
	}
}

// guardPassed judges the pushes to a wave's branch that another has followed, and that have no verdict.
func (s *session) guardPassed(ctx context.Context, c *contract.Contract) error {
	for _, head := range s.mem.pushes[c.Issue()] {
		if head == s.v.Refs.Branch(contract.Branch(c.Issue())) {
			continue
		}
		statuses, err := s.v.Repo.Statuses(ctx, head)
		if _, judged := forge.LatestStatus(statuses, guard.Context); err == nil && !judged {
			_, err = s.guardHead(ctx, head, s.base(c), false, c)
		}
		if forge.Ignore(err, forge.ErrNotFound) != nil {
			return err
		}
	}
	delete(s.mem.pushes, c.Issue())
	return nil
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

// guardUnadmitted fails a branch that is named for a wave which has no contract.
func (s *session) guardUnadmitted(ctx context.Context, issue int) error {
	delete(s.mem.pushes, issue)
	tip := s.v.Refs.Branch(contract.Branch(issue))
	if ahead, err := s.history.Range(ctx, tip, s.v.Head()); err != nil || len(ahead) == 0 {
		return err
	}
	description := fmt.Sprintf("wave %d has no contract: give /admit on its issue", issue)
	return s.setStatus(ctx, tip, forge.Status{Context: guard.Context, State: forge.Failure, Description: description}, nil)
}
