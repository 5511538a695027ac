package change_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"

	"landfall/internal/change"
)

func TestOnlyAnExclusiveChangeHoldsUpTheWorkThatGoesFirst(t *testing.T) {
	for _, exclusive := range []bool{false, true} {
		var first sync.Mutex
		apply := change.NewApplier(false, slog.New(slog.DiscardHandler))
		apply.YieldTo(&first)
		free := func() bool {
			locked := first.TryLock()
			if locked {
				first.Unlock()
			}
			return locked
		}
		during := exclusive
		err := apply.Apply(t.Context(), change.Change{Exclusive: exclusive, Do: func(context.Context) error {
			during = free()
			return nil
		}})
		if err != nil || during == exclusive || !free() {
			t.Errorf("exclusive: %t; the lock is free during it: %t, and afterwards: %t; %v", exclusive, during, free(), err)
		}
	}
}
