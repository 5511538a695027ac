package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"landfall/internal/lazy"
)

// Tags configures release tags.
type Tags struct {
	Auto       bool                 `yaml:"auto" doc:"Tag a version bump when it lands on a watched branch."`
	Release    bool                 `yaml:"release" doc:"Publish a release with notes for each new release tag."`
	Namespaces map[string]Namespace `yaml:"namespaces" doc:"The things that this repository releases, by name."`
}

// Namespace is one released thing.
type Namespace struct {
	// Prefix is nil when unset; an empty one means bare versions.
	Prefix         *string  `yaml:"prefix" doc:"What stands before the version in a tag, exactly."`
	VersionFile    string   `yaml:"version_file" doc:"The file that holds the version."`
	VersionPattern string   `yaml:"version_pattern" doc:"A regular expression whose first group is the version in version_file."`
	Paths          []string `yaml:"paths" doc:"The files that belong to this namespace. Default: all."`
	Surfaces       []string `yaml:"surfaces" doc:"Files that repeat the version."`
	Since          string   `yaml:"since" doc:"Where the audit starts; older history is skipped."`
	Changelog      string   `yaml:"changelog" doc:"The file to which tag bump adds each release's notes."`
	KeepZero       bool     `yaml:"keep_zero" doc:"A breaking change in 0.x raises the minor version."`
}

// notInTags is what git forbids in a tag's name.
var notInTags = lazy.Compile(`^$|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/.]|/\.`)

func validateTags(t *Tags, fail failFunc) {
	prefixes := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(t.Namespaces)) {
		ns, key := t.Namespaces[name], "tags.namespaces."+name
		if len(name) > 100 || notInTags().MatchString(name) {
			fail(key, `%.120q is not a name: write what stands before the version in its tags, such as tui or "@acme/ui"`, name)
		}
		if name == "any" {
			fail(key, `"any" means all namespaces: choose another name`)
		}
		if ns.Prefix != nil {
			if other, taken := prefixes[*ns.Prefix]; taken {
				fail(key+".prefix", "%q is already the prefix of %s: give each namespace its own", *ns.Prefix, other)
			}
			prefixes[*ns.Prefix] = name
			if strings.ContainsAny(*ns.Prefix, " ~^:?*[\\") {
				fail(key+".prefix", "%q cannot start a tag's name: write the prefix as it stands, such as tui-v", *ns.Prefix)
			}
		}
		if pattern, err := regexp.Compile(ns.VersionPattern); err != nil {
			fail(key+".version_pattern", "%v", err)
		} else if ns.VersionPattern != "" && pattern.NumSubexp() == 0 {
			fail(key+".version_pattern", `has no group: put the version in brackets, as in 'Version = "(.+)"'`)
		}
		cleanPath(&ns.VersionFile, key+".version_file", fail)
		cleanPath(&ns.Changelog, key+".changelog", fail)
		cleanPaths(ns.Paths, key+".paths", fail)
		cleanPaths(ns.Surfaces, key+".surfaces", fail)
		t.Namespaces[name] = ns
	}
}
