package web

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// stint is one attempt's stay on a route.
type stint struct {
	Issue        int
	Title, Route string
	// Ended is zero and Outcome is "" while it lasts.
	Started, Ended time.Time
	Outcome        string
}

// timeline is a picture whose x is in percent and y in pixels, so its text keeps its size on a phone.
type timeline struct {
	From, To time.Time
	Height   int
	Ticks    []tick
	Rows     []row
	Bars     []bar
}

type tick struct{ X, Label, Anchor string }

// row is a route's heading, and the y of each of its lanes.
type row struct {
	Name  string
	Y     int
	Lanes []int
}

type bar struct {
	stint
	X, Width string
	Y        int
	Text     string
}

const (
	laneHeight    = 26
	headingHeight = 22
	axisHeight    = 18
	// reach is how far the picture goes back from the newest attempt.
	reach = 24 * time.Hour
	// narrowest keeps a short attempt in sight, in percent.
	narrowest = 0.8
)

// newTimeline draws the routes in their order, and after them whoever else built. It is nil with no attempt.
func newTimeline(stints []stint, routes []string, now time.Time) *timeline {
	if len(stints) == 0 {
		return nil
	}
	stints = slices.SortedStableFunc(slices.Values(stints), func(a, b stint) int { return a.Started.Compare(b.Started) })
	end := func(s stint) time.Time {
		return slices.MaxFunc([]time.Time{s.Started, cmp.Or(s.Ended, now)}, time.Time.Compare)
	}
	t := &timeline{To: end(slices.MaxFunc(stints, func(a, b stint) int { return end(a).Compare(end(b)) })), Height: axisHeight}
	stints = slices.DeleteFunc(stints, func(s stint) bool { return t.To.Sub(end(s)) > reach })
	length := min(max(t.To.Sub(stints[0].Started), 4*time.Second), reach)
	t.From = t.To.Add(-length)
	percent := func(at time.Time) float64 { return max(100*at.Sub(t.From).Seconds()/length.Seconds(), 0) }

	routes = slices.Clone(routes)
	for _, s := range stints {
		if !slices.Contains(routes, s.Route) {
			routes = append(routes, s.Route)
		}
	}
	for _, route := range routes {
		r, free := row{Name: route, Y: t.Height + headingHeight - 6}, []time.Time{{}}
		t.Height += headingHeight
		for _, s := range stints {
			if s.Route != route {
				continue
			}
			lane := slices.IndexFunc(free, func(at time.Time) bool { return !at.After(s.Started) })
			if lane < 0 {
				lane, free = len(free), append(free, time.Time{})
			}
			free[lane] = end(s)
			x := min(percent(s.Started), 100-narrowest)
			t.Bars = append(t.Bars, bar{
				stint: s, X: share(x), Width: share(max(percent(end(s))-x, narrowest)), Y: t.Height + lane*laneHeight,
				Text: fmt.Sprintf("#%d %s: %s on %s, %s from %s", s.Issue, s.Title, cmp.Or(s.Outcome, "building"),
					route, span(end(s).Sub(s.Started)), stamp(s.Started)),
			})
		}
		for range free {
			r.Lanes, t.Height = append(r.Lanes, t.Height), t.Height+laneHeight
		}
		t.Rows = append(t.Rows, r)
	}
	t.Ticks = ticks(t.From, length)
	return t
}

func share(percent float64) string { return fmt.Sprintf("%.2f%%", percent) }

func ticks(from time.Time, length time.Duration) []tick {
	layout := "15:04"
	if length < 10*time.Minute {
		layout = "15:04:05"
	}
	var all []tick
	for i, anchor := range []string{"start", "middle", "middle", "end"} {
		all = append(all, tick{
			X: share(float64(i) * 100 / 3), Label: from.Add(length * time.Duration(i) / 3).UTC().Format(layout), Anchor: anchor,
		})
	}
	return all
}
