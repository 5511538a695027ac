package convergence

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"landfall/internal/forge"
)

// Gitea works a push off from a queue that it polls every two seconds at worst.
const (
	queuePause = 400 * time.Millisecond
	queueLooks = 8
)

// read reads an issue and then its timeline, which a pull request goes without. For a fix it asks for
// both at once, to close it sooner; a timeline that may then be the older of the two is read again.
func (r *run) read(ctx context.Context, number int, touches []touch) (forge.Issue, []forge.TimelineEvent, error) {
	var early sync.WaitGroup
	defer early.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var timeline []forge.TimelineEvent
	var timelineErr error
	atOnce := anyDoes(touches, fixes)
	if atOnce {
		early.Go(func() { timeline, timelineErr = r.view.Repo.Timeline(ctx, number) })
	}
	issue, err := r.view.Repo.Issue(ctx, number)
	if err != nil || issue.IsPull {
		return issue, nil, err
	}
	if early.Wait(); !atOnce || timelineErr == nil && endsOpen(timeline) != issue.Open {
		timeline, timelineErr = r.view.Repo.Timeline(ctx, number)
	}
	return issue, timeline, timelineErr
}

func endsOpen(timeline []forge.TimelineEvent) bool {
	for _, e := range slices.Backward(timeline) {
		if e.Flips() {
			return e.Kind == forge.Reopened
		}
	}
	return true
}

// history adds to a timeline whatever else it takes to judge these touches.
func (r *run) history(ctx context.Context, on landing, issue forge.Issue, timeline []forge.TimelineEvent, touches []touch) (*history, error) {
	loomed := false
	for looks := 1; ; looks++ {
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
		if timeline, err = r.view.Repo.Timeline(ctx, issue.Number); err != nil {
			return nil, err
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
	disputed := anyDoes(touches, fixes) && slices.ContainsFunc(h.closings, func(k closing) bool { return k.overruledAt > 0 })
	doubted := !h.open && anyDoes(touches, reverts, denies, reopens)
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
