package observe

import (
	"context"
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"

	"landfall/internal/forge"
)

// mostFolders is how many folders are listed one by one before a listing of the whole tree is cheaper.
const mostFolders = 40

// tree is one commit's files, of which it reads only the folders that it is asked about.
type tree struct {
	trees  forge.Trees
	commit string
	// entries is by path, in Unicode's composed form. listed holds the folders whose own entries are all
	// there, and deep those of which everything below is.
	entries      map[string]forge.TreeEntry
	listed, deep map[string]bool
}

func newTree(trees forge.Trees, commit string) *tree {
	root := map[string]forge.TreeEntry{"": {SHA: commit, Folder: true}}
	return &tree{trees: trees, commit: commit, entries: root, listed: map[string]bool{}, deep: map[string]bool{}}
}

func parent(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, path.Base(name)), "/")
}

// find returns the entry of a path, and whether there is one.
func (t *tree) find(ctx context.Context, name string) (forge.TreeEntry, bool, error) {
	entry, known := t.entries[name]
	if known || parent(name) == name {
		return entry, known, nil
	}
	folder, exists, err := t.find(ctx, parent(name))
	switch {
	case err != nil || !exists || !folder.Folder:
		return forge.TreeEntry{}, false, err
	case t.listed[parent(name)] || t.isDeep(name):
	case len(t.listed)+len(t.deep) < mostFolders:
		err = t.list(ctx, parent(name), false)
	default:
		err = t.list(ctx, "", true)
	}
	entry, known = t.entries[name]
	return entry, known, err
}

func (t *tree) isDeep(name string) bool {
	return t.deep[name] || parent(name) != name && t.isDeep(parent(name))
}

func (t *tree) list(ctx context.Context, name string, deep bool) error {
	folder := t.entries[name]
	entries, err := t.trees.Tree(ctx, folder.SHA, deep)
	if err != nil {
		return err
	}
	for _, e := range entries {
		e.Path = path.Join(folder.Path, e.Path)
		t.entries[norm.NFC.String(e.Path)] = e
	}
	if deep {
		t.deep[name] = true
	} else {
		t.listed[name] = true
	}
	return nil
}

func (t *tree) files(ctx context.Context, name string) ([]string, error) {
	entry, exists, err := t.find(ctx, name)
	switch {
	case err != nil || !exists:
		return nil, err
	case !entry.Folder:
		return []string{entry.Path}, nil
	case t.isDeep(name):
	case len(t.listed)+len(t.deep) < mostFolders:
		err = t.list(ctx, name, true)
	default:
		err = t.list(ctx, "", true)
	}
	var files []string
	for key, e := range t.entries {
		if !e.Folder && (name == "" || strings.HasPrefix(key, name+"/")) {
			files = append(files, e.Path)
		}
	}
	return files, err
}

// treeReader lets admission, which is pure, ask a tree. It keeps the first error for its caller.
type treeReader struct {
	ctx  context.Context
	tree *tree
	err  error
}

func (r *treeReader) Has(name string) (exists, folder bool) {
	if r.err != nil {
		return false, false
	}
	var entry forge.TreeEntry
	entry, exists, r.err = r.tree.find(r.ctx, norm.NFC.String(name))
	return exists, entry.Folder
}

func (r *treeReader) Files(name string) (files []string) {
	if r.err == nil {
		files, r.err = r.tree.files(r.ctx, norm.NFC.String(name))
	}
	return files
}
