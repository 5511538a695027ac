package github

import (
	"bytes"
	lru "container/list"
	"io"
	"net/http"
	"net/url"
	"sync"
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
	if req.Method != http.MethodGet {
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

type cacheKey struct {
	reader      *conditional
	url, accept string
}

type cached struct {
	key    cacheKey
	header http.Header
	body   []byte
}

func (c *cached) size() int {
	const headers = 2 << 10
	return headers + len(c.key.url) + cap(c.body)
}

// cache drops the least recently used replies once it holds more than limit bytes.
type cache struct {
	limit int

	mu    sync.Mutex
	size  int
	byUse lru.List
	byKey map[cacheKey]*lru.Element
}

func newCache(limit int) *cache { return &cache{limit: limit, byKey: map[cacheKey]*lru.Element{}} }

func (c *cache) get(key cacheKey) *cached {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.byKey[key]
	if element == nil {
		return nil
	}
	c.byUse.MoveToFront(element)
	return element.Value.(*cached)
}

func (c *cache) put(reply *cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.byKey[reply.key]; old != nil {
		c.drop(old)
	}
	c.byKey[reply.key] = c.byUse.PushFront(reply)
	for c.size += reply.size(); c.size > c.limit; {
		c.drop(c.byUse.Back())
	}
}

func (c *cache) drop(element *lru.Element) {
	reply := c.byUse.Remove(element).(*cached)
	delete(c.byKey, reply.key)
	c.size -= reply.size()
}
