package observe

import (
	"context"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/render"
	"landfall/waves/internal/workerlog"
)

const (
	// skew is how far the forge's clock may be from ours.
	skew = 10 * time.Minute
	// longestListing is how far back one listing of the whole repository's comments or issues may reach.
	longestListing = 7 * 24 * time.Hour
	// fewWaves is how many waves are cheaper to read one by one than from such a listing.
	fewWaves = 3
)

// Comments reads the comments on waves' issues. Where a pass looks at many waves, one listing of the
// repository's recent comments serves them all.
type Comments struct {
	*source
	// recent holds, by issue, the comments that were written or edited at or after since.
	since  time.Time
	recent map[int][]forge.Comment
	// whole holds the issues that were read on their own.
	whole map[int][]forge.Comment
}

// List reads the repository's comments since a time, unless this pass has already.
func (c *Comments) List(ctx context.Context, since time.Time) error {
	since = c.clip(since)
	if c.recent != nil && !since.Before(c.since) {
		return nil
	}
	listed, err := c.view.Repo.RecentComments(ctx, since)
	if err != nil {
		return forge.Ignore(err, forge.ErrNoTracker)
	}
	c.since, c.recent = since, map[int][]forge.Comment{}
	for _, comment := range listed {
		c.recent[comment.Issue] = append(c.recent[comment.Issue], comment)
	}
	return nil
}

// ListFor is List for the sake of some waves, if they are many.
func (c *Comments) ListFor(ctx context.Context, waves []*contract.Contract) error {
	if len(waves) <= fewWaves {
		return nil
	}
	return c.List(ctx, c.reach(waves))
}

// reach is how far back a listing must go to hold all that has been said in these waves' present phases.
func (s *source) reach(waves []*contract.Contract) time.Time {
	since := s.view.Refs.At
	for _, w := range waves {
		if entered := w.Since().At; entered.Before(since) && s.view.Refs.At.Sub(entered) < longestListing {
			since = entered
		}
	}
	return since.Add(-skew)
}

func (s *source) clip(since time.Time) time.Time {
	return slices.MaxFunc([]time.Time{since, s.view.Refs.At.Add(-longestListing - skew)}, time.Time.Compare)
}

// atHand returns the comments of a wave's present phase, if that takes no request. The status comment
// is written as a phase begins, so a listing without it may lack more.
func (c *Comments) atHand(w *contract.Contract) ([]forge.Comment, bool) {
	if comments, read := c.whole[w.Issue()]; read {
		return comments, true
	}
	listed := c.recent[w.Issue()]
	return listed, !w.Since().At.Before(c.since) && slices.ContainsFunc(listed, isStatus)
}

func isStatus(c forge.Comment) bool { return voice.Carries(c.Body, render.StatusMark(render.Note{})) }

// Reread reads all of an issue's comments.
func (c *Comments) Reread(ctx context.Context, issue int) ([]forge.Comment, error) {
	comments, err := c.view.Repo.Comments(ctx, issue)
	if err == nil {
		c.whole[issue] = comments
	}
	return comments, err
}

// Forget drops an issue's comments, once one of them has been written.
func (c *Comments) Forget(issue int) {
	delete(c.whole, issue)
	delete(c.recent, issue)
}

// Marked lists the trusted comments of a wave's present phase that carry a mark, oldest first.
func (c *Comments) Marked(ctx context.Context, w *contract.Contract, mark voice.Mark) ([]forge.Comment, error) {
	comments, atHand := c.atHand(w)
	if !atHand {
		var err error
		comments, err = c.Reread(ctx, w.Issue())
		if err != nil {
			return nil, err
		}
	}
	return c.trusted(ctx, comments, mark)
}

func (c *Comments) trusted(ctx context.Context, comments []forge.Comment, mark voice.Mark) ([]forge.Comment, error) {
	var found []forge.Comment
	for _, comment := range comments {
		if !voice.Carries(comment.Body, mark) {
			continue
		}
		trusted, err := c.view.Voice.Counts(ctx, comment)
		if err != nil {
			return nil, err
		}
		if trusted {
			found = append(found, comment)
		}
	}
	return found, nil
}

// Note returns what the mark of a wave's status comment records, or the zero Note.
func (c *Comments) Note(ctx context.Context, w *contract.Contract) (render.Note, error) {
	found, err := c.Marked(ctx, w, render.StatusMark(render.Note{}))
	if len(found) == 0 {
		return render.Note{}, forge.Ignore(err, forge.ErrNotFound)
	}
	return render.NoteOf(found[0].Body), nil
}

// LastAttempt is the highest attempt that a worker has spoken of on an issue, or 0.
func (c *Comments) LastAttempt(ctx context.Context, issue int) (int, error) {
	comments, err := c.Reread(ctx, issue)
	last := 0
	for _, comment := range comments {
		entry, found := workerlog.Parse(comment)
		if !found || entry.Attempt <= last {
			continue
		}
		trusted, err := c.view.Voice.Counts(ctx, comment)
		if err != nil {
			return 0, err
		}
		if trusted {
			last = entry.Attempt
		}
	}
	return last, forge.Ignore(err, forge.ErrNotFound)
}
