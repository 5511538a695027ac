package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/workerlog"
)

// Why the work is stopped, if it is not a shutdown.
var (
	errCalledOff = errors.New("the attempt was called off")
	errTimedOut  = errors.New("the bot has timed the attempt out")
)

// overdue is a time limit that the worker has seen pass.
type overdue string

func (o overdue) Error() string { return string(o) }

// monitor runs beside an attempt. It watches the ledger and the clock, and says that the attempt is alive.
type monitor struct {
	// work ends when the agent, setup or a proof must stop. Its cause says why.
	work context.Context
	halt context.CancelCauseFunc
	// stop ends the heartbeats, so that none follows the ending.
	stop func()

	attempt *attempt
	idle    *time.Timer
	// off is also set where something else has stopped the work first.
	off atomic.Bool

	mu   sync.Mutex
	now  Progress
	used workerlog.Usage
}

func (a *attempt) startMonitor(ctx context.Context) *monitor {
	limits := a.view.Config.Waves
	m := &monitor{attempt: a, used: a.state.Used}
	m.work, m.halt = context.WithCancelCause(ctx)
	// The claim's time is the forge's.
	began := time.Now().Add(min(0, a.speaker.Report.Claim.Comment.Created.Sub(a.view.Refs.At)))
	m.now = Progress{Repo: a.view.Repo.Name().String(), Issue: a.id.Issue, Attempt: a.id.Number, Route: a.route.Name, Began: began}
	m.check(a.entry.Contract)

	// It stops a little before the bot would, so that the work is pushed before the next attempt starts.
	margin := min(limits.MaxDuration/20, 30*time.Second)
	deadline := time.AfterFunc(limits.MaxDuration-margin-time.Since(began), func() {
		m.halt(overdue(fmt.Sprintf("The attempt ran out of time: max_duration is %s.", limits.MaxDuration)))
	})
	m.idle = time.AfterFunc(limits.IdleTimeout, func() {
		m.halt(overdue(fmt.Sprintf("There was no sign of life for %s, which is the idle_timeout.", limits.IdleTimeout)))
	})
	beatEvery := time.Minute
	if a.terms.Task == contract.Prove { // each of its beats is another status
		beatEvery = 10 * time.Minute
	}
	beside, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { every(beside, min(a.host.Poll, LongestWatch), func() { m.watch(beside) }) })
	// A heartbeat is never cut off, or it might arrive after the ending.
	running.Go(func() {
		every(beside, max(min(beatEvery, limits.IdleTimeout/3), time.Second), func() { m.beat(context.WithoutCancel(ctx)) })
	})
	m.stop = func() {
		cancel()
		deadline.Stop()
		running.Wait()
	}
	return m
}

func every(ctx context.Context, pause time.Duration, do func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
			do()
		}
	}
}

// watch stops the work only on the ledger's word. A forge that does not answer says nothing.
func (m *monitor) watch(ctx context.Context) {
	a := m.attempt
	v, err := a.host.Reader.Open(ctx, a.view.Repo.Name())
	if errors.Is(err, forge.ErrUnauthorized) && a.host.RunID > 0 { // a job's token ends when its run is cancelled
		m.callOff()
	}
	if err != nil {
		return
	}
	entry, err := a.host.Ledger(v).Find(ctx, a.id.Issue)
	if err != nil || entry.Contract == nil {
		return
	}
	m.check(entry.Contract)
	// The work of an attempt that has timed out is wanted only until the next one has begun.
	if next := entry.Contract.Wave().Last(); next != nil && next.Number > a.id.Number {
		report, err := workerlog.Read(ctx, v, a.id.Issue, *next)
		if next.Outcome != "" || err != nil || report.Claim != nil {
			m.callOff()
		}
	}
}

func (m *monitor) check(c *contract.Contract) {
	switch terms := c.Wave().Attempt(m.attempt.id.Number); {
	case terms == nil, c.Phase.Finished():
		m.callOff()
	case terms.Outcome == contract.Failed:
		m.halt(errTimedOut)
	case terms.Outcome != "":
		m.callOff()
	}
}

func (m *monitor) beat(ctx context.Context) {
	m.mu.Lock()
	used, line := m.used, strings.TrimSuffix(m.now.Step+": "+m.now.Line, ": ")
	m.mu.Unlock()
	speaker := m.attempt.speaker
	var err error
	if speaker.Report.Claim != nil {
		err = speaker.Beat(ctx, used, line)
	}
	if speaker.Report.Claim == nil || errors.Is(err, forge.ErrNotFound) { // somebody has deleted the claim
		speaker.Report.Claim = nil
		err = speaker.Claim(ctx, used)
		if claim := speaker.Report.Claim; claim != nil && claim.Run != speaker.Run {
			m.callOff()
		}
	}
	if err != nil {
		m.attempt.host.Logger.WarnContext(ctx, "a heartbeat failed", "repo", m.now.Repo, "wave", m.now.Issue, "error", err)
	}
}

// Write takes what the agent, setup or a proof prints.
func (m *monitor) Write(printed []byte) (int, error) {
	m.alive()
	return m.attempt.log.Write(printed)
}

func (m *monitor) alive() { m.idle.Reset(m.attempt.view.Config.Waves.IdleTimeout) }

// step says what the attempt turns to.
func (m *monitor) step(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	m.attempt.log.step(text)
	m.update(func() { m.now.Step, m.now.Line = text, "" })
}

// report takes the agent's line, which may be "", and all that the attempt has used.
func (m *monitor) report(line string, used workerlog.Usage) {
	line = m.attempt.redact(line)
	m.attempt.host.noteSpend(m.attempt, used.Spend)
	m.update(func() { m.now.Line, m.now.Spend, m.used = cmp.Or(line, m.now.Line), used.Spend, used })
}

func (m *monitor) over() {
	m.stop()
	m.update(func() { m.now.Over = true })
	m.idle.Stop()
	m.halt(nil)
	m.attempt.host.noteSpend(m.attempt, contract.Spend{})
}

func (m *monitor) update(change func()) {
	m.alive()
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	if show := m.attempt.host.Show; show != nil {
		show(m.now)
	}
}

// calledOff reports whether the work is no longer wanted, and so must not be pushed.
func (m *monitor) calledOff() bool { return m.off.Load() }

func (m *monitor) callOff() {
	m.off.Store(true)
	m.halt(errCalledOff)
}

// interrupted is the ending of work that was stopped.
func (a *attempt) interrupted() workerlog.Entry {
	cause := context.Cause(a.monitor.work)
	if limit, passed := errors.AsType[overdue](cause); passed {
		return workerlog.Entry{Kind: workerlog.Fail, Notes: string(limit)}
	}
	if errors.Is(cause, errCalledOff) || errors.Is(cause, errTimedOut) {
		return workerlog.Entry{Kind: workerlog.HandBack}
	}
	return workerlog.Entry{Kind: workerlog.HandBack, Notes: "The worker was shut down."}
}
