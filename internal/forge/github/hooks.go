package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

type hook struct {
	// Name is always "web". An organisation's hook cannot be made without it.
	Name   string     `json:"name,omitempty"`
	ID     int64      `json:"id,omitempty"`
	Active bool       `json:"active"`
	Events []string   `json:"events"`
	Config hookConfig `json:"config"`
}

type hookConfig struct {
	URL         string `json:"url"`
	ContentType string `json:"content_type"`
	// Secret is read back as asterisks, if there is one.
	Secret string `json:"secret,omitempty"`
}

func hookEvents() []string {
	return []string{
		"push", "create", "delete", "release", "issues", "issue_comment",
		"pull_request", "pull_request_review", "status", "workflow_run",
	}
}

func (h hook) neutral(secret string, inherited bool) forge.Hook {
	out := forge.Hook{
		ID: h.ID, URL: h.Config.URL, Active: h.Active, Inherited: inherited,
		Missing: slices.DeleteFunc(hookEvents(), func(e string) bool { return slices.Contains(h.Events, e) || slices.Contains(h.Events, "*") }),
	}
	if h.Config.Secret == "" && secret != "" {
		out.Secret = forge.SecretDifferent
	}
	return out
}

// Hooks counts an app's own webhook as inherited. With one, the app need not see the repository's.
func (r *repo) Hooks(ctx context.Context, secret string) ([]forge.Hook, error) {
	own, err := list[hook](ctx, r.session, r.path("/hooks"), nil)
	inherited, ownerErr := list[hook](ctx, r.session, "orgs/"+r.owner+"/hooks", nil)
	ofApp, appErr := r.client.appHook(ctx)
	if len(ofApp) > 0 && withheld(err) {
		err = nil
	}
	if err == nil && forge.Passing(errors.Join(ownerErr, appErr)) {
		err = &forge.Error{Kind: forge.ErrUnavailable, Cause: "those of its owner cannot be read just now", Mend: "try again later"}
	}
	var hooks []forge.Hook
	for i, h := range slices.Concat(own, inherited, ofApp) {
		hooks = append(hooks, h.neutral(secret, i >= len(own)))
	}
	return hooks, forge.Wrap(err, "list the webhooks of %s", r.Name())
}

func (c *Client) appHook(ctx context.Context) ([]hook, error) {
	if c.app == nil {
		return nil, nil
	}
	h := hook{Active: true}
	if err := c.own.get(ctx, "app/hook/config", &h.Config); err != nil || h.Config.URL == "" {
		return nil, err
	}
	var self struct{ Events []string }
	err := c.own.get(ctx, "app", &self)
	h.Events = self.Events
	return []hook{h}, err
}

// hookList is the webhooks of a repository or an organisation.
type hookList struct {
	*session
	// path is the list's own, and name is for errors.
	path, name string
}

// OwnerHooks implements forge.Client.
func (c *Client) OwnerHooks(owner string) forge.Webhooks {
	return hookList{session: c.sessionFor(owner), path: "orgs/" + owner + "/hooks", name: owner}
}

func (l hookList) Hooks(ctx context.Context, secret string) ([]forge.Hook, error) {
	listed, err := list[hook](ctx, l.session, l.path, nil)
	return convert(listed, func(h hook) forge.Hook { return h.neutral(secret, false) }), forge.Wrap(err, "list the webhooks of %s", l.name)
}

func (r *repo) SaveHook(ctx context.Context, id int64, url, secret string) error {
	return hookList{session: r.session, path: r.path("/hooks"), name: r.Name().String()}.SaveHook(ctx, id, url, secret)
}

func (l hookList) SaveHook(ctx context.Context, id int64, url, secret string) error {
	h := hook{Active: true, Events: hookEvents(), Config: hookConfig{URL: url, ContentType: "json", Secret: secret}}
	var err error
	if id != 0 {
		_, err = l.call(ctx, http.MethodPatch, fmt.Sprint(l.path, "/", id), h, nil)
	} else {
		h.Name = "web"
		err = transport.OnceDone(ctx, l.retry, func() error { return l.post(ctx, l.path, h, nil) }, func() (bool, error) {
			hooks, err := list[hook](ctx, l.session, l.path, nil)
			return slices.ContainsFunc(hooks, func(made hook) bool { return made.Config.URL == url }), err
		})
	}
	return forge.Wrap(err, "save the webhook of %s", l.name)
}
