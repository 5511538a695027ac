package attempt

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/internal/config"
	"landfall/waves/internal/agent"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/workerlog"
	"landfall/waves/internal/workspace"
)

func dollars(budget, spent float64) allowance {
	return allowance{budget: config.Budget{USD: budget}, spent: contract.Spend{USD: &spent}}
}

func TestHowATurnEndsTheAttempt(t *testing.T) {
	now := time.Date(2030, 1, 2, 15, 0, 0, 0, time.UTC)
	outside := func(paths []string) []string {
		return slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(path, "src/") })
	}
	asking := agent.Result{Question: "LRU?"}
	for name, c := range map[string]struct {
		outcome agent.Outcome
		kind    workerlog.Kind
		rest    time.Duration
		paths   []string
	}{
		"done":                     {outcome: agent.Outcome{Ending: agent.Done}},
		"failed":                   {outcome: agent.Outcome{Ending: agent.Failed}, kind: workerlog.Fail},
		"a question and a bad end": {outcome: agent.Outcome{Ending: agent.Failed, Result: asking}, kind: workerlog.Ask},
		"paths that it has":        {outcome: agent.Outcome{Ending: agent.Done, Result: agent.Result{Paths: []string{"src/", "./src/a", "../x"}}}},
		"paths that it lacks": {
			outcome: agent.Outcome{Ending: agent.Done, Result: agent.Result{Paths: []string{"src/a", "./docs/", "docs/"}}},
			kind:    workerlog.Ask, paths: []string{"docs/"},
		},
		"a limit": {
			outcome: agent.Outcome{Ending: agent.UsageLimit, ResetsAt: now.Add(time.Hour)}, kind: workerlog.NoCapacity, rest: time.Hour,
		},
		"a limit with no end":     {outcome: agent.Outcome{Ending: agent.UsageLimit}, kind: workerlog.NoCapacity},
		"a limit that has passed": {outcome: agent.Outcome{Ending: agent.UsageLimit, ResetsAt: now}, kind: workerlog.NoCapacity, rest: briefRest},
		"a bare 429":              {outcome: agent.Outcome{Ending: agent.RateLimit}, kind: workerlog.NoCapacity, rest: briefRest},
		"a refused login":         {outcome: agent.Outcome{Ending: agent.OutOfService}, kind: workerlog.Unusable},
		"the day's last dollar":   {outcome: agent.Outcome{Ending: agent.BudgetReached}, kind: workerlog.NoCapacity, rest: 9 * time.Hour},
	} {
		got, ends := turnEnding(c.outcome, budgets{wave: dollars(5, 1), day: dollars(50, 49), now: now}, outside, now)
		if ends != (c.kind != "") || got.Kind != c.kind || max(got.Until.Sub(now), 0) != c.rest || !slices.Equal(got.Paths, c.paths) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestTheTighterBudgetHolds(t *testing.T) {
	tokens := allowance{budget: config.Budget{Tokens: 100}, spent: contract.Spend{Tokens: new(int64(100))}}
	for name, c := range map[string]struct {
		budgets budgets
		kind    workerlog.Kind
		left    float64
	}{
		"none":             {},
		"nothing reported": {budgets: budgets{wave: allowance{budget: config.Budget{USD: 5}}}, left: 5},
		"the wave's":       {budgets: budgets{wave: dollars(5, 3), day: dollars(50, 3)}, left: 2},
		"the day's":        {budgets: budgets{wave: dollars(0, 3), day: dollars(50, 49)}, left: 1},
		"both spent":       {budgets: budgets{wave: dollars(5, 5), day: dollars(5, 5)}, kind: workerlog.OverBudget},
		"a day's tokens":   {budgets: budgets{day: tokens}, kind: workerlog.NoCapacity},
	} {
		if ending, _ := c.budgets.spent(); ending.Kind != c.kind || c.budgets.usdLeft() != c.left {
			t.Errorf("%s: got %q with %v left", name, ending.Kind, c.budgets.usdLeft())
		}
	}
}

func TestWhatIsSentBackBeforeTheProofsRun(t *testing.T) {
	broken := errors.New("cannot be read")
	for name, c := range map[string]struct {
		turn turnFacts
		says string
	}{
		"good work":                {},
		"no work":                  {turnFacts{work: workspace.Work{Empty: true}}, "changed nothing"},
		"no correction":            {turnFacts{ignoresCorrection: true}, "changed nothing"},
		"a stray":                  {turnFacts{work: workspace.Work{Outside: []string{"docs/x"}}}, "- docs/x"},
		"markers":                  {turnFacts{work: workspace.Work{Unresolved: []string{"src/a"}}}, "- src/a"},
		"no base":                  {turnFacts{base: "main", work: workspace.Work{LacksBase: true}}, "git merge origin/main"},
		"a broken result":          {turnFacts{resultErr: broken}, "cannot be read"},
		"a broken result, at last": {turn: turnFacts{resultErr: broken, last: true}},
	} {
		if fault := c.turn.fault(); (fault == nil) != (c.says == "") || fault != nil && !strings.Contains(fault.Notes, c.says) {
			t.Errorf("%s: got %+v", name, fault)
		}
	}
	w := &contract.Wave{Attempts: []contract.Attempt{{Number: 2}}, Correction: &contract.Correction{Attempt: 1}}
	corrects := mustChange(w)
	w.Exchange = []contract.Remark{{Kind: contract.Answered, After: 1}}
	if !corrects || mustChange(w) {
		t.Error("a correction must change something, unless a writer has spoken since")
	}
}
