// Package github adapts github.com and GitHub Enterprise to the forge interfaces.
package github

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/forge/confirm"
	"landfall/internal/forge/transport"
)

// Client is one GitHub, seen through a token or as an app.
type Client struct {
	url   string
	api   *url.URL
	layer transport.Options
	cache *cache
	// own holds the token; for an app, the app's own, which is good for no repository.
	own *session
	app *app
}

// New makes no request. The URL is the web address, with no trailing slash.
func New(webURL string, opts transport.Options) *Client {
	c := &Client{url: webURL, api: apiURL(webURL), layer: opts, cache: newCache(cacheBytes)}
	c.layer.Origins = []string{webURL, c.api.String()}
	if c.layer.Base == nil {
		c.layer.Base = transport.NewBase()
	}
	c.own = c.newSession(opts.Token, nil)
	return c
}

// Hosted reports whether GitHub itself runs the forge at a web address.
func Hosted(webURL string) bool {
	u, err := url.Parse(strings.ToLower(webURL))
	return err == nil && (u.Host == "github.com" || strings.HasSuffix(u.Host, ".ghe.com"))
}

func apiURL(webURL string) *url.URL {
	u, err := url.Parse(webURL + "/api/v3/")
	if err != nil {
		return &url.URL{} // the SDK refuses it on the first request
	}
	if Hosted(webURL) {
		return &url.URL{Scheme: u.Scheme, Host: "api." + u.Host, Path: "/"}
	}
	return u
}

// Kind implements forge.Client.
func (c *Client) Kind() forge.Kind { return forge.GitHub }

// URL implements forge.Client.
func (c *Client) URL() string { return c.url }

// Repo implements forge.Client.
func (c *Client) Repo(name forge.RepoName) forge.Repo {
	return confirm.Repo(&repo{session: c.sessionFor(name.Owner), client: c, owner: name.Owner, name: name.Name})
}

func (c *Client) sessionFor(owner string) *session {
	if c.app == nil {
		return c.own
	}
	return c.installation(owner).session
}

// Me implements forge.Client.
func (c *Client) Me(ctx context.Context) (forge.User, error) {
	if c.app != nil {
		self, _, err := c.own.sdk().Apps.Get(ctx, "")
		if err != nil {
			return forge.User{}, forge.Wrap(appFailure(err), "read the app")
		}
		return forge.User{Login: self.GetSlug() + botSuffix, App: true}, nil
	}
	me, _, err := c.own.sdk().Users.Get(ctx, "")
	if forge.Says(err, http.StatusForbidden, "by integration") {
		if login, viewerErr := c.viewer(ctx); login != "" {
			me, err = &sdk.User{Login: new(strings.TrimSuffix(login, botSuffix) + botSuffix)}, nil
		} else if forge.Passing(viewerErr) {
			err = viewerErr
		}
	}
	return user(me), forge.Wrap(err, "read the token's user")
}

// viewer asks GraphQL, which unlike /user names the app behind a job's or an installation's token.
func (c *Client) viewer(ctx context.Context) (string, error) {
	var reply struct {
		Data struct{ Viewer struct{ Login string } }
	}
	// It is /graphql on GitHub's own hosts, and /api/graphql on an Enterprise server.
	err := c.own.post(transport.Repeatable(ctx), "../graphql", map[string]string{"query": "{viewer{login}}"}, &reply)
	return reply.Data.Viewer.Login, err
}

// Repos implements forge.Client. It lists those in which the token has been given a role.
func (c *Client) Repos(ctx context.Context, owner string) ([]forge.RepoInfo, error) {
	s := c.sessionFor(owner)
	var all []*sdk.Repository
	var err error
	if c.app == nil {
		all, err = list[*sdk.Repository](ctx, s, "user/repos", nil)
	}
	installed := c.app != nil || forge.Says(err, http.StatusForbidden, "by integration") // a job's token is an installation's
	if installed {
		all, err = listIn(ctx, s, "installation/repositories", nil,
			func(page sdk.ListRepositories) []*sdk.Repository { return page.Repositories }, nil)
	}
	var owned []forge.RepoInfo
	for _, r := range all {
		if user(r.Owner).Is(owner) {
			info := repoInfo(r)
			info.CanPush = info.CanPush || installed // an installation has no role to show
			owned = append(owned, info)
		}
	}
	return owned, forge.Wrap(err, "list the repositories of %s", owner)
}

const (
	// botSuffix ends the login of every app. No person's login can hold a bracket.
	botSuffix    = "[bot]"
	actionsLogin = "github-actions" + botSuffix
)

func user(u *sdk.User) forge.User {
	return forge.User{Login: u.GetLogin(), Actions: u.GetLogin() == actionsLogin, Deleted: u.GetLogin() == "ghost"}
}

// via names the app through which something was written.
type via struct {
	App *sdk.App `json:"performed_via_github_app"`
}

// author marks an app as one only if it may push, as a writer can. Others, such as a bot that quotes
// comments, stay strangers; so does a person who writes through an app.
func (v via) author(u *sdk.User) forge.User {
	author := user(u)
	author.App = !author.Actions && author.Is(v.App.GetSlug()+botSuffix) && v.App.GetPermissions().GetContents() == "write"
	return author
}
