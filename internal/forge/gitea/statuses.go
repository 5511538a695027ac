package gitea

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func (r *repo) Statuses(ctx context.Context, sha string) ([]forge.Status, error) {
	// The default order is by whole seconds, which lets pages overlap and skip.
	listed, err := listAll[*sdk.Status](ctx, r.client, r.under("/statuses/"+url.PathEscape(sha)+"?sort=highestindex"))
	slices.SortFunc(listed, func(a, b *sdk.Status) int { return cmp.Compare(a.ID, b.ID) })
	statuses := convert(listed, func(s *sdk.Status) forge.Status {
		return forge.Status{
			ID: s.ID, Context: s.Context, State: forge.State(s.State), Description: s.Description,
			TargetURL: s.TargetURL, Creator: user(s.Creator), Created: s.Created,
		}
	})
	return statuses, forge.Wrap(err, "list the statuses of %s in %s", forge.Short(sha), r.Name())
}

func (r *repo) SetStatus(ctx context.Context, sha string, status forge.Status) error {
	err := transport.OnceDone(ctx, r.client.retry, func() error {
		_, _, err := r.sdk(ctx).CreateStatus(r.owner, r.name, sha, sdk.CreateStatusOption{
			State: sdk.StatusState(status.State), Context: status.Context, Description: status.Description, TargetURL: status.TargetURL,
		})
		return err
	}, func() (bool, error) {
		if _, err := r.Commit(ctx, sha); err != nil { // Gitea answers 500 for an unknown one
			return false, err
		}
		statuses, err := r.Statuses(ctx, sha)
		latest, _ := forge.LatestStatus(statuses, status.Context)
		return latest.Says(status), err
	})
	return forge.Wrap(err, "set the status %s on %s in %s", status.Context, forge.Short(sha), r.Name())
}
