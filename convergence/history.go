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
	// remarks are oldest first. duplicates holds those that only repeat an earlier one.
	remarks, duplicates []remark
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
	// brought lists the commits of the pull request whose merge made it, as far as they are known.
	brought []commit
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

// isFor reports whether the close is attributed to a commit or a copy of it.
func (c closing) isFor(fix commit) bool {
	return c.native.is(fix) || slices.ContainsFunc(c.announced, fix.is) || slices.ContainsFunc(c.brought, fix.is)
}

func readHistory(ctx context.Context, v *voice.Voice, issue forge.Issue, timeline []forge.TimelineEvent) (*history, error) {
	h := &history{timeline: timeline, open: issue.Open}
	pull := false
	for position, e := range timeline {
		switch e.Kind {
		case forge.Commented:
			r, ok, err := readRemark(ctx, v, e.Comment())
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
		h.duplicates = append(h.duplicates, r)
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

// lastClosing is zero for an issue that was imported closed, which has no such event.
func (h *history) lastClosing() closing {
	if len(h.closings) == 0 {
		return closing{}
	}
	return h.closings[len(h.closings)-1]
}

// pending lists the unfinished remarks of some kinds.
func (h *history) pending(kinds ...string) []remark {
	return slices.DeleteFunc(slices.Clone(h.unfinished), func(r remark) bool { return !slices.Contains(kinds, r.marks[0].Kind) })
}

// done reports whether a remark with this mark was made and carried out.
func (h *history) done(kind string, c commit) bool {
	return slices.ContainsFunc(h.remarks, func(r remark) bool {
		return slices.ContainsFunc(r.marks, mark(kind, c).Is) &&
			!slices.ContainsFunc(h.unfinished, func(u remark) bool { return u.id == r.id })
	})
}

// unreported keeps the touches that no comment of the bot covers yet.
func (h *history) unreported(touches []touch) []touch {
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
		} else if keys := t.keys(); !slices.ContainsFunc(keys[:], func(key string) bool { return key != "" && said[key] }) {
			left = append(left, t)
		}
	}
	return left
}
