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
	"landfall/internal/forge/transport"
)

// Options says which forge to talk to, and as whom.
type Options struct {
	URL   string
	Token string
	// Kind is "gitea", "forgejo" or "github". When empty it is detected.
	Kind string
	// Base, Retry and Observe are passed to the transport.
	Base    http.RoundTripper
	Retry   transport.Retry
	Observe func(method string, status int, took time.Duration)
}

// Authorised reports whether the options hold any credential.
func (o Options) Authorised() bool { return o.Token != "" }

// Open returns a client. It makes a request only to detect the kind of forge.
func Open(_ context.Context, opts Options) (forge.Client, error) {
	base, err := CleanURL(opts.URL)
	if err != nil {
		return nil, err
	}
	layer := transport.Options{
		Token: func(context.Context) (string, error) { return opts.Token, nil },
		Base:  opts.Base, Retry: opts.Retry, Observe: opts.Observe,
	}
	switch strings.ToLower(opts.Kind) {
	case "", "gitea", "forgejo":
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
	if strings.EqualFold(u.Host, "api.github.com") {
		u.Host = "github.com"
	}
	return u.Scheme + "://" + u.Host + path, nil
}
