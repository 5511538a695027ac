package github

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

// MissingScopes reads a classic token's scopes from a header. No API lists the permissions of any other
// token, so each is tried with an empty request, from which nothing can be made.
func (r *repo) MissingScopes(ctx context.Context) ([]string, error) {
	var found struct{ Private bool }
	resp, err := r.call(ctx, http.MethodGet, r.path(""), nil, &found, uncached)
	if err != nil {
		return nil, forge.Wrap(err, "try the token on %s", r.Name())
	}
	if header := resp.Header.Values("X-OAuth-Scopes"); header != nil {
		held := strings.Fields(strings.ReplaceAll(header[0], ",", " "))
		if slices.Contains(held, "repo") || slices.Contains(held, "public_repo") && !found.Private {
			return nil, nil
		}
		return []string{"repo"}, nil
	}
	var lacking []string
	for _, probe := range []struct{ permission, path string }{
		{"issues=write", "/issues"},
		{"contents=write", "/git/refs"},
		{"statuses=write", "/statuses/HEAD"},
		{"pull_requests=write", "/pulls"},
		{"actions=write", "/actions/workflows/0/dispatches"},
	} {
		switch err := r.post(transport.Repeatable(ctx), r.path("%s", probe.path), struct{}{}, nil); {
		case forge.Says(err, http.StatusForbidden, "not accessible"):
			lacking = append(lacking, probe.permission)
		case forge.Passing(err), errors.Is(err, forge.ErrUnauthorized), err != nil && forge.StatusOf(err) == 0:
			return nil, forge.Wrap(err, "try the token on %s", r.Name())
		}
	}
	return lacking, nil
}
