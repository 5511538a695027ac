// Package workspace is a worker's files: one clone of each repository, and a worktree for each attempt.
//
// A worktree has two git folders. The agent's is .git, and nothing in it is trusted. Landfall's own lies outside the
// work, shares the clone's objects, and reads no config but the one that it writes before each command.
package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"landfall/internal/checkout"
)

// The author of the commits that Landfall makes.
const (
	authorName  = "Wave worker"
	authorEmail = "wave@landfall.invalid"
)

// git runs commands on one of Landfall's own git folders.
type git struct {
	dir, cwd, config string
	env              []string
}

// formatConfig starts the config of a repository whose ids are as long as this one.
func formatConfig(id string) string {
	const sha256Length = 64
	if len(id) == sha256Length {
		return "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}
	return "[core]\n\trepositoryformatversion = 0\n"
}

func ownConfig(id string) string {
	return formatConfig(id) + "[core]\n\thooksPath = /dev/null\n[maintenance]\n\tautoDetach = false\n" +
		"[gc]\n\tautoDetach = false\n\tpackRefs = false\n" +
		"[http]\n\tlowSpeedLimit = 1\n\tlowSpeedTime = 300\n[user]\n\tname = " + authorName + "\n\temail = " + authorEmail + "\n"
}

// ownEnv keeps of an environment what git needs to start and to reach the forge.
func ownEnv(env []string) []string {
	own := []string{
		"GIT_TERMINAL_PROMPT=0", "LC_ALL=C", "HOME=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_LITERAL_PATHSPECS=1",
	}
	kept := []string{"PATH", "TMPDIR", "TEMP", "SYSTEMROOT", "LD_LIBRARY_PATH", "GIT_EXEC_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR"}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		name = strings.ToUpper(name)
		if name == "SSL_CERT_FILE" { // which the forge's client trusts
			own = append(own, "GIT_SSL_CAINFO="+value)
		}
		if slices.Contains(kept, name) || strings.HasSuffix(name, "_PROXY") || strings.HasPrefix(name, "GIT_SSL_") {
			own = append(own, pair)
		}
	}
	return own
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) run(ctx context.Context, args ...string) (string, error) {
	return g.feed(ctx, "", args...)
}

// feed runs a command with some input. It returns the output also beside an error.
func (g git) feed(ctx context.Context, input string, args ...string) (string, error) {
	err := g.restoreConfig()
	if err != nil {
		return "", err
	}
	cmd := checkout.Checkout{Dir: g.cwd}.Command(ctx, args...)
	cmd.Env, cmd.Stdin = slices.Concat(g.env, []string{"GIT_DIR=" + g.dir}), strings.NewReader(input)
	cmd.WaitDelay = time.Second // a killed git leaves its helpers holding the pipes
	out, err := cmd.Output()
	return strings.TrimSuffix(string(out), "\n"), checkout.Explain(cmd, err)
}

func (g git) restoreConfig() error {
	present, _ := os.ReadFile(filepath.Join(g.dir, "config")) //nolint:gosec // our own folder
	if string(present) == g.config {
		return nil
	}
	return writeFiles(g.dir, file{"config", g.config})
}

// list runs a command that prints names with -z.
func (g git) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.run(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// each runs a command that reads names with -z, unless there are none.
func (g git) each(ctx context.Context, names []string, args ...string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := g.feed(ctx, strings.Join(names, "\x00")+"\x00", args...)
	return err
}

// contains reports whether a commit has another in its history.
func (g git) contains(ctx context.Context, commit, other string) (bool, error) {
	if commit == other {
		return true, nil
	}
	_, err := g.run(ctx, "merge-base", "--is-ancestor", other, commit)
	if isExitOne(err) {
		return false, nil
	}
	return err == nil, err
}

// isExitOne reports whether a command that answers by its exit code has run, and found nothing.
func isExitOne(err error) bool {
	exit, ok := errors.AsType[*checkout.Error](err)
	return ok && exit.ExitCode == 1
}

// file is a path below some folder, and its content.
type file struct{ name, content string }

// writeFiles replaces files, and follows no link out of the folder.
func writeFiles(dir string, files ...file) error {
	err := os.MkdirAll(dir, 0o750)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }() // a folder
	for _, f := range files {
		err = errors.Join(err, root.MkdirAll(filepath.Dir(f.name), 0o750), root.RemoveAll(f.name),
			root.WriteFile(f.name, []byte(f.content), 0o644))
	}
	return err
}

// RemoveAll also removes folders that were left read-only, as Go's module cache is.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) //nolint:gosec // a folder
		}
		return nil
	})
	return os.RemoveAll(dir)
}
