package githubtest

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"landfall/internal/giteatest"
)

type hook struct {
	ID     int64    `json:"id"`
	Active bool     `json:"active"`
	Events []string `json:"events"`
	Config struct {
		URL         string `json:"url"`
		ContentType string `json:"content_type"`
		Secret      string `json:"secret,omitempty"`
	} `json:"config"`
}

// shown hides the secret as the schema "webhook-config-secret" does.
func (h hook) shown() hook {
	if h.Config.Secret != "" {
		h.Config.Secret = "********"
	}
	return h
}

// SendForms has the repository's webhooks send forms, which is the default of one made by hand.
func (r *Repo) SendForms() {
	r.Server.locked(func() {
		for _, h := range r.hooks {
			h.Config.ContentType = "form"
		}
	})
}

func (s *Server) hookRoutes() {
	const needs = "repository_hooks=write"
	s.route("GET ~/hooks", needs, func(c *call) reply {
		shown := []hook{}
		for _, h := range page(c, c.repo.hooks) {
			shown = append(shown, h.shown())
		}
		return ok(shown)
	})
	s.route("POST ~/hooks", needs, func(c *call) reply {
		h := decode[hook](c)
		if slices.ContainsFunc(c.repo.hooks, func(other *hook) bool { return other.Config == h.Config }) { // repos/create-webhook
			return invalid("custom", "Hook already exists on this repository")
		}
		h.ID, c.repo.hooks = s.id(), append(c.repo.hooks, &h)
		return created(h.shown())
	})
	// A secret that is not sent again is removed (repos/update-webhook).
	s.route("PATCH ~/hooks/{id}", needs, func(c *call) reply {
		for _, h := range c.repo.hooks {
			if h.ID == c.number("id") {
				*h = decode[hook](c)
				h.ID = c.number("id")
				return ok(h.shown())
			}
		}
		return notFound()
	})
}

type delivery struct {
	url    string
	header http.Header
	body   []byte
}

// startDelivering sends each delivery once, since GitHub repeats none (assumed).
func (s *Server) startDelivering() {
	s.deliveries = make(chan delivery, 10_000)
	ctx := s.t.Context()
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case d := <-s.deliveries:
				if req, err := http.NewRequestWithContext(ctx, http.MethodPost, d.url, bytes.NewReader(d.body)); err == nil {
					req.Header = d.header
					if resp, err := http.DefaultClient.Do(req); err == nil {
						_ = resp.Body.Close()
					}
				}
			}
		}
	}()
}

// deliver follows docs: Webhook events and payloads. The signature is of the body as sent, a form's too.
func (r *Repo) deliver(name string, sender *account, payload object) {
	payload["repository"], payload["sender"] = r.json(sender), sender.json()
	for _, h := range r.hooks {
		if !h.Active || !slices.Contains(h.Events, name) {
			continue
		}
		d := delivery{url: h.Config.URL, header: http.Header{}, body: giteatest.Must(json.Marshal(payload))(r.Server.t)}
		d.header.Set("Content-Type", "application/json")
		if h.Config.ContentType != "json" {
			d.header.Set("Content-Type", "application/x-www-form-urlencoded")
			d.body = []byte("payload=" + url.QueryEscape(string(d.body)))
		}
		mac := hmac.New(sha256.New, []byte(h.Config.Secret))
		mac.Write(d.body)
		d.header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
		d.header.Set("X-GitHub-Event", name)
		d.header.Set("X-GitHub-Delivery", fmt.Sprint("delivery-", r.Server.id()))
		r.Server.deliveries <- d
	}
}

// deliverPush sends a push for a deleted branch too, which Gitea does not.
func (r *Repo) deliverPush(who *account, ref, old, current string) {
	zero := strings.Repeat("0", 40)
	r.deliver("push", who, object{"ref": ref, "before": cmp.Or(old, zero), "after": cmp.Or(current, zero), "created": old == "", "deleted": current == ""})
	parts := strings.SplitN(ref, "/", 3)
	short := object{"ref": parts[2], "ref_type": map[string]string{"heads": "branch", "tags": "tag"}[parts[1]]}
	if old == "" {
		r.deliver("create", who, short)
	} else if current == "" {
		r.deliver("delete", who, short)
	}
}
