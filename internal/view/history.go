package view

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
)

// version is a config file at one commit. Its Data is nil where there is no file.
type version struct {
	config.Source
	// committed is known only for one that was found in the history.
	committed time.Time
}

// files is what history needs of a repository.
type files interface {
	File(ctx context.Context, sha, path string) ([]byte, error)
	Commits(ctx context.Context, q forge.CommitQuery) ([]forge.Commit, error)
}

// history is the versions of one repository's config file, under either of its names.
type history struct {
	code files
	head string
	// base is the repository's name if it is read as an extended one, and otherwise zero.
	base forge.RepoName
}

func (h history) fileName(path string) string {
	if h.base == (forge.RepoName{}) {
		return path
	}
	return h.base.String() + ":" + path
}

// isValid reports whether a version is sound by itself. An extended repository must have the file.
func (h history) isValid(file version) bool {
	if h.base == (forge.RepoName{}) {
		_, err := config.ParsePart(file.Source)
		return err == nil
	}
	_, err := parseBase(h.base, file.Source)
	return err == nil && file.Data != nil
}

func (h history) read(ctx context.Context, sha string, paths []string) (version, error) {
	if sha == "" {
		paths = nil
	}
	for _, path := range paths {
		data, err := h.code.File(ctx, sha, path)
		if !errors.Is(err, forge.ErrNotFound) {
			return version{Source: config.Source{Name: h.fileName(path), Data: append([]byte{}, data...)}}, err
		}
	}
	return version{Source: config.Source{Name: h.fileName(config.Paths()[0])}}, nil
}

// edits lists the commits that changed the file, oldest first.
func (h history) edits(ctx context.Context) ([]forge.Commit, error) {
	var edits []forge.Commit
	for _, path := range config.Paths() {
		commits, err := h.code.Commits(ctx, forge.CommitQuery{Head: h.head, Path: path})
		if err != nil {
			return nil, err
		}
		if len(edits) > 0 && len(commits) > 0 {
			edits = append(commits, edits...)
			slices.SortStableFunc(edits, func(a, b forge.Commit) int { return a.Committed.Compare(b.Committed) })
		} else {
			edits = append(edits, commits...)
		}
	}
	return edits, nil
}

// valid yields the versions that are sound by themselves, newest first. It ends after an error.
func (h history) valid(ctx context.Context) iter.Seq2[version, error] {
	return func(yield func(version, error) bool) {
		edits, err := h.edits(ctx)
		if err != nil {
			yield(version{}, err)
		}
		for _, edit := range slices.Backward(edits) {
			file, err := h.read(ctx, edit.SHA, config.Paths())
			if err != nil {
				yield(file, err)
				return
			}
			file.committed = edit.Committed
			if h.isValid(file) && !yield(file, nil) {
				return
			}
		}
	}
}
