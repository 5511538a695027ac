package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"landfall/internal/forge"
	"landfall/tags"
)

func (a *App) tagCommands() []*cobra.Command {
	group := Group("tag", "Find, ensure, audit and repair release tags, and make releases",
		"  landfall tag latest --namespace tui\n  landfall tag ensure 1.2.3 --push\n  landfall tag audit --repo acme/app",
		a.tagLatest(), a.tagNext(), a.tagEnsure(), a.tagAudit(), a.tagRepair(), a.tagRestore(), a.tagSurfaces(),
		a.tagBump(), a.tagNotes(), a.tagRelease())
	group.Long = group.Short + ".\n\nThese commands work on the local checkout, and publish a tag only with --push. With the flag --repo\n" +
		"they work on the forge, with no clone. A variable or a remote alone never publishes a tag; only\n" +
		"`tag release` always works on the forge."
	return []*cobra.Command{group}
}

func (a *App) tagLatest() *cobra.Command {
	var prerelease bool
	cmd := &cobra.Command{
		Use: "latest", Short: "Print a namespace's highest tag, or an empty line if it has none", Args: cobra.NoArgs,
		Long:    "Print a namespace's highest tag, or an empty line if it has none. With --branch, only the tags that it reaches count.",
		Example: "  landfall tag latest\n  landfall tag latest --namespace tui --prerelease",
	}
	cmd.Flags().BoolVar(&prerelease, "prerelease", false, "let prereleases count")
	return a.tagCommand(cmd, tagReads, func(ctx context.Context, t *tagRun, _ []string) error {
		latest, err := t.Latest(ctx, t.namespace, prerelease)
		result := struct {
			tags.Release
			SHA string `json:"sha"`
		}{Release: latest}
		if err == nil && a.JSON && latest.Tag != "" {
			result.SHA, err = t.Commit(ctx, latest.Tag)
		}
		if err != nil {
			return err
		}
		return errors.Join(a.tagOutputs(latest.Tag, latest.Version), printLine(a, result, latest.Tag))
	})
}

func (a *App) tagNext() *cobra.Command {
	cmd := &cobra.Command{
		Use: "next [major|minor|patch]", Short: "Print the tag of the next release", Args: cobra.MaximumNArgs(1),
		Long: "Print the tag of the next release. With no argument, the conventional commits since the highest tag that the\n" +
			"branch reaches decide, among those that touch the namespace's paths. If there are none, the line is empty.",
		Example: "  landfall tag next\n  landfall tag next minor --namespace tui",
	}
	return a.tagCommand(cmd, tagReads, func(ctx context.Context, t *tagRun, args []string) error {
		next, err := t.Next(ctx, t.namespace, tags.Level(strings.ToLower(strings.TrimSpace(strings.Join(args, "")))))
		if err != nil {
			return err
		}
		if next.Tag == "" {
			a.Notef("Nothing to release: no new commit touches the namespace %s.", next.Namespace)
		}
		return errors.Join(a.tagOutputs(next.Tag, next.Version), printLine(a, next, next.Tag))
	})
}

func (a *App) tagEnsure() *cobra.Command {
	var sha string
	cmd := &cobra.Command{
		Use: "ensure VERSION", Short: "Create a version's annotated tag, unless it is there", Args: cobra.ExactArgs(1),
		Long: "Create a version's annotated tag, unless it is there. VERSION is 1.2.3, v1.2.3 or tui-v1.2.3.\n" +
			"A tag that stands elsewhere is a conflict: exit 1, and nothing changes.",
		Example: "  landfall tag ensure 1.2.3 --bump-sha 4f2a9c1 --push\n  landfall tag ensure tui-v0.4.0 --repo acme/app --plan",
	}
	cmd.Flags().StringVar(&sha, "bump-sha", "", "exactly the `commit` to tag (default: the one that set the version, else the head)")
	return a.tagCommand(cmd, tagWrites, func(ctx context.Context, t *tagRun, args []string) error {
		sha = strings.TrimSpace(sha)
		if sha == "" && cmd.Flags().Changed("bump-sha") {
			return Usagef("--bump-sha is empty: give a commit, or leave the flag out to use the one that set the version")
		}
		plan, err := t.Ensure(ctx, tags.Wanted{Version: args[0], Namespace: t.namespace, Commit: sha})
		if err != nil {
			return err
		}
		if plan.Action == tags.Conflict {
			return errors.Join(Print(a, plan, func() string { return "" }), tagConflict(plan))
		}
		err = errors.Join(a.tagOutputs(plan.Tag, plan.Version), Print(a, plan, func() string { return a.planLine(plan) }))
		if plan.Action == tags.Create {
			t.noteWritten(ctx)
		}
		return err
	})
}

func tagConflict(plan tags.Plan) error {
	return fmt.Errorf("conflict: %s\nNothing was changed. Release another version, or see `landfall tag audit`", plan.Reason)
}

func (a *App) planLine(plan tags.Plan) string {
	if plan.Action == tags.None {
		return fmt.Sprintf("%s is already on %s.", plan.Tag, forge.Short(plan.SHA))
	}
	verb := string(plan.Action)
	if a.DryRun {
		verb = "Would " + verb
	} else {
		verb = strings.ToUpper(verb[:1]) + verb[1:] + "d"
	}
	line := fmt.Sprintf("%s %s at %s: %s.", verb, plan.Tag, forge.Short(plan.SHA), plan.Reason)
	if plan.Backup != "" {
		line += " Backup: " + plan.Backup
	}
	return line
}

// printLine is Print for a result that is one line even when it is empty.
func printLine[T any](a *App, value T, line string) error {
	if a.JSON || line != "" {
		return Print(a, value, func() string { return line })
	}
	_, err := io.WriteString(a.Stdout, "\n")
	return forge.Ignore(err, syscall.EPIPE)
}

func (a *App) tagOutputs(tag, version string) error {
	return errors.Join(a.Runner().SetOutput("tag", tag), a.Runner().SetOutput("version", version))
}
