// Package transport is the HTTP layer under every adapter and the git remote. It adds the token for
// the forge's own origins only, retries what is safe to repeat, and turns refusals into forge.Error.
package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"landfall/internal/forge"
)

// MaxReply is the largest response body that is read.
const MaxReply = 512 << 20

// Options configures a client. Only Origins is required.
type Options struct {
	// Origins are the operator's URLs. Requests to any other origin carry no token.
	Origins []string
	// Token returns the token for a request; nil or "" sends none.
	Token func(ctx context.Context) (string, error)
	// Rejected, if set, is told of a token that the forge did not accept. Token is then asked once more.
	Rejected func(token string)
	// Base makes the requests. The default is NewBase().
	Base  http.RoundTripper
	Retry Retry
	// Observe is told of each attempt; status is 0 if no answer came.
	Observe func(method string, status int, took time.Duration)
}

// NewBase returns a connection pool sized for parallel requests to one host.
func NewBase() http.RoundTripper {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 32,
		IdleConnTimeout:     60 * time.Second,
		TLSHandshakeTimeout: 10 * time.Second,
	}
}

// New returns a client whose every answer of 400 and above is a *forge.Error, and so is one that is not the forge's.
func New(opts Options) *http.Client {
	if opts.Base == nil {
		opts.Base = NewBase()
	}
	opts.Retry = opts.Retry.withDefaults()
	t := &roundTripper{Options: opts}
	for _, origin := range opts.Origins {
		if u, err := url.Parse(origin); err == nil {
			t.origins = append(t.origins, originOf(u))
		}
	}
	return &http.Client{Transport: t, CheckRedirect: checkRedirect}
}

type roundTripper struct {
	Options
	origins []string
	limits  limits
}

func originOf(u *url.URL) string {
	port := u.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[u.Scheme]
	}
	return strings.ToLower(u.Scheme + "://" + u.Hostname() + ":" + port)
}

func (t *roundTripper) ours(u *url.URL) bool { return slices.Contains(t.origins, originOf(u)) }

type repeatableKey struct{}

// Repeatable marks the POST requests made with the returned context as harmless to repeat.
func Repeatable(ctx context.Context) context.Context {
	return context.WithValue(ctx, repeatableKey{}, true)
}

func (t *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		var err error
		body, err = io.ReadAll(req.Body)
		if err = errors.Join(err, req.Body.Close()); err != nil {
			return nil, err
		}
	}
	resp, token, err := t.send(req, body)
	if t.Rejected != nil && token != "" && errors.Is(err, forge.ErrUnauthorized) {
		t.Rejected(token)
		resp, _, err = t.send(req, body)
	}
	return resp, err
}

// send also returns the token that it used.
func (t *roundTripper) send(req *http.Request, body []byte) (resp *http.Response, token string, err error) {
	if t.Token != nil && t.ours(req.URL) && !isSigned(req) {
		if token, err = t.Token(req.Context()); err != nil {
			return nil, "", err
		}
	}
	resp, err = t.retry(req, body, token)
	return resp, token, err
}

func (t *roundTripper) retry(req *http.Request, body []byte, token string) (*http.Response, error) {
	ctx := req.Context()
	repeatable := req.Method != http.MethodPost || ctx.Value(repeatableKey{}) != nil
	for attempt := 1; ; attempt++ {
		if err := t.limits.wait(req, t.Retry.MaxWait); err != nil {
			return nil, err
		}
		resp, reply, err := t.attempt(req, body, token)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		var f failure
		switch {
		case err != nil:
			f = networkFailure(err, req.URL)
		case isRedirect(resp) && !t.follows(resp) && !t.leavesForDownload(resp):
			f = redirectFailure(resp)
		case isRedirect(resp):
			return keepMethod(resp), nil
		case isStray(resp, reply):
			f = strayFailure(resp, reply)
		case resp.StatusCode < http.StatusBadRequest:
			return resp, nil
		default:
			f = statusFailure(resp, reply, token != "")
		}
		if token != "" {
			f.Cause = strings.ReplaceAll(f.Cause, token, "***")
		}
		f.Cause = clipCause(f.Cause)
		t.limits.note(req, f)
		if errors.Is(f.Kind, forge.ErrUnclear) && repeatable {
			f.Kind = forge.ErrUnavailable
		}
		// What stands before the forge seldom changes its mind within seconds, so that waits for the next pass.
		repeat := errors.Is(f.Kind, forge.ErrUnavailable) && (!errors.Is(f.Kind, forge.ErrStray) || f.Status == http.StatusRequestTimeout)
		if !repeat || attempt >= t.Retry.Attempts || f.wait > t.Retry.MaxWait {
			return nil, &f.Error
		}
		if err := Sleep(ctx, max(f.wait, t.Retry.backoff(attempt))); err != nil {
			return nil, err
		}
		if err := forge.Recheck(ctx); err != nil {
			return nil, err
		}
	}
}

// attempt reads the whole reply, so that one cut off halfway is retried like one that never came.
func (t *roundTripper) attempt(req *http.Request, body []byte, token string) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(req.Context(), t.Retry.Timeout)
	defer cancel()
	out := req.Clone(ctx)
	out.Body, out.GetBody, out.ContentLength = http.NoBody, nil, int64(len(body))
	if len(body) > 0 {
		out.Body = io.NopCloser(bytes.NewReader(body))
	}
	out.Header.Set("User-Agent", "landfall")
	authorize(out, token)

	start, status := time.Now(), 0
	if t.Observe != nil {
		defer func() { t.Observe(req.Method, status, time.Since(start)) }()
	}
	resp, err := t.Base.RoundTrip(out)
	if err != nil {
		return nil, nil, err
	}
	reply, err := readReply(req, resp.Body)
	_ = resp.Body.Close()
	if err != nil {
		return nil, nil, err
	}
	if len(reply) > MaxReply {
		return nil, nil, errReplyTooLarge
	}
	status = resp.StatusCode
	resp.Body, resp.Request = io.NopCloser(bytes.NewReader(reply)), req
	return resp, reply, nil
}

// authorize uses basic authentication for git, where GitHub takes nothing else.
func authorize(req *http.Request, token string) {
	switch {
	case token == "":
	case isGit(req):
		req.SetBasicAuth("x-access-token", token)
	default:
		req.Header.Set("Authorization", "Bearer "+token)
	}
}

func isGit(req *http.Request) bool { return isGitPath(req.URL.Path) }

// isGitPath does not ask for ".git", which Gitea leaves out when it redirects to a new name.
func isGitPath(path string) bool {
	ends := func(end string) bool { return strings.HasSuffix(path, end) }
	return !strings.Contains(path, "/api/v") && (ends("/info/refs") || ends("/git-upload-pack") || ends("/git-receive-pack"))
}
