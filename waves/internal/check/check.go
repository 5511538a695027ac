// Package check is the scope guard for a local checkout, before a push.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/change"
	"landfall/internal/checkout"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/references"
	"landfall/internal/view"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/history"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/store"
)

// ErrRange means that git does not know a range.
var ErrRange = errors.New("write the range as BASE..HEAD, such as origin/master..HEAD, and fetch first if the base is missing")

// Range is some commits of a checkout.
type Range struct {
	git        checkout.Checkout
	base, head string
	// branch is the one that the head was named by, or "".
	branch string
}

// Open reads "A..B", "A...B", or "A" for what HEAD has beyond A.
func Open(ctx context.Context, git checkout.Checkout, typed string) (Range, error) {
	if _, err := git.Root(ctx); err != nil {
		return Range{}, err
	}
	from, to, _ := strings.Cut(strings.Replace(strings.TrimSpace(typed), "...", "..", 1), "..")
	if one, ok := strings.CutSuffix(from, "^!"); ok {
		from, to = one+"^", one
	}
	r, to := Range{git: git}, cmp.Or(to, "HEAD")
	r.base, r.head = r.resolve(ctx, cmp.Or(from, "HEAD")), r.resolve(ctx, to)
	switch {
	case r.head == "":
		return r, fmt.Errorf("this checkout has no commit %.100q: %w", to, ErrRange)
	case r.base == "" && !forge.IsZero(from): // a hook gives zeros for a new branch
		return r, fmt.Errorf("this checkout has no commit %.100q: %w", from, ErrRange)
	}
	if r.base == r.head && !strings.Contains(typed, "..") { // one commit was meant
		r.base = r.resolve(ctx, r.head+"^")
	}
	full, _ := git.Git(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", to)
	r.branch = strings.TrimPrefix(strings.TrimPrefix(full, "refs/heads/"), "refs/remotes/"+git.Remote(ctx)+"/")
	return r, nil
}

// resolve returns "" for what is no commit.
func (r Range) resolve(ctx context.Context, rev string) string {
	sha, _ := r.git.Git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	return sha
}

// changed lists what head changes since it parted from base: all its files, if they share nothing.
func (r Range) changed(ctx context.Context, base, head string) ([]string, error) {
	args := []string{"ls-tree", "-r", "-z", "--name-only", "--full-tree", head}
	if base != "" {
		if fork, err := r.git.Git(ctx, "merge-base", base, head); err == nil {
			args = []string{"diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", fork, head}
		} else if shallow, _ := r.git.Git(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
			return nil, errors.New("this checkout is too shallow to show where the range begins: run `git fetch --unshallow`")
		}
	}
	out, err := r.git.Git(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// Offline holds the range against a contract's file.
func (r Range) Offline(ctx context.Context, cfg config.Config, file []byte) (guard.Verdict, error) {
	c, err := store.Parse(file, 0)
	if c == nil {
		return guard.Verdict{}, fmt.Errorf("this is no contract: %w; `landfall wave show ISSUE --json` prints one", err)
	}
	changed, err := r.changed(ctx, r.base, r.head)
	return guard.Judge(cfg, changed, c), err
}

// Push says where a range is going.
type Push struct {
	// Branch defaults to the one that the range's head is.
	Branch string
	// Wave, if set, is the wave that all of the range belongs to.
	Wave   int
	Parser *references.Parser
	// View is called only if some wave may be concerned.
	View func() (*view.View, error)
}

// Online holds the range against the ledger: as a whole on a wave's branch, and otherwise each commit
// against the waves that it names.
func (r Range) Online(ctx context.Context, p Push) (guard.Verdict, error) {
	if wave := cmp.Or(p.Wave, contract.OfBranch(strings.TrimPrefix(cmp.Or(p.Branch, r.branch), "refs/heads/"))); wave > 0 {
		v, err := p.View()
		if err != nil {
			return guard.Verdict{}, err
		}
		return r.onBranch(ctx, v, wave)
	}
	total, args := guard.Judge(config.Config{}, nil), []string{r.head}
	if r.base != "" {
		args = append(args, "^"+r.base)
	}
	var commits []forge.Commit
	err := r.git.Log(ctx, append(args, "--"), func(c forge.Commit) {
		if len(history.Named(p.Parser, c.Message)) > 0 || history.Merges(c) > 0 {
			commits = append(commits, c)
		}
	})
	if err != nil || len(commits) == 0 {
		return total, err
	}
	v, err := p.View()
	if err != nil {
		return total, err
	}
	l := ledger.Open(v, nil, nil)
	for _, commit := range commits {
		verdict, err := r.onCommit(ctx, v, l, p.Parser, commit)
		if err != nil {
			return total, err
		}
		total = total.And(verdict)
	}
	return total, nil
}

func (r Range) onBranch(ctx context.Context, v *view.View, wave int) (guard.Verdict, error) {
	e, err := store.Find(ctx, ledger.Open(v, nil, nil), wave)
	switch {
	case err != nil:
		return guard.Verdict{}, err
	case !e.Exists():
		return guard.Verdict{}, change.Refuse("Wave %d has no contract. Have it admitted first, with `/admit` on its issue.", wave)
	case e.Contract == nil:
		return guard.Verdict{}, e.Fault
	}
	changed, err := r.changed(ctx, r.base, r.head)
	if err != nil {
		return guard.Verdict{}, err
	}
	// What came with a merge of the base, or is being put back as the base has it, is not the wave's doing.
	name := cmp.Or(e.Contract.Wave().Base, v.Refs.Default)
	if base := cmp.Or(r.resolve(ctx, v.Refs.Branch(name)), r.resolve(ctx, r.git.Remote(ctx)+"/"+name)); base != "" && base != r.base {
		if _, err := r.git.Git(ctx, "merge-base", "--is-ancestor", r.head, base); err != nil {
			own, err := r.changed(ctx, base, r.head)
			if err != nil {
				return guard.Verdict{}, err
			}
			slices.Sort(own)
			changed = slices.DeleteFunc(changed, func(path string) bool {
				_, found := slices.BinarySearch(own, path)
				return !found
			})
		}
	}
	return guard.Judge(v.Config, changed, e.Contract), nil
}

func (r Range) onCommit(
	ctx context.Context, v *view.View, l *ledger.Ledger, parser *references.Parser, commit forge.Commit,
) (guard.Verdict, error) {
	var waves []*contract.Contract
	named, claimed := history.Named(parser, commit.Message), history.Trailers(commit.Message)
	if wave := history.Merges(commit); wave > 0 {
		named, claimed = []int{wave}, []int{wave}
	}
	for _, issue := range named {
		e, err := store.Find(ctx, l, issue)
		if err != nil {
			return guard.Verdict{}, err
		}
		if e.Contract != nil && (e.Open() || e.Contract.Phase == contract.Cancelled && slices.Contains(claimed, issue)) {
			waves = append(waves, e.Contract)
		}
	}
	if len(waves) == 0 {
		return guard.Judge(v.Config, nil), nil
	}
	parent := ""
	if len(commit.Parents) > 0 {
		parent = commit.Parents[0]
	}
	changed, err := r.changed(ctx, parent, commit.SHA)
	return guard.Judge(v.Config, changed, waves...), err
}
