package github

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func (r *repo) Statuses(ctx context.Context, sha string) ([]forge.Status, error) {
	listed, err := list[*sdk.RepoStatus](ctx, r.session, r.path("/commits/%s/statuses", url.PathEscape(sha)), nil)
	statuses := convert(listed, func(s *sdk.RepoStatus) forge.Status {
		return forge.Status{
			ID: s.GetID(), Context: s.GetContext(), State: forge.State(s.GetState()), Description: s.GetDescription(),
			TargetURL: s.GetTargetURL(), Creator: user(s.Creator), Created: s.GetCreatedAt().Time,
		}
	})
	slices.SortFunc(statuses, func(a, b forge.Status) int { return cmp.Compare(a.ID, b.ID) })
	statuses = slices.CompactFunc(statuses, func(a, b forge.Status) bool { return a.ID == b.ID })
	return statuses, forge.Wrap(asMissingRevision(err), "list the statuses of %s in %s", forge.Short(sha), r.Name())
}

func (r *repo) SetStatus(ctx context.Context, sha string, status forge.Status) error {
	status.Description = forge.Fit(status.Description, forge.MaxDescription)
	req := sdk.RepoStatus{State: new(string(status.State)), Context: &status.Context, Description: &status.Description}
	if status.TargetURL != "" {
		req.TargetURL = &status.TargetURL
	}
	err := transport.OnceDone(ctx, r.retry, func() error {
		return r.post(ctx, r.path("/statuses/%s", url.PathEscape(sha)), req, nil)
	}, func() (bool, error) {
		statuses, err := r.Statuses(ctx, sha)
		latest, _ := forge.LatestStatus(statuses, status.Context)
		return latest.Says(status), err
	})
	if forge.Says(err, http.StatusUnprocessableEntity, "no commit found") {
		err = asMissingRevision(err)
	}
	return forge.Wrap(err, "set the status %s on %s in %s", status.Context, forge.Short(sha), r.Name())
}
