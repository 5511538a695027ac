package admission

import (
	"slices"
	"strings"

	"landfall/waves/internal/scope"
)

// Tree is the base's files. It is asked only about the scope's own paths, so that a small scope costs
// little in a large repository. Paths are in Unicode's composed form, and "" is the root.
type Tree interface {
	// Has reports whether a path exists, and whether it is a folder.
	Has(path string) (exists, folder bool)
	// Files lists the file of that path, or all below the folder.
	Files(path string) []string
}

func (d *drafter) exists(pattern string) bool {
	compiled := scope.Compile(pattern)
	if exists, folder := d.Tree.Has(compiled.Stem()); !exists {
		return false
	} else if folder && compiled.Stem() == pattern {
		return true
	}
	return len(d.matching([]string{pattern})) > 0
}

// matching lists the existing files that some patterns cover, sorted.
func (d *drafter) matching(patterns []string) []string {
	var files, stems []string
	for _, pattern := range patterns {
		stems = append(stems, scope.Compile(pattern).Stem())
	}
	slices.Sort(stems)
	for _, stem := range slices.Compact(stems) {
		files = append(files, d.Tree.Files(stem)...)
	}
	slices.Sort(files)
	return scope.NewSet(patterns...).Filter(slices.Compact(files))
}

// folders lists, each with a slash at its end, the existing folders that the patterns name or lie in.
func (d *drafter) folders(patterns []string) []string {
	var folders []string
	for _, pattern := range patterns {
		path := ""
		for name := range strings.SplitSeq(pattern, "/") {
			if _, folder := d.Tree.Has(path + name); !folder || name == "" {
				break
			}
			path += name + "/"
		}
		if path != "" {
			folders = append(folders, path)
		}
	}
	return folders
}
