package github

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

// MergedBy picks among the pull requests that GitHub associates with a commit, which include those that only hold it.
func (r *repo) MergedBy(ctx context.Context, sha string) (forge.Pull, error) {
	listed, err := list[*sdk.PullRequest](ctx, r.session, r.path("/commits/%s/pulls", url.PathEscape(sha)), nil)
	for _, p := range convert(listed, pull) {
		if p.MergeSHA == sha {
			return p, nil
		}
	}
	if err == nil {
		err = forge.ErrNotFound
	}
	return forge.Pull{}, forge.Wrap(asMissingRevision(err), "find the pull request of %s in %s", forge.Short(sha), r.Name())
}

func (r *repo) MergedPulls(ctx context.Context, since time.Time) ([]forge.Issue, error) {
	listed, err := list[*issue](ctx, r.session, r.path("/issues"), sinceHour(url.Values{"state": {"closed"}}, since))
	merged := slices.DeleteFunc(convert(listed, (*issue).neutral), func(i forge.Issue) bool {
		return !i.Merged || before(i.Updated, since)
	})
	return merged, forge.Wrap(err, "list the merged pull requests of %s", r.Name())
}

func (r *repo) MergePull(ctx context.Context, number int, sha string) error {
	return forge.Wrap(r.merge(ctx, number, sha), "merge pull request %s#%d", r.Name(), number)
}

// merge first asks whether the protection allows it, since GitHub lets an administrator merge past it unasked.
func (r *repo) merge(ctx context.Context, number int, sha string) error {
	p, err := r.awaitMergeability(ctx, number)
	switch state := p.GetMergeableState(); {
	case err != nil, p.GetMerged():
		return err
	case p.GetHead().GetSHA() != sha:
		return &forge.Error{Kind: forge.ErrHeadMoved, Cause: "its head has moved"}
	case state == "dirty":
		return &forge.Error{Kind: forge.ErrMergeConflict, Cause: "it does not merge cleanly"}
	case state == "behind":
		return &forge.Error{Kind: forge.ErrBehind, Cause: "it must be up to date with its base"}
	case state == "blocked" && !p.GetDraft():
		return r.whyBlocked(ctx, p.GetBase().GetRef(), sha)
	case !slices.Contains([]string{"clean", "unstable", "has_hooks"}, state):
		return &forge.Error{Kind: forge.ErrBlocked, Cause: "GitHub does not allow the merge yet: its state is " + state}
	}
	// A repository has no default style, and a ruleset may forbid one that its settings allow.
	for _, style := range []string{"merge", "squash", "rebase"} {
		_, _, err = r.sdk().PullRequests.Merge(ctx, r.owner, r.name, number, "", &sdk.PullRequestOptions{SHA: sha, MergeMethod: style})
		if !forge.Says(err, http.StatusMethodNotAllowed, "not allowed", "merge commits") {
			break
		}
	}
	switch {
	case forge.Says(err, http.StatusConflict, "was modified"):
		return forge.Reclassify(err, forge.ErrHeadMoved, "")
	case !forge.Says(err, http.StatusMethodNotAllowed):
		return err
	case forge.Says(err, http.StatusMethodNotAllowed, "was modified"): // the base moved in that moment
		return forge.Reclassify(err, forge.ErrUnavailable, "try again")
	}
	if now, _ := r.Pull(ctx, number); now.Merged { // by this very request, whose first reply was lost
		return nil
	}
	return forge.Reclassify(err, refusalKind(err), "")
}

// awaitMergeability reads a pull request once GitHub has made its trial merge, which the first read starts.
func (r *repo) awaitMergeability(ctx context.Context, number int) (*sdk.PullRequest, error) {
	for pause := 100 * time.Millisecond; pause < 10*time.Second; pause *= 2 {
		p, _, err := r.sdk().PullRequests.Get(ctx, r.owner, r.name, number)
		if err != nil || p.GetState() != "open" || p.Mergeable != nil && p.GetMergeableState() != "unknown" {
			return p, err
		}
		if err := transport.Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
	return nil, &forge.Error{Kind: forge.ErrChecking, Cause: "GitHub has not yet worked out whether it merges", Mend: "try again later"}
}
