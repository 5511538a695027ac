package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"landfall/tags"
)

func (a *App) tagAudit() *cobra.Command {
	cmd := &cobra.Command{
		Use: "audit", Short: "Compare the tags with the history of each version file", Args: cobra.NoArgs,
		Long: "Compare the tags with the first-parent history of each namespace's version file. Exit 1 means a\n" +
			"version with no tag, or a tag that is misplaced, in the wrong namespace, malformed or unreachable.",
		Example: "  landfall tag audit\n  landfall tag audit --namespace tui --repo acme/app --json",
	}
	return a.tagCommand(cmd, tagReads, func(ctx context.Context, t *tagRun, _ []string) error {
		report, err := t.Audit(ctx, t.namespace)
		if err != nil {
			return err
		}
		var lines []string
		for _, f := range report.Findings {
			lines = append(lines, fmt.Sprintf("%s: %s", f.Kind, f.Message))
		}
		var fileless []string
		for _, ns := range report.Namespaces {
			if ns.VersionFile == "" {
				fileless = append(fileless, ns.Name)
			} else if ns.Follows && len(report.Findings) == 0 {
				lines = append(lines, fmt.Sprintf("%s: the tags agree with %s (versions: %d).", ns.Name, ns.VersionFile, ns.Versions))
			}
		}
		if len(fileless) == 1 {
			a.Notef("The namespace %s has no version file, so only its tags' names and reach were checked. "+
				"Set its version_file in .landfall.yml.", fileless[0])
		} else if len(fileless) > 1 {
			a.Notef("Each of these namespaces has no version file, so only its tags' names and reach were checked: %s. "+
				"Set version_file for them in .landfall.yml, with any name that starts with @ in quotes.", strings.Join(fileless, ", "))
		}
		if len(lines) == 0 {
			lines = []string{"No findings."}
		}
		err = errors.Join(t.outputLatest(ctx), Print(a, report, func() string { return strings.Join(lines, "\n") }))
		if err == nil && len(report.Findings) > 0 {
			a.Notef("`landfall tag repair --dry-run` shows what can be mended.")
			return ErrFinding
		}
		return err
	})
}

func (a *App) tagRepair() *cobra.Command {
	var force bool
	var only []string
	cmd := &cobra.Command{
		Use: "repair", Short: "Create the missing tags, and with --force move or delete wrong ones", Args: cobra.NoArgs,
		Long: "Create each missing tag at its bump commit, and the well-formed twin of each malformed one. With --force,\n" +
			"also move or delete wrong tags, after saving their targets under refs/landfall/tag-backup/. A tag that\n" +
			"has a release is never touched, and one in doubt only if --tag names it. Exit 1 means that a finding is left.",
		Example: "  landfall tag repair --dry-run\n  landfall tag repair --force --push\n  landfall tag repair --force --tag v1.4.0",
	}
	cmd.Flags().BoolVar(&force, "force", false, "move or delete wrong tags, after a backup")
	cmd.Flags().StringSliceVar(&only, "tag", nil, "mend only the tag of this `name`; repeatable")
	return a.tagCommand(cmd, tagWrites, func(ctx context.Context, t *tagRun, _ []string) error {
		if len(only) == 0 && cmd.Flags().Changed("tag") {
			return Usagef("--tag is empty: name a tag, or leave the flag out to mend all")
		}
		repairs, err := t.RepairOnly(ctx, t.namespace, force, only)
		if err != nil && len(repairs.Done)+len(repairs.Left) == 0 {
			return err
		}
		var lines []string
		var last tags.Plan
		for _, plan := range repairs.Done {
			lines = append(lines, a.planLine(plan))
			if plan.Action == tags.Create {
				last = plan
			}
		}
		for _, left := range repairs.Left {
			lines = append(lines, fmt.Sprintf("Left alone (%s): %s\n  %s", left.Kind, left.Message, left.Reason))
		}
		if len(lines) == 0 {
			lines = []string{"Nothing to repair."}
		}
		err = errors.Join(err, Print(a, repairs, func() string { return strings.Join(lines, "\n") }))
		if len(repairs.Done) > 0 {
			t.noteWritten(ctx)
		}
		if last.Tag != "" {
			err = errors.Join(err, a.tagOutputs(last.Tag, last.Version))
		} else if err == nil {
			err = t.outputLatest(ctx)
		}
		if err == nil && len(repairs.Left) > 0 {
			return ErrFinding
		}
		return err
	})
}

func (a *App) tagRestore() *cobra.Command {
	var backup string
	cmd := &cobra.Command{
		Use: "restore TAG", Short: "Put back a tag that a repair has moved or deleted", Args: cobra.ExactArgs(1),
		Long: "Put back a tag from its backup under refs/landfall/tag-backup/. What the tag holds now is saved first.\n" +
			"A tag that has a release is never moved.",
		Example: "  landfall tag restore v1.4.0 --push\n  landfall tag restore v1.4.0 --repo acme/app",
	}
	cmd.Flags().StringVar(&backup, "backup", "", "the object `id` of the backup, where there are several (default: the first)")
	return a.tagCommand(cmd, tagWrites, func(ctx context.Context, t *tagRun, args []string) error {
		plan, err := t.Restore(ctx, args[0], backup)
		if err != nil {
			return err
		}
		err = errors.Join(a.tagOutputs(plan.Tag, plan.Version), Print(a, plan, func() string { return a.planLine(plan) }))
		if plan.Action != tags.None {
			t.noteWritten(ctx)
		}
		return err
	})
}

func (a *App) tagSurfaces() *cobra.Command {
	var opts tags.SurfaceOptions
	cmd := &cobra.Command{
		Use: "surfaces", Short: "Check the places that repeat the version", Args: cobra.NoArgs,
		Long: "Check that each namespace's surfaces agree with its version file: a \"Current release: v1.2.3\" line, a version\n" +
			"constant, and a highlights block. Exit 1 means that one does not. --write changes only those bytes.",
		Example: "  landfall tag surfaces\n  landfall tag surfaces --write",
		PreRunE: func(*cobra.Command, []string) error {
			if opts.Write && len(a.repos) > 0 {
				return Usagef("--write changes the files of a checkout: run it in one, without --repo")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&opts.Write, "write", false, "mend the files")
	return a.tagCommand(cmd, tagEdits, func(ctx context.Context, t *tagRun, _ []string) error {
		opts.Namespace = t.namespace
		if t.view == nil {
			var err error
			opts.Tree, err = a.workTree(ctx)
			if err != nil {
				return err
			}
			defer func() { _ = opts.Tree.Close() }() // nothing is written through the folder's own handle
		}
		result, err := t.Surfaces(ctx, opts)
		if err != nil {
			return err
		}
		err = errors.Join(a.tagOutputs(result.Tag, result.Version), Print(a, result, func() string { return a.surfaceLines(result) }))
		if err == nil && slices.ContainsFunc(result.Drifts, func(d tags.Drift) bool { return !d.Mended }) {
			return ErrFinding
		}
		return err
	})
}

func (a *App) workTree(ctx context.Context) (*os.Root, error) {
	root, err := a.Checkout().Root(ctx)
	if err != nil {
		return nil, err
	}
	return os.OpenRoot(root)
}

func (a *App) surfaceLines(result tags.Surfaces) string {
	var lines []string
	for _, d := range result.Drifts {
		line := fmt.Sprintf("%s:%d: %s", d.File, max(d.Line, 1), d.Message)
		if d.Mended && a.DryRun {
			line += " (would be mended)"
		} else if d.Mended {
			line += " (mended)"
		}
		lines = append(lines, line)
	}
	switch {
	case len(lines) > 0:
		return strings.Join(lines, "\n")
	case len(result.Files) == 0:
		return "No file is known to repeat the version: list those that do under a namespace's surfaces in .landfall.yml."
	}
	return "The surfaces agree with the version file: " + strings.Join(result.Files, ", ")
}
