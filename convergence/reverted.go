package convergence

import (
	"context"
	"slices"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/references"
	"landfall/internal/view"
	"landfall/internal/voice"
)

// RevertedWork is work that has been reverted, whose issue another rule may have closed without any keyword.
type RevertedWork struct {
	Issue  int
	Revert forge.Commit
	// Arrived holds all the commits that came with the revert, oldest first.
	Arrived []forge.Commit
	// Landed is when the work landed. It is zero if the issue's close was no consequence of that.
	Landed time.Time
	// Announced is the kind of mark that the rule leaves on an issue that it closes.
	Announced string
}

// ReopenReverted treats such an issue like one whose fix is reverted: it is reopened only under
// reopen_on_revert, only if the landing was what closed it, and not if a new fix keeps it closed.
func ReopenReverted(ctx context.Context, v *view.View, apply *change.Applier, work RevertedWork) error {
	if !v.Config.Converge.ReopenOnRevert {
		return nil
	}
	// Commits with keywords are handled first.
	if _, err := Run(ctx, v, apply, Options{Events: []forge.Event{{Kind: forge.EventTick}}}); err != nil {
		return err
	}
	if work.Landed.IsZero() || fixedAgain(v.Parser(), work) {
		return nil
	}
	timeline, err := v.Repo.Timeline(ctx, work.Issue)
	if err != nil {
		return err
	}
	me, err := v.Voice.Me(ctx)
	if err != nil || !closedForLanding(timeline, me, work) {
		return err
	}
	return apply.Apply(ctx, change.Change{
		Action: "reopen", Subject: voice.Subject(work.Issue), Reason: forge.Short(work.Revert.SHA) + " reverts the work that closed it",
		Do: func(ctx context.Context) error { return forge.SetOpen(ctx, v.Repo, work.Issue, true, timeline) },
	})
}

// fixedAgain reports whether a fix that came with the revert still stands.
func fixedAgain(parser *references.Parser, work RevertedWork) bool {
	var undone []string
	for _, c := range slices.Backward(work.Arrived) {
		if slices.ContainsFunc(undone, func(id string) bool { return strings.HasPrefix(c.SHA, id) }) {
			continue
		}
		reverted := references.Reverted(c.Message)
		if len(reverted) == 0 && slices.Contains(parser.Parse(c.Message).Closes, work.Issue) {
			return true
		}
		undone = append(undone, reverted...)
	}
	return false
}

// closedForLanding reports whether the issue's only change of state since the landing is a close by the bot.
// At a terminal the bot acts as a person, who is then also the author of the rule's comment.
func closedForLanding(timeline []forge.TimelineEvent, me forge.User, work RevertedWork) bool {
	flips := slices.DeleteFunc(slices.Clone(timeline),
		func(e forge.TimelineEvent) bool { return !e.Flips() || e.At.Unix() < work.Landed.Unix() })
	if len(flips) != 1 || flips[0].Kind != forge.Closed {
		return false
	}
	closer := flips[0].Actor
	return closer.Actions || closer.App || closer.Is(me.Login) || slices.ContainsFunc(timeline, func(e forge.TimelineEvent) bool {
		announces := func(m voice.Mark) bool { return m.Kind == work.Announced }
		return e.Kind == forge.Commented && closer.Is(e.Actor.Login) && slices.ContainsFunc(voice.ParseMarks(e.Body), announces)
	})
}
