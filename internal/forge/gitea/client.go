// Package gitea adapts Gitea and Forgejo to the forge interfaces.
package gitea

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
	"landfall/internal/forge/confirm"
	"landfall/internal/forge/transport"
)

// Client is a Gitea or Forgejo instance.
type Client struct {
	url    string
	http   *http.Client
	retry  transport.Retry
	memory memory
}

// New makes no request. The URL has no trailing slash.
func New(url string, opts transport.Options) *Client {
	opts.Origins = []string{url}
	return &Client{url: url, http: transport.New(opts), retry: opts.Retry}
}

// Kind implements forge.Client.
func (c *Client) Kind() forge.Kind { return forge.Gitea }

// URL implements forge.Client.
func (c *Client) URL() string { return c.url }

// Repo implements forge.Client.
func (c *Client) Repo(name forge.RepoName) forge.Repo {
	return confirm.Repo(&repo{client: c, owner: name.Owner, name: name.Name})
}

// Me implements forge.Client.
func (c *Client) Me(ctx context.Context) (forge.User, error) {
	me, _, err := c.sdk(ctx).GetMyUserInfo()
	return user(me), forge.Wrap(err, "read the token's user")
}

// Repos implements forge.Client. It searches, because listing needs a scope that differs for users
// and organisations and that the bot has no other use for.
func (c *Client) Repos(ctx context.Context, owner string) ([]forge.RepoInfo, error) {
	all, err := allPages(func(page sdk.ListOptions) ([]*sdk.Repository, *sdk.Response, error) {
		return c.sdk(ctx).SearchRepos(sdk.SearchRepoOptions{ListOptions: page, Sort: "id"})
	})
	var owned []forge.RepoInfo
	for _, r := range all {
		if user(r.Owner).Is(owner) {
			owned = append(owned, repoInfo(r))
		}
	}
	return owned, forge.Wrap(err, "list the repositories of %s", owner)
}

// sdk returns an SDK client for one call, since the SDK keeps the context in the client.
func (c *Client) sdk(ctx context.Context) *sdk.Client {
	// With version checks off, NewClient makes no request and cannot fail.
	client, _ := sdk.NewClient(c.url, sdk.SetHTTPClient(c.http), sdk.SetContext(ctx), sdk.SetGiteaVersion(""))
	return client
}

// call makes a request that the SDK lacks or gets wrong. in and out may be nil.
func (c *Client) call(ctx context.Context, method, path string, in, out any) (http.Header, error) {
	var body io.Reader
	if in != nil {
		encoded, err := json.Marshal(in)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(encoded)
	}
	req, err := http.NewRequestWithContext(ctx, method, c.url+"/api/v1"+path, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	if out != nil {
		err = json.NewDecoder(resp.Body).Decode(out)
	}
	return resp.Header, errors.Join(err, resp.Body.Close())
}

// convert maps the SDK's values to neutral ones.
func convert[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, a := range in {
		out[i] = f(a)
	}
	return out
}

func user(u *sdk.User) forge.User {
	const ghostID, actionsUserID = -1, -2 // the second is gitea-actions or forgejo-actions
	if u == nil {
		return forge.User{}
	}
	return forge.User{Login: u.UserName, Actions: u.ID == actionsUserID, Deleted: u.ID == ghostID}
}

func login(u *sdk.User) string { return user(u).Login }
