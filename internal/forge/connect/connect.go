// Package connect picks the adapter for a forge's address.
package connect

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/internal/forge/gitea"
	"landfall/internal/forge/github"
	"landfall/internal/forge/transport"
)

// Options says which forge to talk to, and as whom.
type Options struct {
	URL   string
	Token string
	// App, if set, is used in place of the token.
	App *github.App
	// Kind is "gitea", "forgejo" or "github". When empty it is detected.
	Kind string
	// Base, Retry and Observe are passed to the transport.
	Base    http.RoundTripper
	Retry   transport.Retry
	Observe func(method string, status int, took time.Duration)
}

// Authorised reports whether the options hold any credential.
func (o Options) Authorised() bool { return o.Token != "" || o.App != nil }

// Open returns a client. It makes a request only to detect the kind of forge, and does not fail if that is down.
func Open(ctx context.Context, opts Options) (forge.Client, error) {
	base, err := CleanURL(opts.URL)
	if err != nil {
		return nil, err
	}
	layer := transport.Options{
		Token: func(context.Context) (string, error) { return opts.Token, nil },
		Base:  opts.Base, Retry: opts.Retry, Observe: opts.Observe,
	}
	kind := forge.Kind(strings.ToLower(opts.Kind))
	if kind == "" {
		kind = detect(ctx, base, opts)
	}
	switch {
	case kind == forge.GitHub && opts.App != nil:
		return github.NewApp(base, *opts.App, layer), nil
	case kind == forge.GitHub:
		return github.New(base, layer), nil
	case opts.App != nil:
		return nil, errors.New("only GitHub has apps: unset LANDFALL_APP_ID and LANDFALL_APP_KEY, and set LANDFALL_TOKEN")
	case kind == forge.Gitea, kind == "forgejo":
		return gitea.New(base, layer), nil
	default:
		return nil, fmt.Errorf("unknown forge %q: use gitea (also for Forgejo) or github", opts.Kind)
	}
}

// CleanURL returns a forge's web address with no trailing slash. An API address is taken for it too.
func CleanURL(raw string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	switch {
	case err != nil, u.Host == "", u.Scheme != "http" && u.Scheme != "https":
		// The value is not repeated, since it may hold a password.
		return "", errors.New("the forge's URL is not a web address: write it as https://git.example.com")
	case u.User != nil:
		return "", errors.New("the forge's URL holds a user name or password: take it out, and put the token in LANDFALL_TOKEN")
	}
	path := strings.TrimRight(u.EscapedPath(), "/")
	path = strings.TrimSuffix(strings.TrimSuffix(path, "/api/v1"), "/api/v3")
	for _, prefix := range []string{"api.", "www."} {
		if host := strings.TrimPrefix(strings.ToLower(u.Host), prefix); github.Hosted("https://" + host) {
			u.Host = host
		}
	}
	return u.Scheme + "://" + u.Host + path, nil
}
