package attempt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/redact"
	"landfall/internal/view"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/store"
	"landfall/waves/internal/worker"
	"landfall/waves/internal/workerlog"
	"landfall/waves/internal/workspace"
)

// Result is how an attempt ended, as its worker has said it.
type Result struct {
	Issue   int            `json:"issue"`
	Attempt int            `json:"attempt"`
	Task    contract.Task  `json:"task"`
	Ending  workerlog.Kind `json:"ending"`
	// Text is a plain sentence, and Notes the summary, the question or the evidence.
	Text  string `json:"text"`
	Notes string `json:"notes"`
	// Head is the branch's head on the forge, or "".
	Head  string         `json:"head"`
	Spend contract.Spend `json:"spend"`
	// Log is the file that holds the attempt's log.
	Log string `json:"log"`
	// NotInstalled says that the agent's program is not on this machine, and NotInCheckout that the repository lacks it.
	NotInstalled  bool `json:"-"`
	NotInCheckout bool `json:"-"`
}

// OK reports whether the work is finished and proved.
func (r Result) OK() bool { return r.Ending == workerlog.Finish }

// attempt is one run of Host.Run.
type attempt struct {
	host *Host
	// view and entry are as they were at the start.
	view   *view.View
	entry  store.Entry
	terms  contract.Attempt
	route  config.Route
	folder Folder
	id     ID

	state   state
	speaker *worker.Speaker
	clone   *workspace.Clone
	tree    *workspace.Worktree
	log     *log
	monitor *monitor
	// env is what the agent, setup and the proofs get.
	env                         []string
	notInstalled, notInCheckout bool
	// viewIsOld is set once the refs must be read again for a fetch.
	viewIsOld bool
	// recording is the baseline's statuses, which the agent does not wait for.
	recording sync.WaitGroup
}

// Run runs an attempt of a wave: with a Number of 0, the one that is under way. If ctx ends, the work is saved and
// the attempt handed back. A *change.Refusal means that the attempt is over or another's.
//
// For an attempt that this folder had claimed when its worker died, Run goes on, or if it is over, cleans up.
func (h *Host) Run(ctx context.Context, v *view.View, id ID) (Result, error) {
	a := &attempt{host: h, view: v, folder: h.Home.Of(v.Repo), id: id, clone: h.clone(v)}
	lock, err := tryLock(a.folder.lock(id))
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = lock.Unlock() }() // it ends with the process at the latest
	result, err := a.run(ctx)
	if _, refused := errors.AsType[*change.Refusal](err); err == nil || refused {
		err = errors.Join(err, workspace.RemoveAll(a.folder.root(a.id)))
		_ = a.clone.Forget(ctx, contract.Branch(id.Issue)) // it only saves space
		a.folder.dropOld(time.Now())
	}
	return result, err
}

func (a *attempt) run(ctx context.Context) (Result, error) {
	err := a.find(ctx)
	if err != nil {
		return Result{}, err
	}
	// Once it is claimed, an attempt must be ended, so what follows outlasts ctx.
	steady, release := outlast(ctx, shutdownGrace)
	defer release()
	var fetching sync.WaitGroup
	defer fetching.Wait()
	early, cancel := context.WithCancel(ctx)
	defer cancel()
	fetching.Go(func() { _ = a.host.Warm(early, a.view) }) // beside the claim; the attempt's own fetch reports a failure
	err = a.claim(steady)
	if err != nil {
		return Result{}, err
	}
	a.log, err = openLog(a.folder.log(a.id), a.host.Echo, a.speaker.Secrets)
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = a.log.close() }() // a full disk has failed the attempt by now
	a.monitor = a.startMonitor(ctx)
	defer a.monitor.over()

	if a.state.Ending == nil {
		ending := a.work(steady)
		if steady.Err() != nil {
			return Result{}, fmt.Errorf("wave %d could not be handed back in time: its work stays in %s for the next start",
				a.id.Issue, a.tree.Dir)
		}
		a.state.Ending = &ending
		_ = a.save() // without it, a restart does the last step again
	}
	a.recording.Wait()
	a.monitor.stop()
	ending := *a.state.Ending
	ending.Usage = a.state.Used
	result := a.result(ending)
	a.log.step(result.Text + "\n" + result.Notes)
	return result, a.retry(steady, func() error { return forge.Ignore(a.speaker.Say(steady, ending), forge.ErrNotFound) })
}

// shutdownGrace is how long a worker that is shut down goes on trying to push the work and to say so.
const shutdownGrace = time.Minute

// outlast returns a context that ends some time after another.
func outlast(ctx context.Context, by time.Duration) (context.Context, func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(by, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

// find reads the attempt's terms, and what has been said on it.
func (a *attempt) find(ctx context.Context) (err error) {
	a.entry, err = a.host.Ledger(a.view).Find(ctx, a.id.Issue)
	switch {
	case err != nil:
		return err
	case !a.entry.Exists():
		return change.Refuse("Issue %d has no wave. Start one with `/dispatch` on the issue.", a.id.Issue)
	case a.entry.Contract == nil:
		return a.entry.Fault
	}
	c := a.entry.Contract
	terms := c.Wave().Attempt(a.id.Number)
	if a.id.Number == 0 {
		terms = c.Wave().Running()
	}
	switch {
	case terms == nil && a.id.Number == 0:
		return change.Refuse("Wave %d is %s, and has no attempt under way. `landfall wave show %[1]d` says what it waits for.",
			a.id.Issue, c.Phase)
	case terms == nil:
		return change.Refuse("Wave %d has no attempt %d. Pass on the number that the workflow was given.", a.id.Issue, a.id.Number)
	case !terms.Dispatched():
		return change.Refuse("Attempt %d of wave %d is %s's, and has no route with an agent. "+
			"Use the step-by-step commands, such as `landfall wave finish`.",
			terms.Number, a.id.Issue, terms.Builder())
	}
	a.terms, a.id.Number = *terms, terms.Number
	a.route, _ = decide.Route(a.view.Config.Waves, terms.Route)
	a.state = loadState(a.folder.state(a.id), terms.Started)
	a.tree = a.clone.Worktree(a.folder.root(a.id), &a.state.Tree)
	a.speaker = &worker.Speaker{
		View: a.view, Apply: a.host.applier(), Issue: a.id.Issue, Attempt: a.terms, Run: a.host.run(), Secrets: a.host.hidden(),
	}
	return a.speaker.Read(ctx)
}

// claim takes the attempt, or finds that this worker holds it already.
func (a *attempt) claim(ctx context.Context) error {
	over := change.Refuse("Attempt %d of wave %d is over, and the wave is %s. Nothing was changed.",
		a.id.Number, a.id.Issue, a.entry.Contract.Phase)
	if last := a.entry.Contract.Wave().LastNumber(); last > a.id.Number {
		over = change.Refuse("Attempt %d of wave %d has been superseded by attempt %d. Nothing was changed.", a.id.Number, a.id.Issue, last)
	}
	if a.speaker.Report.End != nil || a.terms.Outcome != "" && a.speaker.Report.Claim == nil {
		return over
	}
	// The folder comes first, so that a restart finds every attempt that may have been claimed.
	err := os.MkdirAll(a.file(""), 0o700)
	if err == nil {
		err = a.retry(ctx, func() error { return a.speaker.Claim(ctx, a.state.Used) })
	}
	if err != nil {
		return err
	}
	own, err := a.speaker.Holds(ctx)
	switch {
	case err != nil:
		return err
	case a.speaker.Report.Claim == nil:
		return fmt.Errorf("the claim on wave %d does not show, or does not count: the worker's account needs write access", a.id.Issue)
	case !own:
		return worker.Taken(a.id.Issue, a.speaker.Report.Claim)
	}
	// A turn that was killed has spent what its last heartbeat says.
	a.state.Used.Spend = a.state.Used.Spend.Plus(a.speaker.Report.Spend.Beyond(a.state.Used.Spend))
	return nil
}

// work does all but say the ending. Whatever goes wrong, it has one.
func (a *attempt) work(ctx context.Context) workerlog.Entry {
	task := a.build
	switch {
	case len(a.terms.Cars()) > 0:
		task = a.train
	case a.terms.Task == contract.Prove:
		task = a.prove
	case a.terms.Task == contract.Plan:
		task = a.plan
	}
	var ending workerlog.Entry
	var err error
	a.env, err = workspace.Env(ctx, a.folder.root(a.id), a.host.Env, a.host.Secrets)
	if err == nil {
		ending, err = task(ctx)
	}
	switch {
	case err == nil:
		return ending
	case a.monitor.work.Err() != nil:
		return a.interrupted()
	}
	return workerlog.Entry{Kind: workerlog.Fail, Notes: "The worker could not go on: " + err.Error()}
}

func (a *attempt) save() error { return a.state.save(a.folder.state(a.id)) }

func (a *attempt) redact(text string) string { return redact.Text(text, a.speaker.Secrets...) }

// retry repeats a request to the forge until it works, is refused for good, or ctx ends.
func (a *attempt) retry(ctx context.Context, try func() error) error {
	const longestPause = 30 * time.Second
	began := time.Now()
	for pause := time.Second; ; pause = min(2*pause, longestPause) {
		err := try()
		if err == nil || ctx.Err() != nil || time.Since(began) > a.retryLimit(err) {
			return err
		}
		a.host.Logger.WarnContext(ctx, "the forge is tried again", "repo", a.view.Repo.Name().String(), "wave", a.id.Issue, "error", err)
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

func (a *attempt) retryLimit(err error) time.Duration {
	switch {
	case errors.Is(err, workspace.ErrMoved), errors.Is(err, errCalledOff):
		return 0
	case errors.Is(err, workspace.ErrRejected): // a busy forge's hook fails now and then
		return 2 * time.Second
	case forge.Passing(err), errors.Is(err, workspace.ErrUnreachable):
		return a.view.Config.Waves.MaxDuration
	}
	return 30 * time.Second
}

func (a *attempt) result(ending workerlog.Entry) Result {
	return Result{
		Issue: a.id.Issue, Attempt: a.id.Number, Task: a.terms.Task, Ending: ending.Kind,
		Text:  fmt.Sprintf("Attempt %d of wave %d %s.", a.id.Number, a.id.Issue, endingText(ending)),
		Notes: a.redact(ending.Notes), Head: a.state.Pushed, Spend: ending.Spend, Log: a.folder.log(a.id),
		NotInstalled: a.notInstalled, NotInCheckout: a.notInCheckout,
	}
}

func endingText(ending workerlog.Entry) string {
	switch ending.Kind {
	case workerlog.Finish:
		return "has finished"
	case workerlog.NoCapacity:
		return "has met a limit, and its pool rests"
	case workerlog.RedBaseline:
		return "found the base failing its proofs"
	case workerlog.Ask:
		return "needs an answer"
	case workerlog.OverBudget:
		return "has used up the wave's budget"
	case workerlog.Unusable:
		return "cannot start its agent"
	case workerlog.HandBack:
		return "has stopped"
	}
	return "has failed"
}
