package release

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/tags/internal/store"
	"landfall/tags/internal/surface"
	"landfall/tags/internal/version"
)

// Drift is one place that does not agree with the version file.
type Drift struct {
	Namespace string `json:"namespace"`
	File      string `json:"file"`
	// Line counts from 1, and is 0 for a fault of the whole file.
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Mended places were rewritten.
	Mended bool `json:"mended"`
}

// Surfaces is the outcome of a look at the places that repeat the version.
type Surfaces struct {
	// Release is what the first namespace's version file says.
	Release `json:"-"`
	// Files lists those that repeat the version. Neither list is nil.
	Files  []string `json:"files"`
	Drifts []Drift  `json:"findings"`
}

// SurfaceOptions selects what Surfaces does.
type SurfaceOptions struct {
	// Namespace defaults to all.
	Namespace string
	// Tree is the work tree, whose files count whether committed or not. With none, the head's are read.
	Tree *os.Root
	// Write mends the files of Tree.
	Write bool
}

// Surfaces compares each namespace's surfaces with its version file. The default surface is README.md.
func (r *Repository) Surfaces(ctx context.Context, opts SurfaceOptions) (Surfaces, error) {
	result := Surfaces{Files: []string{}, Drifts: []Drift{}}
	head, err := r.head(ctx)
	if err != nil && (opts.Tree == nil || r.opts.Branch != "" || !errors.Is(err, forge.ErrNotFound)) {
		return result, err
	}
	chosen, err := r.chooseSome(opts.Namespace, nil)
	if err != nil {
		return result, err
	}
	run := surfaceRun{Repository: r, SurfaceOptions: opts, head: head, result: &result}
	for _, ns := range chosen {
		if err := run.namespace(ctx, ns); err != nil {
			return result, err
		}
	}
	return result, nil
}

type surfaceRun struct {
	*Repository
	SurfaceOptions
	head   string
	result *Surfaces
}

// readFile returns nil for a file that is not there.
func (s surfaceRun) readFile(ctx context.Context, name string) (data []byte, err error) {
	if s.Tree == nil {
		err = s.store.Files(ctx, []store.At{{Commit: s.head, Path: name}}, func(_ store.At, read []byte) { data = bytes.Clone(read) })
		return data, err
	}
	if info, err := s.Tree.Stat(name); err == nil && info.Size() > store.MaxFile {
		return nil, store.TooLarge(name)
	}
	data, err = s.Tree.ReadFile(name)
	return data, forge.Ignore(err, fs.ErrNotExist)
}

func (s surfaceRun) patterns(ns string) []string {
	if cfg, _ := s.spaces.Config(ns); len(cfg.Surfaces) > 0 || ns != s.spaces.Default() {
		return cfg.Surfaces
	}
	return []string{"README.md"}
}

func (s surfaceRun) namespace(ctx context.Context, ns string) error {
	cfg, _ := s.spaces.Config(ns)
	if len(s.patterns(ns)) == 0 {
		return nil
	}
	file, current, err := s.current(ctx, ns)
	if err != nil || current.IsZero() && len(cfg.Surfaces) == 0 && len(s.spaces.Configured()) > 1 {
		return err
	}
	if file.Path == "" {
		return fmt.Errorf("the namespace %s has no version file: set tags.namespaces.%[1]s.version_file in .landfall.yml, and version_pattern if need be", ns)
	}
	if current.IsZero() {
		return fmt.Errorf("%s is missing, malformed or without a version: mend it, or check version_file and version_pattern of the namespace %s", file.Path, ns)
	}
	if s.result.Version == "" {
		s.result.Release = Release{Namespace: ns, Version: current.Text, Tag: s.spaces.Prefix(ns, nil) + current.Text}
	}
	for _, pattern := range s.patterns(ns) {
		names := []string{pattern}
		if s.Tree != nil {
			if found, _ := doublestar.Glob(s.Tree.FS(), pattern, doublestar.WithFilesOnly()); len(found) > 0 {
				names = found
			}
		}
		for _, name := range names {
			truth := surface.Truth{
				Namespace: ns, Spaces: s.spaces, Version: current,
				Rivals:     s.rivals(ns, name),
				Released:   func() (version.Version, error) { return s.latestRelease(ctx, ns, current) },
				Highlights: func() ([]version.Note, error) { return s.highlights(ctx, ns, file, current) },
			}
			if err := s.file(ctx, name, truth, len(cfg.Surfaces) > 0 && name == pattern); err != nil {
				return err
			}
		}
	}
	return nil
}

// current reads the version file, which in a work tree may not be committed yet.
func (s surfaceRun) current(ctx context.Context, ns string) (version.File, version.Version, error) {
	file, err := s.versionFile(ctx, ns, s.head)
	if err != nil || file.Path == "" {
		return file, version.Version{}, err
	}
	data, err := s.readFile(ctx, file.Path)
	return file, file.Read(data), err
}

// rivals lists the other namespaces that have the same file as a surface.
func (s surfaceRun) rivals(ns, name string) []string {
	return slices.DeleteFunc(s.spaces.Configured(), func(other string) bool { return other == ns || !matches(s.patterns(other), name) })
}

func (s surfaceRun) file(ctx context.Context, name string, truth surface.Truth, required bool) error {
	data, err := s.readFile(ctx, name)
	if err != nil {
		return err
	}
	checked, err := surface.Check(name, data, truth)
	if err != nil {
		return fmt.Errorf("check %s: %w", name, err)
	}
	if checked.Places > 0 && !slices.Contains(s.result.Files, name) {
		s.result.Files = append(s.result.Files, name)
	}
	switch {
	case required && data == nil:
		checked.Faults = []surface.Fault{{Message: "the file is not there: mend the surfaces in the config"}}
	case required && checked.Places == 0:
		checked.Faults = []surface.Fault{{Message: `no place repeats the version: add a line such as "Current release: v1.2.3", or take the file off the surfaces`}}
	}
	if s.Write && !bytes.Equal(checked.Mended, data) {
		err = s.opts.Apply.Apply(ctx, change.Change{
			Action: "write", Subject: name, Reason: "it must agree with " + truth.Version.Text,
			Do: func(context.Context) error { return s.Tree.WriteFile(name, checked.Mended, 0o600) }, // the mode stays as it is
		})
	}
	for _, f := range checked.Faults {
		s.result.Drifts = append(s.result.Drifts, Drift{
			Namespace: truth.Namespace, File: name, Line: f.Line, Message: f.Message, Mended: s.Write && f.Mendable && err == nil,
		})
	}
	return err
}
