package giteatest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Clone is a local git repository on the branch master. It needs no Gitea.
type Clone struct {
	Dir string
	// Variables holds further variables for git, such as a commit's dates.
	Variables []string
	t         T
}

// NewClone makes an empty repository. The arguments go to `git init`.
func NewClone(t T, args ...string) *Clone {
	t.Helper()
	c := &Clone{Dir: t.TempDir(), t: t}
	c.Git(append([]string{"init", "--quiet", "--initial-branch=master"}, args...)...)
	return c
}

// GitEnv keeps git from reading the machine's settings, and gives it an identity.
func GitEnv() []string {
	return []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_CONFIG_PARAMETERS='maintenance.auto=false' 'core.fsync=none'",
		"GIT_AUTHOR_NAME=" + Maintainer, "GIT_AUTHOR_EMAIL=" + Maintainer + "@example.com",
		"GIT_COMMITTER_NAME=" + Maintainer, "GIT_COMMITTER_EMAIL=" + Maintainer + "@example.com",
	}
}

// Git runs a command that must succeed, and returns its trimmed output.
func (c *Clone) Git(args ...string) string {
	c.t.Helper()
	return c.GitWith("", args...)
}

// GitWith is Git with a standard input.
func (c *Clone) GitWith(stdin string, args ...string) string {
	c.t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(c.t.Context(), "git", args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = c.Dir, slices.Concat(os.Environ(), GitEnv(), c.Variables), strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		c.t.Fatalf("git %s: %v: %s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Write writes files, given as path, content, path, content.
func (c *Clone) Write(files ...string) {
	c.t.Helper()
	for i := 0; i+1 < len(files); i += 2 {
		path := filepath.Join(c.Dir, filepath.FromSlash(files[i]))
		_ = os.MkdirAll(filepath.Dir(path), 0o750) // a failure shows in the write
		if err := os.WriteFile(path, []byte(files[i+1]), 0o600); err != nil {
			c.t.Fatalf("%v", err)
		}
	}
}

// Commit writes files as Write does, commits all that has changed, and returns the sha.
func (c *Clone) Commit(message string, files ...string) string {
	c.t.Helper()
	c.Write(files...)
	c.Git("add", "--all")
	c.GitWith(message, "commit", "--quiet", "--allow-empty", "--cleanup=verbatim", "--file=-")
	return c.Head()
}

// Head is the checked-out commit.
func (c *Clone) Head() string {
	c.t.Helper()
	return c.Git("rev-parse", "HEAD")
}

// Bulk adds n commits to the checked-out branch in one process. Each rewrites one file.
func (c *Clone) Bulk(n int, each func(i int) (message, path, content string)) {
	c.t.Helper()
	branch := c.Git("symbolic-ref", "HEAD")
	tip, since, _ := strings.Cut(c.Git("for-each-ref", "--format=%(objectname) %(committerdate:unix)", branch), " ")
	start := 1_700_000_000
	_, _ = fmt.Sscan(since, &start) // an unborn branch keeps the default
	var stream strings.Builder
	for i := range n {
		message, path, content := each(i)
		fmt.Fprintf(&stream, "commit %s\ncommitter %s <%[2]s@example.com> %d +0000\ndata %d\n%s\n", branch,
			Maintainer, start+i+1, len(message), message)
		if i == 0 && tip != "" {
			fmt.Fprintf(&stream, "from %s\n", tip)
		}
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
	}
	c.GitWith(stream.String(), "fast-import", "--quiet")
	c.Git("reset", "--quiet", "--hard")
}
