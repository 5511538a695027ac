// Package proof runs a contract's proofs in a checkout, on the worker's side.
package proof

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"landfall/internal/checkout"
	"landfall/internal/config"
)

// Outcome is how a proof ended.
type Outcome string

// The outcomes. Flaky is a pass on a retry.
const (
	Passed Outcome = "passed"
	Flaky  Outcome = "flaky"
	Failed Outcome = "failed"
)

// ContextPrefix starts the name of every proof's commit status.
const ContextPrefix = "landfall/proof/"

// Context is the name of a proof's commit status.
func Context(name string) string { return ContextPrefix + name }

// Result is one proof, run on one commit.
type Result struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Commit  string  `json:"commit"`
	// Dirty means that tracked files differed from Commit, so the result is not that commit's.
	Dirty    bool          `json:"dirty"`
	Tries    int           `json:"tries"`
	ExitCode int           `json:"exit_code"`
	Duration time.Duration `json:"-"`
	// Tail is the end of the last failed try's output, or of a clean pass's, redacted.
	Tail string `json:"tail"`
}

// Description words the result for a commit status. It starts with the outcome.
func (r Result) Description() string {
	took := r.Duration.Round(100 * time.Millisecond)
	switch {
	case r.Outcome == Passed:
		return fmt.Sprintf("passed in %s", took)
	case r.Outcome == Flaky:
		return fmt.Sprintf("flaky: passed on try %d, in %s", r.Tries, took)
	case r.Tries > 1:
		return fmt.Sprintf("failed %d times with exit code %d, in %s", r.Tries, r.ExitCode, took)
	}
	return fmt.Sprintf("failed with exit code %d, in %s", r.ExitCode, took)
}

// IsFlaky reads a successful status's description.
func IsFlaky(description string) bool {
	return strings.HasPrefix(strings.ToLower(description), string(Flaky))
}

// Runner runs proofs at the root of the checkout around Dir.
type Runner struct {
	Dir string
	// Env is the process's environment. Tokens are taken out of it.
	Env []string
	// Secrets are masked in all output, and no variable that holds one reaches a proof.
	Secrets []string
	// Output, if set, gets the proofs' output line by line, redacted.
	Output io.Writer
}

// Run runs the named proofs on the checked-out commit, all of them even after a failure.
// An error means that they could not be run, or were cancelled.
func (r Runner) Run(ctx context.Context, names []string, proofs map[string]config.Proof) ([]Result, error) {
	for _, name := range names {
		if _, known := proofs[name]; !known {
			return nil, fmt.Errorf("the config has no proof %q: add it under proofs in .landfall.yml on the default branch", name)
		}
	}
	root, err := checkout.Checkout{Dir: r.Dir}.Root(ctx)
	if err != nil {
		return nil, err
	}
	r.Dir = root
	commit, dirty, err := r.state(ctx, "no")
	if err != nil {
		return nil, err
	}
	if stored := r.storedTokens(ctx); len(stored) > 0 {
		if r.Secrets = append(stored, r.Secrets...); r.Output != nil {
			_, _ = io.WriteString(r.Output, "warning: the checkout's git config holds a credential, which the proofs can read: "+
				"check out with persist-credentials: false, or use a credential helper\n")
		}
	}
	results := []Result{}
	for _, name := range names {
		result := Result{Name: name, Commit: commit, Dirty: dirty}
		if err := r.prove(ctx, proofs[name], &result); err != nil {
			return results, fmt.Errorf("run the proof %s: %w", name, err)
		}
		results = append(results, result)
	}
	return results, nil
}

// storedToken matches the secret of an authorization header, and the password in a remote's address.
var storedToken = regexp.MustCompile(`(?im)authorization: *\w+ +(\S+)|://[^/:@\s]*:([^/@\s]+)@`)

// storedTokens lists the credentials in the checkout's own config, where actions/checkout leaves one.
func (r Runner) storedTokens(ctx context.Context) (tokens []string) {
	// It fails if nothing matches.
	settings, _ := checkout.Checkout{Dir: r.Dir}.Git(ctx, "config", "--local", "--includes", "--get-regexp", `^http\..*extraheader$|^remote\..*url$`)
	for _, m := range storedToken.FindAllStringSubmatch(settings, -1) {
		tokens = append(tokens, m[1]+m[2])
	}
	return tokens
}

// state returns the checked-out commit, and whether the files differ from it. untracked is git's --untracked-files.
func (r Runner) state(ctx context.Context, untracked string) (commit string, dirty bool, err error) {
	git := checkout.Checkout{Dir: r.Dir}
	if commit, err = git.Git(ctx, "rev-parse", "--verify", "HEAD"); err != nil {
		return "", false, fmt.Errorf("find the checked-out commit: %w", err)
	}
	changes, err := git.Git(ctx, "status", "--porcelain", "--untracked-files="+untracked)
	return commit, changes != "", err
}

func (r Runner) prove(ctx context.Context, p config.Proof, result *Result) error {
	start := time.Now()
	for result.Outcome = Failed; result.Outcome == Failed && result.Tries <= max(0, p.Retries); {
		result.Tries++
		code, tail, err := r.try(ctx, p.Run)
		switch result.ExitCode = code; {
		case err != nil:
			return err
		case code != 0:
			result.Tail = tail
		case result.Tries > 1:
			result.Outcome = Flaky
		default:
			result.Outcome, result.Tail = Passed, tail
		}
	}
	result.Duration = time.Since(start)
	return nil
}

// grace is how long a cancelled proof may tidy up, and how long output is awaited from what a proof left running.
const grace = 2 * time.Second

func (r Runner) try(ctx context.Context, script string) (code int, tail string, err error) {
	env, secrets := withoutTokens(r.Env, r.Secrets)
	out := &output{live: r.Output, secrets: secrets}
	cmd := shell(ctx, script)
	env = append(env, "PWD="+r.Dir)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = r.Dir, env, out, out, grace
	endGroup := ownGroup(cmd)
	if err := cmd.Start(); err != nil {
		return 0, "", err
	}
	err = cmd.Wait()
	endGroup()
	tail = out.end()
	if ctx.Err() != nil {
		return 0, tail, ctx.Err()
	}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay) {
		return 0, tail, err
	}
	return exitCode(cmd.ProcessState), tail, nil
}

// shell stops at the first line that fails, as a CI step does, also inside a pipeline where there is bash.
func shell(ctx context.Context, script string) *exec.Cmd {
	if bash, err := exec.LookPath("bash"); err == nil {
		return exec.CommandContext(ctx, bash, "--noprofile", "--norc", "-e", "-o", "pipefail", "-c", script) //nolint:gosec // from the config
	}
	return exec.CommandContext(ctx, "sh", "-e", "-c", script) //nolint:gosec // from the config
}

// Baseline runs proofs on the base commit: in place if the checkout is clean at it, else in a
// scratch worktree that is removed. A base that the checkout lacks is fetched.
func (r Runner) Baseline(ctx context.Context, base string, names []string, proofs map[string]config.Proof) (results []Result, err error) {
	commit, dirty, err := r.state(ctx, "normal")
	if err != nil {
		return nil, err
	}
	if base, err = r.reach(ctx, base); err != nil {
		return nil, err
	}
	if commit == base && !dirty {
		return r.Run(ctx, names, proofs)
	}
	scratch, err := os.MkdirTemp("", "landfall-baseline-")
	if err != nil {
		return nil, err
	}
	git := checkout.Checkout{Dir: r.Dir}
	r.Dir = filepath.Join(scratch, "base")
	defer func() {
		err = errors.Join(err, removeAll(scratch))
		// With its folder gone, this drops git's record of the worktree. It fails only if there was none.
		_, _ = git.Git(context.WithoutCancel(ctx), "worktree", "remove", "--force", r.Dir)
	}()
	if _, err := git.Git(ctx, "worktree", "add", "--detach", r.Dir, base); err != nil {
		return nil, fmt.Errorf("check out the base: %w", err)
	}
	return r.Run(ctx, names, proofs)
}

// reach returns the full id of a commit, fetching it into a shallow or stale checkout.
func (r Runner) reach(ctx context.Context, base string) (string, error) {
	git := checkout.Checkout{Dir: r.Dir}
	resolve := func() (string, error) {
		return git.Git(ctx, "rev-parse", "--verify", "--end-of-options", base+"^{commit}")
	}
	if sha, err := resolve(); err == nil {
		return sha, nil
	}
	args := []string{"fetch", "--quiet", "--no-tags"}
	if shallow, _ := git.Git(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		args = append(args, "--depth=1")
	}
	if _, err := git.Git(ctx, append(args, "--", git.Remote(ctx), base)...); err != nil {
		return "", fmt.Errorf("the checkout lacks the base commit %s: fetch it, or check out with fetch-depth: 0: %w", base, err)
	}
	return resolve()
}

// removeAll also removes folders that a proof left read-only, as Go's module cache is.
func removeAll(dir string) error {
	_ = filepath.WalkDir(dir, func(path string, entry os.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) //nolint:gosec // a folder
		}
		return nil
	})
	return os.RemoveAll(dir)
}
