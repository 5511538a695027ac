package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"landfall/internal/config"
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
		Example: "  landfall wave report 42\n  landfall wave report 42 --json\n  landfall wave report --since 24h --post 7\n" +
			"  landfall wave report --since 24h --repo 'acme/*' --post acme/ops#7",
		Args: cobra.MaximumNArgs(1),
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
	cmd.Flags().StringVar(&post, "post", "", "also put the digest on this `ISSUE`; with several repositories, as owner/name#7")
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
	defer w.printDryRun(apply)
	report, err := engine.GiveReport(ctx, v, apply, w.caller(wait), issue)
	if err != nil {
		return err
	}
	return printInJob(w.App, report, report.Markdown(v.Repo.Links()))
}

func (w *waveRun) digest(ctx context.Context, since, post string) error {
	period, err := readPeriod(since)
	if err == nil && w.several() {
		return w.digestAll(ctx, period, post)
	}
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
	defer w.printDryRun(apply)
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
