package cli

import (
	"context"
	"net"
	"net/netip"
	"time"

	"github.com/spf13/cobra"

	"landfall/cmd/internal/setup"
)

func (a *App) setupCommands() []*cobra.Command {
	return []*cobra.Command{a.initCommand(), a.doctorCommand()}
}

func (a *App) setupTarget(ctx context.Context, webhookURL string, writes bool, report *setup.Report) (setup.Target, error) {
	t, err := a.forgeTarget(ctx, webhookURL, writes)
	if err != nil {
		return t, err
	}
	t.Report = report
	t.Repo, err = a.RepoName(ctx)
	return t, err
}

// forgeTarget has no repository and no report yet.
func (a *App) forgeTarget(ctx context.Context, webhookURL string, writes bool) (setup.Target, error) {
	t := setup.Target{Resolve: func(ctx context.Context, network, host string) ([]netip.Addr, error) {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		return net.DefaultResolver.LookupNetIP(ctx, network, host)
	}}
	var err error
	if webhookURL != "" {
		t.WebhookURL, err = setup.WebhookURL(webhookURL)
		if err != nil {
			return t, usageError{err}
		}
	}
	t.Secret, err = a.Secret("LANDFALL_WEBHOOK_SECRET")
	if err != nil {
		return t, err
	}
	t.Client, err = a.Client(ctx, writes)
	return t, err
}

// failIf turns a printed finding into exit code 1, unless the printing itself failed.
func failIf(found bool, printErr error) error {
	if found && printErr == nil {
		return ErrFinding
	}
	return printErr
}
