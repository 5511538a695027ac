package forge

import (
	"context"
	"slices"
)

// Trees reads folders.
type Trees interface {
	// Tree lists a commit's or a tree's entries, whole. With deep it lists those of its folders too.
	Tree(ctx context.Context, sha string, deep bool) ([]TreeEntry, error)
}

// TreeEntry is a file, a link, a submodule or a folder.
type TreeEntry struct {
	// Path is relative to the tree that was listed.
	Path   string
	SHA    string
	Mode   string
	Folder bool
}

// Files lists the paths of a commit's files, sorted.
func Files(ctx context.Context, trees Trees, sha string) ([]string, error) {
	return ChangedPaths(ctx, trees, "", sha)
}

// ChangedPaths lists the files that differ between two commits, sorted: deletions and both sides of
// a rename too. It compares trees, because forges cut their own diffs short. An empty sha has no files.
func ChangedPaths(ctx context.Context, trees Trees, from, to string) ([]string, error) {
	paths, err := compareTrees(ctx, trees, "", from, to, from == "" || to == "")
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// fewFolders is how many differing folders are still worth descending into one level at a time.
const fewFolders = 2

func compareTrees(ctx context.Context, trees Trees, prefix, from, to string, deep bool) ([]string, error) {
	if from == to {
		return nil, nil
	}
	sides := map[string][2]TreeEntry{}
	for side, sha := range []string{from, to} {
		if sha == "" {
			continue
		}
		entries, err := trees.Tree(ctx, sha, deep)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			pair := sides[entry.Path]
			pair[side] = entry
			sides[entry.Path] = pair
		}
	}
	var paths []string
	folders := map[string][2]string{}
	for name, pair := range sides {
		for side, entry := range pair {
			switch {
			case pair[0] == pair[1], entry.SHA == "":
			case !entry.Folder:
				paths = append(paths, prefix+name)
			case !deep:
				ids := folders[name]
				ids[side] = entry.SHA
				folders[name] = ids
			}
		}
	}
	for name, ids := range folders {
		below, err := compareTrees(ctx, trees, prefix+name+"/", ids[0], ids[1], len(folders) > fewFolders || ids[0] == "" || ids[1] == "")
		if err != nil {
			return nil, err
		}
		paths = append(paths, below...)
	}
	return paths, nil
}
