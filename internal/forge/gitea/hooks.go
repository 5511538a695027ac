package gitea

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/Masterminds/semver/v3"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

// hook is read without the SDK, whose type lacks the branch filter and the header.
type hook struct {
	ID     int64  `json:"id,omitempty"`
	Type   string `json:"type"`
	Active bool   `json:"active"`
	Config struct {
		URL         string `json:"url"`
		ContentType string `json:"content_type"`
		Secret      string `json:"secret,omitempty"`
	} `json:"config"`
	Events        []string `json:"events"`
	BranchFilter  string   `json:"branch_filter"`
	Authorization string   `json:"authorization_header"`
}

// basicEvents are those of every Gitea and Forgejo.
func basicEvents() []string {
	return []string{"push", "create", "delete", "release", "issues", "issue_label", "issue_comment", "pull_request", "pull_request_sync", "pull_request_comment"}
}

// ciEvents are all there from Gitea 1.25 on. A forge that lacks one drops it silently.
func ciEvents() []string { return []string{"status", "workflow_run", "workflow_job"} }

// forgejoEvents tell of a finished run. Gitea drops them, and so does an older Forgejo.
func forgejoEvents() []string { return []string{"action_run_failure", "action_run_success"} }

// markPrefix starts the Authorization header of a hook that SaveHook made. That header is the one free
// field that Gitea gives back, so it records which secret the hook has. The server ignores it.
const markPrefix = "Landfall secret-id="

// mark tells no more about the secret than each delivery's signature does.
func mark(secret string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(markPrefix))
	return fmt.Sprintf("%s%x", markPrefix, mac.Sum(nil)[:6])
}

func (h hook) marked() bool { return strings.HasPrefix(h.Authorization, markPrefix) }

func (h hook) match(secret string) forge.SecretMatch {
	switch {
	case h.Authorization == "":
		return forge.SecretUnrecorded
	case !h.marked(), secret == "":
		return forge.SecretUnknown
	case h.Authorization == mark(secret):
		return forge.SecretSame
	}
	return forge.SecretDifferent
}

func (r *repo) Hooks(ctx context.Context, secret string) ([]forge.Hook, error) {
	own, err := r.client.hooks(ctx, "/repos/"+r.Name().String())
	if err != nil {
		return nil, forge.Wrap(err, "list the webhooks of %s", r.Name())
	}
	inherited, err := r.client.hooks(ctx, "/orgs/"+r.owner)
	if forge.Passing(err) {
		return nil, forge.Wrap(err, "list the webhooks of %s", r.owner)
	}
	wanted, err := r.client.hookEvents(ctx)
	var hooks []forge.Hook
	for i, h := range slices.Concat(own, inherited) {
		if h.BranchFilter == "*" || h.BranchFilter == "**" {
			h.BranchFilter = ""
		}
		hooks = append(hooks, forge.Hook{
			ID: h.ID, URL: h.Config.URL, Active: h.Active, Inherited: i >= len(own), BranchFilter: h.BranchFilter,
			Missing: slices.DeleteFunc(slices.Clone(wanted), func(e string) bool { return slices.Contains(h.Events, e) }),
			Ours:    h.marked(), Secret: h.match(secret),
		})
	}
	return hooks, err
}

// hooks leaves out those that speak a chat service's format.
func (c *Client) hooks(ctx context.Context, of string) ([]hook, error) {
	all, err := allPages(func(page sdk.ListOptions) ([]hook, *sdk.Response, error) {
		var hooks []hook
		header, err := c.call(ctx, http.MethodGet, fmt.Sprintf("%s/hooks?page=%d&limit=%d", of, page.Page, page.PageSize), nil, &hooks)
		return hooks, &sdk.Response{Response: &http.Response{Header: header}}, err
	})
	return slices.DeleteFunc(all, func(h hook) bool { return !slices.Contains([]string{"gitea", "forgejo", "gogs"}, h.Type) }), err
}

// hookEvents lists the events that the bot reads and this forge can send.
func (c *Client) hookEvents(ctx context.Context) ([]string, error) {
	text, _, err := c.sdk(ctx).ServerVersion()
	// Forgejo's version ends with the Gitea that it came from, as in "11.0.1+gitea-1.22.0".
	if version, bad := semver.NewVersion(text); bad == nil && version.Major() == 1 && version.Minor() >= 25 {
		return append(basicEvents(), ciEvents()...), nil
	}
	return basicEvents(), forge.Wrap(err, "read the forge's version")
}

func (r *repo) SaveHook(ctx context.Context, id int64, url, secret string) error {
	return forge.Wrap(r.saveHook(ctx, id, url, secret), "save the webhook of %s", r.Name())
}

// saveHook makes a new hook for a new secret, since an edit ignores it. The old one goes only afterwards.
func (r *repo) saveHook(ctx context.Context, id int64, url, secret string) error {
	h := hook{Type: "gitea", Active: true, Events: slices.Concat(basicEvents(), ciEvents(), forgejoEvents()), BranchFilter: "*", Authorization: mark(secret)}
	h.Config.URL, h.Config.ContentType, h.Config.Secret = url, "json", secret
	path := fmt.Sprint("/hooks/", id)
	if id != 0 {
		var old hook
		if err := r.get(ctx, path, &old); err != nil {
			return err
		}
		if old.match(secret) == forge.SecretSame {
			if _, err := r.call(ctx, http.MethodPatch, path, h, nil); err != nil {
				return err
			}
			// Gitea's edit passes over some events too.
			if saved, err := r.complete(ctx, id); saved || err != nil {
				return err
			}
		} else if old.Authorization != "" && !old.marked() {
			h.Authorization = old.Authorization // a proxy of the operator's may want it
		}
	}
	err := transport.OnceDone(ctx, r.client.retry, func() error {
		_, err := r.call(ctx, http.MethodPost, "/hooks", h, nil)
		return err
	}, func() (bool, error) {
		hooks, err := r.client.hooks(ctx, "/repos/"+r.Name().String())
		return slices.ContainsFunc(hooks, func(made hook) bool { return made.ID > id && made.Config.URL == url }), err
	})
	if err == nil && id != 0 {
		if _, err = r.call(ctx, http.MethodDelete, path, nil, nil); errors.Is(err, forge.ErrNotFound) {
			return nil
		}
	}
	return err
}

func (r *repo) complete(ctx context.Context, id int64) (bool, error) {
	hooks, err := r.Hooks(ctx, "")
	return slices.ContainsFunc(hooks, func(h forge.Hook) bool { return h.ID == id && len(h.Missing) == 0 }), err
}
