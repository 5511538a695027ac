package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/view"
	"landfall/waves"
)

func (w *waveRun) checkCommand() *cobra.Command {
	var file, wave string
	var push waves.Push
	cmd := &cobra.Command{
		Use:   "check RANGE",
		Short: "Hold commits against their waves' scopes, before a push",
		Long: "Hold commits against their waves' scopes, before a push. On a branch wave/N the whole range is held against\n" +
			"wave N; elsewhere each commit is held against the waves that it names. Exit 1 if the scope is left.",
		Example: "  landfall wave check origin/master..HEAD\n  landfall wave check origin/master..HEAD --contract contract.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if wave != "" {
				push.Wave, err = issueNumber(wave)
				if err != nil {
					return err
				}
			}
			verdict, err := w.check(cmd.Context(), args[0], file, push)
			if errors.Is(err, waves.ErrRange) {
				return usageError{err}
			} else if err != nil {
				return err
			}
			return failIf(!verdict.OK, Print(w.App, verdict, func() string { return describeScope(verdict) }))
		},
	}
	cmd.Flags().StringVar(&file, "contract", "", "work offline, against this contract `FILE` and the checkout's config")
	cmd.Flags().StringVar(&push.Branch, "branch", "", "the branch that the range is pushed to; by default the range's own")
	cmd.Flags().StringVar(&wave, "wave", "", "hold the whole range against the wave of this `ISSUE`")
	cmd.MarkFlagsMutuallyExclusive("contract", "wave")
	return cmd
}

func (w *waveRun) check(ctx context.Context, typed, file string, push waves.Push) (waves.ScopeVerdict, error) {
	commits, err := waves.OpenRange(ctx, w.Checkout(), typed)
	if err != nil {
		return waves.ScopeVerdict{}, err
	}
	if file == "" {
		push.Parser, err = w.localParser(ctx)
		if err != nil {
			return waves.ScopeVerdict{}, err
		}
		push.View = func() (*view.View, error) { return w.View(ctx, false) }
		return commits.Online(ctx, push)
	}
	data, err := w.readTyped("contract", file)
	if err != nil {
		return waves.ScopeVerdict{}, err
	}
	cfg, err := w.LocalConfig(ctx)
	if err != nil {
		return waves.ScopeVerdict{}, err
	}
	verdict, err := commits.Offline(ctx, cfg, data)
	return verdict, forge.Wrap(err, "check against %s", file)
}

func describeScope(v waves.ScopeVerdict) string {
	switch {
	case len(v.Waves) == 0:
		return "No commit in the range belongs to a wave."
	case v.OK:
		return fmt.Sprintf("Within the scope of wave %s (files changed: %d).", joinNumbers(v.Waves, ", "), v.Files)
	}
	var b strings.Builder
	for _, wave := range v.Cancelled {
		fmt.Fprintf(&b, "Wave %d is cancelled: have it admitted again, or drop the work.\n", wave)
	}
	for _, file := range v.Outside {
		fmt.Fprintf(&b, "outside the scope: %s\n", markdown.Line(file))
	}
	for _, file := range v.Protected {
		fmt.Fprintf(&b, "protected, and not named literally in the scope: %s\n", markdown.Line(file))
	}
	if len(v.Outside)+len(v.Protected) > 0 {
		fmt.Fprintf(&b, "Take these changes out of wave %s, or add the paths to its issue's scope and give /amend.\n",
			joinNumbers(v.Waves, ", "))
	}
	return b.String()
}
