package observe

import (
	"context"
	"slices"
	"sync"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/render"
)

// Loss is evidence that the ledger was deleted or rewound: a commit that it once had, and has no more.
type Loss struct {
	// Commit is "" if the evidence is a status comment from before those recorded one.
	Commit string
	// Deleted says that there is no ledger at all.
	Deleted bool
}

// LostRef is where a rewind is recorded, for the processes that see no recent status comment which shows it.
const LostRef = "refs/landfall/lost-ledger"

// LedgerWatch remembers the last head of one repository's ledger that was found whole. Its zero value is
// ready, and it is safe for concurrent use.
type LedgerWatch struct {
	mu   sync.Mutex
	last sighting
	// neverUsed is set once a repository with no ledger was found to have had no waves.
	neverUsed bool
}

// sighting is a head of the ledger, and the forge's time when it was one.
type sighting struct {
	commit string
	at     time.Time
}

// Saw notes a head that follows from the last.
func (w *LedgerWatch) Saw(commit string, at time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if commit != "" || w.last.commit == "" {
		w.last, w.neverUsed = sighting{commit, at}, commit == ""
	}
}

// Lost returns nil if the ledger holds all that it is known to have held. A mirror push takes
// refs/landfall/ too, so the evidence is in the marks of status comments. While the head stands still, or moves
// only by this process, that costs no request. With thorough, a missing ledger is always looked into.
func (o *Observer) Lost(ctx context.Context, watch *LedgerWatch, thorough bool) (*Loss, error) {
	watch.mu.Lock()
	last, neverUsed := watch.last, watch.neverUsed
	watch.mu.Unlock()
	if neverUsed && !thorough && o.ledger.Head() == "" {
		return nil, nil
	}
	loss, err := o.lost(ctx, last, thorough)
	if loss != nil { // another process may have written since the refs were read
		if err := o.Refresh(ctx); err != nil {
			return nil, err
		}
		if o.ledger.Follow() {
			return o.Lost(ctx, watch, thorough)
		}
	}
	if loss == nil && err == nil {
		watch.Saw(o.ledger.Head(), o.view.Refs.At)
	}
	return loss, err
}

func (o *Observer) lost(ctx context.Context, last sighting, thorough bool) (*Loss, error) {
	head := o.ledger.Head()
	if head == "" {
		return o.deleted(ctx, last, thorough)
	}
	parent, made, err := o.ledger.Tip(ctx)
	if err != nil {
		return nil, err
	}
	ledger, err := o.ledger.Snapshot(ctx)
	if err == nil && last.commit != head {
		err = o.Comments.List(ctx, made.Add(-skew))
		// A shared pool makes a deleted ledger anew, with no wave in it.
		if err == nil && len(ledger.Open)+len(ledger.State.Finished) == 0 && ledger.State.FreshStart.IsZero() {
			_, err = o.listIfWavesShow(ctx, false)
		}
	}
	if err != nil {
		return nil, err
	}
	sightings, err := o.newestMarks(ctx)
	if err != nil {
		return nil, err
	}
	commits := []string{o.view.Refs.Targets[LostRef]}
	for _, s := range append(sightings, last) {
		if s.at.After(ledger.State.FreshStart) {
			commits = append(commits, s.commit)
		}
	}
	for _, commit := range commits {
		if commit == "" || commit == head || commit == parent {
			continue
		}
		kept, err := o.history.Contains(ctx, head, commit)
		if err != nil {
			return nil, err
		}
		if !kept {
			return &Loss{Commit: commit}, nil
		}
	}
	return nil, nil
}

// deleted looks for the status comments of waves in a repository that has no ledger.
func (o *Observer) deleted(ctx context.Context, last sighting, thorough bool) (*Loss, error) {
	if last.commit != "" {
		return &Loss{Commit: last.commit, Deleted: true}, nil
	}
	if found, err := o.listIfWavesShow(ctx, thorough); !found || err != nil {
		return nil, err
	}
	sightings, err := o.newestMarks(ctx)
	loss := &Loss{Deleted: true}
	for _, s := range sightings {
		if older, _ := o.history.Contains(ctx, loss.Commit, s.commit); loss.Commit == "" || !older {
			loss.Commit = s.commit
		}
	}
	return loss, err
}

// listIfWavesShow lists all comments, if some issue shows a wave under way, or with thorough any wave.
func (o *Observer) listIfWavesShow(ctx context.Context, thorough bool) (found bool, err error) {
	phases := []contract.Phase{contract.Building, contract.Queued, contract.Review}
	if thorough {
		phases = append(phases, contract.Blocked, contract.Approved, contract.Cancelled, contract.Landed)
	}
	for _, phase := range phases {
		found, err := o.hasStatus(ctx, phase)
		if err != nil {
			return false, forge.Ignore(err, forge.ErrNoTracker)
		}
		if found {
			return true, o.Comments.List(ctx, time.Time{})
		}
	}
	return false, nil
}

// hasStatus reports whether an issue with a phase's label has a status comment.
func (o *Observer) hasStatus(ctx context.Context, phase contract.Phase) (bool, error) {
	const mostRead = 5
	if has, err := o.hasLabel(ctx, phase.Label()); !has {
		return false, err
	}
	issues, err := o.view.Repo.Issues(ctx, forge.IssueQuery{OpenOnly: !phase.Finished(), Label: phase.Label()})
	for _, issue := range issues[max(0, len(issues)-mostRead):] {
		comments, err := o.Comments.Reread(ctx, issue.Number)
		if err != nil {
			return false, err
		}
		found, err := o.Comments.trusted(ctx, comments, render.StatusMark(render.Note{}))
		if len(found) > 0 || err != nil {
			return err == nil, err
		}
	}
	return false, err
}

// newestMarks returns the heads that the last status comments to be written record, of those that this pass has read.
func (o *Observer) newestMarks(ctx context.Context) ([]sighting, error) {
	var marked []forge.Comment
	for _, byIssue := range []map[int][]forge.Comment{o.Comments.recent, o.Comments.whole} {
		for _, comments := range byIssue {
			for _, c := range comments {
				if render.NoteOf(c.Body).Ledger != "" {
					marked = append(marked, c)
				}
			}
		}
	}
	slices.SortFunc(marked, func(a, b forge.Comment) int { return b.Updated.Compare(a.Updated) })
	var newest []sighting
	for i, c := range marked {
		s := sighting{render.NoteOf(c.Body).Ledger, c.Updated}
		if len(newest) > 0 && s.at.Before(newest[0].at) {
			break
		}
		trusted, err := o.Comments.trusted(ctx, marked[i:i+1], render.StatusMark(render.Note{}))
		if err != nil {
			return nil, err
		}
		if len(trusted) > 0 && !slices.ContainsFunc(newest, func(other sighting) bool { return other.commit == s.commit }) {
			newest = append(newest, s)
		}
	}
	return newest, nil
}
