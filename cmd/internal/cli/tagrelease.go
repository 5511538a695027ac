package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"landfall/tags"
)

func (a *App) tagBump() *cobra.Command {
	cmd := &cobra.Command{
		Use: "bump [major|minor|patch|VERSION]", Short: "Write the next version into the checkout's files", Args: cobra.MaximumNArgs(1),
		Long: "Write the next version into the version file and the surfaces, and its notes into the namespace's changelog.\n" +
			"With no argument, the commits decide, as for `tag next`. It makes no commit and no tag.",
		Example: "  landfall tag bump\n  landfall tag bump 2.0.0-rc.1 --namespace tui",
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if len(a.repos) > 0 || cmd.Flags().Changed("branch") {
				return Usagef("this changes the files of a checkout: run it in one, on the branch, without --repo and --branch")
			}
			return nil
		},
	}
	return a.tagCommand(cmd, tagEdits, func(ctx context.Context, t *tagRun, args []string) error {
		tree, err := a.workTree(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = tree.Close() }() // nothing is written through the folder's own handle
		bumped, err := t.Bump(ctx, tags.BumpOptions{Namespace: t.namespace, To: strings.Join(args, ""), Tree: tree})
		if err != nil {
			return err
		}
		err = errors.Join(a.tagOutputs(bumped.Tag, bumped.Version), Print(a, bumped, func() string { return a.bumpLines(bumped) }))
		if err == nil && len(bumped.Left) > 0 {
			return ErrFinding
		}
		return err
	})
}

func (a *App) bumpLines(bumped tags.Bumped) string {
	line := fmt.Sprintf("Wrote %s to %s.", bumped.Version, strings.Join(bumped.Files, ", "))
	switch {
	case bumped.Tag == "":
		line = fmt.Sprintf("Nothing to release: no new commit touches the namespace %s.", bumped.Namespace)
	case len(bumped.Files) == 0:
		line = fmt.Sprintf("The files already say %s.", bumped.Version)
	case a.DryRun:
		line = "Would write" + strings.TrimPrefix(line, "Wrote")
	}
	if len(bumped.Left) > 0 {
		line += "\n" + a.surfaceLines(tags.Surfaces{Drifts: bumped.Left})
	}
	return line
}

func (a *App) tagNotes() *cobra.Command {
	cmd := &cobra.Command{
		Use: "notes [VERSION]", Short: "Print a release's notes, by default for what is not yet released", Args: cobra.MaximumNArgs(1),
		Long: "Print a release's notes as Markdown, by default for what is not yet released. In a checkout, the titles of waves\n" +
			"and the texts of pull requests are read only if LANDFALL_URL names the forge.",
		Example: "  landfall tag notes\n  landfall tag notes 1.4.0 --repo acme/app",
	}
	return a.tagCommand(cmd, tagReads, func(ctx context.Context, t *tagRun, args []string) error {
		notes, err := t.Notes(ctx, tags.Wanted{Version: strings.Join(args, ""), Namespace: t.namespace})
		if err != nil {
			return err
		}
		return errors.Join(a.tagOutputs(notes.Tag, notes.Version), a.Runner().SetOutput("notes", notes.Text),
			Print(a, notes, func() string { return strings.TrimSuffix(notes.Text, "\n") }))
	})
}

func (a *App) tagRelease() *cobra.Command {
	var sha string
	cmd := &cobra.Command{
		Use: "release [VERSION]", Short: "Ensure a version's tag and its release on the forge", Args: cobra.MaximumNArgs(1),
		Long: "Ensure a version's tag and its release on the forge, with the notes of `tag notes`. The default is the version\n" +
			"file's version, or with no such file the next one. A release that exists is never changed. This always works\n" +
			"on the forge, with or without --push; in a checkout, HEAD must have been pushed.",
		Example: "  landfall tag release\n  landfall tag release 2.0.0-rc.1 --repo acme/app --dry-run",
	}
	cmd.Flags().StringVar(&sha, "bump-sha", "", "exactly the `commit` to tag (default: the one that set the version, else the head)")
	return a.tagCommand(cmd, tagPublishes, func(ctx context.Context, t *tagRun, args []string) error {
		sha = strings.TrimSpace(sha)
		if sha == "" && cmd.Flags().Changed("bump-sha") {
			return Usagef("--bump-sha is empty: give a commit, or leave the flag out to use the one that set the version")
		}
		release, err := t.Publish(ctx, tags.Wanted{Version: strings.Join(args, ""), Namespace: t.namespace, Commit: sha})
		if err != nil {
			return err
		}
		if release.Action == tags.Conflict {
			return errors.Join(Print(a, release, func() string { return "" }), tagConflict(release.Plan))
		}
		if release.Plan.Action == tags.Create {
			t.noteWritten(ctx)
		}
		runner := a.Runner()
		return errors.Join(a.tagOutputs(release.Tag, release.Version),
			runner.SetOutput("notes", release.Notes), runner.SetOutput("url", release.URL),
			Print(a, release, func() string { return a.planLine(release.Plan) + "\n" + a.releaseLine(release) }))
	})
}

func (a *App) releaseLine(release tags.Published) string {
	kind := "release"
	if release.Prerelease {
		kind = "prerelease"
	}
	switch {
	case release.Draft:
		return fmt.Sprintf("%s has a draft release, which is left for its author to publish.", release.Tag)
	case release.Action == tags.None:
		return fmt.Sprintf("%s already has its %s, which stays as it is: %s", release.Tag, kind, release.URL)
	case a.DryRun:
		return fmt.Sprintf("Would create the %s %s, with these notes:\n\n%s", kind, release.Tag, strings.TrimSuffix(release.Notes, "\n"))
	}
	return fmt.Sprintf("Created the %s %s: %s", kind, release.Tag, release.URL)
}
