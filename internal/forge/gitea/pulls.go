package gitea

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func pull(p *sdk.PullRequest) forge.Pull {
	out := forge.Pull{
		Number: int(p.Index), Title: p.Title, Body: p.Body, Author: user(p.Poster),
		Open: p.State == sdk.StateOpen, Draft: p.Draft, Merged: p.HasMerged, BaseSHA: p.MergeBase,
		Created: timeOrZero(p.Created), Updated: timeOrZero(p.Updated),
	}
	if p.Base != nil && p.Head != nil {
		// Once the branch is deleted, only the label keeps its name.
		out.Base = p.Base.Name
		out.Head = p.Head.Name
		out.HeadSHA = p.Head.Sha
		out.Fork = p.Head.RepoID != p.Base.RepoID
	}
	if p.HasMerged && p.MergedCommitID != nil {
		out.MergeSHA = *p.MergedCommitID
	}
	switch {
	case !out.Open:
		out.Closed = timeOrZero(cmp.Or(p.Merged, p.Closed))
	case p.Mergeable:
		out.Mergeable = forge.MergeClean
	default:
		out.Mergeable = forge.MergeDoubtful
	}
	return out
}

func timeOrZero(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return *t
}

func (r *repo) Pull(ctx context.Context, number int) (forge.Pull, error) {
	found, _, err := r.sdk(ctx).GetPullRequest(r.owner, r.name, int64(number))
	if err != nil {
		return forge.Pull{}, forge.Wrap(err, "read pull request %s#%d", r.Name(), number)
	}
	return pull(found), nil
}

func (r *repo) Pulls(ctx context.Context, q forge.PullQuery) ([]forge.Pull, error) {
	opts := sdk.ListPullRequestsOptions{State: sdk.StateAll, Sort: "recentupdate"}
	if q.OpenOnly {
		opts.State = sdk.StateOpen
	}
	listed, err := allPages(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		opts.ListOptions = page
		pulls, resp, err := r.sdk(ctx).ListRepoPullRequests(r.owner, r.name, opts)
		recent := slices.DeleteFunc(pulls, func(p *sdk.PullRequest) bool { return p == nil || timeOrZero(p.Updated).Before(q.Since) })
		if err == nil && len(recent) < len(pulls) {
			resp.Header.Set("X-Total-Count", "0") // the rest are older still
		}
		return recent, resp, err
	})
	pulls := convert(listed, pull)
	slices.SortStableFunc(pulls, func(a, b forge.Pull) int { return a.Number - b.Number })
	pulls = slices.CompactFunc(pulls, func(a, b forge.Pull) bool { return a.Number == b.Number })
	return pulls, forge.Wrap(err, "list the pull requests of %s", r.Name())
}

func (r *repo) CreatePull(ctx context.Context, head, base, title, body string) (forge.Pull, error) {
	look := func() (forge.Pull, bool, error) {
		open, err := r.Pulls(ctx, forge.PullQuery{OpenOnly: true})
		if i := slices.IndexFunc(open, func(p forge.Pull) bool { return p.Head == head && p.Base == base && !p.Fork }); i >= 0 {
			return open[i], true, nil
		}
		return forge.Pull{}, false, err
	}
	made, err := transport.Once(ctx, r.client.retry, func() (forge.Pull, error) {
		made, _, err := r.sdk(ctx).CreatePullRequest(r.owner, r.name,
			sdk.CreatePullRequestOption{Head: head, Base: base, Title: title, Body: body})
		if err != nil {
			return forge.Pull{}, err
		}
		return pull(made), nil
	}, look)
	switch forge.StatusOf(err) {
	case http.StatusConflict:
		twin, found, lookErr := look()
		if found {
			return twin, nil
		}
		err = cmp.Or(lookErr, err)
	case http.StatusNotFound: // a job's token, or pull requests are switched off
		err = forge.Reclassify(err, forge.ErrForbidden, "")
	}
	return made, forge.Wrap(err, "open a pull request from %s in %s", head, r.Name())
}

func (r *repo) UpdatePull(ctx context.Context, number int) error {
	_, err := r.call(ctx, http.MethodPost, fmt.Sprintf("/pulls/%d/update?style=merge", number), nil, nil)
	if errors.Is(err, forge.ErrUnclear) && r.upToDate(ctx, number) { // Gitea answers 500 if there is nothing to do
		return nil
	}
	return forge.Wrap(err, "bring pull request %s#%d up to date", r.Name(), number)
}

func (r *repo) upToDate(ctx context.Context, number int) bool {
	p, err := r.Pull(ctx, number)
	if err != nil {
		return false
	}
	behind, err := r.Commits(ctx, forge.CommitQuery{Head: p.Base, Not: p.HeadSHA, Limit: 1})
	return err == nil && len(behind) == 0
}
