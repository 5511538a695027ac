package confirm

import (
	"context"
	"slices"

	"landfall/internal/forge"
)

func (r repo) Reviews(ctx context.Context, pull int) ([]forge.Review, error) {
	reviews, err := r.Repo.Reviews(ctx, pull)
	return reviews, r.ofPull(ctx, pull, err)
}

// ReviewComments takes the list of reviews for its second route.
func (r repo) ReviewComments(ctx context.Context, pull int, review int64) ([]forge.ReviewComment, error) {
	comments, err := r.Repo.ReviewComments(ctx, pull, review)
	return comments, confirmBy(err, func() error {
		reviews, err := r.Reviews(ctx, pull)
		if err == nil && !slices.ContainsFunc(reviews, func(listed forge.Review) bool { return listed.ID == review }) {
			return forge.ErrNotFound
		}
		return err
	})
}

func (r repo) Checks(ctx context.Context, sha string) ([]forge.Check, error) {
	checks, err := r.Repo.Checks(ctx, sha)
	return checks, r.ofCommits(ctx, err, sha)
}

func (r repo) MergeRules(ctx context.Context, branch string) (forge.MergeRules, error) {
	rules, err := r.Repo.MergeRules(ctx, branch)
	return rules, r.ofCommits(ctx, err, branch)
}

func (r repo) MergePull(ctx context.Context, number int, sha string) error {
	return r.ofPull(ctx, number, r.Repo.MergePull(ctx, number, sha))
}
