package config

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"landfall/internal/nearest"
)

// failFunc reports a fault at a dotted key.
type failFunc func(key, format string, args ...any)

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._/-]*$`)

// validate checks what types cannot, and brings paths and lists into their clean form.
func validate(c *Config, fail failFunc) {
	var err error
	if c.Converge.Branches, err = Branches(c.Converge.Branches...); err != nil {
		fail("converge.branches", "%v", err)
	}
	cleanPath(&c.Domains, "domains", fail)
	for _, name := range slices.Sorted(maps.Keys(c.Proofs)) {
		checkName(name, "proofs."+name, fail)
		if strings.TrimSpace(c.Proofs[name].Run) == "" {
			fail("proofs."+name, "has no command: add one, as in {run: make test}")
		}
	}
	validateTags(&c.Tags, fail)
	validateWaves(&c.Waves, fail)
}

// Branches reads branch names and globs, several of which may share a value, parted by commas or spaces.
func Branches(values ...string) ([]string, error) {
	var patterns []string
	for _, value := range values {
		for field := range strings.FieldsSeq(value) {
			parts := []string{strings.TrimSuffix(field, ",")}
			if !strings.Contains(field, "{") {
				parts = strings.FieldsFunc(field, func(r rune) bool { return r == ',' })
			}
			for _, pattern := range parts {
				if !doublestar.ValidatePattern(pattern) {
					return nil, fmt.Errorf("%q is not a branch name or a glob such as release/*", pattern)
				}
				patterns = append(patterns, strings.TrimPrefix(pattern, "refs/heads/"))
			}
		}
	}
	return patterns, nil
}

func validateTags(t *Tags, fail failFunc) {
	prefixes := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(t.Namespaces)) {
		ns, key := t.Namespaces[name], "tags.namespaces."+name
		checkName(name, key, fail)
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
		cleanPaths(ns.Paths, key+".paths", fail)
		cleanPaths(ns.Surfaces, key+".surfaces", fail)
		t.Namespaces[name] = ns
	}
}

func validateWaves(w *Waves, fail failFunc) {
	cleanPaths(w.Protected, "waves.protected", fail)
	cleanPaths(w.Shared, "waves.shared", fail)
	cleanPaths(w.Solo, "waves.solo", fail)
	if w.Attempts < 1 {
		fail("waves.attempts", "must be 1 or more")
	}
	var names []string
	for i := range w.Routes {
		route, key := &w.Routes[i], fmt.Sprintf("waves.routes.%d", i)
		checkName(route.Name, key+".name", fail)
		if slices.Contains(names, route.Name) {
			fail(key+".name", "two routes are named %q: rename one", route.Name)
		}
		names = append(names, route.Name)
		if (route.Workflow == "") == (route.Assignee == "") {
			fail(key, "needs either a workflow or an assignee")
		}
		for _, reserved := range []string{"wave", "attempt"} {
			if _, set := route.Inputs[reserved]; set {
				fail(key+".inputs."+reserved, "is set by the bot: remove it")
			}
		}
		route.Assignee = strings.TrimPrefix(route.Assignee, "@")
		route.Pool = cmp.Or(route.Pool, route.Name)
	}
	for _, level := range slices.Sorted(maps.Keys(w.Difficulty)) {
		for _, name := range w.Difficulty[level] {
			if len(names) == 0 {
				fail("waves.difficulty."+level, "names the route %q, but there are none: add it under waves.routes", name)
			} else if !slices.Contains(names, name) {
				fail("waves.difficulty."+level, "there is no route %q: did you mean %q?", name, nearest.Name(name, names))
			}
		}
	}
}

func checkName(name, key string, fail failFunc) {
	if !validName.MatchString(name) {
		fail(key, "%q is not a name: use letters, digits, '.', '_', '/' and '-'", name)
	}
}

func cleanPaths(paths []string, key string, fail failFunc) {
	for i := range paths {
		cleanPath(&paths[i], fmt.Sprintf("%s.%d", key, i), fail)
	}
}

// cleanPath takes "./", "/" and backslashes as people type them, and keeps a folder's last slash.
func cleanPath(p *string, key string, fail failFunc) {
	if *p == "" {
		return
	}
	typed := strings.ReplaceAll(strings.TrimSpace(*p), `\`, "/")
	clean := path.Clean(strings.TrimLeft(typed, "/"))
	switch {
	case clean == ".." || strings.HasPrefix(clean, "../"):
		fail(key, "%q leaves the repository: write it from the repository's root", *p)
	case !doublestar.ValidatePattern(clean):
		fail(key, "%q is not a path or a glob: check its brackets", *p)
	case clean != "." && strings.HasSuffix(typed, "/"):
		clean += "/"
	}
	*p = clean
}
