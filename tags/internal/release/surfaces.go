package release

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"landfall/internal/forge"
	"landfall/tags/internal/manifest"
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
	run := surfaceRun{workTree: newWorkTree(r, opts.Tree, head), write: opts.Write, result: &result}
	for _, ns := range chosen {
		if err := run.namespace(ctx, ns); err != nil {
			return result, err
		}
	}
	return result, run.save(ctx, "it must agree with the version file")
}

type surfaceRun struct {
	*workTree
	write  bool
	result *Surfaces
}

func (s surfaceRun) patterns(ns string) []string {
	if cfg, _ := s.spaces.Config(ns); len(cfg.Surfaces) > 0 || ns != s.primary() {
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
		return noVersionFile(ns)
	}
	if current.IsZero() {
		return s.unreadable(ctx, ns, file)
	}
	if s.result.Version == "" {
		s.result.Release = Release{Namespace: ns, Version: current.Text, Tag: s.spaces.Prefix(ns, nil) + current.Text}
	}
	return s.check(ctx, ns, file, current)
}

func noVersionFile(ns string) error {
	return fmt.Errorf("the namespace %s has no version file: set tags.namespaces.%[1]s.version_file in .landfall.yml, "+
		"and version_pattern if need be", ns)
}

// check holds each of a namespace's surfaces against a version.
func (s surfaceRun) check(ctx context.Context, ns string, file version.File, current version.Version) error {
	cfg, _ := s.spaces.Config(ns)
	for _, pattern := range s.patterns(ns) {
		for _, name := range s.glob(pattern) {
			truth := surface.Truth{
				Namespace: ns, Spaces: s.spaces, Version: current,
				Rivals:     s.rivals(ns, name),
				Released:   func() (version.Version, error) { return s.latestRelease(ctx, ns, current) },
				Highlights: func() ([]version.Note, error) { return s.highlights(ctx, ns, file, current) },
				Own:        func() (manifest.Own, error) { return s.own(ctx, file, name) },
			}
			if err := s.file(ctx, name, truth, len(cfg.Surfaces) > 0 && name == pattern); err != nil {
				return err
			}
		}
	}
	return nil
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
	case required && checked.Places == 0 && manifest.Is(name):
		message := "the project's own version is not in it: mend the file, or take it off the surfaces"
		if fault := (version.File{Path: name}).Fault(data); fault != nil {
			message = fault.Error()
		}
		checked.Faults = []surface.Fault{{Message: message}}
	case required && checked.Places == 0:
		const message = `no place repeats the version: add a line such as "Current release: v1.2.3", or take the file off the surfaces`
		checked.Faults = []surface.Fault{{Message: message}}
	}
	if s.write {
		s.edit(name, data, checked.Mended)
	}
	for _, f := range checked.Faults {
		s.result.Drifts = append(s.result.Drifts, Drift{
			Namespace: truth.Namespace, File: name, Line: f.Line, Message: f.Message, Mended: s.write && f.Mendable,
		})
	}
	return nil
}
