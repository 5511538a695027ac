package wave_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/golden"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/wave"
)

func typeName(e wave.Event) string { return reflect.TypeOf(e).Name() }

func TestDocsDrawEveryTransition(t *testing.T) {
	var edges, staying []string
	events := map[string][]string{}
	for _, row := range wave.Table() {
		if row.To == wave.Stay {
			staying = append(staying, "`"+typeName(row.Event)+"`")
			continue
		}
		for _, from := range row.From {
			edge := strings.Replace(fmt.Sprintf("%s --> %s", from, row.To), string(wave.None), "[*]", 1)
			if events[edge] == nil {
				edges = append(edges, edge)
			}
			events[edge] = append(events[edge], typeName(row.Event))
		}
	}
	text := "```mermaid\nstateDiagram-v2\n"
	for _, edge := range edges {
		text += fmt.Sprintf("  %s: %s\n", edge, strings.Join(events[edge], ", "))
	}
	text += "```\n\nThese change a wave within its phase: " + strings.Join(staying, ", ") + ".\n"
	golden.Section(t, "../../../docs/architecture.md", "phases", text)
}

func in(phase contract.Phase, outcome contract.Outcome) *contract.Contract {
	c := &contract.Contract{Phase: phase}
	c.Wave().Attempts = []contract.Attempt{{Number: 1, Outcome: outcome}}
	return c
}

func TestApplyFollowsTheTableAndRefusesAllElse(t *testing.T) {
	var names []string
	for _, row := range wave.Table() {
		event := row.Event
		switch event.(type) {
		case wave.Admit:
			event = wave.Admit{Draft: in(contract.Draft, contract.Stopped)}
		case wave.Plan:
			event = wave.Plan{Draft: in(contract.Draft, contract.Stopped)}
		case wave.Adopt:
			event = wave.Adopt{Draft: in(contract.Draft, contract.Stopped)}
		case wave.Amend:
			event = wave.Amend{Draft: in(contract.Draft, contract.Stopped)}
		}
		if slices.Contains(names, event.Name()) {
			t.Errorf("two rows have the name %q", event.Name())
		}
		names = append(names, event.Name())
		for _, from := range contract.Phases() {
			before, want := in(from, contract.Succeeded), row.To
			if want == wave.Stay {
				want = from
			}
			after, err := wave.Apply(before, event, time.Unix(2e9, 0))
			switch allowed := slices.Contains(row.From, from); {
			case !allowed && !errors.Is(err, wave.ErrRefused), allowed && (err != nil || after.Phase != want):
				t.Errorf("%s on a wave that is %s: %+v, %v", typeName(event), from, after, err)
			case !reflect.DeepEqual(before, in(from, contract.Succeeded)):
				t.Errorf("%s changed the wave that it was given", typeName(event))
			}
		}
	}
}

func TestNoWaveLeavesItsPhaseWhileAnAttemptRuns(t *testing.T) {
	if _, err := wave.Apply(in(contract.Building, ""), wave.Cancel{}, time.Unix(2e9, 0)); !errors.Is(err, wave.ErrRefused) {
		t.Errorf("the attempt was left running: %v", err)
	}
}
