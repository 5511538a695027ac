package release

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"landfall/tags/internal/namespace"
	"landfall/tags/internal/store"
	"landfall/tags/internal/version"
)

// versions remembers what version files say in commits.
type versions map[fileKey]fileVersion

// fileVersion is the version that a file holds at one commit.
type fileVersion struct {
	version version.Version
	// fault names the line that does not parse. A file that gives a version is checked only if it is loaded alone.
	fault error
}

type fileKey struct {
	store.At
	pattern string
}

func fileKeyOf(file version.File, commit string) fileKey {
	key := fileKey{At: store.At{Commit: commit, Path: file.Path}}
	if file.Pattern != nil {
		key.pattern = file.Pattern.String()
	}
	return key
}

// at is the zero Version where the file says none, or has not been loaded.
func (v versions) at(file version.File, commit string) version.Version {
	return v[fileKeyOf(file, commit)].version
}

// load reads a file in some commits, in one batch.
func (r *Repository) load(ctx context.Context, file version.File, commits ...string) error {
	var wanted []store.At
	read := versions{}
	for _, commit := range commits {
		key := fileKeyOf(file, commit)
		_, known := r.versions[key]
		if _, asked := read[key]; !known && !asked && file.Path != "" && commit != "" {
			read[key] = fileVersion{}
			wanted = append(wanted, key.At)
		}
	}
	err := r.store.Files(ctx, wanted, func(at store.At, data []byte) {
		s := fileVersion{version: file.Read(data)}
		if s.version.IsZero() || len(commits) == 1 {
			s.fault = file.Fault(data)
		}
		read[fileKeyOf(file, at.Commit)] = s
	})
	if err != nil {
		return err
	}
	maps.Copy(r.versions, read)
	return nil
}

// versionFile returns a namespace's configured file, else the first usual one in its folder that
// has a version at head, or does not parse. Its Path is empty if there is none.
func (r *Repository) versionFile(ctx context.Context, ns, head string) (version.File, error) {
	cfg, configured := r.spaces.Config(ns)
	file := version.File{Path: cfg.VersionFile}
	if cfg.VersionPattern != "" {
		var err error
		if file.Pattern, err = regexp.Compile("(?m)" + cfg.VersionPattern); err != nil {
			return file, err
		}
	}
	if file.Path != "" || !configured && len(r.spaces.Configured()) > 0 || slices.Contains(r.former, ns) {
		return file, nil
	}
	folder := ns
	if plain, _ := r.spaces.Read("v1.0.0"); ns == plain.Namespace || ns == namespace.Main || ns == r.product {
		folder = "."
	} else if len(cfg.Paths) > 0 {
		folder, _ = doublestar.SplitPattern(strings.TrimSuffix(cfg.Paths[0], "/") + "/")
	}
	if head == "" {
		return version.File{}, nil
	}
	found, err := r.usualFile(ctx, file, folder, head)
	if err == nil && found.Path == "" && ns == r.product { // a workspace's first package has the repository's name
		return r.usualFile(ctx, file, ns, head)
	}
	return found, err
}

// usualFile gives a file the Path of a folder's first usual one.
func (r *Repository) usualFile(ctx context.Context, file version.File, folder, head string) (version.File, error) {
	names, err := r.store.List(ctx, store.At{Commit: head, Path: path.Clean(folder)})
	for _, name := range version.Usual(names) {
		file.Path = path.Join(folder, name)
		err := r.load(ctx, file, head)
		if says := r.versions[fileKeyOf(file, head)]; err != nil || !says.version.IsZero() || says.fault != nil {
			return file, err
		}
	}
	return version.File{}, err
}

// unreadable says why a version file gives no version.
func unreadable(ns string, file version.File, fault error) string {
	if fault != nil {
		return fault.Error() + ": mend it, since it is the version file of the namespace " + ns
	}
	return file.Path + " is missing, malformed or without a version: " +
		"mend it, or check version_file and version_pattern of the namespace " + ns
}
