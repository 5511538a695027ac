package config

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"landfall/internal/lazy"
)

// failFunc reports a fault at a dotted key.
type failFunc func(key, format string, args ...any)

var validName = lazy.Compile(`^[A-Za-z0-9][A-Za-z0-9._/-]*$`)

// validate checks what types cannot, and brings paths and lists into their clean form.
// A part may lack the proofs and routes that it names, and a proof's command.
func validate(c *Config, part bool, fail failFunc) {
	validateExtends(c, fail)
	var err error
	c.Converge.Branches, err = Branches(c.Converge.Branches...)
	if err != nil {
		fail("converge.branches", "%v", err)
	}
	validateKeywords(&c.Converge.Keywords, fail)
	validateMaintainers(c.Maintainers, fail)
	cleanPath(&c.Domains, "domains", fail)
	for _, name := range slices.Sorted(maps.Keys(c.Proofs)) {
		checkName(name, "proofs."+name, fail)
		if strings.TrimSpace(c.Proofs[name].Run) == "" && !part {
			fail("proofs."+name, "has no command: add one, as in {run: make test}")
		}
	}
	validateTags(&c.Tags, fail)
	validateWaves(&c.Waves, c.Proofs, func(key, format string, args ...any) {
		refersToOthers := key == "waves.verify" || key == "waves.planner" || strings.HasPrefix(key, "waves.difficulty.")
		if !refersToOthers || !part {
			fail(key, format, args...)
		}
	})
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

func checkName(name, key string, fail failFunc) {
	if !validName().MatchString(name) {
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
