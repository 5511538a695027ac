package engine

import (
	"context"
	"fmt"
	"strings"
	"time"

	"landfall/internal/config"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/store"
)

// record writes the attempts of the waves that start, and the passes of those that wait.
func (s *session) record(ctx context.Context, live []store.Entry, starts []schedule.Start, b books) (started []int, err error) {
	passes, load, routeOf := map[int]int{}, map[string]int{}, map[int]string{}
	for _, start := range starts {
		routeOf[start.Issue] = start.Route
		load[start.Route]++
		started = append(started, start.Issue)
		for _, issue := range start.Passed {
			passes[issue]++
		}
	}
	for _, e := range live {
		if e.Contract != nil {
			load[lane(e.Contract)]++
		}
	}
	for _, e := range live {
		name, starts := routeOf[e.Issue]
		if !starts && passes[e.Issue] == 0 {
			continue
		}
		c, err := e.Copy()
		if err != nil {
			return nil, err
		}
		action, reason := "pass", "a wave with a higher priority went ahead"
		if c.Wave().Passed += passes[e.Issue]; starts {
			route, _ := s.route(name)
			attempt, err := s.newAttempt(ctx, c, contract.Build, route)
			if err != nil {
				return nil, err
			}
			if name != "" {
				attempt.Lanes = load[name]
			}
			c.Wave().Attempts, c.Ext.Activation.Builder = append(c.Wave().Attempts, attempt), attempt.Builder()
			action, reason = "start", strings.TrimSuffix(fmt.Sprintf("attempt %d, %s", attempt.Number, attempt.Builder()), ", ")
			c.Enter(contract.Building, s.now(), "builder:"+attempt.Builder(), fmt.Sprint("attempt ", attempt.Number))
		}
		if err := b.save(e, c, action, reason); err != nil {
			return nil, err
		}
	}
	return started, nil
}

// newAttempt describes a wave's next attempt. With no route, it goes to an agent or a person.
func (s *session) newAttempt(ctx context.Context, c *contract.Contract, task contract.Task, route config.Route) (contract.Attempt, error) {
	w := c.Wave()
	a := contract.Attempt{
		Number: w.LastNumber() + 1, Task: task, Route: route.Name, Workflow: route.Workflow, Person: route.Assignee,
		BaseCommit: s.baseHead(c), Started: s.now(),
	}
	switch assignees := s.mem.issues[w.Issue].Assignees; {
	case route.Workflow != "":
		a.Sent, a.Resend = 1, s.resendAfter(1)
		since := s.now()
		if last := w.Last(); last != nil {
			since = last.Started
		}
		s.runsSince = time.Time{} // the last attempt's run may be newer than the list
		runs, err := s.runsOn(ctx, w.Issue, a.Workflow, since)
		if len(runs) > 0 {
			a.AfterRun = runs[0].Number
		}
		return a, err
	case route.Name != "":
	case w.Agent != "":
		a.Agent = w.Agent
	case len(assignees) > 0:
		a.Person = assignees[0]
	default:
		a.Person = w.Dispatcher
	}
	return a, nil
}
