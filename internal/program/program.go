// Package program finds the outside programs that the tests, the demo and the linter need, and
// installs a missing one in the user's cache folder. The product itself needs none of them.
package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// Program says where a program may come from. The sources are tried in the order of the fields.
type Program struct {
	Name string
	// Variable names a path that, if set, is the only place looked at.
	Variable string
	// OffPath is set for a name so common that a program on PATH may be another.
	OffPath bool
	// Elsewhere holds globs of usual places outside PATH.
	Elsewhere []string
	// Conda is its conda-forge package, as name=version.
	Conda string
	// GoPackage is for `go install`.
	GoPackage string
	// Release is the address of its makers' binary, with a .sha256 file beside it.
	Release string
}

// Find returns the program's path, installing it first if need be.
func (p Program) Find(ctx context.Context) (string, error) {
	if set := os.Getenv(p.Variable); set != "" {
		path, err := exec.LookPath(set)
		if err != nil {
			return "", fmt.Errorf("%s does not name a program: %w; mend it or unset it", p.Variable, err)
		}
		return filepath.Abs(path)
	}
	if path, err := exec.LookPath(p.Name); err == nil && !p.OffPath {
		return path, nil
	}
	for _, pattern := range p.Elsewhere {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return found[len(found)-1], nil
		}
	}
	path, err := p.cached(ctx)
	if err != nil {
		return "", fmt.Errorf("%s is needed and could not be installed: put it on PATH, set %s to it, or install micromamba and try again\n%w", p.Name, p.Variable, err)
	}
	return path, nil
}

// cached holds a lock, since the tests of several packages start at once.
func (p Program) cached(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	_, goVersion, _ := strings.Cut(p.GoPackage, "@")
	dir := filepath.Join(cache, "landfall", strings.ReplaceAll(p.Name+"-"+cmp.Or(p.Conda, goVersion), "=", "-"))
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()

	path, done := filepath.Join(dir, "bin", p.Name), filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err == nil {
		return path, nil
	}
	var failures []error
	for _, install := range []func(context.Context, string) error{p.fromConda, p.fromGo, p.fromRelease} {
		if err := os.RemoveAll(dir); err != nil {
			return "", err
		}
		err := install(ctx, dir)
		if err == nil {
			return path, os.WriteFile(done, nil, 0o600)
		}
		if !errors.Is(err, errNoSource) {
			failures = append(failures, err)
		}
	}
	return "", errors.Join(failures...)
}
