package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"landfall/convergence"
	"landfall/internal/forge"
)

func (a *App) convergeCommands() []*cobra.Command {
	return []*cobra.Command{a.scanCommand(), a.convergeCommand()}
}

func (a *App) convergeCommand() *cobra.Command {
	var opts convergence.Options
	cmd := &cobra.Command{
		Use:   "converge",
		Short: "Close the issues that landed commits fix, and comment on those they mention",
		Long: "Close the issues that landed commits fix, and comment on those they mention.\n\n" +
			"Each watched branch is read from its cursor to its head, and the cursor then advances.\n" +
			"A first run only sets the cursor. Running again is always safe.",
		Example: "  landfall converge --repo acme/app\n  landfall converge --branch release/2 --from v2.0.0 --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.failSoft(func() error { return a.converge(cmd.Context(), opts) })
		},
	}
	cmd.Flags().StringVar(&opts.Branch, "branch", "", "the one branch to converge (default: every watched branch)")
	cmd.Flags().StringVar(&opts.From, "from", "", "backfill: start after this `SHA`, not at the cursor")
	cmd.Flags().StringVar(&opts.To, "to", "", "stop at this `SHA`, not at the head")
	cmd.Flags().BoolVar(&opts.NoMentions, "no-mentions", false, "only close and reopen")
	a.JSONFlag(cmd)
	a.DryRunFlag(cmd)
	return cmd
}

func (a *App) converge(ctx context.Context, opts convergence.Options) error {
	v, err := a.View(ctx, true)
	if err != nil {
		return err
	}
	if len(a.step.branches) > 0 {
		v.Config.Converge.Branches = a.step.branches
	}
	opts.Branch = strings.TrimPrefix(opts.Branch, "refs/heads/")
	opts.From, opts.To = a.localRevision(ctx, opts.From), a.localRevision(ctx, opts.To)
	if event := a.jobEvent(); event.Kind == forge.EventPush || a.Runner().InJob() {
		opts.Events = []forge.Event{event}
	}
	if a.AtTerminal() {
		opts.Progress = func(what string, done, total int) { a.progress(fmt.Sprintf("%d of %d %s", done, total, what)) }
	}
	result, err := convergence.Run(ctx, v, a.Applier(), opts)
	a.progress("")
	for _, warning := range result.Warnings {
		a.warn(warning)
	}
	if a.JSON {
		for _, note := range result.Notes {
			a.Notef("%s", note)
		}
	}
	links := v.Repo.Links()
	return errors.Join(err, a.publish(result, nil), Print(a, result, func() string {
		if err != nil && len(result.Closed)+len(result.Reopened)+len(result.Referenced) == 0 {
			return ""
		}
		return strings.Join(result.Lines(a.DryRun, func(n int) string { return fmt.Sprintf("#%d (%s)", n, links.Issue(n)) }), "\n")
	}))
}

// localRevision resolves what only a checkout can, such as HEAD~3. The rest is left to the forge.
func (a *App) localRevision(ctx context.Context, rev string) string {
	if rev != "HEAD" && !strings.ContainsAny(rev, "~^@/") {
		return rev
	}
	if sha, err := a.Checkout().Git(ctx, "rev-parse", "--verify", "--end-of-options", rev+"^{commit}"); err == nil {
		return sha
	}
	return rev
}
