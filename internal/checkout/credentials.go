package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// HideCredentials takes out of git's config files, as they apply in the folder, every setting that holds a credential
// or one of some secrets. restore puts the files back as they were, and is valid beside an error.
func (c Checkout) HideCredentials(ctx context.Context, secrets []string) (restore func() error, err error) {
	saved := map[string][]byte{}
	restore = func() error {
		var failures []error
		for path, content := range saved {
			failures = append(failures, os.WriteFile(path, content, 0o600))
		}
		return errors.Join(failures...)
	}
	root, outside := c.Root(ctx)
	if outside != nil {
		root = c.Dir
	}
	listed := Checkout{Dir: root}.settings(ctx)
	// A header of authorisation, or an address with a password.
	storedCredential := regexp.MustCompile(`(?i)^http\.[^\n]*extraheader\n\s*authorization|https?://[^/\s:]*:[^/\s]+@`)
	done := map[[2]string]bool{}
	for pair := range slices.Chunk(strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00"), 2) {
		path, inFile := strings.CutPrefix(pair[0], "file:")
		setting := pair[len(pair)-1]
		key, _, _ := strings.Cut(setting, "\n")
		holdsSecret := slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(setting, secret) })
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		if !inFile || done[[2]string{path, key}] || !holdsSecret && !storedCredential.MatchString(setting) {
			continue
		}
		done[[2]string{path, key}] = true
		err = c.hide(ctx, path, key, saved)
		if err != nil {
			return restore, fmt.Errorf("take a credential out of %s: %w", path, err)
		}
	}
	return restore, nil
}

// settings lists those that apply in the folder, and those of the submodules and the checkouts just below it.
// The files are also read by name, since git passes over a repository that another user owns.
func (c Checkout) settings(ctx context.Context) string {
	listed, _ := c.Git(ctx, "config", "--list", "--show-origin", "-z") // it fails if there is no file
	for _, pattern := range []string{".git/config", "*/.git/config", ".git/modules/*/config", ".git/modules/*/*/config"} {
		files, _ := fs.Glob(os.DirFS(c.Dir), pattern) // the patterns are valid
		for _, file := range files {
			more, _ := c.Git(ctx, "config", "--file", file, "--includes", "--list", "--show-origin", "-z")
			listed += more
		}
	}
	return listed
}

func (c Checkout) hide(ctx context.Context, path, key string, saved map[string][]byte) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if saved[path] == nil {
		content, err := os.ReadFile(path) //nolint:gosec // git has named it
		if err != nil {
			return err
		}
		saved[path] = content
	}
	_, err = c.Git(ctx, "config", "--file", path, "--unset-all", key)
	return err
}
