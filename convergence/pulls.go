package convergence

import (
	"cmp"
	"context"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/provenance"
	"landfall/internal/references"
	"landfall/internal/view"
)

// sameMerge is the longest that a forge takes from a merge to closing what the pull request names.
const sameMerge = time.Minute

func textOf(p forge.Pull) string { return p.Title + "\n\n" + p.Body }

// hasKeywords reports whether a pull request's text has a keyword or names a revert. The forge shows plain mentions itself.
func hasKeywords(parser *references.Parser, text string) bool {
	refs := parser.Parse(text)
	return len(refs.Closes)+len(refs.Reopens)+len(refs.Negated)+len(parser.RevertedPulls(text)) > 0
}

// mergedSince is a time before which no pull request of this range was merged.
func (r *run) mergedSince(on landing, s span) time.Time {
	since := r.since()
	for _, c := range s.commits {
		if c.Committed.Before(since) {
			since = c.Committed
		}
	}
	if adoption, adopted := r.view.Adopted(); adopted && !on.backfill && since.Before(adoption.At.Add(-view.MaxSkew)) {
		since = adoption.At.Add(-view.MaxSkew)
	}
	return since.Add(-sameMerge)
}

// mergedPull is a merged pull request. The zero value is none.
type mergedPull struct {
	forge.Pull
	// own lists its commits as they were before the merge, oldest first.
	own []forge.Commit
	// maybeEdited says that its author has no write access, and that it has changed since the merge.
	maybeEdited bool
}

func (p mergedPull) merge() merge { return merge{pull: p.Number, at: p.Closed} }

// attribute marks a merge commit's touch as coming from the pull request's text. The touch also gets the keys of the
// pull request's last commit, so that merging a backport does not count as a new fix.
func (p mergedPull) attribute(t touch) touch {
	t.merged, t.made, t.maybeEdited = p.merge(), p.Closed, p.maybeEdited
	if len(p.own) > 0 {
		head := commitOf(p.own[len(p.own)-1])
		t.origin, t.headTwin = cmp.Or(t.origin, head.origin), head.plainTwin
	}
	return t
}

// readPull returns the zero value for one that is not merged.
func readPull(ctx context.Context, v *view.View, number int) (mergedPull, error) {
	pull, err := v.Repo.Pull(ctx, number)
	if err != nil || !pull.Merged {
		return mergedPull{}, forge.Ignore(err, forge.ErrNotFound)
	}
	return completePull(ctx, v, pull)
}

func completePull(ctx context.Context, v *view.View, pull forge.Pull) (mergedPull, error) {
	own, err := v.Repo.Commits(ctx, forge.CommitQuery{Head: pull.HeadSHA, Not: pull.BaseSHA})
	err = forge.Ignore(err, forge.ErrNotFound)
	if err != nil {
		return mergedPull{}, err
	}
	edited, err := provenance.MayBeEdited(ctx, v.Voice, pull)
	return mergedPull{Pull: pull, own: own, maybeEdited: edited}, err
}

// addPulls reads those of some merged pull requests whose texts matter.
func (rd *reading) addPulls(ctx context.Context, merged []forge.Issue) error {
	for _, listed := range merged {
		if !hasKeywords(rd.parser, textOf(forge.Pull{Title: listed.Title, Body: listed.Body})) {
			continue
		}
		pull, err := readPull(ctx, rd.view, listed.Number)
		if err != nil {
			return err
		}
		rd.pulls[pull.MergeSHA] = pull
	}
	return nil
}

// findPull asks which pull request an older commit merged.
func (rd *reading) findPull(ctx context.Context, sha string) error {
	if _, known := rd.pulls[sha]; known {
		return nil
	}
	found, err := rd.view.Repo.MergedBy(ctx, sha)
	if err != nil {
		return forge.Ignore(err, forge.ErrNotFound)
	}
	rd.pulls[sha], err = completePull(ctx, rd.view, found)
	return err
}

// foldPulls drops the fix in a pull request's text where one of its own commits says the same. They are one fix.
func (rd *reading) foldPulls(touches []touch) []touch {
	var folded []touch
	for _, t := range touches {
		var own []forge.Commit
		if t.verb == fixes && t.headTwin != "" {
			own = rd.pulls[t.sha].own
		}
		repeats := false
		for i := 0; i < len(folded) && len(own) > 0; i++ {
			isOwn := func(c forge.Commit) bool { return commitOf(c).is(folded[i].commit) }
			if folded[i].verb == fixes && slices.ContainsFunc(own, isOwn) {
				folded[i].merged, repeats = t.merged, true
			}
		}
		if !repeats {
			folded = append(folded, t)
		}
	}
	return folded
}

// dropEdits drops the touches from a pull request's text that an outsider may have edited after the merge,
// unless the timeline shows that the forge had read the keyword before it.
func dropEdits(timeline []forge.TimelineEvent, touches []touch) []touch {
	return slices.DeleteFunc(touches, func(t touch) bool {
		return t.maybeEdited && !provenance.ReadAtMerge(timeline, t.merged.pull, t.merged.at)
	})
}
