//go:build soak

package soak

import (
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const (
	// grace is how long the bot must wait for a check to appear on a new head.
	grace = time.Minute
	// timely is how soon within that a check must start, so that no merge can be under way yet.
	timely = 40 * time.Second

	failureText = "The cache forgets too soon."
)

// checks is what a CI outside the forge has said of a wave. No protection requires it, so only the bot can keep the wave back.
type checks struct {
	heads map[string]*verdict
	// head is the newest that CI knows, and seen a time at which there was no newer.
	head string
	seen time.Time
	// broken makes every head red, until the wave is built again.
	broken bool
}

type verdict struct {
	// state is "" for a head that CI came to too late.
	state forge.State
	// mergeable is the earliest time for the head's merge, or zero for never.
	mergeable time.Time
}

// pending reports whether a check keeps the wave from landing for now. What is said then cannot cross with a merge.
func (c checks) pending() bool {
	return c.heads[c.head].state == forge.Pending && time.Since(c.seen) < timely
}

func (c checks) allowsMerge(head string, at time.Time) bool {
	earliest := c.seen.Add(grace)
	if v := c.heads[head]; v != nil {
		earliest = v.mergeable
	}
	return !earliest.IsZero() && at.Unix() >= earliest.Unix()
}

func (w *world) setCheck(wv *wave, state forge.State) {
	v, status := wv.checks.heads[wv.checks.head], forge.Status{Context: "ci / test (pull_request)", State: state}
	v.state = state
	if state == forge.Failure {
		status.Description = failureText
	}
	if state == forge.Success && v.mergeable.IsZero() {
		v.mergeable = time.Now()
	}
	if err := w.maintainer.SetStatus(w.t.Context(), wv.checks.head, status); err != nil {
		w.t.Fatal(err)
	}
}

// startCheck gives a new head its first state. A head that the bot has made passes at once, unless the plot goes on.
func (w *world) startCheck(wv *wave, head string) {
	c := &wv.checks
	c.head, c.heads[head] = head, &verdict{}
	switch {
	case wv.stage == finished && time.Since(c.seen) > timely:
		c.heads[head].mergeable = c.seen.Add(grace)
		w.count.late.Add(1)
	case c.broken:
		w.setCheck(wv, forge.Failure)
	case wv.stage == building || wv.plot.heckled || wv.plot.breaks || wv.plot.rejections > 0:
		w.setCheck(wv, forge.Pending)
	default:
		w.setCheck(wv, forge.Success)
	}
}

// watchHeads is CI's look for new heads. It also finds the waves that have landed, by their deleted branches.
func (w *world) watchHeads() {
	waves, now := w.wavesThat(func(wv *wave) bool { return wv.stage == finished }), time.Now()
	if len(waves) == 0 || now.Sub(w.watched) < 2*time.Second {
		return
	}
	w.watched = now
	refs := giteatest.Must(w.maintainer.Refs(w.t.Context()))(w.t)
	for _, wv := range waves {
		head := refs["refs/heads/"+wv.branch()]
		if head == "" {
			w.move(wv, over)
			continue
		}
		if head != wv.checks.head {
			w.startCheck(wv, head)
		}
		wv.checks.seen = now
	}
}

// check ends the checks that no review is still to overtake.
func (w *world) check() {
	for _, wv := range w.wavesThat(func(wv *wave) bool { return wv.stage == finished && wv.checks.pending() }) {
		switch {
		case wv.plot.breaks:
			wv.plot.breaks, wv.checks.broken = false, true
			w.setCheck(wv, forge.Failure)
		case !wv.plot.heckled && wv.plot.rejections == 0:
			w.setCheck(wv, forge.Success)
		}
	}
}
