package release

import (
	"context"
	"errors"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/tags/internal/namespace"
)

// keepRun is one run of Keep.
type keepRun struct {
	*Repository
	view *view.View
	// adopted is the newest commit that is older than the bot.
	adopted string
	// fresh holds the commits that have landed on a watched branch since then.
	fresh map[string]bool
	// untagged holds the commits of each namespace's bumps whose tags are owed.
	untagged map[string][]string
	// unread holds the namespaces whose bumps could not be read.
	unread map[string]bool
	// surveyed is nil until a bump is found behind the tags.
	surveyed *survey
	// owes is set where work is left for the next run with no more than a warning.
	owes bool
}

// run finds the fresh commits, and then runs every step even if an earlier one fails.
func (k *keepRun) run(ctx context.Context, adoption view.Adoption, start beginning, events []forge.Event) error {
	tags, err := k.tags(ctx)
	k.warnOfMistyped(tags, events)
	if err != nil || !k.view.Config.Tags.Auto && len(k.unannounced(tags)) == 0 && len(k.pinningRecords()) == 0 {
		return err
	}
	recordErr := k.recordBeginning(ctx, start)
	if err := k.readFresh(ctx, adoption, start, events); err != nil {
		return errors.Join(recordErr, err)
	}
	var tagErr error
	if k.view.Config.Tags.Auto {
		tags, tagErr = k.tagBumps(ctx, tags)
	}
	announceErr := k.announce(ctx, tags)
	return errors.Join(recordErr, tagErr, announceErr, k.unpinHistory(ctx))
}

// warnAndRetry warns of work that the forge has refused, and has the next run try it again.
func (k *keepRun) warnAndRetry(format string, args ...any) {
	k.owes = true
	k.warn(format, args...)
}

// warnOfMistyped names the tags that have just been pushed, and will get no release and no notice.
func (k *keepRun) warnOfMistyped(tags tagList, events []forge.Event) {
	for _, e := range events {
		malformed := func(n namespace.Name) bool { return n.Malformed && n.Tag == e.Ref }
		if e.Kind == forge.EventTag && (slices.Contains(tags.unread, e.Ref) || slices.ContainsFunc(tags.names, malformed)) {
			k.warn("the tag %s is not spelled as a release, so it gets no notice and no release: see `landfall tag audit`", e.Ref)
		}
	}
}
