package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"landfall/waves/internal/agent"
	"landfall/waves/internal/agent/adapters"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/proof"
	"landfall/waves/internal/worker"
	"landfall/waves/internal/workerlog"
	"landfall/waves/internal/workspace"
)

// builder gives the agent its turns, until the work is good or the rounds are used up.
type builder struct {
	*attempt
	agent agent.Agent
	brief worker.Brief
	// proved holds the last results, which are recorded if their commit is the one that is pushed.
	proved []proof.Result
	// fault is what was wrong with the last turn's work, or nil.
	fault *workerlog.Entry
}

func (a *attempt) build(ctx context.Context) (workerlog.Entry, error) {
	b := &builder{attempt: a}
	for {
		ending, err := b.rounds(ctx)
		if a.monitor.work.Err() != nil && err != nil {
			ending, err = a.interrupted(), nil
		}
		if a.monitor.calledOff() {
			return workerlog.Entry{Kind: workerlog.HandBack}, nil
		}
		if !a.state.Ready {
			return ending, err
		}
		again, saveErr := b.saveWork(ctx, &ending)
		if saveErr != nil {
			saveErr = errors.Join(saveErr, a.keepUnpushed(ctx))
		}
		if saveErr != nil && ending.Kind != workerlog.Finish && err == nil { // why it ended still holds
			ending.Notes = paragraphs(ending.Notes, "The attempt's work could not be pushed: "+saveErr.Error())
			return ending, nil
		}
		if !again {
			return ending, errors.Join(err, saveErr)
		}
	}
}

// keepUnpushed saves what could not be pushed beyond the attempt's end. Its error says where, or why not.
func (a *attempt) keepUnpushed(ctx context.Context) error {
	if a.tree.Head == a.state.Pushed || a.tree.Head == a.tree.Base.Head {
		return nil
	}
	branch := "unpushed/" + a.id.name()
	err := a.clone.Keep(ctx, branch, a.tree.Head)
	if err != nil {
		return err
	}
	return fmt.Errorf("the work is kept on the branch %s of clone.git, in the worker's folder", branch)
}

// saveWork commits and pushes what is within the scope. It reports whether finished work has met
// somebody else's, and has failed its proofs with it.
func (b *builder) saveWork(ctx context.Context, ending *workerlog.Entry) (again bool, err error) {
	if ending.Kind != workerlog.Finish {
		work, err := b.tree.Inspect(ctx, b.outside)
		if err == nil {
			err = b.commit(ctx, work)
		}
		if err != nil {
			return false, err
		}
	}
	for {
		err = b.deliver(ctx, b.proved)
		if !errors.Is(err, workspace.ErrMoved) {
			return false, err
		}
		err = b.mergeOthersPush(ctx)
		if err != nil {
			return false, err
		}
		if ending.Kind == workerlog.Finish {
			failure, err := b.runAllProofs(ctx)
			if failure != nil || err != nil {
				b.fault = failure
				return err == nil, err
			}
		}
	}
}

func (b *builder) outside(paths []string) []string {
	verdict := guard.Judge(b.view.Config, paths, b.entry.Contract)
	return slices.Concat(verdict.Outside, verdict.Protected)
}

func (b *builder) commit(ctx context.Context, work workspace.Work) error {
	err := b.tree.Commit(ctx, work, subject(b.redact(cmp.Or(b.state.Title, b.entry.Contract.Wave().Title))))
	return errors.Join(err, b.save())
}

// start gets all ready for the first turn. It returns an ending if there is to be none.
func (b *builder) start(ctx context.Context) (*workerlog.Entry, error) {
	if b.state.Ready && b.state.Proving { // the worker was killed
		err := b.tidy(ctx)
		if err != nil {
			return nil, err
		}
	}
	if b.monitor.work.Err() != nil {
		return new(b.interrupted()), nil //nolint:nilerr // an interruption is an ending, and no fault
	}
	if b.route.Agent == "" {
		return &workerlog.Entry{Kind: workerlog.Unusable, Notes: "The route has no agent: add one to it, as in `agent: claude`."}, nil
	}
	err := CheckAgent(ctx, b.route, "", b.env)
	installed := err == nil
	if !installed && b.view.Config.Waves.Setup == "" { // setup may install it
		return b.unusable(err, installed), nil
	}
	if !b.state.Ready {
		b.state.Evidence = ""
		ending, err := b.prepare(ctx)
		if ending != nil || err != nil {
			return ending, err
		}
		b.state.Ready = true
	}
	err = errors.Join(b.save(), b.writeBrief())
	if err != nil {
		return nil, err
	}
	spec := specOf(b.route, b.tree.Dir, b.agentEnv())
	spec.ResultFile, spec.Log = b.file("result.json"), b.monitor
	b.agent, err = adapters.New(spec)
	if err == nil {
		err = b.agent.Check(ctx)
	}
	if err != nil {
		return b.unusable(err, installed), nil
	}
	return nil, nil
}

func (b *builder) unusable(cause error, installed bool) *workerlog.Entry {
	b.notInstalled, b.notInCheckout = !installed, installed
	return &workerlog.Entry{Kind: workerlog.Unusable, Notes: cause.Error()}
}

// file is one of those that the agent is told of. They have a folder of their own, which a sandbox can open to it.
func (a *attempt) file(name string) string { return filepath.Join(a.folder.root(a.id), "files", name) }

func (b *builder) writeBrief() error {
	err := b.retry(b.monitor.work, func() (err error) {
		b.brief, err = worker.BriefOf(b.monitor.work, b.view, b.entry)
		return err
	})
	if err != nil {
		return err
	}
	return os.WriteFile(b.file("contract.json"), b.brief.Contract, 0o600)
}

func (b *builder) agentEnv() []string {
	return slices.Concat(b.env, []string{
		"WAVE_TASK=" + string(b.terms.Task), "WAVE_BRIEF=" + b.file("brief.md"), "WAVE_CONTRACT=" + b.file("contract.json"),
	})
}

func (b *builder) rounds(ctx context.Context) (workerlog.Entry, error) {
	if b.agent == nil {
		ending, err := b.start(ctx)
		if ending != nil || err != nil {
			return *cmp.Or(ending, &workerlog.Entry{}), err
		}
		if b.state.Unchecked { // the worker was killed after a turn, which is not paid for twice
			b.fault, err = b.check(ctx, agent.Outcome{})
			if b.fault == nil || err != nil {
				return b.finished(), err
			}
		}
	}
	for {
		if b.fault != nil {
			b.state.Evidence = b.fault.Notes
		}
		if b.state.Turns >= b.view.Config.Waves.Rounds && b.fault != nil {
			b.fault.Kind = workerlog.Fail
			return *b.fault, nil
		}
		budgets, err := b.budgets(b.monitor.work)
		if ending, spent := budgets.spent(); spent || err != nil {
			return ending, err
		}
		outcome, err := b.turn(budgets.usdLeft())
		if err != nil {
			return workerlog.Entry{}, err
		}
		if ending, ends := b.endingOf(outcome, budgets); ends {
			return ending, nil
		}
		b.state.Unchecked = !b.plans() && outcome.ResultErr == nil // neither a plan nor a broken result is saved
		b.fault, err = b.check(ctx, outcome)
		if b.fault == nil || err != nil {
			return b.finished(), err
		}
	}
}

func (b *builder) finished() workerlog.Entry {
	return workerlog.Entry{Kind: workerlog.Finish, Notes: b.state.Summary}
}

func (b *builder) turn(usdLeft float64) (agent.Outcome, error) {
	b.monitor.step("%s, turn %d of %d", b.route.Agent, b.state.Turns+1, b.view.Config.Waves.Rounds)
	turn := agent.Turn{Prompt: b.brief.Prompt, Session: b.state.Session, USDLeft: usdLeft}
	if b.state.Evidence != "" {
		turn.FollowUp = followUp(b.state.Evidence, b.state.Turns)
		if b.plans() {
			turn.FollowUp = planFollowUp(b.state.Evidence)
		}
		turn.Prompt += "\n" + turn.FollowUp
	}
	b.state.Unchecked = false
	err := errors.Join(b.save(), os.WriteFile(b.file("brief.md"), []byte(turn.Prompt), 0o600))
	if err != nil {
		return agent.Outcome{}, err
	}
	live := b.state.Used
	outcome := b.agent.Run(b.monitor.work, turn, func(event agent.Event) {
		live = plus(workerlog.Usage{Spend: b.state.Used.Spend, Windows: live.Windows}, event.Usage, event.Windows)
		b.monitor.report(event.Progress, live)
	})
	s := &b.state
	s.Turns++
	s.Used, s.Session = plus(s.Used, outcome.Usage, outcome.Windows), outcome.Session
	s.Title = cmp.Or(outcome.Result.Title, s.Title)
	s.Summary = cmp.Or(outcome.Result.Summary, s.Summary)
	if b.agent.Traits().Resumes { // a command's last output is no summary
		s.Summary = cmp.Or(s.Summary, outcome.Text)
	}
	b.monitor.report("", s.Used)
	return outcome, b.save()
}

// check commits a turn's work and proves it. It returns the evidence of what is wrong, or nil.
func (b *builder) check(ctx context.Context, outcome agent.Outcome) (*workerlog.Entry, error) {
	if b.plans() {
		return b.checkPlan(outcome)
	}
	b.monitor.step("checking the work")
	work, err := b.tree.Inspect(ctx, b.outside)
	if err != nil {
		return nil, err
	}
	b.state.Changed = b.state.Changed || work.Changed
	turn := turnFacts{
		work: work, base: b.tree.Base.Name, resultErr: outcome.ResultErr, last: b.state.Turns >= b.view.Config.Waves.Rounds,
		ignoresCorrection: !b.state.Changed && b.state.Turns == 1 && mustChange(b.entry.Contract.Wave()),
	}
	if fault := turn.fault(); fault != nil {
		return fault, nil
	}
	err = b.commit(ctx, work)
	if err != nil {
		return nil, err
	}
	if b.state.NeedsSetup {
		failure, err := b.setup(ctx)
		if failure != "" || err != nil {
			return &workerlog.Entry{Notes: failure}, err
		}
		b.state.NeedsSetup = false
	}
	return b.runAllProofs(ctx)
}

func (b *builder) runAllProofs(ctx context.Context) (*workerlog.Entry, error) {
	b.monitor.step("proving")
	b.proved = nil
	results, err := b.runProofs(ctx)
	if err != nil {
		return nil, err
	}
	b.proved = results
	failure := worker.Failures(results)
	if len(failure.Proofs) == 0 {
		return nil, nil
	}
	return &failure, nil
}
