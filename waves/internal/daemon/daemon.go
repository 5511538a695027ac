// Package daemon is `landfall worker`: it polls the ledgers of some repositories, and runs the attempts that wait for a worker.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/waves/internal/attempt"
	"landfall/waves/internal/engine"
	"landfall/waves/internal/homes"
)

// Options says what a worker serves.
type Options struct {
	attempt.Options
	// Repos are named one by one. Of Owners, it serves every repository that its token can push to.
	Repos  []forge.RepoName
	Owners []string
	// Routes, if set, are the only ones that it serves.
	Routes []string
	// Pass, if set, makes a pass of the bot before each poll.
	Pass func(context.Context, forge.RepoName) (Passed, error)
	// UntilIdle ends the worker once nothing can move without a person, or the end of a rest.
	UntilIdle   bool
	SnapshotURL string
	// Ended, if set, is told of each attempt's end, from several goroutines.
	Ended func(repo forge.RepoName, result attempt.Result)
}

// Passed is what a pass of the bot has done.
type Passed struct {
	Changed bool
	// Ledger is the ledger's head afterwards, or "" if there is none.
	Ledger string
}

const (
	// An owner's repositories are listed once in listEvery, or in listPolls polls if that is sooner.
	listEvery = 5 * time.Minute
	listPolls = 60
	// mostPolls is how many repositories are read at once.
	mostPolls = 8
)

type daemon struct {
	Options
	host   *attempt.Host
	boards *engine.Engine
	lanes  lanes
	polls  *semaphore.Weighted
	// quit ends the worker.
	quit context.CancelCauseFunc

	mu    sync.Mutex
	repos map[string]*repo
	// listed is set once every owner's repositories are known.
	listed bool
	// checkedRoutes is set once they have all been polled.
	checkedRoutes bool
}

var errIdle = errors.New("nothing can move")

// Serve works until ctx ends. It then saves the work under way, and hands those attempts back.
// One repository's failure stops no other. It is an error only if none can be served, or with UntilIdle.
func Serve(ctx context.Context, opts Options) error {
	host, err := attempt.NewHost(opts.Options)
	if err != nil {
		return err
	}
	opts.Options = host.Options
	d := &daemon{
		Options: opts, host: host, polls: semaphore.NewWeighted(mostPolls), repos: map[string]*repo{},
		boards: engine.New(engine.Options{Logger: host.Logger, SnapshotURL: opts.SnapshotURL}),
	}
	ctx, d.quit = context.WithCancelCause(ctx)
	defer d.quit(nil)
	ctx = homes.OnTurn(ctx, d.wakeRepo)
	var serving sync.WaitGroup
	for first := true; ctx.Err() == nil; first = false {
		names, err := d.list(ctx)
		switch {
		case first && len(names) == 0 && err == nil:
			d.quit(errors.New("--repo matches no repository that the token can push to"))
		case first && len(names) == 0 && !forge.Passing(err):
			d.quit(err)
		case err != nil && ctx.Err() == nil:
			d.Logger.WarnContext(ctx, "some repositories could not be listed", "error", err)
		}
		pause := min(listEvery, listPolls*d.Poll)
		if forge.Passing(err) {
			pause = d.Poll
		}
		if err == nil {
			d.retire(ctx, names)
		}
		for _, r := range d.add(names, !forge.Passing(err)) {
			own, stop := context.WithCancel(ctx)
			served := make(chan struct{})
			r.stop = func() {
				stop()
				<-served
			}
			serving.Go(func() {
				defer close(served)
				r.serve(own)
			})
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	serving.Wait()
	return d.exitError(context.Cause(ctx))
}

func (d *daemon) list(ctx context.Context) ([]forge.RepoName, error) {
	names := slices.Clone(d.Repos)
	var failures []error
	for _, owner := range d.Owners {
		found, err := d.Client.Repos(ctx, owner)
		failures = append(failures, err)
		for _, info := range found {
			if info.CanPush && !info.Archived && !info.Mirror {
				names = append(names, info.Name)
			}
		}
	}
	return names, errors.Join(failures...)
}

// retire stops serving the repositories that are no longer listed, and waits for their attempts to be handed back.
// One that was renamed still answers to its old name, and would have each attempt run twice.
func (d *daemon) retire(ctx context.Context, listed []forge.RepoName) {
	d.mu.Lock()
	gone := maps.Clone(d.repos)
	d.mu.Unlock()
	for _, name := range listed {
		delete(gone, name.Key())
	}
	for key, r := range gone {
		r.log.InfoContext(ctx, "the repository is no longer listed under this name")
		r.stop()
		d.mu.Lock()
		delete(d.repos, key)
		d.mu.Unlock()
	}
	if d.UntilIdle && len(listed) == 0 {
		d.quit(errIdle)
	}
}

// add returns those of some repositories that are new.
func (d *daemon) add(names []forge.RepoName, whole bool) []*repo {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.listed = whole
	var added []*repo
	for _, name := range names {
		if d.repos[name.Key()] == nil {
			d.repos[name.Key()] = newRepo(d, name)
			added = append(added, d.repos[name.Key()])
		}
	}
	return added
}

// wakeRepo has a repository whose turn has come polled at once. A later call is left to the polls.
func (d *daemon) wakeRepo(name forge.RepoName, after time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r := d.repos[name.Key()]; r != nil && after == 0 {
		signal(r.wake)
	}
}

func (d *daemon) serves(route config.Route) bool {
	return route.ByWorker() && (len(d.Routes) == 0 || slices.Contains(d.Routes, route.Name))
}

// pollState is how a repository stood at its last poll.
type pollState struct {
	// idle is known only with UntilIdle.
	idle bool
	// fault is why it cannot be served until a person acts, and neverServed says that it never has been.
	fault       error
	neverServed bool
	// polled is false until its first poll has ended, and served says that it has a route for this worker.
	polled, served bool
}

// warnOfNoRoute says once that all of the owners' repositories are without one, which no single one is worth a warning for.
func (d *daemon) warnOfNoRoute(ctx context.Context) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.checkedRoutes || len(d.Owners) == 0 {
		return
	}
	served := false
	for _, r := range d.repos {
		if !r.pollState.polled {
			return
		}
		served = served || r.pollState.served
	}
	d.checkedRoutes = true
	if !served {
		d.Logger.WarnContext(ctx,
			"no repository has a route to serve yet: see waves.routes and --route, and if the bot has --extends, give it here too")
	}
}

// report ends the worker if no repository leaves it anything to do.
func (d *daemon) report(r *repo, now pollState) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r.pollState = now
	for _, other := range d.repos {
		if !other.pollState.neverServed && (!d.UntilIdle || !other.pollState.idle && other.pollState.fault == nil) {
			return
		}
	}
	if d.listed {
		d.quit(errIdle)
	}
}

func (d *daemon) exitError(cause error) error {
	if !errors.Is(cause, errIdle) {
		return forge.Ignore(cause, context.Canceled)
	}
	var faults []error
	for _, r := range d.repos {
		if r.pollState.fault != nil {
			faults = append(faults, fmt.Errorf("%s: %w", r.name, r.pollState.fault))
		}
	}
	return errors.Join(faults...)
}
