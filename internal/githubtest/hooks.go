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
	s.hookListRoutes("~", "repository_hooks=write", func(c *call) *[]*hook { return &c.repo.hooks })
	// An organisation hides its own from all but its owners (orgs/list-webhooks).
	s.hookListRoutes("/orgs/{org}", "", func(c *call) *[]*hook {
		if c.who.role < admin || c.PathValue("org") != giteatest.Org {
			return nil
		}
		return &s.orgHooks
	})
	s.route("GET /app/hook/config", asApp, func(*call) reply { return ok(object{"content_type": "json"}) })
}

// hookListRoutes serves the webhooks below a path. find gives nil where the caller may not see them.
func (s *Server) hookListRoutes(path, needs string, find func(*call) *[]*hook) {
	route := func(method, below string, handle func(*call, *[]*hook) reply) {
		s.route(method+" "+path+"/hooks"+below, needs, func(c *call) reply {
			if hooks := find(c); hooks != nil {
				return handle(c, hooks)
			}
			return notFound()
		})
	}
	route("GET", "", func(c *call, hooks *[]*hook) reply {
		shown := []hook{}
		for _, h := range page(c, *hooks) {
			shown = append(shown, h.shown())
		}
		return ok(shown)
	})
	route("POST", "", func(c *call, hooks *[]*hook) reply {
		h := decode[hook](c)
		if slices.ContainsFunc(*hooks, func(other *hook) bool { return other.Config == h.Config }) { // repos/create-webhook
			return invalid("custom", "Hook already exists on this repository")
		}
		h.ID, *hooks = s.id(), append(*hooks, &h)
		return created(h.shown())
	})
	// A secret that is not sent again is removed (repos/update-webhook).
	route("PATCH", "/{id}", func(c *call, hooks *[]*hook) reply {
		for _, h := range *hooks {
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
	r.Server.checkDelivery(name, payload)
	hooks := r.hooks
	if r.Name.Owner == giteatest.Org {
		hooks = slices.Concat(hooks, r.Server.orgHooks)
	}
	for _, h := range hooks {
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
	r.deliver("push", who, object{
		"ref": ref, "before": cmp.Or(old, zero), "after": cmp.Or(current, zero), "created": old == "", "deleted": current == "",
	})
	parts := strings.SplitN(ref, "/", 3)
	short := object{"ref": parts[2], "ref_type": map[string]string{"heads": "branch", "tags": "tag"}[parts[1]]}
	if old == "" {
		r.deliver("create", who, short)
	} else if current == "" {
		r.deliver("delete", who, short)
	}
}
