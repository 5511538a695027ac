package worker

import (
	"context"
	"time"

	"landfall/internal/change"
	"landfall/internal/view"
	"landfall/waves/internal/command"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/render"
	"landfall/waves/internal/store"
)

// CheckLedger refuses to begin work from a ledger that has been rewound, where an attempt that was cancelled may seem to wait.
// It may refresh the view. With a watch that is kept, it costs no request while the ledger stands still.
func CheckLedger(ctx context.Context, v *view.View, ledger *store.Ledger, watch *observe.LedgerWatch) error {
	loss, err := observe.New(v, ledger, observe.NewMemory(), time.Now, nil).Lost(ctx, watch, false)
	if loss == nil {
		return err
	}
	return change.RefuseAs(command.LedgerLost, "%s", render.LedgerLost(loss.Deleted, loss.Commit))
}
