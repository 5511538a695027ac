// Package bot composes the rules. A webhook, a CI step, a timer and a terminal all come through Handle.
package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"landfall/convergence"
	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves"
)

// Options configures a Bot. The zero value is ready to use.
type Options struct {
	// Logger defaults to one that discards.
	Logger *slog.Logger
	// DryRun decides everything and writes nothing.
	DryRun bool
	// Now defaults to time.Now.
	Now func() time.Time
	// Secrets are removed from whatever the bot quotes.
	Secrets []string
	// SnapshotURL is where the routes' availability is read. It is optional.
	SnapshotURL string
	// Branches, if set, replaces converge.branches of every repository's config.
	Branches []string
	// Gather lets a pass hold back the repeats of a failure, so that a burst is one write. The caller
	// must then honour Outcome.Again.
	Gather bool
}

// Bot keeps the repositories of one forge true to what has landed. It is safe for concurrent use:
// one repository's passes run one at a time, but for HandlePushes. What it remembers between passes only saves requests.
type Bot struct {
	reader *view.Reader
	waves  *waves.Engine
	opts   Options

	mu    sync.Mutex
	repos map[string]*repoRules
}

// repoRules is one repository's rules, with whatever they remember.
type repoRules struct {
	// closing is locked only while its own rules run, and later through a whole pass.
	closing, later ruleSet
}

// ruleSet is rules that run one after another, under one lock.
type ruleSet struct {
	sync.Mutex
	rules []rule
	// settled holds each rule's inputs at its last run without an error.
	settled map[string]string
}

// New makes no request.
func New(client forge.Client, opts Options) *Bot {
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	engine := waves.New(waves.Options{
		Logger: opts.Logger, Now: opts.Now, Secrets: opts.Secrets, SnapshotURL: opts.SnapshotURL, Reopen: reopenReverted,
	})
	return &Bot{reader: view.NewReader(client), waves: engine, opts: opts, repos: map[string]*repoRules{}}
}

// Outcome is what one pass did.
type Outcome struct {
	// Changes were made, or in a dry run would have been.
	Changes []change.Change `json:"changes"`
	// Ledger is the head of the waves' ledger after the pass, or "".
	Ledger string `json:"-"`
	// Converged is the part of them that landed commits caused.
	Converged convergence.Result `json:"-"`
	// Again, if not zero, asks for the pass's run events and tick to be handled again after this long.
	Again time.Duration `json:"-"`
	// Renamed is the repository's present name, if the pass has found that it is another.
	Renamed forge.RepoName `json:"-"`
	// Warnings are for the operator: things that did not stop the pass.
	Warnings []string `json:"warnings,omitempty"`
}

// Handle runs the rules that the events wake, each once however many events there are. With no
// events it runs them all. A rule that fails stops no other, and the Outcome is valid beside an
// error. Handling the same events again is always safe.
func (b *Bot) Handle(ctx context.Context, repo forge.RepoName, events ...forge.Event) (Outcome, error) {
	if len(events) == 0 {
		events = []forge.Event{{Kind: forge.EventTick}}
	}
	r := b.rulesOf(repo)
	r.later.Lock()
	defer r.later.Unlock()
	p, closingErr := b.close(ctx, repo, events, func(*pass) bool { return true })
	if p == nil {
		return Outcome{}, closingErr
	}
	p.apply.YieldTo(&r.closing)
	err := r.later.runAll(ctx, p)
	p.outcome.Changes, p.outcome.Ledger = p.apply.Applied(), p.Refs.Branch(config.LedgerBranch)
	return p.outcome, errors.Join(closingErr, err)
}

// HandlePushes closes what some pushes fix, at once, while a Handle of the same repository may be busy
// with its waves. The pushes must still be given to Handle afterwards.
func (b *Bot) HandlePushes(ctx context.Context, repo forge.RepoName, pushes ...forge.Event) (Outcome, error) {
	// A branch with no cursor starts at the earliest push, which may be among the deliveries that wait.
	hasCursors := func(p *pass) bool {
		return !slices.ContainsFunc(p.Watched(), func(branch string) bool { return p.Cursors.At(convergence.CursorRef(branch)) == "" })
	}
	p, err := b.close(ctx, repo, pushes, hasCursors)
	if p == nil {
		return Outcome{}, err
	}
	p.outcome.Changes = p.apply.Applied()
	return p.outcome, err
}

// close opens a pass, and runs the closing rules if they are wanted. The pass is nil if the repository cannot be read.
func (b *Bot) close(ctx context.Context, repo forge.RepoName, events []forge.Event, wanted func(*pass) bool) (*pass, error) {
	rules := &b.rulesOf(repo).closing
	rules.Lock()
	defer rules.Unlock()
	if slices.ContainsFunc(events, func(e forge.Event) bool { return e.Kind != forge.EventTick }) {
		b.reader.Expire()
	}
	v, err := b.reader.OpenWhile(ctx, repo, func(v *view.View) { readPushed(ctx, v, events) })
	if err != nil {
		b.reportNoConfig(ctx, err)
		return nil, err
	}
	if len(b.opts.Branches) > 0 {
		v.Config.Converge.Branches = b.opts.Branches
	}
	log := b.opts.Logger.With("repo", repo.String())
	p := &pass{View: v, events: events, opts: b.opts, waves: b.waves, log: log, apply: change.NewApplier(b.opts.DryRun, log)}
	p.outcome.Converged = convergence.Result{Closed: []int{}, Reopened: []int{}, Referenced: []int{}, Skipped: []convergence.Skip{}}
	if !wanted(p) {
		return p, nil
	}
	return p, rules.runAll(ctx, p)
}

func (r *ruleSet) runAll(ctx context.Context, p *pass) error {
	var failures []error
	for _, rule := range r.rules {
		if err := r.run(ctx, rule, p); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", rule.name, err))
		}
	}
	return errors.Join(failures...)
}

func (b *Bot) rulesOf(repo forge.RepoName) *repoRules {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.repos[repo.Key()] == nil {
		b.repos[repo.Key()] = &repoRules{
			closing: ruleSet{rules: closingRules(), settled: map[string]string{}},
			later:   ruleSet{rules: laterRules(b.opts), settled: map[string]string{}},
		}
	}
	return b.repos[repo.Key()]
}

func (r *ruleSet) run(ctx context.Context, rule rule, p *pass) error {
	if !p.woke(rule.wakes...) {
		return nil
	}
	if rule.inputs == nil {
		return rule.run(ctx, p)
	}
	inputs := rule.inputs(p)
	if last, ok := r.settled[rule.name]; ok && last == inputs {
		return nil
	}
	p.owes = false
	err := rule.run(ctx, p)
	if err == nil && !p.owes {
		r.settled[rule.name] = inputs
	}
	return err
}
