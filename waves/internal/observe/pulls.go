package observe

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

// pullList is the pull requests that may concern a wave, complete as of read, the newest update that was listed.
type pullList struct {
	byNumber map[int]forge.Pull
	read     time.Time
	// listed holds those of the last listing, which the next one overlaps.
	listed map[int]forge.Pull
	// closes holds, for the head of an open pull request, the issues that its commits close.
	closes map[string][]int
}

func newPullList() pullList {
	return pullList{byNumber: map[int]forge.Pull{}, closes: map[string][]int{}}
}

func (l *pullList) trim(oldest time.Time) {
	maps.DeleteFunc(l.byNumber, func(_ int, p forge.Pull) bool { return !p.Open && p.Updated.Before(oldest) })
	if len(l.closes) > 2*len(l.byNumber) { // most are of heads that have moved on
		clear(l.closes)
	}
}

func pullRef(number int) string { return "refs/pull/" + strconv.Itoa(number) + "/head" }

func oldestAdmission(ledger store.Snapshot, now time.Time) time.Time {
	for _, e := range ledger.Open {
		if e.Sound() && e.Contract.Wave().BaseCommit != "" && e.Contract.Wave().AdmittedAt.Before(now) {
			now = e.Contract.Wave().AdmittedAt
		}
	}
	return now.Add(-skew)
}

// Pulls reads pull requests, once for each state of the refs.
type Pulls struct {
	*source
	memory *Memory
	fresh  bool
	// expected is set once something other than the refs has shown that there are pull requests.
	expected bool
	// named holds, by number, the waves that each names.
	named map[int][]int
}

// Expire makes the next use read the list again.
func (p *Pulls) Expire() { p.fresh = false }

// Opened takes in a pull request that this pass has opened.
func (p *Pulls) Opened(pull forge.Pull) {
	p.memory.pulls.byNumber[pull.Number], p.expected = pull, true
}

// read brings the list up to date, and returns those that have changed.
func (p *Pulls) read(ctx context.Context) (changed []forge.Pull, err error) {
	list := &p.memory.pulls
	if p.fresh || !p.expected && len(list.byNumber) == 0 && len(p.view.Refs.Under("refs/pull/")) == 0 {
		return nil, nil
	}
	since := list.read.Add(-time.Second)
	if list.read.IsZero() {
		ledger, err := p.ledger.Snapshot(ctx)
		if err != nil {
			return nil, err
		}
		since = oldestAdmission(ledger, p.now())
		changed, err = p.view.Repo.Pulls(ctx, forge.PullQuery{OpenOnly: true})
		if err != nil {
			return nil, err
		}
	}
	recent, err := p.view.Repo.Pulls(ctx, forge.PullQuery{Since: since})
	if err != nil {
		return nil, err
	}
	newest, listed := since.Add(time.Second), map[int]forge.Pull{}
	for _, pull := range recent {
		newest, listed[pull.Number] = latest(newest, pull.Updated), pull
		if !reflect.DeepEqual(list.listed[pull.Number], pull) {
			changed = append(changed, pull)
		}
	}
	for _, pull := range changed {
		list.byNumber[pull.Number] = pull
	}
	p.named = nil
	changed = append(changed, p.pushedTo()...)
	// Whoever asked may not be looking at these waves, and no later listing will show the change.
	for _, pull := range changed {
		for _, issue := range p.namedBy(pull) {
			if record := p.memory.waves[issue]; record != nil && record.File != "" {
				p.memory.Wake(issue, p.now())
			}
		}
	}
	list.read, list.listed, p.fresh = earliest(newest, p.view.Refs.At), listed, true
	return changed, nil
}

// pushedTo lists the open ones whose heads have moved since the last pass, which does not always count as an update.
func (p *Pulls) pushedTo() []forge.Pull {
	var moved []forge.Pull
	for number, pull := range p.memory.pulls.byNumber {
		head := p.view.Refs.Targets[pullRef(number)]
		if pull.Open && head != "" && head != p.memory.last.refs[pullRef(number)] && !p.memory.cold() {
			moved = append(moved, pull)
		}
	}
	return moved
}

// all lists them, oldest first.
func (p *Pulls) all(ctx context.Context) ([]forge.Pull, error) {
	_, err := p.read(ctx)
	pulls := slices.Collect(maps.Values(p.memory.pulls.byNumber))
	slices.SortFunc(pulls, func(a, b forge.Pull) int { return a.Number - b.Number })
	return pulls, err
}

// Of lists a wave's pull requests, oldest first.
func (p *Pulls) Of(ctx context.Context, issue int) ([]forge.Pull, error) {
	pulls, err := p.all(ctx)
	return slices.DeleteFunc(pulls, func(pull forge.Pull) bool { return !slices.Contains(p.namedBy(pull), issue) }), err
}

// Use reports whether an open pull request goes into a branch, or from it to another than its base. The forge would close it with the branch.
func (p *Pulls) Use(ctx context.Context, branch, base string) (bool, error) {
	pulls, err := p.all(ctx)
	return slices.ContainsFunc(pulls, func(pull forge.Pull) bool {
		return pull.Open && (pull.Base == branch || !pull.Fork && pull.Head == branch && pull.Base != base)
	}), err
}

// reread asks for each of a wave's open pull requests by its number, so that no listing can hide its merge.
func (p *Pulls) reread(ctx context.Context, issue int) error {
	p.Expire()
	pulls, err := p.Of(ctx, issue)
	if err != nil {
		return err
	}
	for _, pull := range pulls {
		if !pull.Open {
			continue
		}
		now, err := p.view.Repo.Pull(ctx, pull.Number)
		if err == nil {
			p.memory.pulls.byNumber[pull.Number] = now
		} else if forge.Ignore(err, forge.ErrNotFound) != nil {
			return err
		}
	}
	return nil
}

// namedBy lists the waves that a pull request would belong to: that of its branch, and those it closes.
func (p *Pulls) namedBy(pull forge.Pull) []int {
	if issues, known := p.named[pull.Number]; known {
		return issues
	}
	issues := p.parser.Parse(pull.Title + "\n\n" + pull.Body).Closes
	if own := branchWave(pull); own > 0 && !slices.Contains(issues, own) {
		issues = append([]int{own}, issues...)
	}
	if p.named == nil {
		p.named = map[int][]int{}
	}
	p.named[pull.Number] = issues
	return issues
}

// branchWave is the wave whose branch a pull request comes from, or 0.
func branchWave(pull forge.Pull) int {
	if pull.Fork {
		return 0
	}
	return contract.OfBranch(pull.Head)
}

// heldTo lists the issues whose waves a pull request answers to: those that it names, and those that
// its commits close. It reads the commits only of one that is open and has changed since a wave's admission.
func (p *Pulls) heldTo(ctx context.Context, pull forge.Pull) ([]int, error) {
	issues, head, closes := slices.Clone(p.namedBy(pull)), p.headOf(pull), p.memory.pulls.closes
	if !pull.Open || branchWave(pull) > 0 || !pull.Fork && slices.Contains(wave.Watched(p.view.Watched()), pull.Head) {
		return issues, nil
	}
	if _, known := closes[head]; !known {
		ledger, err := p.ledger.Snapshot(ctx)
		if err != nil || len(ledger.Open) == 0 || pull.Updated.Before(oldestAdmission(ledger, p.now())) {
			return issues, err
		}
		commits, err := p.history.Range(ctx, head, p.view.Refs.Branch(pull.Base))
		if err != nil {
			return issues, err
		}
		closes[head] = nil
		for _, c := range commits {
			closes[head] = append(closes[head], p.parser.Parse(c.Message).Closes...)
		}
	}
	for _, issue := range closes[head] {
		if !slices.Contains(issues, issue) {
			issues = append(issues, issue)
		}
	}
	return issues, nil
}

// headOf prefers the refs, since a push does not always count as an update of the pull request.
func (p *Pulls) headOf(pull forge.Pull) string {
	if head := p.view.Refs.Branch(pull.Head); head != "" && !pull.Fork {
		return head
	}
	if head := p.view.Refs.Targets[pullRef(pull.Number)]; head != "" {
		return head
	}
	return pull.HeadSHA
}
