package cli

import (
	"context"

	"landfall/cmd/internal/setup"
)

// mendLedger is `landfall init --ledger`.
func (a *App) mendLedger(ctx context.Context, how string) error {
	if how != setup.RestoreLedger && how != setup.StartAfresh {
		return Usagef("--ledger %.40q is neither restore nor afresh", how)
	}
	report, apply := setup.NewReport(), a.Applier()
	target, err := a.setupTarget(ctx, "", true, report)
	if err != nil {
		return err
	}
	if err := target.MendLedger(ctx, apply, how); err != nil {
		return err
	}
	return a.printInit(apply.Applied(), report)
}
