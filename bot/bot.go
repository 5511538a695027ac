// Package bot composes the rules. A webhook, a CI step, a timer and a terminal all come through Handle.
package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"landfall/convergence"
	"landfall/internal/change"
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
// one repository's passes run one at a time. What it remembers between passes only saves requests.
type Bot struct {
	reader *view.Reader
	waves  *waves.Engine
	opts   Options

	mu    sync.Mutex
	repos map[string]*repoRules
}

// repoRules is one repository's rules, with whatever they remember.
type repoRules struct {
	mu    sync.Mutex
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
	engine := waves.New(waves.Options{Logger: opts.Logger, Now: opts.Now, Secrets: opts.Secrets, SnapshotURL: opts.SnapshotURL})
	return &Bot{reader: view.NewReader(client), waves: engine, opts: opts, repos: map[string]*repoRules{}}
}

// Outcome is what one pass did.
type Outcome struct {
	// Changes were made, or in a dry run would have been.
	Changes []change.Change `json:"changes"`
	// Converged is the part of them that landed commits caused.
	Converged convergence.Result `json:"-"`
	// Again, if not zero, asks for the pass's run events and tick to be handled again after this long.
	Again time.Duration `json:"-"`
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
	r.mu.Lock()
	defer r.mu.Unlock()

	v, err := b.reader.OpenWhile(ctx, repo, func(v *view.View) { readPushed(ctx, v, events) })
	if err != nil {
		return Outcome{}, err
	}
	if len(b.opts.Branches) > 0 {
		v.Config.Converge.Branches = b.opts.Branches
	}
	log := b.opts.Logger.With("repo", repo.String())
	p := &pass{View: v, events: events, opts: b.opts, waves: b.waves, log: log, apply: change.NewApplier(b.opts.DryRun, log)}
	p.outcome.Converged = convergence.Result{Closed: []int{}, Reopened: []int{}, Referenced: []int{}, Skipped: []convergence.Skip{}}
	var failures []error
	for _, rule := range r.rules {
		if err := r.run(ctx, rule, p); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", rule.name, err))
		}
	}
	p.outcome.Changes = p.apply.Applied()
	return p.outcome, errors.Join(failures...)
}

func (b *Bot) rulesOf(repo forge.RepoName) *repoRules {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.repos[repo.Key()] == nil {
		b.repos[repo.Key()] = &repoRules{rules: newRules(b.opts), settled: map[string]string{}}
	}
	return b.repos[repo.Key()]
}

func (r *repoRules) run(ctx context.Context, rule rule, p *pass) error {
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
	err := rule.run(ctx, p)
	if err == nil {
		r.settled[rule.name] = inputs
	}
	return err
}
