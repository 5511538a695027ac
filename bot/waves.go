package bot

import (
	"context"

	"landfall/internal/forge"
	"landfall/waves"
)

func waveRules(Options) []rule {
	wakes := []forge.EventKind{forge.EventPush, forge.EventIssue, forge.EventComment, forge.EventPull, forge.EventStatus, forge.EventRun}
	return []rule{{name: "waves", wakes: wakes, run: func(ctx context.Context, p *pass) error {
		runs := &sharedRuns{Repo: p.Repo}
		p.Repo = runs
		outcome, err := p.waves.Pass(ctx, p.View, p.apply, p.events...)
		runs.current = len(p.apply.Applied()) == 0
		p.baselines, p.outcome.Warnings = outcome.Baselines, append(p.outcome.Warnings, outcome.Warnings...)
		return err
	}}}
}

func waveCommands(Options) []command {
	table := []command{
		{name: "plan", help: "Show how this issue would be admitted, and write nothing to the ledger."},
		{name: "admit", help: "Mint this issue's contract. On a finished wave, start a new generation."},
		{name: "dispatch", usage: "[route=NAME] [priority=N] [agent=NAME]", help: "Admit if need be, and start the work as soon as that is safe. Adding the label `wave/ready` does the same."},
		{name: "amend", help: "Take the issue's edits into the contract."},
		{name: "status", help: "Say where the wave stands and what it waits for.", open: true},
		{name: "hold", usage: "[cancel]", help: "Keep the wave from starting or merging, or lift that."},
		{name: "retry", usage: "[route=NAME] [priority=N]", help: "Queue the wave again, with all its attempts."},
		{name: "cancel", usage: "[REASON]", help: "End the wave and free its locks."},
		{name: "done", help: "Call the work finished, and move it to review."},
		{name: "attest", usage: "N... [NOTE]", help: "Vouch for the contract's obligations with these numbers."},
	}
	for i, row := range table {
		table[i].run = func(ctx context.Context, p *pass, c call) (string, error) {
			reply, err := p.waves.Do(ctx, p.View, p.apply, waves.Request{
				Command: row.name, Args: c.args, Issue: c.issue.Number, By: c.comment.Author.Login, ID: c.id, Before: c.comment.ID,
			})
			return reply.Text, err
		}
	}
	return append(table, reportCommand())
}
