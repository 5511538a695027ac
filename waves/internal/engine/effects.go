package engine

import (
	"context"
	"errors"
	"maps"
	"slices"

	"landfall/waves/internal/act"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/store"
)

// makeEffects makes a decision's writes, and returns the waves to look at again.
func (p *pass) makeEffects(ctx context.Context, decision decide.Decision) (again map[int]bool, err error) {
	ledger, err := p.ledger.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	again = map[int]bool{}
	var launches []decide.Effect
	merged := false
	for _, e := range decision.Effects {
		if e.Action == decide.Launch {
			p.tried[e.EffectID] = decide.Result{}
			launches = append(launches, e)
			continue
		}
		if p.touch(e.Issue).err != nil {
			continue
		}
		result, err := p.write.Make(ctx, e)
		if !errors.Is(err, act.ErrOutdated) {
			p.tried[e.EffectID] = result
			p.owe(e.Issue, err)
		}
		awaited := func(other store.Entry) bool {
			return other.Sound() && slices.Contains(other.Contract.Wave().After, e.Issue)
		}
		if e.Action != decide.CloseIssue && e.Action != decide.ReopenIssue || slices.ContainsFunc(ledger.Open, awaited) {
			again[e.Issue] = true
		}
		merged = merged || e.Action == decide.Merge && result.Outcome == decide.Made
	}
	for issue, next := range decision.Looked {
		if len(again) > 0 && !next.At.IsZero() && !next.At.After(p.engine.now()) { // it has stood back for another
			again[issue] = true
		}
	}
	p.launch(ctx, p.postpone(ctx, launches))
	for _, e := range ledger.Open {
		if merged && e.Sound() && observe.FollowsBase(e.Contract) {
			again[e.Issue] = true
		}
	}
	maps.DeleteFunc(again, func(issue int, _ bool) bool { return p.touch(issue).err != nil })
	for issue := range p.misfires {
		again[issue] = true
	}
	return again, nil
}

// postpone keeps back the dispatches onto a branch that still has a run, and returns the other launches.
// Gitea cancels that run, and with it its token, which may be this pass's.
func (p *pass) postpone(ctx context.Context, launches []decide.Effect) []decide.Effect {
	return slices.DeleteFunc(launches, func(e decide.Effect) bool {
		workflow := e.Wave.Wave().Running().Workflow
		if workflow == "" {
			return false
		}
		runs, _ := p.seen.Runs.Recent(ctx) // in doubt it goes at once
		later := decide.HasActiveRun(runs, e.Issue, workflow)
		if later {
			p.postponed = append(p.postponed, e)
		}
		return later
	})
}

func (p *pass) launch(ctx context.Context, launches []decide.Effect) {
	launches = slices.DeleteFunc(launches, func(e decide.Effect) bool {
		now, err := p.ledger.Find(ctx, e.Issue)
		p.owe(e.Issue, err)
		return !now.Sound() || now.Contract.Wave().Running() == nil || now.Contract.Wave().LastNumber() != e.Attempt
	})
	cutErr := p.write.CutTogether(ctx, launches)
	for _, e := range launches {
		result, err := decide.Result{Outcome: decide.Unavailable}, cutErr
		if cutErr == nil {
			result, err = p.write.Make(ctx, e)
		}
		p.owe(e.Issue, err)
		if result.Outcome != decide.Made {
			p.misfires[e.Issue] = result
		}
	}
}
