package daemon

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/waves/internal/attempt"
	"landfall/waves/internal/contract"
)

// job is an attempt that this worker may have to do something about.
type job struct {
	attempt.ID
	// started tells it from an attempt on a ledger that is gone.
	started time.Time
	route   string
	builds  bool
}

type ending struct {
	job
	result attempt.Result
	err    error
}

func (r *repo) route(name string) (config.Route, bool) {
	routes := r.view.Config.Waves.Routes
	i := slices.IndexFunc(routes, func(route config.Route) bool { return route.Name == name })
	if i < 0 {
		return config.Route{}, false
	}
	return routes[i], r.serves(routes[i])
}

// jobs lists what is yet to be started: first what a dead worker has left in the folder, then by age.
func (r *repo) jobs() []job {
	var open, jobs []job
	for _, e := range r.ledger.Open {
		if e.Contract == nil || e.Contract.Wave().Running() == nil {
			continue
		}
		a := e.Contract.Wave().Running()
		id := attempt.ID{Issue: e.Issue, Number: a.Number}
		open = append(open, job{ID: id, started: a.Started.UTC(), route: a.Route, builds: a.Task != contract.Prove})
		if _, served := r.route(a.Route); a.Worker && served {
			jobs = append(jobs, open[len(open)-1])
		}
	}
	left := r.host.Home.Of(r.view.Repo).Attempts()
	for _, id := range left {
		if !slices.ContainsFunc(open, func(j job) bool { return j.ID == id }) {
			jobs = append(jobs, job{ID: id})
		}
	}
	rank := func(j job) time.Time {
		if slices.Contains(left, j.ID) {
			return time.Time{}
		}
		return j.started
	}
	slices.SortStableFunc(jobs, func(a, b job) int { return rank(a).Compare(rank(b)) })
	return slices.DeleteFunc(jobs, func(j job) bool { return r.done[j] || r.running[j.Issue] || time.Now().Before(r.retryAt[j]) })
}

func (r *repo) start(ctx context.Context, j job) {
	route, _ := r.route(j.route)
	if r.running[j.Issue] || j.builds && !r.lanes.take(route, r.view.Config.Waves.Pools[route.Pool], r.wake) {
		return
	}
	r.running[j.Issue] = true
	v := r.view
	go func() {
		result, err := r.host.Run(ctx, v, j.ID)
		if j.builds {
			r.lanes.free(route)
		}
		r.ended <- ending{job: j, result: result, err: err}
	}()
}

func (r *repo) note(ctx context.Context, e ending) {
	delete(r.running, e.Issue)
	delete(r.retryAt, e.job)
	refusal, refused := errors.AsType[*change.Refusal](e.err)
	switch {
	case refused:
		r.done[e.job] = true
		r.log.DebugContext(ctx, "an attempt is left alone", "wave", e.Issue, "reason", refusal.Text)
	case errors.Is(e.err, attempt.ErrBusy):
		r.retryAt[e.job] = time.Now().Add(max(r.Poll, time.Second))
	case e.err != nil:
		r.retryAt[e.job] = time.Now().Add(max(r.Poll, 5*time.Second))
		r.log.WarnContext(ctx, "an attempt is put off", "wave", e.Issue, "attempt", e.Number, "error", e.err)
	default:
		r.done[e.job] = true
		r.outages.note(r.view, e)
		if r.Ended != nil {
			r.Ended(r.name, e.result)
		}
	}
	maps.DeleteFunc(r.done, func(j job, _ bool) bool { return j != e.job && !r.ledger.IsOpen(j.Issue) })
}
