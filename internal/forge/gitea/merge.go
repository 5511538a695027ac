package gitea

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
	"landfall/internal/forge/confirm"
	"landfall/internal/forge/conflicts"
	"landfall/internal/forge/transport"
)

func (r *repo) MergeRules(ctx context.Context, branch string) (forge.MergeRules, error) {
	seen, _, err := r.sdk(ctx).GetRepoBranch(r.owner, r.name, branch)
	if err != nil {
		return forge.MergeRules{}, forge.Wrap(err, "read the branch %s of %s", branch, r.Name())
	}
	// Gitea says no to a job's token on every branch. That is wrong for an open one.
	rules := forge.MergeRules{
		Protected: seen.Protected, Patterns: true, Approvals: int(seen.RequiredApprovals),
		NoPush: seen.Protected && !seen.UserCanPush, NoMerge: seen.Protected && !seen.UserCanMerge,
	}
	if seen.EnableStatusCheck {
		rules.Checks = seen.StatusCheckContexts
		if len(rules.Checks) == 0 {
			rules.Checks = []string{"*"}
		}
	}
	return rules, nil
}

func (r *repo) MergePull(ctx context.Context, number int, sha string) error {
	return forge.Wrap(r.merge(ctx, number, sha), "merge pull request %s#%d", r.Name(), number)
}

// trialWaits bounds the wait for Gitea's trial merge, which starts anew after every push to the head or the base.
const trialWaits, trialPause = 40, 250 * time.Millisecond

func (r *repo) merge(ctx context.Context, number int, sha string) error {
	style, replaced, err := r.styleFor(ctx)
	if err != nil {
		return err
	}
	if style == sdk.MergeStyleFastForwardOnly {
		if err := r.checkFastForward(ctx, number, sha); err != nil {
			return err
		}
	}
	for waits := 0; ; waits++ {
		refusal := r.requestMerge(ctx, number, sdk.MergePullRequestOption{Style: style, HeadCommitId: sha})
		if refusal == nil || forge.Passing(refusal) || errors.Is(refusal, forge.ErrBlocked) {
			return refusal
		}
		// Only a read starts a trial that Gitea has put off or lost.
		now, err := r.Pull(ctx, number)
		switch {
		case err != nil, now.Merged:
			return err
		case !now.Open:
			return &forge.Error{Kind: forge.ErrBlocked, Cause: "it is closed"}
		case now.HeadSHA != sha:
			return &forge.Error{Kind: forge.ErrHeadMoved, Cause: "its head has moved"}
		case replaced && forge.Says(refusal, http.StatusMethodNotAllowed, "merge style"): // the last thing that Gitea checks
			return &forge.Error{Kind: forge.ErrMergePush, Cause: "Gitea does not record a merge by a job's token"}
		case !forge.Says(refusal, http.StatusMethodNotAllowed, "try again later"):
			return mergeRefusal(refusal)
		case waits == trialWaits:
			return r.conflictOrTrial(ctx, now)
		}
		if err := transport.Sleep(ctx, trialPause); err != nil {
			return err
		}
	}
}

// checkFastForward is ErrBehind for a head that lacks its base's tip, which Gitea's own refusal does not tell.
func (r *repo) checkFastForward(ctx context.Context, number int, sha string) error {
	pull, err := r.Pull(ctx, number)
	if err != nil || !pull.Open {
		return err
	}
	base, _, err := r.sdk(ctx).GetRepoBranch(r.owner, r.name, pull.Base)
	if err != nil {
		return err
	}
	lacking, err := r.Commits(ctx, forge.CommitQuery{Head: base.Commit.ID, Not: sha, Limit: 1})
	if err != nil || len(lacking) == 0 {
		return err
	}
	return &forge.Error{Kind: forge.ErrBehind, Cause: "the repository merges only by fast-forward"}
}

// styleFor replaces the repository's style with a merge commit for a job's token. Gitea 1.27 carries
// such a merge out and leaves the pull request open, so only the base's history can show that it landed.
func (r *repo) styleFor(ctx context.Context) (style sdk.MergeStyle, replaced bool, err error) {
	info, _, err := r.sdk(ctx).GetRepo(r.owner, r.name)
	if err != nil {
		return "", false, err
	}
	style = mergeStyle(info)
	if style == sdk.MergeStyleMerge {
		return style, false, nil
	}
	me, err := r.client.Me(ctx)
	if me.Actions {
		return sdk.MergeStyleMerge, true, nil
	}
	return style, false, forge.Ignore(err, forge.ErrForbidden)
}

func (r *repo) requestMerge(ctx context.Context, number int, how sdk.MergePullRequestOption) error {
	return transport.OnceDone(ctx, r.client.retry, func() error {
		_, err := r.call(ctx, http.MethodPost, fmt.Sprintf("/pulls/%d/merge", number), how, nil)
		if forge.StatusOf(err) == http.StatusInternalServerError {
			return cmp.Or(r.openDependencies(ctx, number), err)
		}
		return err
	}, func() (bool, error) {
		now, err := r.Pull(ctx, number)
		return now.Merged, err
	})
}

// mergeRefusal goes by Gitea's words, which are the same in Forgejo and in every language.
func mergeRefusal(err error) error {
	for _, known := range []struct {
		status int
		words  string
		kind   error
	}{
		{http.StatusMethodNotAllowed, "not allowed to merge", forge.ErrMayNotMerge},
		{http.StatusMethodNotAllowed, "status checks", forge.ErrNeedsChecks},
		{http.StatusMethodNotAllowed, "approvals", forge.ErrNeedsReview},
		{http.StatusMethodNotAllowed, "requested changes", forge.ErrNeedsReview},
		{http.StatusMethodNotAllowed, "review requests", forge.ErrNeedsReview},
		{http.StatusMethodNotAllowed, "behind the base", forge.ErrBehind},
		{http.StatusMethodNotAllowed, "", forge.ErrBlocked},
		{http.StatusConflict, "PushRejected", forge.ErrMergePush},
		{http.StatusConflict, "push out of date", forge.ErrUnavailable}, // the base moved in that moment
		{http.StatusConflict, "head out of date", forge.ErrHeadMoved},
		{http.StatusConflict, "", forge.ErrMergeConflict},
	} {
		if forge.Says(err, known.status, known.words) {
			return forge.Reclassify(err, known.kind, "")
		}
	}
	return err
}

// conflictOrTrial looks at the commits, since Gitea asks to try again later for a conflict too, and for
// a head that the base has already.
func (r *repo) conflictOrTrial(ctx context.Context, p forge.Pull) error {
	base, _, err := r.sdk(ctx).GetRepoBranch(r.owner, r.name, p.Base)
	if err != nil {
		return err
	}
	own, err := r.Commits(ctx, forge.CommitQuery{Head: p.HeadSHA, Not: base.Commit.ID, Limit: 1})
	if err != nil || len(own) == 0 {
		return err
	}
	files, err := conflicts.Files(ctx, confirm.Repo(r), base.Commit.ID, p.HeadSHA)
	switch {
	case err != nil:
		return err
	case len(files) > 0:
		return &forge.Error{Kind: forge.ErrMergeConflict, Cause: fmt.Sprintf("it conflicts in %.300s", strings.Join(files, ", "))}
	}
	return &forge.Error{Kind: forge.ErrChecking, Cause: "the forge has not yet worked out whether it merges", Mend: "try again later"}
}

// openDependencies is ErrBlocked if a pull request has any. Gitea and Forgejo refuse its merge with a bare 500.
func (r *repo) openDependencies(ctx context.Context, number int) error {
	blockers, _ := r.Blockers(ctx, number) // if they cannot be read, the 500 stands and the merge is tried again
	if len(blockers) == 0 {
		return nil
	}
	return &forge.Error{
		Kind: forge.ErrBlocked, Cause: fmt.Sprintf("it has %d open dependencies", len(blockers)),
		Mend: "close them, or take them off the pull request",
	}
}

// mergeStyle is the repository's default, which its settings may nonetheless forbid.
func mergeStyle(r *sdk.Repository) sdk.MergeStyle {
	allowed := map[sdk.MergeStyle]bool{
		sdk.MergeStyleMerge: r.AllowMerge, sdk.MergeStyleSquash: r.AllowSquash, sdk.MergeStyleRebase: r.AllowRebase,
		sdk.MergeStyleRebaseMerge: r.AllowRebaseMerge, sdk.MergeStyleFastForwardOnly: r.AllowFastForwardOnlyMerge,
	}
	for _, style := range []sdk.MergeStyle{
		r.DefaultMergeStyle, sdk.MergeStyleMerge, sdk.MergeStyleSquash,
		sdk.MergeStyleRebase, sdk.MergeStyleRebaseMerge, sdk.MergeStyleFastForwardOnly,
	} {
		if allowed[style] {
			return style
		}
	}
	return sdk.MergeStyleMerge
}
