package release

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/textfile"
	"landfall/tags/internal/manifest"
	"landfall/tags/internal/store"
	"landfall/tags/internal/version"
)

// workTree is the files of a checkout, or with no root those of the head. Edits are held back until all
// have been worked out, so that a fault in one file leaves every file as it was.
type workTree struct {
	*Repository
	root   *os.Root
	head   string
	edited map[string][]byte
}

func newWorkTree(r *Repository, root *os.Root, head string) *workTree {
	return &workTree{Repository: r, root: root, head: head, edited: map[string][]byte{}}
}

// readFile returns nil for a file that is not there.
func (w *workTree) readFile(ctx context.Context, name string) (data []byte, err error) {
	if data, edited := w.edited[name]; edited {
		return data, nil
	}
	if w.root == nil {
		err = w.store.Files(ctx, []store.At{{Commit: w.head, Path: name}}, func(_ store.At, read []byte) { data = bytes.Clone(read) })
		return data, err
	}
	if info, err := w.root.Stat(name); err == nil && info.Size() > store.MaxFile {
		return nil, store.TooLarge(name)
	}
	data, err = w.root.ReadFile(name)
	return data, forge.Ignore(err, fs.ErrNotExist)
}

// glob gives the pattern itself where it matches nothing.
func (w *workTree) glob(pattern string) []string {
	if w.root != nil {
		if found, _ := doublestar.Glob(w.root.FS(), pattern, doublestar.WithFilesOnly()); len(found) > 0 {
			return found
		}
	}
	return []string{pattern}
}

func (w *workTree) edit(name string, before, after []byte) {
	if !bytes.Equal(before, after) {
		w.edited[name] = after
	}
}

func (w *workTree) editedFiles() []string { return slices.Sorted(maps.Keys(w.edited)) }

func (w *workTree) save(ctx context.Context, reason string) error {
	var changes []change.Change
	for _, name := range w.editedFiles() {
		changes = append(changes, change.Change{Action: "write", Subject: name, Reason: reason, Do: func(context.Context) error {
			// A file that exists keeps its mode.
			return errors.Join(w.root.MkdirAll(path.Dir(name), 0o777), w.root.WriteFile(name, w.edited[name], 0o666))
		}})
	}
	if len(changes) == 0 {
		return nil
	}
	return w.opts.Apply.Apply(ctx, changes...)
}

// current reads the version file, which in a checkout may not be committed yet.
func (w *workTree) current(ctx context.Context, ns string) (version.File, version.Version, error) {
	file, err := w.versionFile(ctx, ns, w.head)
	if err != nil || file.Path == "" {
		return file, version.Version{}, err
	}
	data, err := w.readFile(ctx, file.Path)
	v := file.Read(data)
	if fault := file.Fault(data); fault != nil && !v.IsZero() {
		w.warn("%v", fault)
	}
	return file, v, err
}

func (w *workTree) unreadable(ctx context.Context, ns string, file version.File) error {
	data, err := w.readFile(ctx, file.Path)
	if err != nil {
		return err
	}
	var fault error
	if data != nil {
		fault = file.Fault(data)
	}
	return errors.New(unreadable(ns, file, fault))
}

// own finds which entries of a lock file have a version file's version: the package of the manifest
// beside the version file, or else beside the lock file, and the crates that inherit from it.
func (w *workTree) own(ctx context.Context, file version.File, lock string) (own manifest.Own, err error) {
	kind := manifest.Beside(lock)
	if kind == "" {
		return own, nil
	}
	folder := path.Dir(file.Path)
	described, err := w.describe(ctx, path.Join(folder, kind))
	if err == nil && described.Name == "" && len(described.Members) == 0 {
		folder = path.Dir(lock)
		described, err = w.describe(ctx, path.Join(folder, kind))
	}
	if err != nil {
		return own, err
	}
	if described.Name != "" {
		own.Names = []string{described.Name}
	}
	if folder != path.Dir(lock) {
		own.Folder = strings.TrimPrefix(folder, path.Dir(lock)+"/")
	}
	for _, member := range described.Members {
		for _, name := range w.glob(path.Join(folder, member, kind)) {
			crate, err := w.describe(ctx, name)
			if err != nil {
				return own, err
			}
			if crate.Inherits {
				own.Names = append(own.Names, crate.Name)
			}
		}
	}
	return own, nil
}

func (w *workTree) describe(ctx context.Context, name string) (manifest.Package, error) {
	if !fs.ValidPath(name) { // a member outside the repository
		return manifest.Package{}, nil
	}
	data, err := w.readFile(ctx, name)
	return manifest.Describe(name, textfile.Clean(data)), err
}
