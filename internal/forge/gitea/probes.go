package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func (r *repo) Software(ctx context.Context) (forge.Software, error) {
	return r.client.software(ctx)
}

func (c *Client) software(ctx context.Context) (forge.Software, error) {
	text, _, err := c.sdk(ctx).ServerVersion()
	return forge.ParseSoftware(text), forge.Wrap(err, "read the forge's version")
}

// MissingScopes tries each scope, since no API lists a token's own. Gitea checks the scope before the
// body, and a list is the body of no write, so nothing is made.
func (r *repo) MissingScopes(ctx context.Context) ([]string, error) {
	under := "/repos/" + r.Name().String()
	var missing []string
	for _, probe := range []struct{ scope, method, path string }{
		{"write:issue", http.MethodPost, under + "/issues"},
		{"write:repository", http.MethodPost, under + "/tags"},
		{"read:user", http.MethodGet, "/user"},
	} {
		_, err := r.client.call(transport.Repeatable(ctx), probe.method, probe.path, []int{0}, nil)
		switch {
		case errors.Is(err, forge.ErrForbidden) && strings.Contains(err.Error(), "lacks the scope"):
			missing = append(missing, probe.scope)
		case forge.Passing(err), errors.Is(err, forge.ErrUnauthorized), err != nil && forge.StatusOf(err) == 0:
			return nil, forge.Wrap(err, "try the token on %s", r.Name())
		}
	}
	return missing, nil
}

// IssueRights takes a label that cannot exist off an issue, since Gitea checks the right first.
func (r *repo) IssueRights(ctx context.Context) (forge.Rights, error) {
	var issues []struct{ Number int }
	err := r.get(ctx, "/issues?type=issues&state=all&page=1&limit=1", &issues)
	if refused(err) {
		return forge.RightsNone, nil
	}
	if err == nil && len(issues) > 0 {
		_, err = r.call(ctx, http.MethodDelete, fmt.Sprintf("/issues/%d/labels/0", issues[0].Number), nil, nil)
	}
	switch {
	case errors.Is(err, forge.ErrForbidden):
		return forge.RightsRead, nil
	case err != nil && strings.Contains(err.Error(), "label does not exist"): // with 422, or with 404 in Gitea 1.27
		return forge.RightsWrite, nil
	}
	return forge.RightsUnknown, forge.Wrap(err, "try the token on the issues of %s", r.Name())
}

func (r *repo) WorkflowState(ctx context.Context, file string) (forge.WorkflowState, error) {
	var workflow struct{ State string }
	err := r.get(ctx, "/actions/workflows/"+url.PathEscape(file), &workflow)
	if refused(err) || forge.StatusOf(err) == http.StatusNotFound { // Gitea tells from 1.24 on, and Forgejo does not
		err = nil
	}
	state := forge.WorkflowState{Disabled: workflow.State == "disabled_manually"}
	return state, forge.Wrap(err, "read the workflow %s of %s", file, r.Name())
}
