package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/gitremote"
)

// fewCommits is the longest range that is read through the API. A longer one is fetched with git, which
// costs no quota and, unlike compare, does not end at 10,000 commits.
const fewCommits = 3 * pageSize

func (r *repo) Commits(ctx context.Context, q forge.CommitQuery) ([]forge.Commit, error) {
	read := r.listed
	if q.Not != "" {
		read = r.compared
	}
	newestFirst, whole, err := read(ctx, q)
	if err == nil && !whole {
		newestFirst, err = r.fetched(ctx, q)
	}
	if q.Limit > 0 {
		newestFirst = newestFirst[:min(len(newestFirst), q.Limit)]
	}
	if err == nil && len(newestFirst) > forge.MaxCommits {
		err = forge.TooManyCommits(len(newestFirst))
	}
	if err != nil {
		return nil, forge.Wrap(asMissingRevision(err), "list the commits of %s up to %s", r.Name(), q.Head)
	}
	if q.Progress != nil && len(newestFirst) > pageSize {
		q.Progress(len(newestFirst), len(newestFirst))
	}
	return forge.ParentsFirst(newestFirst), nil
}

// listed reads a history, unless git would read it better.
func (r *repo) listed(ctx context.Context, q forge.CommitQuery) (newestFirst []forge.Commit, whole bool, err error) {
	query := url.Values{"sha": {q.Head}}
	if q.Path != "" {
		query.Set("path", q.Path)
	}
	if q.Limit > 0 && q.Limit < pageSize {
		query.Set("per_page", fmt.Sprint(q.Limit))
	}
	whole = true
	listed, err := listIn(ctx, r.session, r.path("/commits"), query,
		func(page []*sdk.RepositoryCommit) []*sdk.RepositoryCommit { return page },
		func(read []*sdk.RepositoryCommit) bool {
			whole = q.Path != "" || q.Limit > 0 || len(read) < pageSize
			return !whole || q.Limit > 0 && len(read) >= q.Limit
		})
	return convert(listed, commit), whole, err
}

// compared reads a range, unless it is long or its ends share no history, which compare refuses.
func (r *repo) compared(ctx context.Context, q forge.CommitQuery) (newestFirst []forge.Commit, whole bool, err error) {
	total := 0
	listed, err := listIn(ctx, r.session, r.path("/compare/%s...%s", url.PathEscape(q.Not), url.PathEscape(q.Head)), nil,
		func(page sdk.CommitsComparison) []*sdk.RepositoryCommit {
			total = max(page.GetTotalCommits(), page.GetAheadBy())
			return page.Commits
		}, func(read []*sdk.RepositoryCommit) bool { return total > fewCommits || len(read) >= total })
	switch status := forge.StatusOf(err); {
	case forge.Says(err, http.StatusNotFound, "no common ancestor"):
		return nil, false, nil
	case status == http.StatusUnprocessableEntity, status >= http.StatusInternalServerError:
		return nil, false, nil // compare also works out the diff, and gives up on a large one
	case total > forge.MaxCommits && q.Limit == 0:
		return nil, false, forge.TooManyCommits(total)
	}
	slices.Reverse(listed)
	return convert(listed, commit), len(listed) >= total, err
}

// fetched reads a range's commits, without their trees, in one request of git's.
func (r *repo) fetched(ctx context.Context, q forge.CommitQuery) ([]forge.Commit, error) {
	head, err := r.Commit(ctx, q.Head)
	var not forge.Commit
	if err == nil && q.Not != "" { // git would take an unknown one for no commit at all
		not, err = r.Commit(ctx, q.Not)
	}
	if err != nil {
		return nil, err
	}
	commits, err := gitremote.New(r.Git()).Log(ctx, head.SHA, not.SHA)
	commits = forge.ParentsFirst(commits) // so that a limit keeps the right ones of one second
	slices.Reverse(commits)
	return commits, err
}
