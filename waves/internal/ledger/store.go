package ledger

import (
	"context"
	"slices"
	"strings"
	"sync"

	"landfall/internal/gitremote"
)

// generation is how many bytes a Cache takes in before it forgets what was not used since the last time.
const generation = 48 << 20

// Cache keeps git objects between passes. An id never changes its meaning, so nothing in it goes
// stale, and one serves any number of repositories. It is safe for concurrent use.
type Cache struct {
	mu         sync.Mutex
	young, old map[string]gitremote.Object
	size       int
}

// NewCache returns an empty cache.
func NewCache() *Cache { return &Cache{young: map[string]gitremote.Object{}} }

func (c *Cache) get(key string) (gitremote.Object, bool) {
	c.mu.Lock()
	o, young := c.young[key]
	before, old := c.old[key]
	c.mu.Unlock()
	if !young && old {
		c.put(key, before)
		return before, true
	}
	return o, young
}

func (c *Cache) put(key string, o gitremote.Object) {
	const overhead = 200
	c.mu.Lock()
	defer c.mu.Unlock()
	c.size += cap(o.Data) + overhead
	if c.size > generation {
		c.old, c.young, c.size = c.young, map[string]gitremote.Object{}, 0
	}
	c.young[key] = o
}

// store reads objects through the cache. It fetches only what is asked for, so finished waves cost nothing.
type store struct {
	git   *gitremote.Remote
	cache *Cache
}

func (s store) fetch(ctx context.Context, want gitremote.Want) (map[string]gitremote.Object, error) {
	objects, err := s.git.Fetch(ctx, want)
	for id, o := range objects {
		s.cache.put(id, o)
	}
	return objects, err
}

// objects returns trees or blobs in one request at most. The id "" gives the zero Object.
func (s store) objects(ctx context.Context, ids ...string) ([]gitremote.Object, error) {
	found := make([]gitremote.Object, len(ids))
	var missing []string
	for i, id := range ids {
		var cached bool
		found[i], cached = s.cache.get(id)
		if !cached && id != "" {
			missing = append(missing, id)
		}
	}
	slices.Sort(missing)
	fetched, err := s.fetch(ctx, gitremote.Want{IDs: slices.Compact(missing)})
	for i, id := range ids {
		if o, ok := fetched[id]; ok {
			found[i] = o
		}
	}
	return found, err
}

// commit returns a commit. If it must be fetched, depth-1 of its ancestors come with it.
func (s store) commit(ctx context.Context, id string, depth int) (gitremote.Object, error) {
	if o, cached := s.cache.get(id); cached || id == "" {
		return o, nil
	}
	fetched, err := s.fetch(ctx, gitremote.Want{IDs: []string{id}, Depth: depth})
	return fetched[id], err
}

func (s store) entries(ctx context.Context, tree string) ([]gitremote.Entry, error) {
	trees, err := s.objects(ctx, tree)
	if err != nil {
		return nil, err
	}
	return trees[0].Entries()
}

// descend follows a path down from each of some trees, a level a request, and returns the ids at
// its end: "" where there is nothing of the kind.
func (s store) descend(ctx context.Context, roots []string, path string, toFile bool) ([]string, error) {
	ids := slices.Clone(roots)
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		trees, err := s.objects(ctx, ids...)
		if err != nil {
			return nil, err
		}
		for i, tree := range trees {
			entries, err := tree.Entries()
			if err != nil {
				return nil, err
			}
			ids[i] = ""
			for _, e := range entries {
				if file := toFile && rest == ""; e.Name == name && (file && e.IsFile() || !file && e.Mode == gitremote.ModeFolder) {
					ids[i] = e.ID
				}
			}
		}
	}
	return ids, nil
}
