package engine

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
)

// skew is how far the forge's clock may be from ours.
const skew = 10 * time.Minute

func pullRef(number int) string { return "refs/pull/" + strconv.Itoa(number) + "/head" }

func oldestAdmission(live []store.Entry, now time.Time) time.Time {
	for _, e := range live {
		if e.Sound() && e.Contract.Wave().BaseCommit != "" && e.Contract.Wave().AdmittedAt.Before(now) {
			now = e.Contract.Wave().AdmittedAt
		}
	}
	return now.Add(-skew)
}

// readPulls brings the memory's pull requests up to date, once for each reading of the refs, and
// returns those that have changed.
func (s *session) readPulls(ctx context.Context) (changed []forge.Pull, err error) {
	if s.pullsFresh {
		return nil, nil
	}
	var listed []forge.Pull
	since := s.mem.pullsRead.Add(-time.Second)
	if s.mem.pullsRead.IsZero() {
		live, err := s.live(ctx)
		if err != nil {
			return nil, err
		}
		since = oldestAdmission(live, s.now())
		if listed, err = s.v.Repo.Pulls(ctx, forge.PullQuery{OpenOnly: true}); err != nil {
			return nil, err
		}
	}
	recent, err := s.v.Repo.Pulls(ctx, forge.PullQuery{Since: since})
	if err != nil {
		return nil, err
	}
	for _, p := range append(listed, recent...) {
		s.mem.pulls[p.Number] = p
		changed = append(changed, p)
	}
	for number, p := range s.mem.pulls {
		if head := s.v.Refs.Targets[pullRef(number)]; p.Open && head != "" && head != s.mem.refs[pullRef(number)] && !s.mem.cold() {
			changed = append(changed, p)
		}
	}
	for _, p := range changed {
		for _, issue := range s.namedBy(p) {
			if _, tended := s.mem.tended[issue]; tended && !s.changed[issue] {
				s.mem.wake(issue, s.now()) // whoever asked may not be looking at this wave
			}
		}
	}
	s.mem.pullsRead, s.pullsFresh = s.v.Refs.At, true
	return changed, nil
}

// fromBranch reports whether a pull request comes from a wave's own branch.
func fromBranch(p forge.Pull, issue int) bool { return !p.Fork && p.Head == contract.Branch(issue) }

// namedBy lists the waves that a pull request would belong to: that of its branch, and those it closes.
func (s *session) namedBy(p forge.Pull) []int {
	issues := s.parser.Parse(p.Title + "\n\n" + p.Body).Closes
	if own := contract.OfBranch(p.Head); own > 0 && !p.Fork && !slices.Contains(issues, own) {
		issues = append([]int{own}, issues...)
	}
	return issues
}

// pullsOf lists a wave's pull requests, oldest first.
func (s *session) pullsOf(ctx context.Context, issue int) ([]forge.Pull, error) {
	if _, err := s.readPulls(ctx); err != nil {
		return nil, err
	}
	var pulls []forge.Pull
	for _, number := range slices.Sorted(maps.Keys(s.mem.pulls)) {
		if p := s.mem.pulls[number]; slices.Contains(s.namedBy(p), issue) {
			pulls = append(pulls, p)
		}
	}
	return pulls, nil
}

// openPull is the open pull request from a wave's branch, or the zero Pull.
func openPull(pulls []forge.Pull, issue int) forge.Pull {
	for _, p := range pulls {
		if p.Open && fromBranch(p, issue) {
			return p
		}
	}
	return forge.Pull{}
}

// headOf prefers the refs, since a push does not always count as an update of the pull request.
func (s *session) headOf(p forge.Pull) string {
	if head := s.v.Refs.Branch(p.Head); head != "" && !p.Fork {
		return head
	}
	if head := s.v.Refs.Targets[pullRef(p.Number)]; head != "" {
		return head
	}
	return p.HeadSHA
}
