package github

import (
	lru "container/list"
	"net/http"
	"sync"
)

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
