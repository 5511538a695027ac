package confirm

import (
	"context"
	"slices"
	"time"

	"landfall/internal/forge"
)

// explainTracker explains a 404 for a list of issues, which exists wherever issues do.
func (r repo) explainTracker(ctx context.Context, err error) error {
	if !notFound(err) {
		return err
	}
	switch info, infoErr := r.Info(ctx); {
	case infoErr != nil:
		return asPassing(infoErr)
	case info.ExternalTracker:
		return reclassify(err, forge.ErrExternalTracker, "the repository uses an external issue tracker")
	case !info.HasIssues:
		return reclassify(err, forge.ErrNoTracker, "the repository's issues are switched off: switch them on in its settings")
	case forge.Passing(err):
		return asPassing(err)
	}
	return reclassify(err, forge.ErrNoTracker, "the token's user cannot see the issues: give it, or its team, write access to Issues")
}

func (r repo) NewestIssues(ctx context.Context) ([]forge.Issue, error) {
	issues, err := r.Repo.NewestIssues(ctx)
	return issues, r.explainTracker(ctx, err)
}

func (r repo) Issues(ctx context.Context, q forge.IssueQuery) ([]forge.Issue, error) {
	issues, err := r.Repo.Issues(ctx, q)
	return issues, r.explainTracker(ctx, err)
}

func (r repo) UpdatedIssues(ctx context.Context, since time.Time) ([]forge.Issue, error) {
	issues, err := r.Repo.UpdatedIssues(ctx, since)
	return issues, r.explainTracker(ctx, err)
}

func (r repo) RecentComments(ctx context.Context, since time.Time) ([]forge.Comment, error) {
	comments, err := r.Repo.RecentComments(ctx, since)
	return comments, r.explainTracker(ctx, err)
}

func (r repo) CreateIssue(ctx context.Context, title, body string) (forge.Issue, error) {
	issue, err := r.Repo.CreateIssue(ctx, title, body)
	return issue, r.explainTracker(ctx, err)
}

// Issue believes a 404 if the issues can be listed, the newest do not hold this one, and the 404 comes again.
func (r repo) Issue(ctx context.Context, number int) (forge.Issue, error) {
	issue, err := r.Repo.Issue(ctx, number)
	if !notFound(err) {
		return issue, err
	}
	newest, err := r.NewestIssues(ctx)
	if err != nil {
		return forge.Issue{}, forge.Wrap(err, "read %s#%d", r.Name(), number)
	}
	if i := slices.IndexFunc(newest, func(listed forge.Issue) bool { return listed.Number == number }); i >= 0 {
		return newest[i], nil
	}
	issue, err = r.Repo.Issue(ctx, number)
	return issue, confirmed(err)
}

func (r repo) ofIssue(ctx context.Context, number int, err error) error {
	return confirmBy(err, func() error {
		_, err := r.Issue(ctx, number)
		return err
	})
}

func (r repo) EditIssue(ctx context.Context, number int, edit forge.IssueEdit) error {
	return r.ofIssue(ctx, number, r.Repo.EditIssue(ctx, number, edit))
}

func (r repo) Timeline(ctx context.Context, number int) ([]forge.TimelineEvent, error) {
	events, err := r.Repo.Timeline(ctx, number)
	return events, r.ofIssue(ctx, number, err)
}

func (r repo) TimelineOf(ctx context.Context, issue forge.Issue) ([]forge.TimelineEvent, error) {
	events, err := r.Repo.TimelineOf(ctx, issue)
	return events, r.ofIssue(ctx, issue.Number, err)
}

func (r repo) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	comments, err := r.Repo.Comments(ctx, number)
	return comments, r.ofIssue(ctx, number, err)
}

func (r repo) CreateComment(ctx context.Context, number int, body string) (forge.Comment, error) {
	comment, err := r.Repo.CreateComment(ctx, number, body)
	return comment, r.ofIssue(ctx, number, err)
}

func (r repo) AddLabels(ctx context.Context, number int, names ...string) error {
	return r.ofIssue(ctx, number, r.Repo.AddLabels(ctx, number, names...))
}

// RemoveLabel looks at the issue, since GitHub also answers 404 for a label that it does not carry.
func (r repo) RemoveLabel(ctx context.Context, number int, name string) error {
	err := r.Repo.RemoveLabel(ctx, number, name)
	if !notFound(err) {
		return err
	}
	issue, issueErr := r.Issue(ctx, number)
	if issueErr != nil || !issue.HasLabel(name) {
		return issueErr
	}
	return asPassing(err)
}

func (r repo) Labels(ctx context.Context) ([]forge.Label, error) {
	labels, err := r.Repo.Labels(ctx)
	return labels, r.explainTracker(ctx, err)
}

func (r repo) Comment(ctx context.Context, id int64) (forge.Comment, error) {
	return readTwice(func() (forge.Comment, error) { return r.Repo.Comment(ctx, id) }, func() error {
		_, err := r.NewestIssues(ctx)
		return err
	})
}

func (r repo) ofComment(ctx context.Context, id int64, err error) error {
	return confirmBy(err, func() error {
		_, err := r.Comment(ctx, id)
		return err
	})
}

func (r repo) EditComment(ctx context.Context, id int64, body string) error {
	return r.ofComment(ctx, id, r.Repo.EditComment(ctx, id, body))
}

func (r repo) DeleteComment(ctx context.Context, id int64) error {
	return forge.Ignore(r.ofComment(ctx, id, r.Repo.DeleteComment(ctx, id)), forge.ErrNotFound)
}

func (r repo) Reactions(ctx context.Context, commentID int64) ([]forge.Reaction, error) {
	reactions, err := r.Repo.Reactions(ctx, commentID)
	return reactions, r.ofComment(ctx, commentID, err)
}

func (r repo) React(ctx context.Context, commentID int64, content string) error {
	return r.ofComment(ctx, commentID, r.Repo.React(ctx, commentID, content))
}
