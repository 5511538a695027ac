package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"landfall/cmd/internal/setup"
	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/waves"
)

type initFlags struct {
	ledger, agent                        string
	webhookURL, bot                      string
	workflow, hook, issueForm, newSecret bool
	ci                                   setup.Workflow
}

// onForgeAlone reports whether no flag asks for a file in the checkout.
func (f initFlags) onForgeAlone() bool {
	return !f.workflow && !f.hook && !f.issueForm && f.agent == ""
}

func (a *App) initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set a repository up",
		Long: "Set a repository up: the cursors, the labels, the webhook, and a rule that lets only the bot push to\n" +
			"the ledger branch. The last two need an admin's token. With --workflow it writes a CI-only workflow\n" +
			"instead of those two. --hook and --issue-form, given alone, only write their files.\n" +
			"With --agent it writes a first .landfall.yml for `landfall worker --with-bot`, which needs nothing else.\n" +
			"--repo can be repeated, and takes 'owner/*', for which it makes one webhook of the organisation if the token may.\n" +
			"It overwrites no file, and running it again changes nothing.\n\n" + setup.OwnAccount,
		Example: "  landfall init --agent claude\n  landfall init --webhook-url https://landfall.example.com/webhook --bot landfall-bot\n" +
			"  landfall init --repo 'acme/*' --webhook-url https://landfall.example.com/webhook --bot landfall-bot\n" +
			"  landfall init --workflow --runs-on self-hosted\n  landfall init --hook --issue-form",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			f.agent = strings.ToLower(strings.TrimSpace(f.agent))
			switch given := cmd.Flags().Changed; {
			case !f.workflow && (given("runs-on") || given("action")):
				return Usagef("--runs-on and --action shape the workflow: give --workflow too")
			case f.webhookURL == "" && (f.newSecret || given("webhook-url")):
				return Usagef("the webhook needs an address: give --webhook-url https://landfall.example.com/webhook")
			case given("agent") && f.agent != config.AgentClaude && f.agent != config.AgentCodex:
				return Usagef("--agent takes claude or codex, not %.40q. "+
					"For another, write its route by hand, as in {name: open, agent: acp, run: opencode acp}", f.agent)
			case a.several() && f.onForgeAlone() && !given("ledger"):
				return a.initAll(cmd.Context(), f)
			case a.several() && len(a.repos) > 0:
				return Usagef("--workflow, --agent, --hook, --issue-form and --ledger are for one repository: give --repo once, as owner/name")
			case given("ledger"):
				return a.mendLedger(cmd.Context(), f.ledger)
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
	flags.StringVar(&f.agent, "agent", "", "write a first .landfall.yml with a route for this `AGENT`: claude or codex")
	flags.BoolVar(&f.hook, "hook", false, "install a pre-push hook that checks a wave's scope")
	flags.BoolVar(&f.issueForm, "issue-form", false, "write the issue form for waves into this checkout")
	flags.StringVar(&f.ledger, "ledger", "", "only mend a ledger that was deleted or rewound: `HOW` is restore or afresh")
	for _, other := range []string{"webhook-url", "bot", "workflow", "hook", "issue-form", "agent"} {
		cmd.MarkFlagsMutuallyExclusive("ledger", other)
	}
	cmd.MarkFlagsMutuallyExclusive("workflow", "webhook-url")
	a.DryRunFlag(cmd)
	a.JSONFlag(cmd)
	return cmd
}

func (a *App) runInit(ctx context.Context, f initFlags) error {
	report, apply := setup.NewReport(), a.Applier()
	remote := setup.Init{Apply: apply, Bot: strings.TrimPrefix(f.bot, "@"), CIOnly: f.workflow, NewSecret: f.newSecret}
	onForge := f.webhookURL != "" || f.bot != "" || f.onForgeAlone()
	remote.WithWorker = f.agent != "" && !onForge && !f.workflow
	opts, err := a.Forge(ctx)
	kind := forge.Gitea
	if strings.EqualFold(opts.Kind, string(forge.GitHub)) || opts.URL == "https://github.com" {
		kind = forge.GitHub
	}
	// A workflow or a config needs no forge, but where one is named the labels and cursors need not wait for the first pass.
	if _, unnamed := a.RepoName(ctx); (f.workflow || f.agent != "") && err == nil && unnamed == nil && opts.Authorised() {
		onForge = true
	}
	files := setup.Files{Kind: kind, Apply: apply, Report: report}
	if onForge {
		remote.Target, err = a.setupTarget(ctx, f.webhookURL, true, report)
		if err != nil {
			return err
		}
		if f.webhookURL != "" && remote.Secret == "" {
			return errNoSecret()
		}
		files.Kind = remote.Client.Kind()
	}
	if onForge && f.workflow {
		software, err := remote.Client.Repo(remote.Repo).Software(ctx)
		if err != nil {
			return err
		}
		files.Product = software.Product
	}
	err = a.writeFiles(ctx, f, files)
	if err == nil && onForge {
		err = remote.Run(ctx)
	}
	if f.agent != "" && err == nil {
		report.NoteFirstWave()
	}
	if err != nil && len(apply.Applied()) == 0 {
		return err
	}
	if printErr := a.printInit(apply.Applied(), report); err == nil {
		return printErr
	}
	return err
}

func errNoSecret() error {
	return Usagef("the webhook needs the server's secret: put it in LANDFALL_WEBHOOK_SECRET, " +
		"or in a file named by LANDFALL_WEBHOOK_SECRET_FILE")
}

func (a *App) writeFiles(ctx context.Context, f initFlags, files setup.Files) error {
	var err error
	files.Root, err = a.Checkout().Root(ctx)
	if err != nil {
		files.Root = a.Dir
	}
	if f.workflow {
		f.ci.Extends, err = a.Extends()
		if err != nil {
			return err
		}
		rendered, err := f.ci.Render(files.Kind)
		if err != nil {
			return usageError{err}
		}
		if err := files.Workflow(ctx, rendered); err != nil {
			return err
		}
		if f.ci.Action == "" {
			files.Report.Note("workflow", "it needs landfall-action on the runner's PATH. With --action LOCATION@REF it builds that itself", "")
		}
		if f.ci.ShortAction() && files.Kind != forge.GitHub {
			files.Report.NoteShortAction(f.ci.Action)
		}
	}
	if f.agent != "" {
		if err := files.FirstConfig(ctx, f.agent); err != nil {
			return err
		}
		if missing := waves.CheckAgent(ctx, config.Route{Agent: f.agent}, "", a.environ()); missing != nil {
			files.Report.Note("agents", missing.Error(), "")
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
