package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/cmd/internal/inbox"
	"landfall/internal/forge"
)

// activity is one pass with the deliveries that shared it, or the deliveries that still wait for one.
type activity struct {
	Repo       string
	At         time.Time
	Status     string
	Deliveries []inbox.Delivery
	// More counts the deliveries that are not listed.
	More int
	Pass *inbox.Pass
}

// listed is how many of one pass's deliveries are shown.
const listed = 5

// activity lists the newest first. What a catch-up did with no delivery is among them.
func (s *site) activity(ctx context.Context, repo string, limit int) ([]activity, error) {
	deliveries, err := s.History.Deliveries(ctx, repo, listed*limit)
	if err != nil {
		return nil, err
	}
	passes, err := s.History.Passes(ctx, repo, listed*limit)
	if err != nil {
		return nil, err
	}
	type key struct {
		repo string
		pass int64
	}
	var all []activity
	index := map[key]int{}
	for _, d := range deliveries {
		k := key{repo: d.Repo}
		if d.Pass != nil {
			k.pass = d.Pass.ID
		}
		if _, seen := index[k]; !seen {
			index[k], all = len(all), append(all, activity{Repo: d.Repo, At: d.Received, Status: d.Status, Pass: d.Pass})
		}
		if a := &all[index[k]]; len(a.Deliveries) < listed {
			a.Deliveries = append(a.Deliveries, d)
		} else {
			a.More++
		}
	}
	for _, p := range passes {
		if i, seen := index[key{p.Repo, p.ID}]; seen {
			all[i].More = max(p.Deliveries-len(all[i].Deliveries), 0)
		} else if len(p.Changes) > 0 {
			a := activity{Repo: p.Repo, At: p.Finished, Status: "done", More: p.Deliveries, Pass: &p}
			if p.Error != "" {
				a.Status = "failed"
			}
			all = append(all, a)
		}
	}
	slices.SortStableFunc(all, func(a, b activity) int { return b.At.Compare(a.At) })
	return all[:min(len(all), limit)], nil
}

// about says in a few words what a delivery told of.
func about(d inbox.Delivery) string {
	e, words := d.Event, []string{d.Name}
	if e.Number != 0 {
		words = append(words, fmt.Sprint("#", e.Number))
	} else if subject := cmp.Or(e.Ref, e.Context); subject != "" {
		words = append(words, subject)
	}
	if e.Action != d.Name && e.Action != "" {
		words = append(words, e.Action)
	}
	if e.Number == 0 && !forge.IsZero(e.SHA) {
		words = append(words, "at", forge.Short(e.SHA))
	}
	return strings.Join(words, " ")
}
