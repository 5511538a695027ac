package setup

import (
	"context"
	"errors"
	"strings"

	"landfall/internal/change"
	"landfall/internal/view"
	"landfall/waves"
)

// The ways on from a ledger that was deleted or rewound.
const (
	RestoreLedger = "restore"
	StartAfresh   = "afresh"
)

// MendLedger takes one of those ways. It changes nothing if the ledger is whole.
func (t Target) MendLedger(ctx context.Context, apply *change.Applier, how string) error {
	v, err := view.NewReader(t.Client).Open(ctx, t.Repo)
	if err != nil {
		return err
	}
	engine := waves.New(waves.Options{})
	if how == RestoreLedger {
		return engine.RestoreLedger(ctx, v, apply)
	}
	return engine.StartAfresh(ctx, v, apply)
}

func (e *exam) lostLedger(ctx context.Context) error {
	err := waves.New(waves.Options{}).CheckLedger(ctx, e.v)
	refusal, lost := errors.AsType[*waves.Refusal](err)
	if !lost {
		return err
	}
	finding, mend, _ := strings.Cut(refusal.Text, "\n")
	e.add(Problem, "ledger", finding, mend)
	return nil
}
