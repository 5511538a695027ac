package engine

import (
	"context"
	"errors"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/view"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/store"
)

// CheckLedger returns a *change.Refusal, which says how to go on, if the ledger has been deleted or rewound.
func (e *Engine) CheckLedger(ctx context.Context, v *view.View) error {
	return e.read(v).checkLedger(ctx, true)
}

// RestoreLedger puts a lost ledger back at the last commit that a status comment or observe.LostRef records, which the forge
// keeps until it collects its garbage. It changes nothing if the ledger is whole.
func (e *Engine) RestoreLedger(ctx context.Context, v *view.View, apply *change.Applier) error {
	p := e.newPass(v, apply, observe.NewMemory())
	loss, err := p.seen.Lost(ctx, p.watch, true)
	if loss == nil {
		return err
	}
	gone := change.RefuseAs(command.LedgerLost, "The forge no longer has the ledger's last commit, or no status comment records it. "+
		"Push `%s` from a clone that has it, or give `--ledger afresh`.", config.LedgerBranch)
	if loss.Commit == "" {
		return gone
	}
	if _, err := v.Repo.Commit(ctx, loss.Commit); errors.Is(err, forge.ErrNotFound) {
		return gone
	} else if err != nil {
		return err
	}
	update := gitremote.Update{Ref: "refs/heads/" + config.LedgerBranch, Old: p.ledger.Head(), New: loss.Commit}
	err = apply.Apply(ctx, change.Change{
		Action: "restore", Subject: config.LedgerBranch, Reason: "at " + forge.Short(loss.Commit),
		Do: func(ctx context.Context) error { return v.Git.Push(ctx, update, nil) },
	})
	if err != nil {
		return err
	}
	v.Refs.Targets[update.Ref] = loss.Commit
	p.ledger.Follow()
	return p.acceptLedger(ctx, "it was restored")
}

// StartAfresh accepts a lost ledger as it stands, and takes the labels off the issues whose waves it no
// longer has. It changes nothing if the ledger is whole.
func (e *Engine) StartAfresh(ctx context.Context, v *view.View, apply *change.Applier) error {
	p := e.newPass(v, apply, observe.NewMemory())
	loss, err := p.seen.Lost(ctx, p.watch, true)
	if loss == nil {
		return err
	}
	if err := p.acceptLedger(ctx, "a maintainer has started afresh"); err != nil {
		return err
	}
	for _, phase := range contract.Phases() {
		if !phase.Finished() && phase != contract.Draft {
			err = errors.Join(err, p.unlabelForgotten(ctx, phase))
		}
	}
	return err
}

// acceptLedger records that what was seen of the ledger before now is no evidence against it.
func (p *pass) acceptLedger(ctx context.Context, reason string) error {
	err := p.ledger.Commit(ctx, func() (store.Update, error) {
		ledger, err := p.ledger.Snapshot(ctx)
		if err != nil {
			return store.Update{}, err
		}
		state := ledger.State.Clone()
		state.FreshStart = p.view.Refs.At.UTC()
		steps := []change.Change{{Action: "accept", Subject: config.LedgerBranch, Reason: reason}}
		waves, err := p.skipLostAttempts(ctx, ledger)
		return store.Update{Waves: waves, Steps: steps, State: state, Routes: ledger.Routes}, err
	})
	if err != nil {
		return err
	}
	return p.write.ForgetLoss(ctx)
}

// skipLostAttempts keeps the open waves from using the numbers of attempts that were lost, whose comments are still there.
func (p *pass) skipLostAttempts(ctx context.Context, ledger store.Snapshot) ([]store.Rewrite, error) {
	var waves []store.Rewrite
	for _, e := range ledger.Open {
		last, err := p.seen.Comments.LastAttempt(ctx, e.Issue)
		if err != nil {
			return nil, err
		}
		if e.Sound() && last > e.Contract.Wave().LastNumber() {
			after := e.Contract.Clone()
			after.Wave().LostAttempts = last
			waves = append(waves, store.Rewrite{Before: e, After: after})
		}
	}
	return waves, nil
}

func (p *pass) unlabelForgotten(ctx context.Context, phase contract.Phase) error {
	issues, err := p.view.Repo.Issues(ctx, forge.IssueQuery{OpenOnly: true, Label: phase.Label()})
	for _, issue := range issues {
		e, err := p.ledger.Find(ctx, issue.Number)
		if err == nil && !e.Exists() {
			err = p.write.Unlabel(ctx, issue)
		}
		if err != nil {
			return err
		}
	}
	return err
}
