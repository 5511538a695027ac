package gitea

import (
	"context"
	"errors"
	"net/http"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

// ownerLabels lists the organisation's labels that an issue can be given by name. seen is false if
// the owner is a user, or they are hidden from this token.
func (r *repo) ownerLabels(ctx context.Context) (labels []forge.Label, seen bool, err error) {
	memory, org := &r.client.memory, "/orgs/"+r.owner
	if memory.wasRefused(org) {
		return nil, false, nil
	}
	labels, err = r.client.labels(ctx, org)
	switch {
	case errors.Is(err, forge.ErrForbidden):
		// The bot's token lacks the scope read:organization, but a public organisation's labels need no token.
		labels, seen = r.client.publicLabels(ctx, org)
	case err == nil:
		seen = true
	case !errors.Is(err, forge.ErrNotFound):
		return nil, false, forge.Wrap(err, "list the labels of %s", r.owner)
	}
	if !seen {
		memory.noteRefused(org)
	}
	if len(labels) == 0 {
		return nil, seen, nil
	}
	software, err := r.Software(ctx)
	if err != nil || software.Lacks(forge.FeatureOwnerLabels) {
		return nil, true, err
	}
	return labels, true, nil
}

// publicLabels tries once. A forge or a proxy that wants a sign-in may refuse in any way.
func (c *Client) publicLabels(ctx context.Context, org string) (labels []forge.Label, seen bool) {
	pool := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	labels, err := New(c.url, transport.Options{Base: pool, Retry: transport.Retry{Attempts: 1}}).labels(ctx, org)
	return labels, err == nil
}

func (r *repo) HidesLabels(ctx context.Context) (bool, error) {
	if _, seen, err := r.ownerLabels(ctx); seen || err != nil {
		return false, err
	}
	// Every reader may ask for the teams, which a user's repository answers with 405.
	err := r.get(ctx, "/teams", nil)
	switch {
	case forge.StatusOf(err) == http.StatusMethodNotAllowed:
		return false, nil
	case err == nil, refused(err):
		return true, nil
	}
	return false, forge.Wrap(err, "ask whether an organisation owns %s", r.Name())
}
