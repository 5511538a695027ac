package bot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/convergence"
	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/view"
	"landfall/internal/voice"
)

// converger remembers each branch's last handled head, which stands in for a cursor that cannot be written.
type converger struct{ heads map[string]string }

func convergeRules() []rule {
	c := &converger{heads: map[string]string{}}
	// Gitea delivers the close of an issue before the push that caused it, and only the push says where it began.
	return []rule{{name: "converge", wakes: []forge.EventKind{forge.EventPush, forge.EventPull}, inputs: c.inputs, run: c.run}}
}

// readPushed reads a push that begins at the default branch's cursor. Doing so beside the read of the
// config shortens the way to its closed issue.
func readPushed(ctx context.Context, v *view.View, events []forge.Event) {
	cursor := v.Refs.Targets[convergence.CursorRef(v.Refs.Default)]
	if cursor != "" && slices.ContainsFunc(events, func(e forge.Event) bool {
		return e.Kind == forge.EventPush && e.Ref == v.Refs.Default && e.Before == cursor
	}) {
		v.ReadAhead(ctx, cursor, v.Head())
	}
}

func (c *converger) inputs(p *pass) string {
	var b strings.Builder
	fmt.Fprintln(&b, p.events, p.Refs.Under("refs/landfall/converged/"))
	for _, branch := range p.Watched() {
		fmt.Fprintln(&b, branch, p.Refs.Branch(branch), p.Refs.Targets[convergence.CursorRef(branch)])
	}
	return b.String()
}

func (c *converger) run(ctx context.Context, p *pass) error {
	var known []forge.Event
	heads := map[string]string{}
	for _, branch := range p.Watched() {
		heads[branch] = p.Refs.Branch(branch)
		if last := c.heads[branch]; last != "" && p.Refs.Targets[convergence.CursorRef(branch)] == "" {
			known = append(known, forge.Event{Kind: forge.EventPush, Ref: branch, Before: last, SHA: heads[branch]})
		}
	}
	name := p.Repo.Name()
	result, err := convergence.Run(ctx, p.View, p.apply, convergence.Options{Events: slices.Concat(known, p.events)})
	if p.Repo.Name() != name {
		p.outcome.Renamed = p.Repo.Name()
	}
	p.outcome.Converged = result
	p.outcome.Warnings = append(p.outcome.Warnings, result.Warnings...)
	for _, note := range result.Notes {
		p.log.DebugContext(ctx, note)
	}
	if err == nil && !p.opts.DryRun {
		c.heads = heads
	}
	return err
}

func convergeCommands() []command {
	return []command{{
		name: "converge", help: "Handle now the commits that have landed and are not handled yet.", onPulls: true,
		run: func(ctx context.Context, p *pass, c call) (string, error) {
			if len(c.args) > 0 {
				return "", change.Refuse("`/converge` takes no arguments. For a range, run `landfall converge --from SHA` at a terminal.")
			}
			result, err := convergence.Run(ctx, p.View, p.apply, convergence.Options{Events: []forge.Event{{Kind: forge.EventTick}}})
			if err != nil {
				return "", err
			}
			result.Notes = nil // they hold branch names, unquoted
			lines := result.Lines(false, voice.Subject)
			if more := len(lines) - 100; more > 0 {
				lines = append(lines[:100], fmt.Sprintf("and %d more", more))
			}
			return fmt.Sprintf("Converged %s.\n\n- %s", markdown.Codes(p.Watched()), strings.Join(lines, "\n- ")), nil
		},
	}}
}
