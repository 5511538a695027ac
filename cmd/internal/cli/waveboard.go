package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"landfall/bot"
	"landfall/internal/change"
	"landfall/internal/markdown"
)

func (w *waveRun) boardCommands() []*cobra.Command {
	tick := &cobra.Command{
		Use:   "tick",
		Short: "Make one pass: hear the workers, land what is ready, start what can start",
		Long: "Make one pass, as the server does at catch-up: converge, answer slash commands, hear the workers, time\n" +
			"attempts out, land what is ready and start what can start. With no server, run it on a schedule.",
		Example: "  landfall wave tick\n  landfall wave tick --dry-run",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return w.tick(cmd.Context()) },
	}
	w.DryRunFlag(tick)
	return []*cobra.Command{tick, {
		Use:     "list",
		Short:   "List the open waves, their locks and what each waits for",
		Example: "  landfall wave list\n  landfall wave list --repo 'acme/*' --json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return w.list(cmd.Context()) },
	}, {
		Use:     "show ISSUE",
		Aliases: []string{"status"},
		Short:   "Show where a wave stands, or with --json its contract",
		Example: "  landfall wave show 42\n  landfall wave show 42 --json > contract.json",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return w.show(cmd.Context(), args[0]) },
	}, {
		Use:     "classify PATH...",
		Short:   "Say whether work on some paths could start now: SOLO, PARALLEL or QUEUE-BEHIND",
		Example: "  landfall wave classify src/proxy/ 'tui/**/*.go' domain:runtime-bridge --json",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return w.classify(cmd.Context(), args) },
	}}
}

func (w *waveRun) tick(ctx context.Context) error {
	address, err := w.snapshot()
	if err != nil {
		return err
	}
	client, err := w.Client(ctx, true)
	if err != nil {
		return err
	}
	name, err := w.RepoName(ctx)
	if err != nil {
		return err
	}
	outcome, err := bot.New(client, bot.Options{
		Logger: w.Logger(), DryRun: w.DryRun, Secrets: w.Secrets(), SnapshotURL: address,
	}).Handle(ctx, name)
	for _, warning := range outcome.Warnings {
		w.warn(warning)
	}
	if outcome.Changes == nil {
		outcome.Changes = []change.Change{}
	}
	return errors.Join(err, Print(w.App, outcome, func() string {
		if len(outcome.Changes) == 0 && err == nil {
			return "Nothing to do."
		}
		var b strings.Builder
		for _, c := range outcome.Changes {
			if w.DryRun {
				b.WriteString("would ")
			}
			b.WriteString(markdown.Line(c.String()) + "\n")
		}
		return b.String()
	}))
}

func (w *waveRun) list(ctx context.Context) error {
	if w.several() {
		return w.listAll(ctx)
	}
	engine, v, err := w.open(ctx, false)
	if err != nil {
		return err
	}
	board, err := engine.Board(ctx, v)
	if err != nil {
		return err
	}
	for _, fault := range board.Faults {
		w.warn(fault)
	}
	rows := []repoRow{}
	for _, row := range board.Waves {
		rows = append(rows, repoRow{Row: row})
	}
	return Print(w.App, rows, func() string { return waveTable(rows) })
}

func waveTable(rows []repoRow) string {
	if len(rows) == 0 {
		return "No wave is open. Start one with /dispatch on an issue, or with `landfall wave dispatch ISSUE`."
	}
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "ISSUE\tPHASE\tROUTE\tLOCKS\tWAITING FOR")
	cell := func(text string) string { return cmp.Or(markdown.Line(text), "-") }
	for _, row := range rows {
		phase := string(row.Phase)
		if row.Held {
			phase += " (held)"
		}
		_, _ = fmt.Fprintf(table, "%s#%d\t%s\t%s\t%s\t%s\n", row.Repo, row.Issue,
			cell(phase), cell(row.Route), cell(markdown.Clip(strings.Join(row.Locks, ", "), 60)), cell(row.WaitingFor))
	}
	_ = table.Flush() // into memory
	return b.String()
}

func (w *waveRun) show(ctx context.Context, typed string) error {
	issue, err := issueNumber(typed)
	if err != nil {
		return err
	}
	engine, v, err := w.open(ctx, false)
	if err != nil {
		return err
	}
	reply, err := engine.Show(ctx, v, issue)
	if err != nil {
		return err
	}
	return w.printReply(reply)
}

func (w *waveRun) classify(ctx context.Context, paths []string) error {
	engine, v, err := w.open(ctx, false)
	if err != nil {
		return err
	}
	verdict, err := engine.Classify(ctx, v, paths)
	if refusal, refused := errors.AsType[*change.Refusal](err); refused {
		return usageError{refusal}
	} else if err != nil {
		return err
	}
	return Print(w.App, verdict, func() string {
		return fmt.Sprintf("%s\n%s\nLocks to take: %s", verdict.Decision, verdict.Reason,
			cmp.Or(strings.Join(verdict.LocksToTake, ", "), "none"))
	})
}
