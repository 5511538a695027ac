package github

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func pull(p *sdk.PullRequest) forge.Pull {
	out := forge.Pull{
		Number: p.GetNumber(), Title: p.GetTitle(), Body: p.GetBody(), Author: user(p.GetUser()),
		Open: p.GetState() == "open", Draft: p.GetDraft(),
		Merged: p.GetMerged() || !p.GetMergedAt().IsZero(), // a listing has only the time
		Base:   p.GetBase().GetRef(), Head: p.GetHead().GetRef(), Fork: p.GetHead().GetRepo().GetID() != p.GetBase().GetRepo().GetID(),
		HeadSHA: p.GetHead().GetSHA(), BaseSHA: p.GetBase().GetSHA(), Created: p.GetCreatedAt().Time, Updated: p.GetUpdatedAt().Time,
	}
	if out.Merged { // until then it names a trial merge
		out.MergeSHA = p.GetMergeCommitSHA()
	}
	switch {
	case !out.Open:
		out.Closed = cmp.Or(p.MergedAt, p.ClosedAt, &sdk.Timestamp{}).Time
	case p.GetMergeable():
		out.Mergeable = forge.MergeClean
	case p.GetMergeableState() == "dirty":
		out.Mergeable = forge.MergeConflicts
	}
	return out
}

func (r *repo) Pull(ctx context.Context, number int) (forge.Pull, error) {
	found, _, err := r.sdk().PullRequests.Get(ctx, r.owner, r.name, number)
	if err != nil {
		return forge.Pull{}, forge.Wrap(err, "read pull request %s#%d", r.Name(), number)
	}
	return pull(found), nil
}

func (r *repo) Pulls(ctx context.Context, q forge.PullQuery) ([]forge.Pull, error) {
	query := url.Values{"state": {"all"}, "sort": {"updated"}, "direction": {"desc"}}
	if q.OpenOnly {
		query.Set("state", "open")
	}
	old := func(p *sdk.PullRequest) bool { return before(p.GetUpdatedAt().Time, q.Since) }
	listed, err := listIn(ctx, r.session, r.path("/pulls"), query, func(page []*sdk.PullRequest) []*sdk.PullRequest { return page },
		func(read []*sdk.PullRequest) bool { return old(read[len(read)-1]) })
	pulls := convert(slices.DeleteFunc(listed, old), pull)
	slices.SortStableFunc(pulls, func(a, b forge.Pull) int { return a.Number - b.Number })
	pulls = slices.CompactFunc(pulls, func(a, b forge.Pull) bool { return a.Number == b.Number })
	err = r.dropIfNoEndpoint(ctx, err, r.path("/pulls?per_page=1")) // they can be switched off
	return pulls, forge.Wrap(err, "list the pull requests of %s", r.Name())
}

// CreatePull is harmless to repeat, since GitHub refuses a second one between two branches.
func (r *repo) CreatePull(ctx context.Context, head, base, title, body string) (forge.Pull, error) {
	made, _, err := r.sdk().PullRequests.Create(transport.Repeatable(ctx), r.owner, r.name,
		&sdk.NewPullRequest{Head: &head, Base: &base, Title: &title, Body: &body})
	if forge.Says(err, http.StatusUnprocessableEntity, "already exists") {
		var open []*sdk.PullRequest
		open, _, err = r.sdk().PullRequests.List(ctx, r.owner, r.name, &sdk.PullRequestListOptions{Head: r.owner + ":" + head, Base: base})
		if len(open) > 0 {
			made = open[0]
		} else if err == nil {
			err = &forge.Error{Kind: forge.ErrUnavailable, Cause: "GitHub has one already, and does not list it yet"}
		}
	}
	if err != nil {
		return forge.Pull{}, forge.Wrap(err, "open a pull request from %s in %s", head, r.Name())
	}
	return pull(made), nil
}

func (r *repo) UpdatePull(ctx context.Context, number int) error {
	_, _, err := r.sdk().PullRequests.UpdateBranch(ctx, r.owner, r.name, number, nil)
	switch _, accepted := errors.AsType[*sdk.AcceptedError](err); {
	case accepted, forge.Says(err, http.StatusUnprocessableEntity, "no new commits"):
		return nil
	case forge.Says(err, http.StatusUnprocessableEntity, "conflict"):
		err = forge.Reclassify(err, forge.ErrConflict, "")
	}
	return forge.Wrap(err, "bring pull request %s#%d up to date", r.Name(), number)
}
