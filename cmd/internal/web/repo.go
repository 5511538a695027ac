package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/cmd/internal/inbox"
	"landfall/internal/forge"
	"landfall/waves"
)

type repoPage struct {
	inbox.Repo
	repoReadings
	Links    forge.Links
	Phases   []phase
	Locks    []lock
	Timeline *timeline
}

type phase struct {
	Name  waves.Phase
	Waves []waves.Row
	// Earlier holds the finished waves that are folded away.
	Earlier []waves.Row
}

type lock struct {
	Holder  waves.Row
	Waiters []waves.Row
}

func newRepoPage(repo inbox.Repo, links forge.Links, seen repoReadings, now time.Time) *repoPage {
	b := seen.Waves.Value
	p := &repoPage{Repo: repo, repoReadings: seen, Links: links, Phases: phases(b)}
	for _, holder := range b.Waves {
		if len(holder.Locks) > 0 {
			p.Locks = append(p.Locks, lock{Holder: holder, Waiters: only(b.Waves, func(w waves.Row) bool {
				return w.Wait != nil && w.Wait.Kind == "locks" && slices.Contains(w.Wait.Issues, holder.Issue)
			})})
		}
	}
	var routes []string
	for _, r := range b.Routes {
		routes = append(routes, r.Name)
	}
	var stints []stint
	for _, w := range slices.Concat(b.Waves, b.Finished) {
		stints = append(stints, stintsOf(w)...)
	}
	p.Timeline = newTimeline(stints, routes, now)
	return p
}

// stintsOf lists a wave's attempts that took a lane. The one whose work landed says so.
func stintsOf(w waves.Row) []stint {
	var stints []stint
	for _, a := range w.Attempts {
		if a.Task != "prove" {
			stints = append(stints, stint{
				Issue: w.Issue, Title: w.Title, Route: cmp.Or(a.Builder(), "no route"),
				Started: a.Started, Ended: a.Ended, Outcome: string(a.Outcome),
			})
		}
	}
	last := len(stints) - 1
	if w.Phase == "landed" && last >= 0 && slices.Contains([]string{"finished", "stopped"}, stints[last].Outcome) {
		stints[last].Outcome = "landed"
	}
	return stints
}

func only(rows []waves.Row, keep func(waves.Row) bool) []waves.Row {
	return slices.DeleteFunc(slices.Clone(rows), func(w waves.Row) bool { return !keep(w) })
}

// phases puts what needs a person first, and the rest in the order in which a wave goes through them.
func phases(b waves.Board) []phase {
	const finishedListed = 4
	names := slices.Concat([]waves.Phase{"", "blocked"}, waves.Phases())
	for _, w := range b.Waves {
		names = append(names, w.Phase) // a newer Landfall may have more
	}
	var all []phase
	for i, name := range names {
		has := func(w waves.Row) bool { return w.Phase == name }
		open, finished := only(b.Waves, has), only(b.Finished, has)
		if cut := min(len(finished), finishedListed); len(open)+cut > 0 && !slices.Contains(names[:i], name) {
			all = append(all, phase{Name: cmp.Or(name, "damaged"), Waves: append(open, finished[:cut]...), Earlier: finished[cut:]})
		}
	}
	return all
}

// routeState is one word on whether a route takes a wave now.
func routeState(r waves.RouteRow) string {
	switch {
	case r.Outage != "":
		return "outage"
	case r.Off:
		return "off"
	case r.Resting:
		return "resting"
	case r.Load >= r.Cap:
		return "full"
	}
	return "ready"
}

// chart is a route's curve, as columns.
type chart struct {
	Width   int
	Text    string
	Columns []column
}

type column struct {
	X, Y, Height, Lanes int
	Value               string
}

// curve is nil until something has been measured.
func curve(points []waves.Point) *chart {
	const step, floor, tallest = 36, 39, 26
	if len(points) == 0 {
		return nil
	}
	most := 0.0
	for _, p := range points {
		most = max(most, p.Throughput)
	}
	c := &chart{Width: step * len(points)}
	var words []string
	for i, p := range points {
		height, value := 1, fmt.Sprintf("%.3g", p.Throughput)
		if most > 0 {
			height = max(int(tallest*p.Throughput/most), 1)
		}
		if p.Throughput >= 100 {
			value = fmt.Sprintf("%.0f", p.Throughput)
		}
		c.Columns = append(c.Columns, column{X: step*i + step/2, Y: floor - height, Height: height, Lanes: p.Lanes, Value: value})
		words = append(words, fmt.Sprintf("%s units a second at %d lanes", value, p.Lanes))
	}
	c.Text = strings.Join(words, ", ")
	return c
}
