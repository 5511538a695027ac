package decide

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"landfall/internal/change"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
	"landfall/waves/internal/wave"
)

// Owe makes a wait of the work that has failed in a pass, so that a failure which lasts reaches a person.
// failures holds, for each wave that was looked at, what has failed, or "" if nothing has.
func Owe(ledger store.Snapshot, failures map[int]string, now time.Time) (store.Update, error) {
	update := store.Update{State: ledger.State.Clone(), Routes: ledger.Routes.Clone()}
	for _, e := range ledger.Open {
		failure, looked := failures[e.Issue]
		if !looked || !e.Sound() || !mayOwe(e.Contract) {
			continue
		}
		event, reason := wave.Owe{}, "nothing is owed any more"
		switch owed := e.Contract.Wave().Owed; {
		case failure == "":
			// awaitTurns ends the wait for a shared ledger, and a pass between two leases has tried nothing.
			if owed == nil || owed.Kind == contract.ForSharedLedger || e.Contract.Wave().Split.Opening() {
				continue
			}
		case owed == nil:
			event.For = &contract.Wait{Kind: contract.ForRetry, Who: responsible(e.Contract), Until: now.Add(patience), Detail: failure}
			reason = "some of its work has failed"
		case owed.Kind == contract.ForRetry && owed.NeedsPerson(now) && !sameFailure(owed.Detail, failure): // they are to mend the present fault
			event.For = &contract.Wait{Kind: owed.Kind, Who: owed.Who, Until: owed.Until, Detail: failure}
			reason = "its work fails in another way"
		default:
			continue
		}
		after, err := wave.Apply(e.Contract, event, now)
		if err != nil {
			return store.Update{}, err
		}
		update.Waves = append(update.Waves, store.Rewrite{Before: e, After: after})
		update.Steps = append(update.Steps, change.Change{Action: event.Name(), Subject: "wave " + voice.Subject(e.Issue), Reason: reason})
	}
	return update, nil
}

// sameFailure leaves out the numbers, such as a connection's port, which would make a commit of every pass.
func sameFailure(a, b string) bool {
	return slices.Equal(strings.FieldsFunc(a, unicode.IsDigit), strings.FieldsFunc(b, unicode.IsDigit))
}

// mayOwe leaves out the waves that wait for a person anyway, and a refused launch, which has a wait of its own.
func mayOwe(c *contract.Contract) bool {
	running := c.Wave().Running()
	splitting := c.Phase == contract.Approved && c.Wave().Split != nil
	return (c.Phase == contract.Queued || c.Phase.HoldsLocks() || splitting) && (running == nil || running.Refusal == "")
}
