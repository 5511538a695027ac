package observe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/proof"
	"landfall/waves/internal/render"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
	"landfall/waves/internal/workerlog"
)

const (
	// lookBack is how far a pass with no memory looks for news of finished waves.
	lookBack = 24 * time.Hour
	// strayFor is how long such a pass looks at the branch of a cancelled wave.
	strayFor = 30 * 24 * time.Hour
	// rollCall is how often the holders of locks are asked for their issues while others are queued.
	rollCall = 15 * time.Minute
)

// WorkerSpoke is the action of an event for a worker's comment that is new or has changed. An edit does not
// count as an update of its issue, so no listing of issues shows it.
const WorkerSpoke = "worker_spoke"

// Agenda is where a pass has to look.
type Agenda struct {
	// Look holds waves, and Ready the issues that carry the label that dispatches.
	Look, Ready map[int]bool
	// Follow is set where convergence has just seen the watched branches.
	Follow bool
	// PollRuns is set where the runs are to be asked for, which no listing of issues shows.
	PollRuns bool

	next sweep
}

// sweeper fills in one Agenda.
type sweeper struct {
	*Observer
	Agenda
	waves  store.Snapshot
	events []forge.Event
	news   []forge.Issue
}

// Sweep finds what has happened since the last pass. Where nothing has, that costs one request.
func (o *Observer) Sweep(ctx context.Context, events []forge.Event) (Agenda, error) {
	for _, e := range events {
		if e.Action == WorkerSpoke && !o.Memory.cold() { // before any request can fail, since it is told only once
			o.Memory.Wake(e.Number, o.now())
		}
	}
	waves, err := o.ledger.Snapshot(ctx)
	if err != nil {
		return Agenda{}, err
	}
	cfg := o.view.Config
	s := &sweeper{Observer: o, waves: waves, events: events}
	s.Agenda = Agenda{
		Look: map[int]bool{}, Ready: map[int]bool{},
		Follow:   s.woke(forge.EventTick, forge.EventPush),
		PollRuns: s.woke(forge.EventTick, forge.EventRun, forge.EventStatus, forge.EventPull),
		next: sweep{
			at: o.view.Refs.At, refs: maps.Clone(o.view.Refs.Targets), listed: listing{}, rollCall: o.Memory.last.rollCall,
			config: fmt.Sprint(cfg.Waves, cfg.Proofs, cfg.Maintainers, cfg.Domains, cfg.Converge.Branches),
		},
	}
	s.news, err = o.news(ctx, waves, events, s.next.listed)
	if err != nil {
		return Agenda{}, err
	}
	s.next.clock = o.Memory.last.clock.after(s.news, s.next.at, o.Memory.last.at)
	s.changedIssues()
	s.movedBranches()
	if o.ledger.Head() == "" {
		return s.Agenda, nil
	}
	if o.Memory.cold() {
		if err := o.Comments.List(ctx, o.coldReach(waves)); err != nil {
			return Agenda{}, err
		}
	}
	s.deletedIssues()
	s.awaitedWorkers()
	err = errors.Join(s.openWaves(ctx), s.finishedWaves(ctx), s.changedPulls(ctx))
	return s.Agenda, err
}

// Swept lets the next sweep begin where an agenda's ended. Its waves stay due until they have been looked at.
func (m *Memory) Swept(a Agenda) { m.last = a.next }

func (s *sweeper) woke(kinds ...forge.EventKind) bool {
	return slices.ContainsFunc(s.events, func(e forge.Event) bool { return slices.Contains(kinds, e.Kind) })
}

func (s *sweeper) changedIssues() {
	for _, issue := range s.news {
		s.Issues.Saw(issue)
		if record := s.Memory.waves[issue.Number]; record != nil {
			record.Shown = ""
		}
		switch {
		case issue.IsPull:
			s.Pulls.expected = true
			delete(s.Memory.pulls.listed, issue.Number)
			if read := &s.Memory.pulls.read; issue.Updated.Before(*read) { // it has shown late
				*read = issue.Updated
			}
		case issue.Open && issue.HasLabel(contract.LabelReady):
			s.Ready[issue.Number] = true
		case s.waves.IsOpen(issue.Number), !s.Memory.cold() && issue.HasLabel(contract.Landed.Label()):
			s.Look[issue.Number] = true
		}
	}
}

// movedBranches looks at the waves whose branches an event names, or which differ from the last pass.
func (s *sweeper) movedBranches() {
	for _, e := range s.events {
		issue := contract.OfBranch(e.Ref)
		if e.Kind != forge.EventPush || issue == 0 {
			continue
		}
		s.Look[issue] = true
		// The refs show only a branch's last head.
		record := s.Memory.Wave(issue)
		for _, head := range []string{e.Before, e.SHA} {
			if !forge.IsZero(head) && !slices.Contains(record.pushes, head) {
				record.pushes = append(record.pushes, head)
			}
		}
	}
	for _, name := range s.view.Refs.Under("refs/heads/") {
		if issue := contract.OfBranch(name); issue > 0 && !s.Memory.cold() && s.moved(name) {
			s.Look[issue] = true
		}
	}
}

func (s *sweeper) moved(branch string) bool {
	return s.Memory.last.refs["refs/heads/"+branch] != s.view.Refs.Branch(branch)
}

// deletedIssues looks for deleted issues, which no list of changes shows.
func (s *sweeper) deletedIssues() {
	queued := slices.ContainsFunc(s.waves.Open, func(e store.Entry) bool { return e.Sound() && e.Contract.Phase == contract.Queued })
	due := !s.Memory.cold() && queued && s.now().Sub(s.next.rollCall) >= rollCall
	if due || s.Memory.cold() {
		s.next.rollCall = s.now()
	}
	for _, e := range s.waves.Open {
		told := slices.ContainsFunc(s.events, func(event forge.Event) bool {
			return event.Kind == forge.EventIssue && event.Action == "deleted" && event.Number == e.Issue
		})
		if told || due && e.Sound() && e.Contract.HoldsLocks() {
			s.Issues.Forget(e.Issue)
			s.Look[e.Issue] = true
		}
	}
}

// awaitedWorkers has a pass with no memory look at the workers that have yet to stop, or to be ready again.
func (s *sweeper) awaitedWorkers() {
	if !s.Memory.cold() {
		return
	}
	for _, d := range s.waves.State.Draining {
		s.Look[d.Issue] = true
	}
	for _, outage := range s.waves.Routes.Outages {
		s.Look[outage.Issue] = true
	}
}

func isProof(e forge.Event) bool { return strings.HasPrefix(e.Context, proof.ContextPrefix) }

func (s *sweeper) openWaves(ctx context.Context) error {
	for issue, record := range s.Memory.waves {
		if at := record.Next.At; !at.IsZero() && !at.After(s.now()) {
			s.Look[issue] = true
		}
	}
	for _, e := range s.waves.Open {
		look, err := s.concerns(ctx, e)
		if err != nil {
			return err
		}
		if look {
			s.Look[e.Issue] = true
		}
	}
	return nil
}

// concerns reports whether something has happened to an open wave that its issue does not show.
func (s *sweeper) concerns(ctx context.Context, e store.Entry) (bool, error) {
	record, c := s.Memory.Wave(e.Issue), e.Contract
	switch {
	case s.Look[e.Issue], record.File != string(e.Data), s.next.config != s.Memory.last.config:
		return true, nil
	case record.Next.OnChecks && s.woke(forge.EventRun, forge.EventStatus, forge.EventPull):
		return true, nil
	case !e.Sound():
		return false, nil
	case FollowsBase(c) && s.moved(wave.Base(s.view.Refs, c)), c.HoldsLocks() && slices.ContainsFunc(s.events, isProof):
		return true, nil
	}
	a := c.Wave().Running()
	if !s.PollRuns || a == nil {
		return false, nil
	}
	if a.Task == contract.Prove { // it speaks by a status
		statuses, err := s.Statuses.On(ctx, a.Head)
		if latest, _ := forge.LatestStatus(statuses, workerlog.Context); latest.State == forge.Success || err != nil {
			return true, err
		}
	}
	if a.Workflow == "" {
		return false, nil
	}
	runs, err := s.Runs.Since(ctx, a.Started.Add(-skew))
	return slices.ContainsFunc(decide.RunsOf(runs, e.Issue, a), func(r forge.Run) bool { return r.Conclusion != "" }), err
}

// FollowsBase reports whether a move of its base can move a wave. One that waits for a train is looked at when its turn comes.
func FollowsBase(c *contract.Contract) bool {
	wait := c.Wave().Wait
	return c.Phase == contract.Review && (wait == nil || wait.Kind != contract.ForTrain) || c.Phase == contract.Blocked
}

func (s *sweeper) finishedWaves(ctx context.Context) error {
	for _, f := range s.waves.State.Finished {
		proved := slices.ContainsFunc(s.events, func(e forge.Event) bool { return e.SHA != "" && isProof(e) && f.Has(e.SHA) })
		look := proved || f.Owed && !s.Memory.Concluded(f)
		if s.Memory.cold() && !proved {
			var err error
			look, err = s.unconcluded(ctx, f)
			if err != nil {
				return err
			}
		}
		if look {
			s.Look[f.Issue] = true
		}
	}
	return nil
}

// unconcluded tells a pass with no memory whether a finished wave may need more.
func (s *sweeper) unconcluded(ctx context.Context, f store.Finished) (bool, error) {
	comments, issue := s.Comments.recent[f.Issue], s.Issues.known[f.Issue]
	// A worker may send notes or proofs after the landing.
	for _, c := range comments {
		if _, ok := workerlog.Parse(c); ok && f.Phase == contract.Landed && !c.Updated.Before(f.Ended.Add(-time.Second)) {
			return true, nil
		}
	}
	if issue.HasLabel(contract.LabelUnverified) {
		e, err := s.ledger.Find(ctx, f.Issue)
		if err != nil || e.Sound() && len(e.Contract.Proofs())+len(e.Contract.Wave().Attestations) > 0 {
			return true, err
		}
	}
	branch := s.view.Refs.Branch(contract.Branch(f.Issue))
	stray := f.Phase == contract.Cancelled && branch != "" && s.now().Sub(f.Ended) < strayFor
	if !f.Owed && !stray {
		return false, nil
	}
	status, err := s.Comments.trusted(ctx, comments, render.StatusMark(render.Note{}))
	if len(status) == 0 || render.NoteOf(status[0].Body).Checked != render.Concluded(f.Generation, f.Phase, branch) ||
		issue.Number > 0 && !issue.HasLabel(f.Phase.Label()) {
		return true, err
	}
	s.Memory.Conclude(f.Issue, f.Generation)
	return false, nil
}

func (s *sweeper) changedPulls(ctx context.Context) error {
	s.Pulls.expected = s.Pulls.expected || s.woke(forge.EventPull)
	if !s.Pulls.expected && !s.Memory.cold() && len(s.Pulls.pushedTo()) == 0 {
		return nil
	}
	changed, err := s.Pulls.read(ctx)
	for _, p := range changed {
		issues, readErr := s.Pulls.heldTo(ctx, p)
		err = errors.Join(err, readErr)
		for _, issue := range issues {
			if p.Open || !s.Memory.cold() { // with no memory, the open waves are all looked at anyway
				s.Look[issue] = true
			}
		}
	}
	return err
}
