// Package labels puts the waves' labels on issues, and creates those that the repository lacks.
package labels

import (
	"context"
	"slices"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
)

// Set plans that an issue carries a label, or does not: nothing, if it is so already.
func Set(f forge.Labels, issue forge.Issue, name string, want bool, reason string) []change.Change {
	subject := voice.Subject(issue.Number) + " " + name
	switch {
	case issue.HasLabel(name) == want:
		return nil
	case !want:
		return []change.Change{{Action: "unlabel", Subject: subject, Reason: reason, Do: func(ctx context.Context) error {
			return f.RemoveLabel(ctx, issue.Number, name)
		}}}
	}
	return []change.Change{{Action: "label", Subject: subject, Reason: reason, Do: func(ctx context.Context) error {
		// The label that dispatches comes with the first other one, so that people can pick it.
		if err := ensure(ctx, f, name, contract.LabelReady); err != nil {
			return err
		}
		return f.AddLabels(ctx, issue.Number, name)
	}}}
}

// SetPhase plans that of the phases' labels an issue carries only this one's.
func SetPhase(f forge.Labels, issue forge.Issue, phase contract.Phase) []change.Change {
	reason := "the wave's phase is " + string(phase)
	var changes []change.Change
	for _, other := range contract.Phases() {
		if other != phase {
			changes = append(changes, Set(f, issue, other.Label(), false, reason)...)
		}
	}
	if phase != contract.Landed {
		changes = append(changes, Set(f, issue, contract.LabelUnverified, false, reason)...)
	}
	return append(changes, Set(f, issue, phase.Label(), phase != contract.Draft, reason)...)
}

func ensure(ctx context.Context, f forge.Labels, names ...string) error {
	existing, err := f.Labels(ctx)
	for _, label := range contract.Labels() {
		if err == nil && slices.Contains(names, label.Name) &&
			!slices.ContainsFunc(existing, func(l forge.Label) bool { return l.Name == label.Name }) {
			err = forge.Ignore(f.CreateLabel(ctx, label), forge.ErrInvalid) // GitHub refuses the second of two racers
		}
	}
	return err
}

// Remember returns f with a list of labels that is read only once. It serves one pass.
func Remember(f forge.Labels) forge.Labels { return &remembered{repo: f} }

// repo lets remembered embed the interface and still have a method of its name.
type repo = forge.Labels

type remembered struct {
	repo
	list []forge.Label
}

func (r *remembered) Labels(ctx context.Context) (_ []forge.Label, err error) {
	if r.list == nil {
		r.list, err = r.repo.Labels(ctx)
	}
	return r.list, err
}

func (r *remembered) CreateLabel(ctx context.Context, label forge.Label) error {
	r.list = nil
	return r.repo.CreateLabel(ctx, label)
}
