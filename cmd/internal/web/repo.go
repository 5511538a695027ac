package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/cmd/internal/inbox"
	"landfall/internal/forge"
)

type repoPage struct {
	inbox.Repo
	picture
	Links    forge.Links
	Phases   []phase
	Locks    []lock
	Timeline *timeline
}

type phase struct {
	Name  string
	Count int
	Waves []wave
	// Earlier counts the finished waves that are not listed.
	Earlier int
}

type lock struct {
	Holder  wave
	Waiters []wave
}

func newRepoPage(repo inbox.Repo, links forge.Links, seen picture, now time.Time) *repoPage {
	b := seen.Waves.Value
	p := &repoPage{Repo: repo, picture: seen, Links: links, Phases: phases(b.Waves)}
	for _, holder := range b.Waves {
		if len(holder.Locks) > 0 {
			waiters := slices.DeleteFunc(slices.Clone(b.Waves), func(w wave) bool { return !slices.Contains(w.Behind, holder.Issue) })
			p.Locks = append(p.Locks, lock{Holder: holder, Waiters: waiters})
		}
	}
	var routes []string
	for _, r := range b.Routes {
		routes = append(routes, r.Name)
	}
	p.Timeline = newTimeline(b.Stints, routes, now)
	return p
}

// phases puts what needs a person first, and the rest in the order in which a wave goes through them.
func phases(waves []wave) []phase {
	const finishedListed = 5
	names := []string{"damaged", "blocked", "draft", "approved", "queued", "building", "review", "landed", "cancelled"}
	for _, w := range waves {
		if !slices.Contains(names, w.Phase) { // a newer Landfall's
			names = append(names, w.Phase)
		}
	}
	var all []phase
	for _, name := range names {
		p := phase{Name: name, Waves: slices.DeleteFunc(slices.Clone(waves), func(w wave) bool { return w.Phase != name })}
		if p.Count = len(p.Waves); name == "landed" || name == "cancelled" {
			slices.SortStableFunc(p.Waves, func(a, b wave) int { return b.Since.Compare(a.Since) })
			p.Waves, p.Earlier = p.Waves[:min(p.Count, finishedListed)], max(p.Count-finishedListed, 0)
		}
		if p.Count > 0 {
			all = append(all, p)
		}
	}
	return all
}

// State is one word on whether the route takes a wave now.
func (r route) State() string {
	switch {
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
func curve(points []point) *chart {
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
