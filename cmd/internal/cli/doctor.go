package cli

import (
	"context"

	"github.com/spf13/cobra"

	"landfall/cmd/internal/setup"
	"landfall/internal/forge"
)

func (a *App) doctorCommand() *cobra.Command {
	var webhookURL string
	var doctor setup.Doctor
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find what is wrong with a repository's set-up",
		Long: "Check the forge's version, the token's scopes and rights, the config, the workflows, the webhook, the\n" +
			"cursors, the labels, the agents and the ledger's protection, and print the mend for each finding. It changes\n" +
			"nothing. Only an admin's token can see the webhook. Exit 1 means a problem; warnings and notes leave it 0.\n" +
			"--repo can be repeated, and takes 'owner/*'.",
		Example: "  landfall doctor --repo acme/app\n  landfall doctor --repo 'acme/*'\n" +
			"  landfall doctor --webhook-url https://landfall.example.com/webhook --json",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, report := cmd.Context(), setup.NewReport()
			opts, err := a.Forge(ctx)
			if err != nil {
				return err
			}
			doctor.HasToken = opts.Authorised()
			if a.several() {
				return a.doctorAll(ctx, doctor, webhookURL)
			}
			doctor.Target, err = a.setupTarget(ctx, webhookURL, false, report)
			if err != nil {
				return err
			}
			doctor.Machine = a.machines(ctx)(doctor.Repo)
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

// machines describes this machine for the doctor of each repository.
func (a *App) machines(ctx context.Context) func(forge.RepoName) setup.Machine {
	env, origin := a.environ(), a.Checkout().Origin(ctx).Repo
	return func(repo forge.RepoName) setup.Machine {
		machine := setup.Machine{Env: env}
		if origin.Key() == repo.Key() {
			machine.Checkout, _ = a.Checkout().Root(ctx) // it has a remote, so it is a checkout
		}
		return machine
	}
}
