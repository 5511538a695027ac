package github

import (
	"cmp"
	"context"
	"slices"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
)

func review(r *sdk.PullRequestReview) forge.Review {
	states := map[string]forge.ReviewState{
		"APPROVED": forge.Approved, "CHANGES_REQUESTED": forge.ChangesRequested,
		"COMMENTED": forge.CommentOnly, "DISMISSED": forge.CommentOnly,
	}
	return forge.Review{
		ID: r.GetID(), Author: user(r.User), State: states[r.GetState()], Dismissed: r.GetState() == "DISMISSED",
		Body: r.GetBody(), Commit: r.GetCommitID(), Submitted: r.GetSubmittedAt().Time, URL: r.GetHTMLURL(),
	}
}

func (r *repo) Reviews(ctx context.Context, pull int) ([]forge.Review, error) {
	listed, err := list[*sdk.PullRequestReview](ctx, r.session, r.path("/pulls/%d/reviews", pull), nil)
	reviews := slices.DeleteFunc(convert(listed, review), func(r forge.Review) bool { return r.State == "" })
	slices.SortFunc(reviews, func(a, b forge.Review) int { return cmp.Or(a.Submitted.Compare(b.Submitted), cmp.Compare(a.ID, b.ID)) })
	return reviews, forge.Wrap(err, "list the reviews of %s#%d", r.Name(), pull)
}

// ReviewComments reads all of the pull request's, since a review's own list may have only positions in the diff.
func (r *repo) ReviewComments(ctx context.Context, pull int, review int64) ([]forge.ReviewComment, error) {
	listed, err := list[*sdk.PullRequestComment](ctx, r.session, r.path("/pulls/%d/comments", pull), nil)
	listed = slices.DeleteFunc(listed, func(c *sdk.PullRequestComment) bool { return c.GetPullRequestReviewID() != review })
	comments := convert(listed, func(c *sdk.PullRequestComment) forge.ReviewComment {
		out := forge.ReviewComment{Author: user(c.User), Path: c.GetPath(), Body: c.GetBody()}
		if c.GetSubjectType() != "file" {
			out.Line, out.Removed, out.Code = c.GetOriginalLine(), c.GetSide() == "LEFT", forge.HunkEnd(c.GetDiffHunk())
		}
		return out
	})
	return comments, forge.Wrap(err, "list the comments of a review of %s#%d", r.Name(), pull)
}
