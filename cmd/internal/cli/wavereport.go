package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/view"
	"landfall/waves"
)

func (w *waveRun) reportCommand() *cobra.Command {
	var since, post string
	var wait time.Duration
	cmd := &cobra.Command{
		Use:   "report [ISSUE]",
		Short: "Refresh and print a wave's report, or with --since a digest of all waves",
		Long: "Refresh a wave's report on its issue and on the ledger, in any phase, and print it. Without write\n" +
			"access it is only printed. With --since, print a digest of all waves instead.",
		Example: "  landfall wave report 42\n  landfall wave report 42 --json\n  landfall wave report --since 24h --post 7",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch digest := cmd.Flags().Changed("since"); {
			case digest && len(args) > 0:
				return Usagef("a digest is of all waves: leave the issue out, or give --post ISSUE to put the digest there")
			case digest:
				return w.digest(cmd.Context(), since, post)
			case post != "":
				return Usagef("--post is for a digest: give --since with it")
			case len(args) == 0:
				return Usagef("give an issue's number, or --since 24h for a digest of all waves")
			}
			return w.report(cmd.Context(), args[0], wait)
		},
	}
	cmd.Flags().StringVar(&since, "since", "", "sum up the open waves, and those that finished in this `PERIOD`: 24h, 7d or 2030-01-02")
	cmd.Flags().StringVar(&post, "post", "", "also put the digest on this `ISSUE`")
	cmd.Flags().DurationVar(&wait, "wait", defaultWait, waitUsage)
	w.DryRunFlag(cmd)
	return cmd
}

func (w *waveRun) report(ctx context.Context, typed string, wait time.Duration) error {
	issue, err := issueNumber(typed)
	if err != nil {
		return err
	}
	engine, v, err := w.open(ctx, false)
	if err != nil {
		return err
	}
	apply := w.Applier()
	defer w.rehearsed(apply)
	report, err := w.refreshReport(ctx, engine, v, apply, issue, wait)
	if err != nil {
		return err
	}
	return printInJob(w.App, report, report.Markdown(v.Repo.Links()))
}

func (w *waveRun) refreshReport(ctx context.Context, engine *waves.Engine, v *view.View, apply *change.Applier, issue int, wait time.Duration) (*waves.Report, error) {
	const onlyPrinted = "the report on the issue was not refreshed, since this token cannot write the ledger: a maintainer can give /report"
	report, err := engine.RefreshReport(ctx, v, apply, issue)
	if !errors.Is(err, waves.ErrReadOnly) {
		return report, err
	}
	me, err := v.Voice.Me(ctx)
	// The bot takes no command from a job, or from a user who cannot be shown to be a writer.
	if writer, _ := v.Voice.IsWriter(ctx, me); err != nil || !writer || me.Actions {
		w.warn(onlyPrinted)
		return report, err
	}
	_, err = w.askBot(ctx, v, waves.Request{Command: "report", Issue: issue}, wait)
	return report, err
}

func (w *waveRun) digest(ctx context.Context, since, post string) error {
	period, err := readPeriod(since)
	issue := 0
	if err == nil && post != "" {
		issue, err = issueNumber(post)
	}
	if err != nil {
		return err
	}
	engine, v, err := w.open(ctx, issue > 0)
	if err != nil {
		return err
	}
	apply := w.Applier()
	defer w.rehearsed(apply)
	digest, err := engine.Digest(ctx, v, apply, period, issue)
	if err != nil {
		return err
	}
	return printInJob(w.App, digest, digest.Markdown(v.Repo.Links()))
}

// readPeriod takes a moment with no zone to be in UTC, as reports give their times.
func readPeriod(typed string) (waves.Period, error) {
	text := strings.TrimSpace(typed)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return waves.Period{Since: at}, nil
		}
	}
	if last, err := config.ParseDuration(text); err == nil && last > 0 {
		return waves.Period{Last: last}, nil
	}
	return waves.Period{}, Usagef("--since %.40q is neither a length of time nor a date: write it as 24h, 7d or 2030-01-02", typed)
}

// printInJob prints a result, and in a CI job also adds its text to the job's summary.
func printInJob[T any](a *App, value T, text string) error {
	return errors.Join(a.Runner().Summarise(text), Print(a, value, func() string { return text }))
}
