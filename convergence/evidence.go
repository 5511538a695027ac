package convergence

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"time"

	"landfall/internal/forge"
)

// Gitea works a push off from a queue that it polls every two seconds at worst.
const (
	queuePause = 400 * time.Millisecond
	queueLooks = 8
)

// history reads an issue's timeline, and whatever else it takes to judge these touches.
func (r *run) history(ctx context.Context, on landing, issue forge.Issue, touches []touch) (*history, error) {
	loomed := false
	for looks := 1; ; looks++ {
		timeline, err := r.view.Repo.Timeline(ctx, issue.Number)
		if err != nil {
			return nil, err
		}
		h, err := readHistory(ctx, r.view.Voice, issue, timeline)
		if err != nil {
			return nil, err
		}
		if err := r.addEvidence(ctx, issue.Number, h, touches); err != nil {
			return nil, err
		}
		// The forge notes a commit a moment before it closes for it, so a wait ends with one more look.
		looms := wrongCloseLooms(on, touches, h)
		if looks == queueLooks || !looms && (!loomed || !h.open) {
			return h, nil
		}
		loomed = looms
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(queuePause):
		}
	}
}

// wrongCloseLooms reports whether the issue is to end up open, while the forge has yet to see a commit
// that it would close it for. A revert is one, since it repeats the subject of the fix.
func wrongCloseLooms(on landing, touches []touch, h *history) bool {
	if !on.isDefault || on.undoOnly || h.open && !on.rules.UndoWrongCloses {
		return false
	}
	if action := decide(on, touches, h).action; action == closeIssue || action <= carry && !h.open {
		return false
	}
	return slices.ContainsFunc(h.unsaid(touches), func(t touch) bool {
		return t.tempts && !slices.ContainsFunc(h.sightings, func(s sighting) bool { return s.sha == t.sha })
	})
}

// addEvidence finds the twins of sighted commits, and the pushes behind closes that nothing explains.
// Only an issue that was reopened, or that may have to be, needs these requests.
func (r *run) addEvidence(ctx context.Context, issue int, h *history, touches []touch) error {
	has := func(v verb) bool { return slices.ContainsFunc(touches, func(t touch) bool { return t.verb == v }) }
	disputed := has(fixes) && slices.ContainsFunc(h.closings, func(k closing) bool { return k.overruledAt > 0 })
	doubted := !h.open && (has(reverts) || has(denies) || has(reopens))
	if !disputed && !doubted {
		return nil
	}
	for i := range h.sightings {
		if _, err := r.findTwin(ctx, &h.sightings[i].commit); err != nil {
			return err
		}
	}
	var pushes []forge.Push
	read := false
	for i := range h.closings {
		k := &h.closings[i]
		message, err := r.findTwin(ctx, &k.native)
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
			if pushes, err = r.view.Repo.Pushes(ctx, k.at); forge.Passing(err) || ctx.Err() != nil {
				return err
			}
			read = true
		}
		k.pushed = slices.ContainsFunc(pushes, func(p forge.Push) bool {
			return p.Branch == r.view.Refs.Default && k.actor.Is(p.Actor) && !p.At.Before(k.at) && p.At.Sub(k.at) <= time.Second
		})
	}
	return nil
}

// findTwin fills in a commit that is known by its sha, and returns its message.
func (r *run) findTwin(ctx context.Context, c *commit) (string, error) {
	if c.sha == "" {
		return "", nil
	}
	found, err := r.commits.get(ctx, c.sha)
	if found.SHA != "" {
		*c = brief(found)
	}
	return found.Message, err
}

var forgeKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? \S*?(?:[#!]|/issues/)(\d+)`)

// forgeWouldClose reads a message as Gitea does, with no regard for negation, code or quotes.
func forgeWouldClose(message string) map[int]bool {
	issues := map[int]bool{}
	for _, m := range forgeKeyword.FindAllStringSubmatch(message, -1) {
		if issue, err := strconv.Atoi(m[1]); err == nil {
			issues[issue] = true
		}
	}
	return issues
}
