package convergence

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"landfall/internal/forge"
	"landfall/internal/lazy"
)

// Gitea handles a push from a queue that it polls every two seconds at worst.
const (
	queuePause = 400 * time.Millisecond
	queueLooks = 8
)

// history reads a timeline, with the further evidence that these touches need. If the forge is about to close
// the issue wrongly, it waits for that, so that this run can undo it.
func (r *run) history(
	ctx context.Context, on landing, issue forge.Issue, timeline []forge.TimelineEvent, touches []touch,
) (*history, error) {
	waited := false
	for looks := 1; ; looks++ {
		h, err := readHistory(ctx, r.view.Voice, issue, timeline)
		if err != nil {
			return nil, err
		}
		if err := r.addEvidence(ctx, issue.Number, h, touches); err != nil {
			return nil, err
		}
		h.creditTouches(touches)
		// The forge notes a commit a moment before it closes for it, so a wait ends with one more look.
		expected := expectsWrongClose(on, touches, h)
		if looks == queueLooks || !expected && (!waited || !h.open) {
			return h, nil
		}
		waited = expected
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(queuePause):
		}
		if timeline, err = r.view.Repo.Timeline(ctx, issue.Number); err != nil {
			return nil, err
		}
	}
}

// expectsWrongClose reports whether the issue is to end up open, while the forge has yet to see a commit
// that it would close it for. A revert is one, since it repeats the subject of the fix.
func expectsWrongClose(on landing, touches []touch, h *history) bool {
	if on.undoOnly || h.open && !on.rules.UndoWrongCloses {
		return false
	}
	if action := decide(on, touches, h).action; action == closeIssue || !action.changesState() && !h.open {
		return false
	}
	return slices.ContainsFunc(h.unreported(touches), func(t touch) bool {
		if t.verb == denies && h.linksIssue(t.merged) {
			return h.closeAfter(t.merged) == nil
		}
		return on.isDefault && t.forgeReadsFix && !slices.ContainsFunc(h.sightings, func(s sighting) bool { return s.sha == t.sha })
	})
}

// addEvidence finds the twins of sighted commits, and the pushes behind closes that nothing explains.
// Only an issue that was reopened, or that may have to be, needs these requests.
func (r *run) addEvidence(ctx context.Context, issue int, h *history, touches []touch) error {
	disputed := anyDoes(touches, fixes) && slices.ContainsFunc(h.closings, func(k closing) bool { return k.overruledAt > 0 })
	mayReopen := !h.open && anyDoes(touches, reverts, denies, reopens)
	if !disputed && !mayReopen {
		return nil
	}
	for i := range h.sightings {
		if _, err := r.fillKeys(ctx, &h.sightings[i].commit); err != nil {
			return err
		}
	}
	var pushes []forge.Push
	read := false
	for i := range h.closings {
		k := &h.closings[i]
		for j := range k.announced { // a mark does not say what its commit is a backport of
			if _, err := r.fillKeys(ctx, &k.announced[j]); err != nil {
				return err
			}
		}
		message, err := r.fillKeys(ctx, &k.native)
		if err != nil {
			return err
		}
		if k.inferred && message != "" && !forgeWouldClose(message)[issue] {
			k.native = commit{}
		}
		if k.explained() || h.open || len(h.sightings) == 0 || h.sightings[0].position > k.position {
			continue
		}
		if !read {
			if pushes, err = r.pushes(ctx, k.at); err != nil {
				return err
			}
			read = true
		}
		k.pushed = slices.ContainsFunc(pushes, func(p forge.Push) bool {
			return p.Branch == r.view.Refs.Default && k.actor.Is(p.Actor) && !p.At.Before(k.at) && p.At.Sub(k.at) <= time.Second
		})
	}
	if disputed {
		return r.creditOverruled(ctx, h)
	}
	return nil
}

// pushes is empty for a token that is refused the activity feed twice.
func (r *run) pushes(ctx context.Context, since time.Time) (pushes []forge.Push, err error) {
	for range 2 {
		pushes, err = r.view.Repo.Pushes(ctx, since)
		if !errors.Is(err, forge.ErrForbidden) {
			return pushes, err
		}
	}
	return nil, nil
}

// fillKeys fills in the other keys of a commit of which only the sha is known, and returns its message.
func (r *run) fillKeys(ctx context.Context, c *commit) (string, error) {
	if c.sha == "" {
		return "", nil
	}
	found, err := r.commits.get(ctx, c.sha)
	if found.SHA != "" {
		*c = commitOf(found)
	}
	return found.Message, err
}

var forgeKeyword = lazy.Compile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? \S*?(?:[#!]|/issues/)(\d+)`)

// forgeWouldClose reads a message as Gitea does, with no regard for negation, code or quotes.
func forgeWouldClose(message string) map[int]bool {
	issues := map[int]bool{}
	for _, m := range forgeKeyword().FindAllStringSubmatch(message, -1) {
		if issue, err := strconv.Atoi(m[1]); err == nil {
			issues[issue] = true
		}
	}
	return issues
}
