package daemon

import (
	"context"
	"fmt"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves/internal/attempt"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/worker"
	"landfall/waves/internal/workerlog"
)

// outages holds, by route, how things stood when this process last found its agent unusable.
type outages map[string]unusable

// unusable is what must change before a route is worth another try.
type unusable struct {
	// attempt is where the outage was found.
	attempt attempt.ID
	// route is the route's config, as text.
	route string
	// absent says that the program was not on this machine, and head is set if it may come with a push.
	absent bool
	head   string
}

func (o outages) note(v *view.View, e ending) {
	if e.result.Ending != workerlog.Unusable {
		return
	}
	found := unusable{attempt: e.ID, absent: e.result.NotInstalled}
	for _, route := range v.Config.Waves.Routes {
		if route.Name == e.route {
			found.route = fmt.Sprint(route)
		}
	}
	if e.result.NotInCheckout {
		found.head = v.Head()
	}
	o[e.route] = found
}

// checkOutages says Ready for a route that is out of service: when the worker starts, since a person may have
// signed in, and afterwards when its program has appeared or its config has changed.
func (r *repo) checkOutages(ctx context.Context) error {
	for name, outage := range r.ledger.Routes.Outages {
		route, served := r.route(name)
		if !served {
			continue
		}
		now := unusable{attempt: attempt.ID{Issue: outage.Issue, Number: outage.Attempt}, route: fmt.Sprint(route)}
		now.absent = attempt.CheckAgent(ctx, route, "", r.Env) != nil
		last := r.outages[name]
		known := last.attempt == now.attempt || r.polled // else it is from before this worker started
		changed := last.attempt == now.attempt && (last.absent || last.route != now.route || last.head != "" && last.head != r.view.Head())
		if !now.absent && (!known || changed) {
			err := r.sayReady(ctx, route, outage)
			if err != nil {
				return err
			}
		} else if last.attempt == now.attempt {
			now.head = last.head
		}
		r.outages[name] = now
	}
	r.polled = true
	return nil
}

func (r *repo) sayReady(ctx context.Context, route config.Route, outage governor.Outage) error {
	speaker := worker.Speaker{
		View: r.view, Apply: change.NewApplier(false, r.log), Issue: outage.Issue, Attempt: contract.Attempt{Number: outage.Attempt},
		Run: workerlog.Run{Worker: r.host.Home.Name},
	}
	err := speaker.Read(ctx)
	if err == nil && !speaker.Report.Ready {
		r.log.InfoContext(ctx, "asking for a route to be put back in service", "route", route.Name)
		err = speaker.Say(ctx, workerlog.Entry{Kind: workerlog.Ready})
	}
	r.idlePolls = -1 // the bot has yet to hear of it
	signal(r.wake)
	return forge.Ignore(err, forge.ErrNotFound)
}
