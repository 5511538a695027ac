package convergence

import (
	"slices"
	"time"
)

// seenBefore reports whether the forge had seen a commit or its twin before a position.
func (h *history) seenBefore(c commit, position int) bool {
	return slices.ContainsFunc(h.sightings, func(s sighting) bool { return s.position < position && s.is(c) })
}

// closedBy reports whether there is evidence that a commit or its twin made a close.
// A commit is sighted only once, so one that was first pushed to another branch closes with no sign.
func (h *history) closedBy(k closing, c commit) bool {
	if k.explained() {
		return k.isFor(c)
	}
	return (k.pull || k.pushed || k.actor.Actions) && h.seenBefore(c, k.position)
}

// forgeClosedFor is stricter than closedBy, since a reopen follows from it. A close with no sign counts
// only if the forge knew this very commit by then, and no pull request's own keyword can have made it.
func (h *history) forgeClosedFor(k closing, t touch) bool {
	if k.explained() {
		return k.native.sha == t.sha || slices.ContainsFunc(k.brought, func(c commit) bool { return c.sha == t.sha })
	}
	return k.pushed && !k.pull && t.forgeReadsFix &&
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

// mayBeOverruled is also true if the person who reopened the issue could see the commit, and nothing shows it
// to be a new fix: in doubt, people win. The exception is a commit that the forge had seen before another one
// closed the issue. That one had not landed yet.
func (h *history) mayBeOverruled(c commit) bool {
	return h.overruled(c) || slices.ContainsFunc(h.closings, func(k closing) bool {
		seen := h.seenBefore(c, k.overruledAt) && (!k.explained() || !h.seenBefore(c, k.position))
		return k.overruledAt > 0 && (seen || h.mergedWhileClosed(k, c.merged))
	})
}

// mergedWhileClosed reports whether a pull request was merged between a close and its reopen, which leaves no sign on the issue.
func (h *history) mergedWhileClosed(k closing, m merge) bool {
	return m.pull != 0 && !m.at.Before(k.at) && m.at.Before(h.timeline[k.overruledAt].At)
}
