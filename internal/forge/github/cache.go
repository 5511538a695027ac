package github

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"time"
)

const (
	// cacheBytes holds the catch-up lists of some hundred repositories.
	cacheBytes = 64 << 20
	// largestShare keeps one reply from pushing out all the others.
	largestShare = 16
	// cachedHeader marks a reply that was served from the cache.
	cachedHeader = "X-From-Cache"
)

// conditional asks again with the last ETag, since GitHub does not count a 304 against the quota.
// Every read still reaches GitHub, so none is stale.
type conditional struct {
	cache *cache
	next  http.RoundTripper
}

func uncached(req *http.Request) { req.Header.Set("Cache-Control", "no-cache") }

// sinceHour puts a time into a query, rounded down so that the address, and with it the ETag, holds
// from one pass to the next. The caller drops what is too old.
func sinceHour(query url.Values, since time.Time) url.Values {
	if !since.IsZero() { // GitHub lists what is after the time
		query.Set("since", since.Add(-time.Second).UTC().Truncate(time.Hour).Format(time.RFC3339))
	}
	return query
}

func (c *conditional) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet || req.Header.Get("Cache-Control") == "no-store" {
		return c.next.RoundTrip(req)
	}
	key := cacheKey{c, req.URL.String(), req.Header.Get("Accept")}
	known := c.cache.get(key)
	if known != nil && req.Header.Get("Cache-Control") == "" {
		req = req.Clone(req.Context())
		req.Header.Set("If-None-Match", known.header.Get("ETag"))
	}
	resp, err := c.next.RoundTrip(req)
	switch {
	case err != nil:
		return nil, err
	case resp.StatusCode == http.StatusNotModified && known != nil:
		_ = resp.Body.Close()
		header := known.header.Clone()
		header.Set("Date", resp.Header.Get("Date"))
		header.Set(cachedHeader, "1")
		resp.StatusCode, resp.Header, resp.Body = http.StatusOK, header, io.NopCloser(bytes.NewReader(known.body))
	case resp.StatusCode == http.StatusOK && resp.Header.Get("ETag") != "":
		most := int64(c.cache.limit / largestShare)
		body, err := io.ReadAll(io.LimitReader(resp.Body, most))
		if err != nil {
			_ = resp.Body.Close()
			return nil, err
		}
		if int64(len(body)) < most {
			c.cache.put(&cached{key: key, header: resp.Header.Clone(), body: body})
		}
		resp.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(bytes.NewReader(body), resp.Body), resp.Body}
	}
	return resp, nil
}
