package bot

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves"
)

// rule is one thing that the bot keeps true.
type rule struct {
	name string
	// wakes lists the events that may give it work. A tick wakes every rule.
	wakes []forge.EventKind
	// inputs, if set, sums up all that the rule depends on, with no request. While that stays the
	// same, the rule is not run again.
	inputs func(p *pass) string
	run    func(ctx context.Context, p *pass) error
}

// closingRules makes the rules on the way from a push to its closed issue, which run first. Each may keep a memory.
func closingRules() []rule {
	return slices.Concat(
		[]rule{{name: "adopt", wakes: []forge.EventKind{forge.EventComment}, run: adoptByComment}, accountRule()},
		configRules(),
		convergeRules(),
	)
}

// laterRules makes the other rules, in the order in which they run.
func laterRules(opts Options) []rule {
	return slices.Concat(
		commandRules(),
		waveRules(),
		tagRules(),
		failureRules(opts),
	)
}

// pass is one look at one repository.
type pass struct {
	*view.View
	events  []forge.Event
	opts    Options
	log     *slog.Logger
	apply   *change.Applier
	waves   *waves.Engine
	outcome Outcome
	// owes is set by a rule that has left work undone with no more than a warning, so that it runs again.
	owes bool
	// begun holds, by comment, the requests that have been acknowledged.
	begun map[int64]*begun
	// workerNews is set by the commands' rule, from its listing of comments.
	workerNews []forge.Event
	// baselines is set by the waves' rule: the last that was heard of each base whose proofs have failed.
	baselines []waves.Baseline
}

// woke reports whether the pass has a tick, or an event of one of these kinds.
func (p *pass) woke(kinds ...forge.EventKind) bool {
	return slices.ContainsFunc(p.events, func(e forge.Event) bool {
		return e.Kind == forge.EventTick || slices.Contains(kinds, e.Kind)
	})
}

func (p *pass) warn(format string, args ...any) {
	p.outcome.Warnings = append(p.outcome.Warnings, fmt.Sprintf(format, args...))
}
