package daemon

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves/internal/attempt"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/store"
	"landfall/waves/internal/worker"
)

// repo polls one repository. But for pollState and stop, its fields belong to its own goroutine.
type repo struct {
	*daemon
	name      forge.RepoName
	log       *slog.Logger
	pollState pollState
	wake      chan struct{}
	ended     chan ending
	// stop ends serve, and waits for it.
	stop func()

	// view and ledger are from the last poll. view is nil until one has worked.
	view   *view.View
	ledger store.Snapshot
	watch  observe.LedgerWatch
	// running is by wave, since two attempts of one wave never run side by side.
	running map[int]bool
	// done holds the attempts that have ended here or are another's, and retryAt those that could not be run.
	done    map[job]bool
	retryAt map[job]time.Time
	outages outages
	// polled is set once the outages from before the start have been seen to.
	polled bool
	// idlePolls counts the last polls that found nothing that can move, and lastFailure is the last failure that was logged.
	idlePolls   int
	lastFailure string
	// answered is when a poll last met no outage.
	answered time.Time
	fetches  sync.WaitGroup
}

func newRepo(d *daemon, name forge.RepoName) *repo {
	return &repo{
		daemon: d, name: name, log: d.Logger.With("repo", name.String()), wake: make(chan struct{}, 1), ended: make(chan ending),
		running: map[int]bool{}, done: map[job]bool{}, retryAt: map[job]time.Time{}, outages: outages{}, answered: time.Now(),
	}
}

func (r *repo) serve(ctx context.Context) {
	for ctx.Err() == nil {
		began := time.Now()
		r.pollOnce(ctx)
		pause := r.Poll
		if r.Pass != nil && len(r.running) > 0 { // only a pass hears a /cancel
			pause = min(pause, attempt.LongestWatch)
		}
		select {
		case <-ctx.Done():
		case <-r.wake:
		case e := <-r.ended:
			r.note(ctx, e)
		case <-time.After(max(pause-time.Since(began), pause/5)):
		}
	}
	r.shutDown(context.WithoutCancel(ctx))
}

// shutDown waits for the attempts to be handed back, and lets the bot hear of it.
func (r *repo) shutDown(ctx context.Context) {
	const patience = 20 * time.Second
	handedBack := len(r.running) > 0
	for len(r.running) > 0 {
		r.note(ctx, <-r.ended)
	}
	r.fetches.Wait()
	if handedBack && r.Pass != nil {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		_, err := r.Pass(ctx, r.name)
		r.logFailure(ctx, err)
	}
}

func (r *repo) pollOnce(ctx context.Context) {
	if r.polls.Acquire(ctx, 1) != nil {
		return
	}
	defer r.polls.Release(1)
	var passed Passed
	var passErr error
	if r.Pass != nil {
		passed, passErr = r.Pass(ctx, r.name)
	}
	err := r.startWaiting(ctx, passed)
	if err == nil {
		err = r.checkOutages(ctx)
	}
	quiet := false
	if err == nil && r.UntilIdle && len(r.running) == 0 && !passed.Changed {
		quiet, err = r.nothingCanMove(ctx)
	}
	if ctx.Err() != nil {
		return
	}
	r.logFailure(ctx, cmp.Or(err, passErr))
	r.report(r, r.stateAfterPoll(quiet, err, passErr))
	r.warnOfNoRoute(ctx)
	if passed.Changed && passErr == nil && r.UntilIdle {
		signal(r.wake)
	}
}

// longestOutage is how long UntilIdle waits for a forge that does not answer.
const longestOutage = 5 * time.Minute

// stateAfterPoll sums a poll up. A pass that fails for good keeps no wave from being built, so it counts only once all is quiet.
func (r *repo) stateAfterPoll(quiet bool, lookErr, passErr error) pollState {
	err := cmp.Or(lookErr, passErr)
	if !forge.Passing(err) {
		r.answered = time.Now()
	}
	r.idlePolls++
	if !quiet || forge.Passing(err) {
		r.idlePolls = 0
	}
	// A bot elsewhere gets one poll's time to answer a command that was given just before.
	now := pollState{idle: r.idlePolls > 1 || r.idlePolls > 0 && r.Pass != nil}
	now.polled, now.served = true, r.view != nil && slices.ContainsFunc(r.view.Config.Waves.Routes, r.serves)
	switch {
	case len(r.running) > 0:
	case forge.Passing(err) && time.Since(r.answered) > longestOutage:
		now.fault = err
	case !forge.Passing(err) && (now.idle || lookErr != nil):
		now.fault, now.neverServed = err, r.view == nil
	}
	return now
}

// logFailure logs a failure once, however many polls meet it.
func (r *repo) logFailure(ctx context.Context, err error) {
	text := ""
	if err != nil {
		text = err.Error()
	}
	switch {
	case text == r.lastFailure:
	case err == nil:
		r.log.InfoContext(ctx, "polls work again")
	default:
		r.log.WarnContext(ctx, "a poll failed", "error", err)
	}
	r.lastFailure = text
}

// startWaiting reads the ledger, and starts what waits. It asks nothing where a pass has just shown that all is as it was.
func (r *repo) startWaiting(ctx context.Context, passed Passed) error {
	unmoved := r.view != nil && r.Pass != nil && passed.Ledger == r.view.Refs.Branch(config.LedgerBranch)
	underWay := slices.ContainsFunc(r.ledger.Open, func(e store.Entry) bool { return e.Contract != nil && e.Contract.Wave().Running() != nil })
	if unmoved && !underWay && !r.UntilIdle && len(r.jobs()) == 0 && len(r.ledger.Routes.Outages) == 0 {
		return nil
	}
	v, err := r.host.Reader.Open(ctx, r.name)
	if err != nil {
		return err
	}
	ledger, err := r.host.Ledger(v).Snapshot(ctx)
	if err == nil && r.view == nil {
		err = r.checkAtStart(ctx, v)
	}
	if err != nil {
		return err
	}
	moved := r.view == nil || r.view.Head() != v.Head()
	r.warnOfConfig(ctx, v)
	r.view, r.ledger = v, ledger
	maps.DeleteFunc(r.retryAt, func(_ job, until time.Time) bool { return time.Now().After(until) })
	jobs := r.jobs()
	if len(jobs) > 0 {
		if err := worker.CheckLedger(ctx, v, r.host.Ledger(v), &r.watch); err != nil {
			return err
		}
	}
	if moved && slices.ContainsFunc(v.Config.Waves.Routes, r.serves) {
		r.fetches.Go(func() { _ = r.host.Warm(ctx, v) }) // an attempt fetches what it lacks, and reports a failure
	}
	for _, j := range jobs {
		r.start(ctx, j)
	}
	return nil
}

// warnOfConfig tells of each fault when it first shows.
func (r *repo) warnOfConfig(ctx context.Context, v *view.View) {
	last := cmp.Or(r.view, &view.View{})
	warn := func(what string, now, before error) {
		if text := fmt.Sprint(now); text != fmt.Sprint(nil) && text != fmt.Sprint(before) {
			r.log.WarnContext(ctx, what, "error", text)
		}
	}
	warn("the newest valid version of the config is used", v.ConfigFault, last.ConfigFault)
	warn("the last good version of the extended config is used", v.BaseFault, last.BaseFault)
}

// checkAtStart checks what only a person can mend, and says what will be served.
func (r *repo) checkAtStart(ctx context.Context, v *view.View) error {
	err := worker.CheckWriter(ctx, v)
	if err != nil {
		return err
	}
	var served []string
	for _, route := range v.Config.Waves.Routes {
		if !r.serves(route) {
			continue
		}
		served = append(served, route.Name)
		if missing := attempt.CheckAgent(ctx, route, "", r.Env); missing != nil {
			r.log.WarnContext(ctx, "a route's agent is missing", "route", route.Name, "error", missing)
		}
	}
	unknown := slices.DeleteFunc(slices.Clone(r.Routes), func(name string) bool { return slices.Contains(served, name) })
	switch {
	case len(unknown) > 0 && len(r.Repos) == 1 && len(r.Owners) == 0:
		return fmt.Errorf("--route %.60q is no route with an agent and no workflow: see waves.routes in .landfall.yml", unknown[0])
	case len(served) > 0:
		r.log.InfoContext(ctx, "serving", "routes", strings.Join(served, ", "))
	case len(r.Owners) == 0:
		r.log.WarnContext(ctx, "there is no route to serve yet: push a .landfall.yml with one, as `landfall init --agent claude` writes it")
	}
	return nil
}
