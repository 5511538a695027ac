package decide_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
)

// planEvent is event, with plain issues, plans and their commands.
func (s *randomEvents) planEvent() {
	if len(s.ledger.Open) == 0 || len(s.ledger.Open) < 4 && s.IntN(4) == 0 {
		s.give(s.openPlain(), pick[command.Command](s, command.Plan{}, command.Plan{Split: true}, command.Dispatch{}))
		return
	}
	e := pick(s, s.ledger.Open...)
	i, running := s.issues[e.Issue], e.Contract.Wave().Running()
	switch kind := s.IntN(10); {
	case kind < 6 && running != nil && running.Task == contract.Plan:
		items := []contract.PlanItem{part("a/"), part(pick(s, "a/", "b/")), part("c/", 1)}
		s.propose(e.Issue, items[:s.IntN(len(items)+1)]...)
	case kind < 6 && e.Contract.Phase == contract.Draft:
		i.unshown, i.failAt, i.unfit = s.IntN(5) == 0, s.IntN(8), s.IntN(8)
		s.give(e.Issue, command.Dispatch{})
	case kind < 1:
		s.give(e.Issue, pick[command.Command](s, command.Plan{Split: true}, command.Amend{}, command.Admit{}))
	case kind < 4 && running != nil:
		s.finish(e.Issue)
		s.run()
	default:
		i.failAt = 0
		s.event()
	}
}

// verifyPlans holds each parent to its children, and each planned wave to its approval.
func (s *randomEvents) verifyPlans() (landedParents int) {
	s.t.Helper()
	for number, c := range s.waves {
		w := c.Wave()
		if !c.Builds() && (w.LastBuild() != nil || c.Phase == contract.Review || c.Phase == contract.Landed && w.Split == nil) {
			s.t.Fatalf("wave %d is %s, and has no terms of its own: %+v", number, c.Phase, w.Attempts)
		}
		if w.Split == nil || c.Phase == contract.Cancelled {
			continue
		}
		if c.Phase == contract.Landed {
			landedParents++
		}
		for _, child := range w.Split.Children {
			if actual := s.waves[child.Issue]; actual != nil && actual.Phase != child.Phase && c.Phase != contract.Landed {
				s.t.Fatalf("wave %d lists %+v, which is %s", number, child, actual.Phase)
			}
			if c.Phase == contract.Landed && child.Phase != contract.Landed && !child.Waived {
				s.t.Fatalf("wave %d has landed without %+v", number, child)
			}
		}
	}
	return landedParents
}

func TestNoPlanIsBuiltUnapprovedOrLeftWithoutAnOwner(t *testing.T) {
	t.Parallel()
	configs := []string{planner, "waves:\n  land: auto\n  planner: ci\n  routes: [{name: ci, agent: codex, workflow: wave.yml, lanes: 3}]\n"}
	reached, landed := map[contract.WaitKind]bool{}, 0
	for seed := range uint64(*seeds / 2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := &randomEvents{trainWorld: newTrainWorld(t, configs[int(seed)%len(configs)], 0), Rand: rand.New(rand.NewPCG(seed, 17)), reached: reached}
			for range 80 {
				s.planEvent()
				s.verify()
				landed += s.verifyPlans()
			}
		})
	}
	if !reached[contract.ForProposal] || !reached[contract.ForChildren] || landed == 0 {
		t.Errorf("the seeds came upon %v, and landed %d parents", reached, landed)
	}
}
