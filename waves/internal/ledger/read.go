package ledger

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"landfall/internal/gitremote"
)

// File is a file of the ledger.
type File struct {
	Path string
	// ID is the blob's id: equal content has an equal ID.
	ID   string
	Data []byte
}

// Reader reads the ledger at one commit. A *Tx also sees its own writes.
type Reader interface {
	// Read returns nil if there is no such file.
	Read(ctx context.Context, path string) ([]byte, error)
	// List returns the paths of a folder's files, sorted, and fetches no content.
	List(ctx context.Context, dir string) ([]string, error)
	// ReadDir returns a folder's files, sorted.
	ReadDir(ctx context.Context, dir string) ([]File, error)
	// ReadFiles leaves out the files that do not exist.
	ReadFiles(ctx context.Context, paths ...string) ([]File, error)
	// LastReadable returns the newest version that passes a test, which must be the same for a path
	// each time, and is last called on the version returned. It looks back to the file's creation, at
	// most maxHistory commits, and returns nil if none passes.
	LastReadable(ctx context.Context, path string, readable func([]byte) bool) ([]byte, error)
}

// maxHistory is how many commits LastReadable looks through.
const maxHistory = 20_000

// snapshot is a commit, and writes that are not in it.
type snapshot struct {
	store
	format gitremote.Format
	head   string
	// overlay holds nil for a deleted file.
	overlay map[string][]byte
}

func (s *snapshot) root(ctx context.Context) (string, error) {
	commit, err := s.commit(ctx, s.head, 1)
	return commit.Header("tree"), err
}

// folder maps the paths of the commit's files in one folder to their ids.
func (s *snapshot) folder(ctx context.Context, dir string) (map[string]string, error) {
	root, err := s.root(ctx)
	if err != nil {
		return nil, err
	}
	tree, err := s.descend(ctx, []string{root}, prefixOf(dir), false)
	if err != nil {
		return nil, err
	}
	entries, err := s.entries(ctx, tree[0])
	ids, prefix := make(map[string]string, len(entries)), prefixOf(dir)
	for _, e := range entries {
		if e.IsFile() {
			ids[prefix+e.Name] = e.ID
		}
	}
	return ids, err
}

// Prefetch reads some of the root's files and folders in one request, which saves each its own.
func (s *snapshot) Prefetch(ctx context.Context, names ...string) error {
	root, err := s.root(ctx)
	if err != nil {
		return fmt.Errorf("read the ledger: %w", err)
	}
	entries, err := s.entries(ctx, root)
	var ids []string
	for _, e := range entries {
		if slices.Contains(names, e.Name) {
			ids = append(ids, e.ID)
		}
	}
	if err == nil {
		_, err = s.objects(ctx, ids...)
	}
	if err != nil {
		return fmt.Errorf("read the ledger: %w", err)
	}
	return nil
}

// prefixOf returns "contracts/" for "contracts", and "" for the root.
func prefixOf(dir string) string { return strings.TrimPrefix(path.Clean(dir)+"/", "./") }

func (s *snapshot) List(ctx context.Context, dir string) ([]string, error) {
	ids, err := s.folder(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	for name, data := range s.overlay {
		delete(ids, name)
		if data != nil && path.Dir(name) == path.Clean(dir) {
			ids[name] = ""
		}
	}
	return slices.Sorted(maps.Keys(ids)), nil
}

func (s *snapshot) ReadDir(ctx context.Context, dir string) ([]File, error) {
	paths, err := s.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	return s.ReadFiles(ctx, paths...)
}

func (s *snapshot) Read(ctx context.Context, path string) ([]byte, error) {
	files, err := s.ReadFiles(ctx, path)
	if len(files) == 0 {
		return nil, err
	}
	return files[0].Data, nil
}

func (s *snapshot) ReadFiles(ctx context.Context, paths ...string) ([]File, error) {
	folders, ids := map[string]map[string]string{}, make([]string, len(paths))
	for i, name := range paths {
		if _, written := s.overlay[name]; written {
			continue
		}
		dir := path.Dir(name)
		if folders[dir] == nil {
			var err error
			folders[dir], err = s.folder(ctx, dir)
			if err != nil {
				return nil, fmt.Errorf("read the ledger: %w", err)
			}
		}
		ids[i] = folders[dir][name]
	}
	blobs, err := s.objects(ctx, ids...)
	if err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	var files []File
	for i, blob := range blobs {
		if data := s.overlay[paths[i]]; data != nil {
			blob = s.format.Object(plumbing.BlobObject, data)
		}
		if blob.ID != "" {
			files = append(files, File{Path: paths[i], ID: blob.ID, Data: own(blob.Data)})
		}
	}
	return files, nil
}

// own copies data, so that no caller can change the cache. An empty file is not nil.
func own(data []byte) []byte { return append([]byte{}, data...) }

func (s *snapshot) LastReadable(ctx context.Context, path string, readable func([]byte) bool) ([]byte, error) {
	blob, err := s.lastReadable(ctx, path, readable)
	if err != nil {
		return nil, fmt.Errorf("read the history of %s in the ledger: %w", path, err)
	}
	// The answer is kept under the head, so that the next search stops there.
	s.cache.put(s.head+":"+path, blob)
	return bytes.Clone(blob.Data), nil
}

func (s *snapshot) lastReadable(ctx context.Context, path string, readable func([]byte) bool) (gitremote.Object, error) {
	var none gitremote.Object
	next, tried := s.head, ""
	for seen, window := 0, 4; next != "" && seen < maxHistory; seen, window = seen+window, min(4*window, 128) {
		if known, ok := s.cache.get(next + ":" + path); ok {
			if known.ID == "" || !readable(own(known.Data)) {
				return none, nil
			}
			return known, nil
		}
		var roots []string
		for len(roots) < window && next != "" {
			if _, known := s.cache.get(next + ":" + path); known {
				break
			}
			commit, err := s.commit(ctx, next, window)
			if err != nil {
				return none, err
			}
			roots, next = append(roots, commit.Header("tree")), commit.Header("parent")
		}
		ids, err := s.descend(ctx, roots, path, true)
		if err != nil {
			return none, err
		}
		for _, id := range ids {
			if id == "" {
				return none, nil
			}
			if id == tried {
				continue
			}
			blobs, err := s.objects(ctx, id)
			tried = id
			if err != nil || readable(own(blobs[0].Data)) {
				return blobs[0], err
			}
		}
	}
	return none, nil
}
