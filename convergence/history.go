package convergence

import (
	"context"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/voice"
)

// samePush is the longest that a forge takes between the things it does for one push.
const samePush = 2 * time.Second

// history is an issue's timeline, read for who closed it, by which commit, and who disagreed.
// Positions in it are indexes of the timeline.
type history struct {
	timeline []forge.TimelineEvent
	open     bool
	// remarks are oldest first, without twins, which are listed apart.
	remarks, twins []remark
	// unfinished lists the remarks since the last close or reopen that announce one.
	unfinished []remark
	sightings  []sighting
	closings   []closing
	dependent  bool
}

// sighting is the forge's note that a pushed commit, on any branch, names the issue.
type sighting struct {
	commit
	position int
	actor    forge.User
	at       time.Time
}

// closing is one close, and what became of it.
type closing struct {
	position int
	actor    forge.User
	at       time.Time
	// announced lists the commits that the bot closed it for.
	announced []commit
	// native is the commit that the forge closed it for, where the timeline shows that.
	native commit
	// inferred says that native only follows from the order of events.
	inferred bool
	// pull says that a pull request had promised to close it.
	pull bool
	// pushed says that the closer pushed to the default branch in that moment.
	pushed bool
	// overruledAt is the position at which a person reopened it, or 0.
	overruledAt int
}

func (c closing) explained() bool { return len(c.announced) > 0 || c.native.sha != "" }

func readHistory(ctx context.Context, v *voice.Voice, issue forge.Issue, timeline []forge.TimelineEvent) (*history, error) {
	h := &history{timeline: timeline, open: issue.Open}
	pull := false
	for position, e := range timeline {
		switch e.Kind {
		case forge.Commented:
			r, ok, err := readRemark(ctx, v, e.ID, e.Actor, e.Body)
			if err != nil {
				return nil, err
			}
			if ok {
				h.addRemark(r)
			}
		case forge.CommitMentioned:
			h.sightings = append(h.sightings, sighting{commit: commit{sha: e.SHA}, position: position, actor: e.Actor, at: e.At})
		case forge.PullWillClose:
			pull = true
		case forge.DependencyAdded:
			h.dependent = true
		case forge.Closed:
			h.addClosing(closing{position: position, actor: e.Actor, at: e.At, native: commit{sha: e.SHA}, pull: pull})
			pull = false
		case forge.Reopened:
			if len(h.closings) > 0 && len(h.pending(markRestored)) == 0 {
				h.closings[len(h.closings)-1].overruledAt = position
			}
		}
		if e.Flips() {
			h.unfinished = nil
			if !e.At.Before(issue.Updated) { // the timeline may be newer than the issue
				h.open = e.Kind == forge.Reopened
			}
		}
	}
	return h, nil
}

func (h *history) addRemark(r remark) {
	if len(r.fresh(h.remarks)) == 0 {
		h.twins = append(h.twins, r)
		return
	}
	h.remarks = append(h.remarks, r)
	switch r.marks[0].Kind {
	case markReferenced:
	case markCarried:
		if n := len(h.closings); n > 0 {
			h.closings[n-1].announced = append(h.closings[n-1].announced, r.commits(markCarried)...)
		}
	default:
		h.unfinished = append(h.unfinished, r)
	}
}

func (h *history) addClosing(c closing) {
	for _, r := range h.pending(markClosed) {
		c.announced = append(c.announced, r.commits(markClosed)...)
	}
	// Gitea's close names no commit, but follows the commit's sighting at once.
	if n := len(h.sightings); n > 0 && c.native.sha == "" {
		if s := h.sightings[n-1]; s.position == c.position-1 && s.actor == c.actor && c.at.Sub(s.at) <= samePush {
			c.native, c.inferred = s.commit, true
		}
	}
	h.closings = append(h.closings, c)
}

// pending lists the unfinished remarks of some kinds.
func (h *history) pending(kinds ...string) []remark {
	return slices.DeleteFunc(slices.Clone(h.unfinished), func(r remark) bool { return !slices.Contains(kinds, r.marks[0].Kind) })
}

// done reports whether a remark with this mark was made and carried out.
func (h *history) done(kind string, c commit) bool {
	return slices.ContainsFunc(h.remarks, func(r remark) bool {
		return slices.ContainsFunc(r.marks, mark(kind, c).Is) && !slices.ContainsFunc(h.unfinished, func(u remark) bool { return u.id == r.id })
	})
}

// unsaid keeps the touches that no remark accounts for.
func (h *history) unsaid(touches []touch) []touch {
	said, through := map[string]bool{}, map[string]bool{}
	for _, r := range h.remarks {
		for _, m := range r.marks {
			said[m.Key], said[m.Note] = true, true
			through[m.Key] = through[m.Key] || m.Kind == markThrough
		}
	}
	var left []touch
	for _, t := range touches {
		if through[t.sha] {
			left = nil
		} else if !said[t.sha] && !said[t.twin] {
			left = append(left, t)
		}
	}
	return left
}

// seenBefore reports whether the forge had seen a commit or its twin before a position.
func (h *history) seenBefore(c commit, position int) bool {
	return slices.ContainsFunc(h.sightings, func(s sighting) bool { return s.position < position && s.is(c) })
}

// closedBy reports whether there is evidence that a commit or its twin made a close.
// A commit is sighted only once, so one that was first pushed to another branch closes with no sign.
func (h *history) closedBy(k closing, c commit) bool {
	if k.explained() {
		return slices.ContainsFunc(k.announced, c.is) || k.native.is(c)
	}
	return (k.pull || k.pushed || k.actor.Actions) && h.seenBefore(c, k.position)
}

// forgeClosedFor is stricter than closedBy, since a reopen follows from it. A close with no sign counts
// only if the forge knew this very commit by then, and no pull request's own keyword can have made it.
func (h *history) forgeClosedFor(k closing, t touch) bool {
	if k.explained() {
		return k.native.sha == t.sha
	}
	return k.pushed && !k.pull && t.tempts &&
		slices.ContainsFunc(h.sightings, func(s sighting) bool { return s.sha == t.sha && s.position < k.position })
}

// cameWith reports whether a commit or its twin was later in the push that made the forge close the issue.
func (h *history) cameWith(k closing, c commit) bool {
	return k.native.sha != "" && slices.ContainsFunc(h.sightings, func(s sighting) bool {
		return s.is(c) && s.position > k.position && s.position < k.overruledAt && s.actor == k.actor && s.at.Sub(k.at) <= time.Second
	})
}

// overruled reports whether a person reopened the issue after this commit, or its push, had closed it.
func (h *history) overruled(c commit) bool {
	return slices.ContainsFunc(h.closings, func(k closing) bool { return k.overruledAt > 0 && (h.closedBy(k, c) || h.cameWith(k, c)) })
}

// mayBeOverruled is also true where the person could see the commit and nothing shows that it is a
// new fix, since people win. Only one sighted before another commit's close is taken to be still on its way.
func (h *history) mayBeOverruled(c commit) bool {
	return h.overruled(c) || slices.ContainsFunc(h.closings, func(k closing) bool {
		return k.overruledAt > 0 && h.seenBefore(c, k.overruledAt) && (!k.explained() || !h.seenBefore(c, k.position))
	})
}
