package engine

import (
	"errors"
	"testing"
	"time"

	"landfall/internal/gitremote"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

func TestAFileThatNoEventFitsIsDamagedAndStopsNoOther(t *testing.T) {
	t.Parallel()
	odd := &contract.Contract{Phase: contract.Queued, Identities: contract.Identities{Scope: []string{"a"}}}
	odd.Ext.Wave = contract.Wave{Issue: 2, Attempts: []contract.Attempt{{Number: 1}}}
	data, err := store.Encode(odd, nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := store.Parse(data, 2); !errors.Is(err, ledger.ErrDamaged) {
		t.Errorf("a queued wave with a running attempt reads with %v", err)
	}

	open := []store.Entry{{Issue: 1, Contract: &contract.Contract{}}, {Issue: 2, Contract: odd}}
	facts := decide.Facts{Ledger: store.Snapshot{Open: open}, Answers: decide.NewAnswers(gitremote.Refs{})}
	_, refused := wave.Apply(odd, wave.Start{}, time.Time{})
	if !setAside(&facts, refused) || setAside(&facts, refused) || setAside(&facts, nil) {
		t.Error("want it set aside exactly once")
	}
	if got := facts.Ledger.Open; !got[0].Sound() || !errors.Is(got[1].Fault, ledger.ErrDamaged) || !open[1].Sound() {
		t.Errorf("the decision has %+v, and the ledger %+v", got, open)
	}
}
