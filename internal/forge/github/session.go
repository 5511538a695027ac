package github

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge/transport"
	"landfall/internal/lazy"
)

// pageSize is GitHub's maximum.
const pageSize = 100

// session is the requests of one credential, which has its own quota and sees its own things.
type session struct {
	http  *http.Client
	api   *url.URL
	retry transport.Retry
}

func (c *Client) newSession(token func(context.Context) (string, error), rejected func(token string)) *session {
	layer := c.layer
	layer.Token, layer.Rejected = token, rejected
	pace := newPacer(Hosted(c.url))
	layer.Base = &conditional{cache: c.cache, next: pace.wire(layer.Base)}
	client := transport.New(layer)
	client.Transport = pace.queue(passing422(client.Transport))
	return &session{http: client, api: c.api, retry: layer.Retry}
}

// sdk returns an SDK client for one call. One that was kept would refuse requests by its own
// reckoning of the quota, with errors that no rule knows.
func (s *session) sdk() *sdk.Client {
	client := sdk.NewClient(s.http)
	client.BaseURL = s.api
	return client
}

// call makes a request that the SDK lacks, or whose path it does not escape. in and out may be nil.
func (s *session) call(ctx context.Context, method, path string, in, out any, options ...sdk.RequestOption) (*sdk.Response, error) {
	client := s.sdk()
	req, err := client.NewRequest(method, path, in, options...)
	if err != nil {
		return nil, err
	}
	return client.Do(ctx, req, out)
}

func (s *session) get(ctx context.Context, path string, out any) error {
	_, err := s.call(ctx, http.MethodGet, path, nil, out)
	return err
}

func (s *session) post(ctx context.Context, path string, in, out any) error {
	_, err := s.call(ctx, http.MethodPost, path, in, out)
	return err
}

// list reads a list to its end.
func list[T any](ctx context.Context, s *session, path string, query url.Values) ([]T, error) {
	return listIn(ctx, s, path, query, func(page []T) []T { return page }, nil)
}

// listIn reads the lists that pages hold, to the end or until enough, if set, says so of what has been read.
func listIn[Page, T any](
	ctx context.Context, s *session, path string, query url.Values, items func(Page) []T, enough func([]T) bool,
) ([]T, error) {
	first := url.Values{"per_page": {strconv.Itoa(pageSize)}}
	maps.Copy(first, query)
	var all []T
	var options []sdk.RequestOption
	for next := first.Encode(); ; {
		var page Page
		resp, err := s.call(ctx, http.MethodGet, path+"?"+next, nil, &page, options...)
		if err != nil {
			return nil, err
		}
		read, after := items(page), nextQuery(resp.Header)
		done := len(read) == 0 || enough != nil && enough(append(all, read...))
		if !done && after == "" && len(read) >= pageSize && resp.Header.Get(cachedHeader) != "" {
			// A full last page stays the same when another comes after it.
			options = []sdk.RequestOption{uncached}
			continue
		}
		all = append(all, read...)
		next = after
		options = nil
		if done || next == "" {
			return all, nil
		}
	}
}

var nextLink = lazy.Compile(`<[^?>]*\?([^>]*)>;\s*rel="next"`)

// nextQuery takes only the query of the next page's link, so that no reply chooses the address.
func nextQuery(h http.Header) string {
	if m := nextLink().FindStringSubmatch(h.Get("Link")); m != nil {
		return m[1]
	}
	return ""
}

// convert maps the SDK's values to neutral ones.
func convert[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, a := range in {
		out[i] = f(a)
	}
	return out
}
