package proof

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"landfall/internal/checkout"
	"landfall/internal/config"
	"landfall/waves/internal/workspace"
)

// Baseline runs proofs on the base commit: in place if the checkout is clean at it, else in a
// scratch worktree that is removed. A base that the checkout lacks is fetched.
func (r Runner) Baseline(ctx context.Context, base string, names []string, proofs map[string]config.Proof) (results []Result, err error) {
	commit, dirty, err := r.state(ctx, "normal")
	if err != nil {
		return nil, err
	}
	base, err = r.reach(ctx, base)
	if err != nil {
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
		err = errors.Join(err, workspace.RemoveAll(scratch))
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
