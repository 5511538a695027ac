package release

import (
	"context"
	"errors"
	"slices"

	"landfall/internal/cursor"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
)

// seenTags holds a ref for each new tag that the bot has dealt with. The marks in the comments are
// what keeps a notice from being repeated; the ref saves looking, and shows that the tag once existed.
const seenTags cursor.Family = "released"

// owedTags holds one for each tag that has its release, if it is to have one, while a notice is owed. Neither is made again.
const owedTags cursor.Family = "notices-owed"

func (k *keepRun) owesNotices(tag string) bool { return k.view.Cursors.At(owedTags.Prefix()+tag) != "" }

func (k *keepRun) markOwed(ctx context.Context, tag string) error {
	if k.owesNotices(tag) {
		return nil
	}
	return k.view.Cursors.Try(ctx, k.opts.Apply, cursor.Move{
		Ref: owedTags.Prefix() + tag, To: k.view.Cursors.Blank(), Action: "record tag", Subject: tag, Reason: "only its notices are owed",
	})
}

func (k *keepRun) seenAt(tag string) string { return k.view.Cursors.At(seenTags.Prefix() + tag) }

func (k *keepRun) seen(tag string) bool { return k.seenAt(tag) != "" }

func (k *keepRun) markSeen(ctx context.Context, tag, action, reason string) error {
	err := k.view.Cursors.Move(ctx, k.opts.Apply, cursor.Move{
		Ref: seenTags.Prefix() + tag, To: k.view.Cursors.Blank(), Action: action, Subject: tag, Reason: reason,
	})
	if errors.Is(err, gitremote.ErrRefused) {
		k.warnAndRetry("the record of %s could not be written: %v", tag, err)
		return nil
	}
	return forge.Ignore(err, gitremote.ErrStale)
}

// pinningRecords lists the tags whose record points at their commit, as earlier releases wrote it.
func (k *keepRun) pinningRecords() []string {
	blank := k.view.Cursors.Blank()
	return slices.DeleteFunc(k.view.Cursors.Names(seenTags), func(tag string) bool { return k.seenAt(tag) == blank })
}

// unpinHistory moves those records off the commits that may have been rewritten away.
func (k *keepRun) unpinHistory(ctx context.Context) error {
	var failures []error
	for _, tag := range k.pinningRecords() {
		if !k.fresh[k.seenAt(tag)] {
			failures = append(failures, k.markSeen(ctx, tag, "move record", "it must not keep rewritten history alive"))
		}
	}
	return errors.Join(failures...)
}
