// Package proof runs a contract's proofs in a checkout, on the worker's side.
package proof

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"landfall/internal/checkout"
	"landfall/internal/config"
	"landfall/internal/lazy"
	"landfall/waves/internal/procgroup"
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
		r.Secrets = append(stored, r.Secrets...)
		if r.Output != nil {
			_, _ = io.WriteString(r.Output, "warning: the checkout's git config holds a credential, which the proofs can read: "+
				"check out with persist-credentials: false, or use a credential helper\n")
		}
	}
	results, err := r.RunOn(ctx, commit, names, proofs)
	for i := range results {
		results[i].Dirty = dirty
	}
	return results, err
}

// RunOn is Run for a caller who knows that Dir is the root, and holds a commit. It runs no git command.
func (r Runner) RunOn(ctx context.Context, commit string, names []string, proofs map[string]config.Proof) ([]Result, error) {
	for _, name := range names {
		if _, known := proofs[name]; !known {
			return nil, fmt.Errorf("the config has no proof %q: add it under proofs in .landfall.yml on the default branch", name)
		}
	}
	results := []Result{}
	for _, name := range names {
		result := Result{Name: name, Commit: commit}
		if err := r.prove(ctx, proofs[name], &result); err != nil {
			return results, fmt.Errorf("run the proof %s: %w", name, err)
		}
		results = append(results, result)
	}
	return results, nil
}

// storedToken matches the secret of an authorization header, and the password in a remote's address.
var storedToken = lazy.Compile(`(?im)authorization: *\w+ +(\S+)|://[^/:@\s]*:([^/@\s]+)@`)

// storedTokens lists the credentials in the checkout's own config, where actions/checkout leaves one.
func (r Runner) storedTokens(ctx context.Context) (tokens []string) {
	// It fails if nothing matches.
	settings, _ := checkout.Checkout{Dir: r.Dir}.Git(ctx, "config", "--local", "--includes",
		"--get-regexp", `^http\..*extraheader$|^remote\..*url$`)
	for _, m := range storedToken().FindAllStringSubmatch(settings, -1) {
		tokens = append(tokens, m[1]+m[2])
	}
	return tokens
}

// state returns the checked-out commit, and whether the files differ from it. untracked is git's --untracked-files.
func (r Runner) state(ctx context.Context, untracked string) (commit string, dirty bool, err error) {
	git := checkout.Checkout{Dir: r.Dir}
	commit, err = git.Git(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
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
		result.ExitCode = code
		switch {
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
	r.Env, r.Secrets = withoutTokens(r.Env, r.Secrets)
	return r.Script(ctx, script)
}

// Script runs a script as a proof is run, but with all of Env. It returns the exit code and the end of the output.
func (r Runner) Script(ctx context.Context, script string) (code int, tail string, err error) {
	out := &output{live: r.Output, secrets: r.Secrets}
	cmd := shell(ctx, script)
	env := slices.Concat(r.Env, []string{"PWD=" + r.Dir})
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
	return procgroup.ExitCode(cmd.ProcessState), tail, nil
}

// shell stops at the first line that fails, as a CI step does, also inside a pipeline where there is bash.
func shell(ctx context.Context, script string) *exec.Cmd {
	if bash, err := exec.LookPath("bash"); err == nil {
		return exec.CommandContext(ctx, bash, "--noprofile", "--norc", "-e", "-o", "pipefail", "-c", script) //nolint:gosec // from the config
	}
	return exec.CommandContext(ctx, "sh", "-e", "-c", script) //nolint:gosec // from the config
}
