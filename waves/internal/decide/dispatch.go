package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/nearest"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

// dispatch admits if need be, and queues a wave that is not under way.
func (t *turn) dispatch(o Order, options command.Dispatch) Reply {
	options, err := t.checkOptions(options)
	if err != nil {
		return Reply{Err: err}
	}
	if !t.isOpen() && t.Config.Waves.Planner != "" && options.Agent == "" {
		if draft, _ := t.draft(o); draft.Plain || t.stalled {
			return t.planThenDispatch(o, options)
		}
	}
	if !t.isOpen() {
		if err := t.admit(o); err != nil || t.stalled {
			return Reply{Err: err}
		}
		t.enqueue(o, options)
		return Reply{Kind: AdmittedAndDispatched}
	}
	running := t.c.Wave().Running()
	switch {
	// The hand-over is recorded, so that no second agent gets the attempt.
	case options.Agent != "" && running != nil && forge.User{Login: o.By}.Is(running.Person):
		t.apply(wave.HandOver{Agent: options.Agent}, "by "+o.By)
		return Reply{}
	case t.c.Phase.HoldsLocks():
		return Reply{Kind: AlreadyUnderWay}
	}
	return t.enqueue(o, options)
}

// retry also takes a wave from its worker, or out of review.
func (t *turn) retry(o Order, options command.Dispatch) Reply {
	options, err := t.checkOptions(options)
	if err == nil {
		err = t.needOpen(o)
	}
	if err != nil {
		return Reply{Err: err}
	}
	// Its work is finished, and only the way to the base was barred.
	if block := t.c.Wave().Block; block != nil && block.Reason == contract.CannotLand && options == (command.Dispatch{}) {
		if reply := t.done(o); reply.Err == nil {
			return reply
		}
	}
	return t.enqueue(o, options)
}

func (t *turn) enqueue(o Order, options command.Dispatch) Reply {
	if err := t.needReopened(o); err != nil || t.stalled {
		return Reply{Err: err}
	}
	if err := t.checkBudget(options); err != nil {
		return Reply{Err: err}
	}
	w := t.c.Wave()
	reason, terms := "by "+o.By, options.Baseline != nil || options.USD > 0 || options.Tokens > 0 || options.Note != ""
	switch {
	case t.c.Phase.HoldsLocks():
		t.callOff(o.By + " asked for a new attempt")
		t.apply(wave.Retry{By: o.By}, reason)
	case t.c.Phase != contract.Queued:
		t.apply(wave.Dispatch{By: o.By}, reason)
	case options.Agent != "" && w.Agent != "" && options.Agent != w.Agent:
		return refuse(command.Locked,
			"The agent %s has claimed this wave and waits for its locks. A plain `/dispatch` takes it back.", markdown.Code(w.Agent))
	case options.Priority == nil && options.Route == "" && options.Agent == w.Agent && !terms && len(t.outages(o, options)) == 0:
		return Reply{Kind: AlreadyQueued}
	default:
		t.step(o.Command.Name(), t.subject(), reason)
	}
	t.redirect(o, options)
	for _, route := range t.outages(o, options) {
		t.restoreRoute(route, reason)
	}
	return Reply{Kind: Dispatched}
}

// redirect gives a queued wave an order's options.
func (t *turn) redirect(o Order, options command.Dispatch) {
	w := t.c.Wave()
	redirect := wave.Redirect{Route: w.Route, Agent: w.Agent, Priority: w.Priority}
	if options.Priority != nil {
		redirect.Priority = *options.Priority
	}
	// A plain /dispatch takes a wave back from an agent.
	_, dispatches := o.Command.(command.Dispatch)
	if options.Route+options.Agent != "" || dispatches && w.Agent != "" {
		redirect.Route, redirect.Agent = options.Route, options.Agent
	}
	t.apply(redirect, "")
	t.apply(wave.Allow{Budget: contract.Budget{USD: options.USD, Tokens: options.Tokens}, Baseline: options.Baseline}, "")
	if options.Note != "" {
		t.apply(wave.Remark{Remark: contract.Remark{Kind: contract.Noted, By: o.By, Text: options.Note}}, "")
	}
}

// outages lists the routes that an order puts back in service: the one that it names, or with a plain /retry all.
func (t *turn) outages(o Order, options command.Dispatch) []string {
	_, retries := o.Command.(command.Retry)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.out.Update.Routes.Outages)), func(route string) bool {
		return route != options.Route && (!retries || options.Route != "")
	})
}

// checkBudget refuses to queue a wave that would be blocked again at once.
func (t *turn) checkBudget(options command.Dispatch) error {
	w := t.c.Wave()
	allowed := w.Allowed(t.Config.Waves.Budget)
	allowed.USD, allowed.Tokens = cmp.Or(options.USD, allowed.USD), cmp.Or(options.Tokens, allowed.Tokens)
	if !w.Spend().Reaches(allowed) {
		return nil
	}
	return change.RefuseAs(command.BadArgument, "The wave has spent %s already, and a budget counts all its attempts. Give %s.",
		markdown.Code(w.Spend().String()), w.RaiseBudget(t.Config.Waves.Budget))
}

// needReopened refuses to queue a reverted wave while its issue stays closed, since only a person will reopen that.
func (t *turn) needReopened(o Order) error {
	previous := t.c.Wave().Previous()
	if previous.Closed.IsZero() || previous.Reopen {
		return nil
	}
	issue, known := t.ownIssue()
	if !known || issue.Open {
		return nil
	}
	return change.RefuseAs(command.BadIssue, "This issue is closed. Reopen it, then give `/%s` again.", o.Command.Name())
}

// checkOptions returns them with the route as the config spells it.
func (t *turn) checkOptions(options command.Dispatch) (command.Dispatch, error) {
	if options.Route == "" {
		return options, nil
	}
	var names []string
	for _, route := range t.Config.Waves.Routes {
		names = append(names, route.Name)
	}
	typed := options.Route
	options.Route = nearest.Name(typed, names)
	switch {
	case options.Route == "":
		return options, change.RefuseAs(command.BadArgument,
			"There is no route %s, since `.landfall.yml` has none. Leave `route=` out, or add it under `waves.routes`.",
			markdown.Code(typed))
	case !strings.EqualFold(options.Route, typed):
		return options, change.RefuseAs(command.BadArgument, "There is no route %s. The routes are %s: try %s.",
			markdown.Code(typed), markdown.Codes(names), markdown.Code("route="+options.Route))
	case options.Agent != "":
		return options, change.RefuseAs(command.BadArgument,
			"A wave goes to a route or to an agent: give only one of `route=` and `agent=`.")
	}
	return options, nil
}

// Cycle lists the problem, if a draft's After closes a cycle among the open waves.
func Cycle(draft *contract.Contract, open []store.Entry) []string {
	after := map[int][]int{}
	for _, e := range open {
		if e.Contract != nil {
			after[e.Issue] = slices.Concat(e.Contract.Wave().After, e.Contract.Wave().Split.Open())
		}
	}
	after[draft.Issue()] = draft.Wave().After
	var chain []string
	for _, issue := range schedule.Cycle(draft.Issue(), after) {
		chain = append(chain, fmt.Sprint("#", issue))
	}
	if chain == nil {
		return nil
	}
	cycle := strings.Join(chain, " → ")
	return []string{"`After` makes a cycle, in which no wave could ever start: " + cycle + ". Take one of these waits out."}
}

// RefuseProblems is one refusal that lists an issue's problems, or nil if it has none.
func RefuseProblems(problems []string) error {
	const most = 40
	if len(problems) == 0 {
		return nil
	}
	if more := len(problems) - most; more > 0 {
		problems = append(problems[:most], fmt.Sprintf("And %d more.", more))
	}
	return change.RefuseAs(command.BadIssue, "**This issue cannot be admitted as it stands.** Nothing was started.\n\n- %s\n\n"+
		"Edit the issue, then give the command again.", strings.Join(problems, "\n- "))
}
