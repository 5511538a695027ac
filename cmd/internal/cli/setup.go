package cli

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"landfall/cmd/internal/setup"
	"landfall/internal/change"
	"landfall/internal/forge"
)

func (a *App) setupCommands() []*cobra.Command {
	return []*cobra.Command{a.initCommand(), a.doctorCommand()}
}

type initFlags struct {
	webhookURL, bot                      string
	workflow, hook, issueForm, newSecret bool
	ci                                   setup.Workflow
}

func (a *App) initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set a repository up",
		Long: "Set a repository up: the cursors, the labels, the webhook, and a rule that lets only the bot push to\n" +
			"the ledger branch. The last two need an admin's token. With --workflow it writes a CI-only workflow\n" +
			"instead of those two. --hook and --issue-form, given alone, only write their files.\n" +
			"It overwrites no file, and running it again changes nothing.\n\n" + setup.OwnAccount,
		Example: "  landfall init --webhook-url https://landfall.example.com/webhook --bot landfall-bot\n" +
			"  landfall init --workflow --runs-on self-hosted\n  landfall init --hook --issue-form",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch given := cmd.Flags().Changed; {
			case !f.workflow && (given("runs-on") || given("action")):
				return Usagef("--runs-on and --action shape the workflow: give --workflow too")
			case f.webhookURL == "" && (f.newSecret || given("webhook-url")):
				return Usagef("the webhook needs an address: give --webhook-url https://landfall.example.com/webhook")
			}
			return a.runInit(cmd.Context(), f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.webhookURL, "webhook-url", "", "create or update the webhook that calls this `URL`, with LANDFALL_WEBHOOK_SECRET")
	flags.BoolVar(&f.newSecret, "new-secret", false, "set the webhook's secret even where the forge cannot tell that it differs")
	flags.StringVar(&f.bot, "bot", "", "the `login` that may push to the ledger (default: the token's user)")
	flags.BoolVar(&f.workflow, "workflow", false, "write a CI-only workflow into this checkout")
	flags.StringVar(&f.ci.RunsOn, "runs-on", "ubuntu-latest", "the workflow's runner `label`")
	flags.StringVar(&f.ci.Action, "action", "", "have the workflow build Landfall from this `LOCATION@REF`, not find it on the runner's PATH")
	flags.BoolVar(&f.hook, "hook", false, "install a pre-push hook that checks a wave's scope")
	flags.BoolVar(&f.issueForm, "issue-form", false, "write the issue form for waves into this checkout")
	cmd.MarkFlagsMutuallyExclusive("workflow", "webhook-url")
	a.DryRunFlag(cmd)
	a.JSONFlag(cmd)
	return cmd
}

func (a *App) runInit(ctx context.Context, f initFlags) error {
	report, apply := setup.NewReport(), a.Applier()
	remote := setup.Init{Apply: apply, Bot: strings.TrimPrefix(f.bot, "@"), CIOnly: f.workflow, NewSecret: f.newSecret}
	onForge := f.webhookURL != "" || f.bot != "" || !f.workflow && !f.hook && !f.issueForm
	opts, err := a.Forge(ctx)
	kind := forge.Gitea
	if strings.EqualFold(opts.Kind, string(forge.GitHub)) || opts.URL == "https://github.com" {
		kind = forge.GitHub
	}
	// A workflow needs no forge, but where one is named the labels and cursors need not wait for its first run.
	if _, unnamed := a.RepoName(ctx); f.workflow && err == nil && unnamed == nil && opts.Authorised() {
		onForge = true
	}
	if onForge {
		if remote.Target, err = a.setupTarget(ctx, f.webhookURL, true, report); err != nil {
			return err
		}
		if f.webhookURL != "" && remote.Secret == "" {
			return Usagef("the webhook needs the server's secret: put it in LANDFALL_WEBHOOK_SECRET, or in a file named by LANDFALL_WEBHOOK_SECRET_FILE")
		}
		kind = remote.Client.Kind()
	}
	if err = a.writeFiles(ctx, f, setup.Files{Kind: kind, Apply: apply, Report: report}); err == nil && onForge {
		err = remote.Run(ctx)
	}
	if err != nil && len(apply.Applied()) == 0 {
		return err
	}
	if printErr := a.printInit(apply.Applied(), report); err == nil {
		return printErr
	}
	return err
}

func (a *App) writeFiles(ctx context.Context, f initFlags, files setup.Files) error {
	var err error
	if files.Root, err = a.Checkout().Root(ctx); err != nil {
		files.Root = a.Dir
	}
	if f.workflow {
		text, err := f.ci.Render(files.Kind)
		if err != nil {
			return usageError{err}
		}
		if err := files.Workflow(ctx, text); err != nil {
			return err
		}
		if f.ci.Action == "" {
			files.Report.Note("workflow", "it needs landfall-action on the runner's PATH. With --action LOCATION@REF it builds that itself", "")
		}
	}
	if f.issueForm {
		if err := files.IssueForm(ctx); err != nil {
			return err
		}
	}
	if f.hook {
		return files.Hook(ctx)
	}
	return nil
}

func (a *App) printInit(changes []change.Change, report *setup.Report) error {
	result := struct {
		DryRun  bool            `json:"dry_run"`
		Changes []change.Change `json:"changes"`
		*setup.Report
	}{a.DryRun, changes, report}
	return failIf(report.Failed(), Print(a, result, func() string {
		var b strings.Builder
		for _, c := range changes {
			if a.DryRun {
				b.WriteString("would ")
			}
			b.WriteString(c.String() + "\n")
		}
		if len(changes) == 0 && !report.Failed() {
			b.WriteString("Nothing to change.\n")
		}
		return b.String() + "\n" + report.String()
	}))
}

func (a *App) doctorCommand() *cobra.Command {
	var webhookURL string
	var doctor setup.Doctor
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find what is wrong with a repository's set-up",
		Long: "Check the token's scopes and rights, the config, the webhook, the cursors, the labels and the ledger's\n" +
			"protection, and print the mend for each finding. It changes nothing. Only an admin's token can see\n" +
			"the webhook. Exit 1 means a problem; warnings and notes leave it 0.",
		Example: "  landfall doctor --repo acme/app\n  landfall doctor --webhook-url https://landfall.example.com/webhook --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, report := cmd.Context(), setup.NewReport()
			opts, err := a.Forge(ctx)
			if err != nil {
				return err
			}
			doctor.HasToken = opts.Authorised()
			if doctor.Target, err = a.setupTarget(ctx, webhookURL, false, report); err != nil {
				return err
			}
			doctor.Run(ctx)
			result := struct {
				OK bool `json:"ok"`
				*setup.Report
			}{!report.Failed(), report}
			return failIf(report.Failed(), Print(a, result, report.String))
		},
	}
	cmd.Flags().StringVar(&webhookURL, "webhook-url", "", "the `URL` that the webhook should call")
	cmd.Flags().BoolVar(&doctor.NoWebhook, "no-webhook", false, "the server's catch-up is meant to serve alone")
	cmd.MarkFlagsMutuallyExclusive("no-webhook", "webhook-url")
	a.JSONFlag(cmd)
	return cmd
}

func (a *App) setupTarget(ctx context.Context, webhookURL string, writes bool, report *setup.Report) (setup.Target, error) {
	t := setup.Target{Report: report, Resolve: func(ctx context.Context, network, host string) ([]netip.Addr, error) {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		return net.DefaultResolver.LookupNetIP(ctx, network, host)
	}}
	var err error
	if webhookURL != "" {
		if t.WebhookURL, err = setup.WebhookURL(webhookURL); err != nil {
			return t, usageError{err}
		}
	}
	if t.Secret, err = a.Secret("LANDFALL_WEBHOOK_SECRET"); err != nil {
		return t, err
	}
	if t.Client, err = a.Client(ctx, writes); err != nil {
		return t, err
	}
	t.Repo, err = a.RepoName(ctx)
	return t, err
}

// failIf turns a printed finding into exit code 1, unless the printing itself failed.
func failIf(found bool, printErr error) error {
	if found && printErr == nil {
		return ErrFinding
	}
	return printErr
}
