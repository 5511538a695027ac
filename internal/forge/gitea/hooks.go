package gitea

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

// hook is read without the SDK, whose type lacks the branch filter and the header.
type hook struct {
	ID     int64  `json:"id,omitempty"`
	Name   string `json:"name,omitempty"`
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
	return []string{
		"push", "create", "delete", "release", "issues", "issue_label", "issue_comment",
		"pull_request", "pull_request_sync", "pull_request_comment", "pull_request_review",
	}
}

// sends allows for Forgejo, and a hook for all events, which list reviews by their three kinds.
func (h hook) sends(event string) bool {
	return slices.Contains(h.Events, event) || slices.Contains(h.Events, event+"_rejected")
}

// ciEvents are all there from Gitea 1.25 on. A forge that lacks one drops it silently.
func ciEvents() []string { return []string{"status", "workflow_run", "workflow_job"} }

// forgejoEvents tell of a finished run. Gitea drops them, and so does an older Forgejo.
func forgejoEvents() []string { return []string{"action_run_failure", "action_run_success"} }

// markPrefix starts a mark in the name and the Authorization header of a hook that SaveHook made. It
// records which secret the hook has. Gitea gives a name back from 1.26 on, and the header up to 1.26.
const markPrefix = "Landfall secret-id="

// mark tells no more about the secret than each delivery's signature does.
func mark(secret string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(markPrefix))
	return fmt.Sprintf("%s%x", markPrefix, mac.Sum(nil)[:6])
}

// mark returns the one that SaveHook left, or "".
func (h hook) mark() string {
	for _, field := range []string{h.Name, h.Authorization} {
		if at := strings.Index(field, markPrefix); at >= 0 {
			return field[at:]
		}
	}
	return ""
}

// ownHeader is the operator's Authorization header, which a proxy may want, or "".
func (h hook) ownHeader() string {
	if strings.HasPrefix(h.Authorization, markPrefix) {
		return ""
	}
	return h.Authorization
}

func hidesHeaders(s forge.Software) bool {
	return s.Product == forge.GiteaProduct && !s.Before(forge.GiteaProduct, "1.27")
}

func (h hook) match(secret string, headerHidden bool) forge.SecretMatch {
	switch {
	case h.mark() == "" && h.Authorization == "" && !headerHidden:
		return forge.SecretUnrecorded
	case h.mark() == "", secret == "":
		return forge.SecretUnknown
	case h.mark() == mark(secret):
		return forge.SecretSame
	}
	return forge.SecretDifferent
}

// hookList is the webhooks of a repository or an organisation.
type hookList struct {
	client *Client
	// path is below /api/v1, and name is for errors.
	path, name string
}

// OwnerHooks implements forge.Client.
func (c *Client) OwnerHooks(owner string) forge.Webhooks {
	return hookList{client: c, path: "/orgs/" + owner, name: owner}
}

func (r *repo) ownHooks() hookList {
	return hookList{client: r.client, path: r.under(""), name: r.Name().String()}
}

func (r *repo) Hooks(ctx context.Context, secret string) ([]forge.Hook, error) {
	own, err := r.ownHooks().Hooks(ctx, secret)
	if err != nil {
		return nil, err
	}
	inherited, err := r.client.OwnerHooks(r.owner).Hooks(ctx, secret)
	if err != nil && !refused(err) { // only an organisation has any, and only its owners see them
		return nil, err
	}
	for i := range inherited {
		inherited[i].Inherited = true
	}
	return append(own, inherited...), nil
}

func (l hookList) Hooks(ctx context.Context, secret string) ([]forge.Hook, error) {
	listed, err := l.client.hooks(ctx, l.path)
	if err != nil || len(listed) == 0 {
		return nil, forge.Wrap(err, "list the webhooks of %s", l.name)
	}
	software, err := l.client.software(ctx)
	if err != nil {
		return nil, err
	}
	var hooks []forge.Hook
	for _, h := range listed {
		if h.BranchFilter == "*" || h.BranchFilter == "**" {
			h.BranchFilter = ""
		}
		hidden := h.Authorization == "" && hidesHeaders(software)
		hooks = append(hooks, forge.Hook{
			ID: h.ID, URL: h.Config.URL, Active: h.Active, BranchFilter: h.BranchFilter,
			Missing: slices.DeleteFunc(hookEvents(software), h.sends),
			Ours:    h.mark() != "", Secret: h.match(secret, hidden), HeaderHidden: hidden,
		})
	}
	return hooks, nil
}

// hooks leaves out those that speak a chat service's format.
func (c *Client) hooks(ctx context.Context, of string) ([]hook, error) {
	all, err := listAll[hook](ctx, c, of+"/hooks")
	return slices.DeleteFunc(all, func(h hook) bool { return !slices.Contains([]string{"gitea", "forgejo", "gogs"}, h.Type) }), err
}

// hookEvents lists the events that the bot reads and this forge can send.
func hookEvents(s forge.Software) []string {
	switch {
	case s.Version == nil, s.Lacks(forge.FeatureRunEvents):
		return basicEvents()
	case s.Product == forge.ForgejoProduct:
		return append(basicEvents(), forgejoEvents()...)
	}
	return append(basicEvents(), ciEvents()...)
}

func (r *repo) SaveHook(ctx context.Context, id int64, url, secret string) error {
	return r.ownHooks().SaveHook(ctx, id, url, secret)
}

func (l hookList) SaveHook(ctx context.Context, id int64, url, secret string) error {
	return forge.Wrap(l.saveHook(ctx, id, url, secret), "save the webhook of %s", l.name)
}

// saveHook makes a new hook for a new secret, since an edit ignores it. The old one goes only afterwards.
func (l hookList) saveHook(ctx context.Context, id int64, url, secret string) error {
	h := hook{
		Name: mark(secret), Type: "gitea", Active: true, BranchFilter: "*", Authorization: mark(secret),
		Events: slices.Concat(basicEvents(), ciEvents(), forgejoEvents()),
	}
	h.Config.URL, h.Config.ContentType, h.Config.Secret = url, "json", secret
	path := fmt.Sprint(l.path, "/hooks/", id)
	if id != 0 {
		var old hook
		if _, err := l.client.call(ctx, http.MethodGet, path, nil, &old); err != nil {
			return err
		}
		h.Authorization = cmp.Or(old.ownHeader(), h.Authorization)
		given, _, _ := strings.Cut(old.Name, markPrefix)
		h.Name = strings.TrimSpace(fmt.Sprintf("%.200s %s", strings.TrimSpace(given), h.Name))
		if old.mark() == mark(secret) {
			if _, err := l.client.call(ctx, http.MethodPatch, path, h, nil); err != nil {
				return err
			}
			// An edit passes over some events too, such as Forgejo's for runs.
			if saved, err := l.complete(ctx, id); saved || err != nil {
				return err
			}
		}
	}
	err := transport.OnceDone(ctx, l.client.retry, func() error {
		_, err := l.client.call(ctx, http.MethodPost, l.path+"/hooks", h, nil)
		return err
	}, func() (bool, error) {
		hooks, err := l.client.hooks(ctx, l.path)
		return slices.ContainsFunc(hooks, func(made hook) bool { return made.ID > id && made.Config.URL == url }), err
	})
	if err == nil && id != 0 {
		if _, err = l.client.call(ctx, http.MethodDelete, path, nil, nil); errors.Is(err, forge.ErrNotFound) {
			return nil
		}
	}
	return err
}

func (l hookList) complete(ctx context.Context, id int64) (bool, error) {
	hooks, err := l.Hooks(ctx, "")
	return slices.ContainsFunc(hooks, func(h forge.Hook) bool { return h.ID == id && len(h.Missing) == 0 }), err
}
