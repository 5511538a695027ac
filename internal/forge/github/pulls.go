package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func pull(p *sdk.PullRequest) forge.Pull {
	out := forge.Pull{
		Number: p.GetNumber(), Title: p.GetTitle(), Body: p.GetBody(), Author: user(p.GetUser()),
		Open: p.GetState() == "open", Draft: p.GetDraft(), Merged: p.GetMerged() || !p.GetMergedAt().IsZero(), // a listing has only the time
		Base: p.GetBase().GetRef(), Head: p.GetHead().GetRef(), Fork: p.GetHead().GetRepo().GetID() != p.GetBase().GetRepo().GetID(),
		HeadSHA: p.GetHead().GetSHA(), BaseSHA: p.GetBase().GetSHA(), Created: p.GetCreatedAt().Time, Updated: p.GetUpdatedAt().Time,
	}
	if out.Merged { // until then it names a trial merge
		out.MergeSHA = p.GetMergeCommitSHA()
	}
	if !out.Open {
		out.Closed = p.GetClosedAt().Time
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
	return pulls, forge.Wrap(forge.Ignore(err, forge.ErrNotFound), "list the pull requests of %s", r.Name())
}

// CreatePull is harmless to repeat, since GitHub refuses a second one between two branches.
func (r *repo) CreatePull(ctx context.Context, head, base, title, body string) (forge.Pull, error) {
	made, _, err := r.sdk().PullRequests.Create(transport.Repeatable(ctx), r.owner, r.name, &sdk.NewPullRequest{Head: &head, Base: &base, Title: &title, Body: &body})
	if said(err, http.StatusUnprocessableEntity, "already exists") {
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
	case accepted, said(err, http.StatusUnprocessableEntity, "no new commits"):
		return nil
	case said(err, http.StatusUnprocessableEntity, "conflict"):
		err = rekind(err, forge.ErrConflict, "")
	}
	return forge.Wrap(err, "bring pull request %s#%d up to date", r.Name(), number)
}

func (r *repo) MergePull(ctx context.Context, number int, sha string) error {
	return forge.Wrap(r.merge(ctx, number, sha), "merge pull request %s#%d", r.Name(), number)
}

// merge first asks whether the protection allows it, since GitHub lets an administrator merge past it unasked.
func (r *repo) merge(ctx context.Context, number int, sha string) error {
	p, err := r.judged(ctx, number)
	switch state := p.GetMergeableState(); {
	case err != nil, p.GetMerged():
		return err
	case p.GetHead().GetSHA() != sha:
		return &forge.Error{Kind: forge.ErrConflict, Cause: "its head has moved"}
	case state == "dirty":
		return &forge.Error{Kind: forge.ErrConflict, Cause: "it does not merge cleanly"}
	case !slices.Contains([]string{"clean", "unstable", "has_hooks"}, state):
		return &forge.Error{Kind: forge.ErrBlocked, Cause: "GitHub does not allow the merge yet: its state is " + state}
	}
	// A repository has no default style, and a ruleset may forbid one that its settings allow.
	for _, style := range []string{"merge", "squash", "rebase"} {
		_, _, err = r.sdk().PullRequests.Merge(ctx, r.owner, r.name, number, "", &sdk.PullRequestOptions{SHA: sha, MergeMethod: style})
		if !said(err, http.StatusMethodNotAllowed, "not allowed") && !said(err, http.StatusMethodNotAllowed, "merge commits") {
			break
		}
	}
	switch {
	case forge.StatusOf(err) != http.StatusMethodNotAllowed:
		return err
	case said(err, http.StatusMethodNotAllowed, "was modified"): // the base moved in that moment
		return rekind(err, forge.ErrUnavailable, "try again")
	}
	if now, _ := r.Pull(ctx, number); now.Merged { // by this very request, whose first reply was lost
		return nil
	}
	return rekind(err, forge.ErrBlocked, "")
}

// judged reads a pull request once GitHub has made its trial merge, which the first read starts.
func (r *repo) judged(ctx context.Context, number int) (*sdk.PullRequest, error) {
	for pause := 100 * time.Millisecond; pause < 10*time.Second; pause *= 2 {
		p, _, err := r.sdk().PullRequests.Get(ctx, r.owner, r.name, number)
		if err != nil || p.GetState() != "open" || p.Mergeable != nil {
			return p, err
		}
		if err := transport.Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
	return nil, &forge.Error{Kind: forge.ErrUnavailable, Cause: "GitHub has not yet worked out whether it merges", Mend: "try again later"}
}
