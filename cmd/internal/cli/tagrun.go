package cli

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"landfall/internal/view"
	"landfall/tags"
)

// tagAccess is what a tag command may change.
type tagAccess int

const (
	tagReads     tagAccess = iota
	tagEdits               // files
	tagWrites              // tags
	tagPublishes           // releases, which only a forge has
)

// tagRun is one run of a tag command.
type tagRun struct {
	*tags.Repository
	app *App
	// view is nil in a checkout.
	view              *view.View
	namespace, branch string
	push, plan        bool
}

// tagCommand gives a command the flags that tag commands share, and opens the repository for it.
func (a *App) tagCommand(cmd *cobra.Command, access tagAccess, run func(context.Context, *tagRun, []string) error) *cobra.Command {
	t, flags := &tagRun{app: a}, cmd.Flags()
	flags.StringVar(&t.namespace, "namespace", "", "main, a `name` such as tui, or any (default: main; for audit, repair and surfaces, any)")
	flags.StringVar(&t.branch, "branch", "", "the branch whose history counts (default: HEAD; with --repo, the default branch)")
	a.JSONFlag(cmd)
	if access >= tagEdits {
		a.DryRunFlag(cmd)
		flags.BoolVar(&t.plan, "plan", false, "the same as --dry-run --json")
	}
	if access >= tagWrites {
		flags.BoolVar(&t.push, "push", false, "go by the remote's tags, and push each change there")
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dryRun, err := a.boolInput("dry-run")
		a.DryRun, a.JSON = a.DryRun || t.plan || dryRun && a.step.active, a.JSON || t.plan
		if err == nil || !a.step.active {
			err = t.open(cmd.Context(), access)
		}
		if err == nil {
			err = run(cmd.Context(), t, args)
			for _, warning := range t.Warnings() {
				a.warn(warning)
			}
		}
		if errors.Is(err, tags.ErrUsage) {
			return usageError{err}
		}
		return err
	}
	return cmd
}

func (t *tagRun) open(ctx context.Context, access tagAccess) (err error) {
	a := t.app
	opts := tags.Options{Branch: strings.TrimSpace(t.branch), Apply: a.Applier()}
	if len(a.repos) > 0 || access == tagPublishes {
		t.view, err = a.View(ctx, access >= tagWrites)
		if err != nil {
			return err
		}
		if len(a.repos) == 0 && opts.Branch == "" {
			opts.Branch, err = t.pushedHead(ctx)
		}
		t.Repository = tags.OnForge(t.view, opts)
		return err
	}
	cfg, err := a.LocalConfig(ctx)
	if err != nil {
		return err
	}
	opts.Project = &tags.Project{
		Keywords: cfg.Converge.Keywords, Name: sync.OnceValue(func() string { return t.name(ctx) }), Forge: t.notesForge, Links: t.links,
	}
	t.Repository = tags.InCheckout(ctx, tags.CheckoutOptions{
		Dir: a.Dir, Push: t.push, Converge: cfg.Converge, Credentials: t.credentials, Released: t.released, Warn: a.warn,
	}, cfg.Tags, opts)
	return nil
}

// credentials is empty unless the operator has named the forge.
func (t *tagRun) credentials(ctx context.Context) (address, token string, err error) {
	if t.app.ForgeURL() == "" {
		return "", "", nil
	}
	opts, err := t.app.Forge(ctx)
	return opts.URL, opts.Token, err
}

// noteWritten says what follows from a tag having been written.
func (t *tagRun) noteWritten(ctx context.Context) {
	switch a := t.app; {
	case a.DryRun:
	case t.view == nil && !t.push:
		a.Notef("Only this checkout was changed: give --push to publish.")
	case a.Runner().InJob() && t.mayBeJobToken(ctx):
		a.warn("A tag made with the job token starts no workflow. If one must run on the tag, give a user's token instead.")
	}
}

// mayBeJobToken is false only for a token that is known to be a user's.
func (t *tagRun) mayBeJobToken(ctx context.Context) bool {
	opts, err := t.app.Forge(ctx)
	if err != nil || t.view == nil || opts.Token == t.app.Env("GITHUB_TOKEN") || opts.Token == t.app.Env("GITEA_TOKEN") {
		return true
	}
	me, err := t.view.Voice.Me(ctx)
	return err != nil || me.Actions || me.Login == "" && opts.Token != ""
}

// outputLatest gives a step the outputs of `tag latest`.
func (t *tagRun) outputLatest(ctx context.Context) error {
	if t.app.Getenv("GITHUB_OUTPUT") == "" {
		return nil
	}
	latest, err := t.Highest(ctx, t.namespace, false)
	if err != nil {
		return err
	}
	return t.app.tagOutputs(latest.Tag, latest.Version)
}
