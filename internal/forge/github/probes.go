package github

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"landfall/internal/forge"
)

func (r *repo) Software(context.Context) (forge.Software, error) {
	return forge.Software{Product: forge.GitHubProduct}, nil
}

// IssueRights leaves that to MissingScopes: a role that may push may also write issues.
func (r *repo) IssueRights(context.Context) (forge.Rights, error) { return forge.RightsUnknown, nil }

// HidesLabels is false, since an organisation's labels are only copied into its new repositories.
func (r *repo) HidesLabels(context.Context) (bool, error) { return false, nil }

func (r *repo) WorkflowState(ctx context.Context, file string) (forge.WorkflowState, error) {
	found, _, err := r.sdk().Repositories.Get(ctx, r.owner, r.name)
	if err != nil {
		return forge.WorkflowState{}, forge.Wrap(err, "read %s", r.Name())
	}
	var workflow struct{ State string }
	err = r.get(ctx, r.path("/actions/workflows/%s", url.PathEscape(file)), &workflow)
	if errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrForbidden) {
		err = nil
	}
	idle := workflow.State == "disabled_inactivity"
	state := forge.WorkflowState{
		Idle: idle, Disabled: strings.HasPrefix(workflow.State, "disabled") && !idle, Public: !found.GetPrivate(),
	}
	return state, forge.Wrap(err, "read the workflow %s of %s", file, r.Name())
}
