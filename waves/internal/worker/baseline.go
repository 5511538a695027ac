package worker

import (
	"context"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/wave"
	"landfall/waves/internal/workerlog"
)

// Baseline runs the proofs on the base commit, unless they have passed there or on an earlier
// attempt's base. A failure tells the bot to block the wave.
func (w *Worker) Baseline(ctx context.Context, at Place) (Proved, error) {
	c := w.entry.Contract
	if w.attempt != nil || w.opts.Attempt > 0 {
		if err := w.latest(); err != nil {
			return Proved{}, err
		}
	}
	base, skip, err := BaselineOf(ctx, w.v, c)
	if err != nil {
		return Proved{}, err
	}
	if skip != "" {
		return w.skip(skip)
	}
	results, err := w.runner(at).Baseline(ctx, base, c.Proofs(), w.v.Config.Proofs)
	if err != nil {
		return Proved{}, err
	}
	proved, failure, err := w.record(ctx, results)
	if err == nil && !proved.OK && c.Wave().Running() != nil {
		failure.Kind = workerlog.RedBaseline
		err = w.speaker.Say(ctx, failure)
	}
	return proved, err
}

// BaselineOf returns the commit on which a wave's baseline is to be proved, or says why none is needed.
func BaselineOf(ctx context.Context, v *view.View, c *contract.Contract) (base, skip string, err error) {
	switch {
	case !v.Config.Waves.BaselineProof:
		return "", "baseline_proof is off", nil
	case c.Wave().NoBaseline:
		return "", "the wave was dispatched with baseline=off", nil
	case len(c.Proofs()) == 0:
		return "", "the contract names no proof", nil
	case c.Phase == contract.Review || c.Phase == contract.Landed:
		return "", "the work is done", nil
	}
	base = wave.BaseHead(v.Refs, c)
	if a := c.Wave().Running(); a != nil {
		base = a.BaseCommit
	}
	bases := []string{base}
	for _, a := range c.Wave().Attempts {
		if a.Outcome != contract.RedBaseline && !slices.Contains(bases, a.BaseCommit) {
			bases = append(bases, a.BaseCommit)
		}
	}
	for _, sha := range bases {
		unproved, err := NotPassed(ctx, v, sha, c.Proofs())
		if err != nil {
			return "", "", err
		}
		if len(unproved) == 0 {
			return base, "the proofs have passed on " + forge.Short(sha), nil
		}
	}
	return base, "", nil
}
