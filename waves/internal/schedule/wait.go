package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"landfall/internal/markdown"
)

// WaitKind is why a wave waits.
type WaitKind string

// The reasons to wait, in the order in which they are looked for.
const (
	WaitHeld  WaitKind = "held"  // a person holds it
	WaitAfter WaitKind = "after" // issues must close first
	WaitLocks WaitKind = "locks" // other waves hold overlapping locks
	WaitQueue WaitKind = "queue" // an overlapping wave is ahead in the queue
	WaitLane  WaitKind = "lane"  // its routes are full
	WaitRoute WaitKind = "route" // its routes are all off, resting or gone
	// WaitShared is a WaitLane that a turn at a shared pool would end.
	WaitShared WaitKind = "shared_lane"
)

// Wait is what a queued wave waits for.
type Wait struct {
	Kind   WaitKind `json:"kind"`
	Issues []int    `json:"issues,omitempty"`
	Paths  []string `json:"paths,omitempty"`
	Routes []string `json:"routes,omitempty"`
	// Pools names the shared pools whose turn would start it, and Shares says how each stands.
	Pools  []string `json:"pools,omitempty"`
	Shares []Share  `json:"-"`
	// Until is the earliest known end of a rest.
	Until time.Time `json:"until,omitzero"`
	// Text is Markdown that follows "waits for".
	Text string `json:"text"`
}

// mostNamed bounds a list in a sentence. The fields beside the sentence are whole.
const mostNamed = 10

func heldWait() Wait { return Wait{Kind: WaitHeld, Text: "`/hold cancel`, since it is on hold"} }

func afterWait(issues []int) Wait {
	issues = unique(slices.Clone(issues))
	return Wait{Kind: WaitAfter, Issues: issues, Text: sentence(issues, reference) + " to close"}
}

func locksWait(found []Conflict) Wait {
	w := Wait{Kind: WaitLocks, Text: "the locks of " + holders(found)}
	for _, c := range found {
		w.Issues, w.Paths = append(w.Issues, c.Issue), append(w.Paths, c.Paths...)
	}
	w.Paths = unique(w.Paths)
	return w
}

func holders(found []Conflict) string {
	return sentence(found, func(c Conflict) string {
		return "wave #" + strconv.Itoa(c.Issue) + " on " + sentence(c.Paths, markdown.Code)
	})
}

func queueWait(issue int, path string) Wait {
	return Wait{
		Kind: WaitQueue, Issues: []int{issue}, Paths: []string{path},
		Text: "wave #" + strconv.Itoa(issue) + ", which is ahead in the queue and wants " + markdown.Code(path),
	}
}

func (l *lanes) wait(wave Wave) Wait {
	routes, _ := l.candidates(wave)
	if len(routes) == 0 {
		return Wait{Kind: WaitRoute, Routes: []string{wave.Route},
			Text: "the route " + markdown.Code(wave.Route) + ", which the config does not have: add it, or dispatch with another `route=`"}
	}
	w, lead := Wait{Kind: WaitRoute}, "a route: "
	for _, r := range routes {
		w.Routes = append(w.Routes, r.Name)
		switch {
		case r.Off:
		case !r.Resting:
			w.Kind, lead = WaitLane, "a free lane: "
		case !r.Until.IsZero() && (w.Until.IsZero() || r.Until.Before(w.Until)):
			w.Until = r.Until
		}
		if l.lacksShare(r) && !slices.Contains(w.Pools, r.Pool) {
			w.Pools, w.Shares = append(w.Pools, r.Pool), append(w.Shares, *r.Share)
		}
	}
	if len(w.Pools) > 0 {
		w.Kind = WaitShared
	}
	w.Text = lead + sentence(routes, l.state)
	return w
}

func (l *lanes) state(r Route) string {
	name := markdown.Code(r.Name)
	switch {
	case r.Outage != "":
		return name + " is out of service (" + markdown.Code(r.Outage) + ")"
	case r.Off:
		return name + " is turned off"
	case r.DaySpent && !r.Until.IsZero():
		return name + " has spent its pool's daily budget, and rests until " + r.Until.UTC().Format("2006-01-02 15:04 UTC")
	case r.Resting && r.Until.IsZero():
		return name + " rests until its usage falls"
	case r.Resting:
		return name + " rests until " + r.Until.UTC().Format("2006-01-02 15:04 UTC")
	case l.lacksShare(r) && r.Share.Fault != "":
		return name + " is in a shared pool, and " + markdown.Code(r.Share.Fault)
	case l.lacksShare(r): // with no figures, or each start anywhere would edit every queued wave's comment
		return fmt.Sprintf("%s is in the shared pool %s, at which those who extend %s take turns",
			name, markdown.Code(r.Pool), markdown.Code(r.Share.Home))
	}
	text := fmt.Sprintf("%s has %d of %d taken", name, l.load[r.Name], r.Cap)
	if r.PoolCap > 0 && l.load[r.Name] < r.Cap {
		text = fmt.Sprintf("%s is in the pool %s, which has %d of %d taken", name, markdown.Code(r.Pool), l.poolLoad(r.Pool), r.PoolCap)
	}
	if issues := l.cancelled[r.Name]; len(issues) > 0 {
		text += " (until the cancelled run of " + sentence(issues, reference) + " ends or times out)"
	}
	return text
}

func reference(issue int) string { return "#" + strconv.Itoa(issue) }

// sentence words a list as "a, b and c".
func sentence[T any](items []T, word func(T) string) string {
	var words []string
	for _, item := range items[:min(len(items), mostNamed)] {
		words = append(words, word(item))
	}
	if len(items) > mostNamed {
		words = append(words, strconv.Itoa(len(items)-mostNamed)+" more")
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}
