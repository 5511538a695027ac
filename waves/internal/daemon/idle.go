package daemon

import (
	"context"
	"slices"

	"landfall/waves/internal/contract"
	"landfall/waves/internal/engine"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/workerlog"
)

// nothingCanMove reports whether each open wave waits for a person, for a rest to end, or for waves that do.
func (r *repo) nothingCanMove(ctx context.Context) (bool, error) {
	if len(r.jobs()) > 0 || len(r.retryAt) > 0 {
		return false, nil
	}
	board, err := r.boards.Board(ctx, r.view)
	if err != nil {
		return false, err
	}
	for _, row := range board.Waves {
		moves, err := r.canMove(ctx, row)
		if moves || err != nil {
			return false, err
		}
	}
	return true, nil
}

// turnWillCome reports whether a shared pool that a wave waits for will free a lane with no person's help.
func turnWillCome(wait *schedule.Wait) bool {
	return slices.ContainsFunc(wait.Shares, func(pool schedule.Share) bool { return !pool.Stalled && pool.Fault == "" })
}

func (r *repo) canMove(ctx context.Context, row engine.Row) (bool, error) {
	entry, _ := r.ledger.Entry(row.Issue)
	switch {
	case row.Needs != nil || !entry.Sound():
		return false, nil
	case row.Phase == contract.Queued: // with nothing to wait for, the next pass starts it
		return row.Wait == nil || turnWillCome(row.Wait) || row.Wait.Kind == schedule.WaitLane && len(r.ledger.State.Draining) > 0, nil
	case !row.Phase.HoldsLocks():
		return entry.Contract.Wave().Split.Opening(), nil
	}
	a := entry.Contract.Wave().Running()
	switch {
	case a == nil:
		wait := entry.Contract.Wave().Wait
		return wait == nil || len(wait.Waves) == 0, nil
	case !a.Dispatched():
		return false, nil
	case !a.Worker:
		return true, nil
	}
	// An attempt that nobody has claimed needs a person to start a worker for its route.
	report, err := workerlog.Read(ctx, r.view, row.Issue, *a)
	return report.Claim != nil || report.End != nil, err
}
