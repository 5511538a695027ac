package bot

import (
	"context"
	"slices"

	"landfall/convergence"
	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/slash"
	"landfall/internal/view"
	"landfall/waves"
)

func waveRules() []rule {
	wakes := []forge.EventKind{forge.EventPush, forge.EventIssue, forge.EventComment, forge.EventPull, forge.EventStatus, forge.EventRun}
	return []rule{{name: "waves", wakes: wakes, run: func(ctx context.Context, p *pass) error {
		runs := &sharedRuns{Repo: p.Repo}
		p.Repo = runs
		outcome, err := p.waves.Pass(ctx, p.View, p.apply, slices.Concat(p.events, p.workerNews)...)
		runs.current = len(p.apply.Applied()) == 0
		p.baselines, p.outcome.Warnings = outcome.Baselines, append(p.outcome.Warnings, outcome.Warnings...)
		return err
	}}}
}

// reopenReverted leaves it to convergence, which has the one policy for reopening.
func reopenReverted(ctx context.Context, v *view.View, apply *change.Applier, r waves.Revert) error {
	return convergence.ReopenReverted(ctx, v, apply, convergence.RevertedWork{
		Issue: r.Issue, Revert: r.Commit, Arrived: r.Arrived, Landed: r.Landed, Announced: "report",
	})
}

func waveCommands() commandTable {
	var table commandTable
	for _, spec := range waves.Commands() {
		table = append(table, command{
			name: spec.Name, usage: spec.Usage, help: spec.Help, open: spec.Open, takesText: spec.TakesText, ofWaves: true,
		})
	}
	return table
}

// waveOrder is a request's command of an index. On a wave's pull request it goes to that wave.
// alone says that no command before it has had a reply.
func waveOrder(req request, begun *begun, i int, alone bool) (waves.Order, error) {
	c, line := req.comment, req.lines[i]
	if begun.wave == 0 {
		return waves.Order{}, change.Refuse("`/%s` was not run: this pull request is not a wave's own. Give it on the wave's issue.", line.Name)
	}
	parsed, err := waves.ReadCommand(line)
	order := waves.Order{Issue: begun.wave, Command: parsed, By: c.Author.Login, ID: slash.ID(c.ID, i), Before: c.ID, At: c.Created}
	if alone && i == len(req.lines)-1 {
		order.Answers = c.ID
	}
	return order, err
}
