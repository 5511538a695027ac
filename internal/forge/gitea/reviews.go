package gitea

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
)

// review leaves out "stale" and "official", which new commits and a request for a review change.
type review struct {
	ID        int64     `json:"id"`
	User      *sdk.User `json:"user"`
	State     string    `json:"state"`
	Dismissed bool      `json:"dismissed"`
	Body      string    `json:"body"`
	Commit    string    `json:"commit_id"`
	Begun     time.Time `json:"submitted_at"`
	Updated   time.Time `json:"updated_at"`
	URL       string    `json:"html_url"`
}

func (r review) neutral() forge.Review {
	states := map[string]forge.ReviewState{
		"APPROVED": forge.Approved, "REQUEST_CHANGES": forge.ChangesRequested, "COMMENT": forge.CommentOnly,
	}
	out := forge.Review{
		ID: r.ID, Author: user(r.User), State: states[r.State], Dismissed: r.Dismissed,
		Body: r.Body, Commit: r.Commit, Submitted: r.Begun, URL: r.URL,
	}
	// "submitted_at" is the time of the first draft comment. After the submission only a dismissal is an update.
	if !r.Dismissed && r.Updated.After(r.Begun) {
		out.Submitted = r.Updated
	}
	return out
}

func (r *repo) Reviews(ctx context.Context, pull int) ([]forge.Review, error) {
	listed, err := listAll[review](ctx, r.client, r.under(fmt.Sprintf("/pulls/%d/reviews", pull)))
	reviews := slices.DeleteFunc(convert(listed, review.neutral), func(r forge.Review) bool { return r.State == "" })
	slices.SortFunc(reviews, func(a, b forge.Review) int { return cmp.Or(a.Submitted.Compare(b.Submitted), cmp.Compare(a.ID, b.ID)) })
	if err == nil {
		err = r.undoOwnDismissals(ctx, pull, reviews)
	}
	if err != nil {
		return nil, forge.Wrap(err, "list the reviews of %s#%d", r.Name(), pull)
	}
	return reviews, nil
}

// undoOwnDismissals clears the mark that Gitea puts on a review when its author gives another verdict.
// Only the timeline tells that from a person's dismissal.
func (r *repo) undoOwnDismissals(ctx context.Context, pull int, reviews []forge.Review) error {
	var doubtful []*forge.Review
	for i, earlier := range reviews {
		replaces := func(later forge.Review) bool { return later.IsVerdict() && later.Author == earlier.Author }
		if earlier.Dismissed && slices.ContainsFunc(reviews[i+1:], replaces) {
			doubtful = append(doubtful, &reviews[i])
		}
	}
	if len(doubtful) == 0 {
		return nil
	}
	issue, err := r.Issue(ctx, pull)
	if err != nil {
		return err
	}
	entries, err := r.timelineEntries(ctx, issue)
	for _, review := range doubtful {
		review.Dismissed = slices.ContainsFunc(entries, func(e timelineEntry) bool {
			return e.Type == "dismiss_review" && e.Review == review.ID
		})
	}
	return err
}

func (r *repo) ReviewComments(ctx context.Context, pull int, review int64) ([]forge.ReviewComment, error) {
	var listed []*sdk.PullReviewComment // not paged, and in no order
	err := r.get(ctx, fmt.Sprintf("/pulls/%d/reviews/%d/comments", pull, review), &listed)
	slices.SortFunc(listed, func(a, b *sdk.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	comments := convert(listed, func(c *sdk.PullReviewComment) forge.ReviewComment {
		return forge.ReviewComment{
			Author: user(c.Reviewer), Path: c.Path, Removed: c.OldLineNum > 0, Code: forge.HunkEnd(c.DiffHunk), Body: c.Body,
			Line: int(cmp.Or(c.LineNum, c.OldLineNum)), //nolint:gosec // Gitea keeps it signed
		}
	})
	return comments, forge.Wrap(err, "list the comments of a review of %s#%d", r.Name(), pull)
}
