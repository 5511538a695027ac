package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/notes"
	"landfall/tags/internal/store"
)

func (k *keepRun) unannounced(tags tagList) []namespace.Name {
	known := append(k.all(tags.names), namespace.Main)
	return slices.DeleteFunc(slices.Clone(tags.names), func(n namespace.Name) bool {
		return n.Malformed || k.seen(n.Tag) || !slices.Contains(known, n.Namespace)
	})
}

// announce deals with each new tag on a fresh commit. One that fails holds up no other.
func (k *keepRun) announce(ctx context.Context, tags tagList) error {
	var failures []error
	for _, n := range k.unannounced(tags) {
		// A notice names the first release that holds a fix, so none is sent while an unknown earlier one may lack its tag.
		if k.fresh[tags.commit(n)] && !k.unread[n.Namespace] {
			if err := k.announceOne(ctx, n, tags); err != nil {
				failures = append(failures, fmt.Errorf("announce %s: %w", n.Tag, err))
			}
		}
	}
	return errors.Join(failures...)
}

func (k *keepRun) announceOne(ctx context.Context, n namespace.Name, tags tagList) error {
	span, isNew, err := k.firstReleased(ctx, n, tags)
	if err != nil {
		return err
	}
	var failures []error
	var publishErr error
	unlisted := false
	if isNew && k.view.Config.Tags.Release && !n.Version.IsDevelopment() && !k.owesNotices(n.Tag) {
		_, publishErr = k.publish(ctx, n, span.Head, tags)
	}
	if isNew && !n.Version.IsPrerelease() {
		closers, closed, err := k.closers(ctx, n.Namespace, span)
		unlisted = errors.Is(err, forge.ErrForbidden)
		if unlisted {
			k.warnAndRetry("the issues that the pull requests of %s close may not all have been told: %v", n.Tag, err)
		} else {
			failures = append(failures, err)
		}
		for _, w := range closers {
			for _, number := range w.Closes {
				failures = append(failures, k.notifyIssue(ctx, closed, number, w, n))
			}
		}
	}
	switch err := errors.Join(publishErr, errors.Join(failures...)); {
	case errors.Is(err, forge.ErrArchived):
		k.warnAndRetry("%s was not announced: %v", n.Tag, err)
		return nil
	case publishErr != nil:
		return err
	case err != nil, unlisted:
		return errors.Join(err, k.markOwed(ctx, n.Tag))
	}
	return k.markSeen(ctx, n.Tag, "record release", "its issues have been told")
}

// firstReleased finds the commits that a tag is the first to release. isNew is false for a version from before the adoption.
func (k *keepRun) firstReleased(ctx context.Context, n namespace.Name, tags tagList) (span store.Span, isNew bool, err error) {
	span = store.Span{Head: tags.commit(n), Not: tags.commit(previous(tags.names, n.Namespace, n.Version))}
	file, err := k.versionFile(ctx, n.Namespace, span.Head)
	if err != nil {
		return span, false, err
	}
	bumps, err := k.bumps(ctx, file, span)
	if set := bumpOf(bumps, n.Version); err != nil || set != "" && !k.fresh[set] {
		return span, false, err
	}
	// Leave out the commits of an old version with no tag, and those of a version whose tag is still to be made.
	for _, b := range bumps {
		old := !k.fresh[b.commit] && !b.version.IsPrerelease() && !b.version.IsDevelopment()
		if old || slices.Contains(k.untagged[n.Namespace], b.commit) {
			span.Not = b.commit
		}
	}
	return span, true, nil
}

// closers lists a namespace's commits that close issues, themselves or through their pull requests.
// Beside an error it lists those that are known.
func (k *keepRun) closers(ctx context.Context, ns string, span store.Span) ([]notes.Work, closings, error) {
	commits, err := k.store.Log(ctx, span)
	if err != nil {
		return nil, closings{}, err
	}
	known, pullsErr := k.pulls(ctx, commits)
	closed := k.closings(ctx, commits, known)
	// On a forge each commit's files cost a request, so only those that may close are asked about.
	commits, err = k.touching(ctx, ns, slices.DeleteFunc(notes.Standing(commits), func(c forge.Commit) bool { return !closed.mayClose(c) }))
	if err != nil {
		return nil, closed, err
	}
	work := make([]notes.Work, len(commits))
	for i, c := range commits {
		work[i] = notes.Work{Commits: []forge.Commit{c}}
	}
	if err := closed.assign(ctx, work); err != nil {
		return nil, closed, err
	}
	return work, closed, pullsErr
}

// notifyIssue comments on an issue that its fix is released. It gives up only if the issue is gone or takes no comment
// from the bot.
func (k *keepRun) notifyIssue(ctx context.Context, closed closings, number int, closer notes.Work, n namespace.Name) error {
	done, err := closed.finished(ctx, number, closer)
	if !done {
		return err
	}
	text := fmt.Sprintf("Released in %s ([see the tag](%s)).", markdown.Code(n.Tag), k.view.Repo.Links().Tag(n.Tag))
	mark := voice.Mark{Kind: "released", Key: n.Namespace + "@" + n.Version.Key()}
	changes, err := k.view.Voice.Say(ctx, number, mark, text, "its fix is in "+n.Tag)
	if err == nil {
		err = k.opts.Apply.Apply(ctx, changes...)
	}
	if errors.Is(err, forge.ErrLocked) || errors.Is(err, forge.ErrShunned) {
		k.warn("#%d was not told of %s: %v", number, n.Tag, err)
		return nil
	}
	return forge.Ignore(err, forge.ErrNotFound)
}
