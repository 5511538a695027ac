package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
)

func TestAProofIsWhatItsStatusesSay(t *testing.T) {
	for history, want := range map[string]State{
		"": NotRun, "pending": NotRun, "warning": NotRun, "success": Passed, "success pending": Passed,
		"success failure": Failed, "error": Failed, "failure success": Flaky,
	} {
		statuses := []forge.Status{{Context: "landfall/proof/unit2", State: forge.Success}}
		for state := range strings.FieldsSeq(history) {
			statuses = append(statuses, forge.Status{Context: "landfall/proof/unit", State: forge.State(state)})
		}
		o := Obligation{State: NotRun}
		if o.weigh(statuses, "landfall/proof/unit", "abc"); o.State != want {
			t.Errorf("%q gives %s, want %s", history, o.State, want)
		}
	}
}

// withPhases makes a contract from phases and the seconds at which they began.
func withPhases(life string) *contract.Contract {
	c := &contract.Contract{}
	for step := range slices.Chunk(strings.Fields(life), 2) {
		after, _ := time.ParseDuration(step[1] + "s")
		c.Enter(contract.Phase(step[0]), time.Unix(1000, 0).Add(after), "", "")
	}
	c.Wave().AdmittedAt = c.Checkpoints[0].At
	return c
}

func TestWhoRanBeside(t *testing.T) {
	wave := withPhases("queued 0 building 10 queued 20 building 30 review 40 landed 50")
	for life, want := range map[string]bool{
		"building 45": true, "building 5 cancelled 11": true, "approved 35 landed 36": true,
		"building 22 landed 28": false, "queued 0": false, "building 0 cancelled 10": false, "queued 0 building 50": false,
	} {
		if other := withPhases(life); beside(wave, other) != want || beside(other, wave) != want {
			t.Errorf("%s: want %v", life, want)
		}
	}
}

func TestTimeAndThroughputAreMeasuredOrADash(t *testing.T) {
	c := withPhases("queued 0 building 60 queued 100 building 130 review 3690")
	at := func(s int64) time.Time { return time.Unix(1000+s, 0) }
	c.Wave().Attempts = []contract.Attempt{
		{Number: 1, Route: "cloud", Started: at(60), Ended: at(100), Outcome: contract.Failed},
		{Number: 2, Route: "local", Started: at(130), Claimed: at(3590), Ended: at(3690), Outcome: contract.Succeeded, Units: 1250},
	}
	got := (&Report{Phase: c.Phase, Time: Reporter{}.timeOf(c)}).Markdown(forge.Links{})
	for _, want := range []string{"Queued 1m30s, building 1h, in review 0s", "throughput: 12.5 units/s", "| 1 | `cloud` | failed | 40s | – | – |"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}
