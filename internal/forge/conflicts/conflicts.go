// Package conflicts names the files in which two commits conflict, since no forge's API does. It compares
// as git does, except that it follows no rename and reads no .gitattributes. So it explains a forge's
// refusal to merge, and does not replace it.
package conflicts

import (
	"bytes"
	"context"
	"errors"
	"path"
	"slices"

	"landfall/internal/forge"
)

// Repo is the part of a forge.Repo that is read.
type Repo interface {
	forge.Trees
	Commits(ctx context.Context, q forge.CommitQuery) ([]forge.Commit, error)
	File(ctx context.Context, rev, path string) ([]byte, error)
}

// maxCompared bounds the files whose content is read. Any more that both sides changed count as conflicts.
const maxCompared = 50

// Files lists, sorted, the files that keep a head from merging into a base. Both are commit ids.
func Files(ctx context.Context, repo Repo, base, head string) ([]string, error) {
	fork, err := forkPoint(ctx, repo, base, head)
	if err != nil || fork == base || fork == head {
		return nil, err
	}
	ours, err := forge.ChangedPaths(ctx, repo, fork, base)
	if err != nil {
		return nil, err
	}
	theirs, err := forge.ChangedPaths(ctx, repo, fork, head)
	if err != nil {
		return nil, err
	}
	var found []string
	for i, file := range shared(ours, theirs) {
		var versions [3]version
		if i < maxCompared {
			versions, err = read(ctx, repo, file, [3]string{fork, base, head})
		}
		if err != nil {
			return nil, err
		}
		if i >= maxCompared || clash(versions[0], versions[1], versions[2]) {
			found = append(found, file)
		}
	}
	found = slices.Concat(found, inTheWay(ours, theirs), inTheWay(theirs, ours))
	slices.Sort(found)
	return slices.Compact(found), nil
}

// forkPoint finds the newest commit that both reach, or "" if they share none.
func forkPoint(ctx context.Context, repo Repo, base, head string) (string, error) {
	own, err := repo.Commits(ctx, forge.CommitQuery{Head: head, Not: base})
	if err != nil || len(own) == 0 {
		return head, err
	}
	seen := map[string]bool{}
	for _, commit := range own {
		seen[commit.SHA] = true
	}
	fork := ""
	for _, commit := range slices.Backward(own) {
		for _, parent := range commit.Parents {
			if seen[parent] {
				continue
			}
			seen[parent] = true
			if fork == "" {
				fork = parent
				continue
			}
			newer, err := repo.Commits(ctx, forge.CommitQuery{Head: parent, Not: fork, Limit: 1})
			if err != nil {
				return "", err
			}
			if len(newer) > 0 {
				fork = parent
			}
		}
	}
	return fork, nil
}

func has(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

func shared(ours, theirs []string) []string {
	return slices.DeleteFunc(slices.Clone(ours), func(file string) bool { return !has(theirs, file) })
}

// inTheWay lists the files of one side alone that are folders on the other.
func inTheWay(ours, theirs []string) (found []string) {
	for _, file := range theirs {
		for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
			if has(ours, folder) && !has(theirs, folder) {
				found = append(found, folder)
			}
		}
	}
	return found
}

// version is a file at one commit.
type version struct {
	exists bool
	data   []byte
}

func (v version) equal(other version) bool {
	return v.exists == other.exists && bytes.Equal(v.data, other.data)
}

func (v version) isText() bool { return v.exists && !bytes.Contains(v.data, []byte{0}) }

func read(ctx context.Context, repo Repo, file string, commits [3]string) (versions [3]version, err error) {
	for i, commit := range commits {
		if commit == "" {
			continue
		}
		data, err := repo.File(ctx, commit, file)
		if err != nil && !errors.Is(err, forge.ErrNotFound) {
			return versions, err
		}
		versions[i] = version{exists: err == nil, data: data}
	}
	return versions, nil
}
