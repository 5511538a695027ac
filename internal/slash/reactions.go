package slash

import (
	"context"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/voice"
)

// The reactions that the bot gives a command: Seen first, and then one of the others.
const (
	Seen      = "eyes"
	Succeeded = "rocket"
	Failed    = "confused"
)

// Finished reports whether one trusted user has given a command both the first and the last reaction, as only the bot does.
// It then needs no answer, even if its reply has been deleted.
func Finished(ctx context.Context, repo forge.Repo, v *voice.Voice, comment int64) (bool, error) {
	reactions, err := repo.Reactions(ctx, comment)
	for _, r := range reactions {
		began := func(first forge.Reaction) bool { return first.User == r.User && first.Content == Seen }
		if r.Content != Succeeded && r.Content != Failed || !slices.ContainsFunc(reactions, began) {
			continue
		}
		if counts, err := v.CountsSince(ctx, r.User, r.Created); counts || err != nil {
			return counts, err
		}
	}
	return false, err
}
