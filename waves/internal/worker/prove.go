package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"landfall/internal/change"
	"landfall/internal/checkout"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/proof"
	"landfall/waves/internal/workerlog"
)

// Place is where proofs run.
type Place struct {
	Dir string
	// Env is the process's environment. No token in it reaches a proof.
	Env []string
	// Output gets what the proofs print.
	Output io.Writer
}

// Proved is how the proofs went.
type Proved struct {
	Issue   int            `json:"issue"`
	OK      bool           `json:"ok"`
	Results []proof.Result `json:"results"`
	// Skipped says why none ran.
	Skipped string `json:"skipped,omitempty"`
}

func (w *Worker) skip(why string) (Proved, error) {
	return Proved{Issue: w.entry.Issue, OK: true, Results: []proof.Result{}, Skipped: why}, nil
}

func (w *Worker) runner(at Place) proof.Runner {
	return proof.Runner{Dir: at.Dir, Env: at.Env, Secrets: w.opts.Secrets, Output: at.Output}
}

// Prove runs the contract's proofs on the checked-out commit, and records each as a status there.
// Anyone with write access may, in any phase; only a superseded attempt is refused.
func (w *Worker) Prove(ctx context.Context, at Place) (Proved, error) {
	c := w.entry.Contract
	rebuilt := slices.ContainsFunc(c.Wave().Attempts, func(a contract.Attempt) bool {
		return a.Number > w.opts.Attempt && a.Task == contract.Build
	})
	if w.opts.Attempt > 0 && (rebuilt || w.opts.Attempt >= c.Wave().LastNumber() || w.opts.Attempt <= c.Wave().Previous().LastAttempt) {
		if err := w.latest(); err != nil {
			return Proved{}, err
		}
	}
	if len(c.Proofs()) == 0 {
		return w.skip("the contract names no proof")
	}
	if err := w.checkPushed(ctx, checkout.Checkout{Dir: at.Dir}); err != nil {
		return Proved{}, err
	}
	results, err := w.runner(at).Run(ctx, c.Proofs(), w.v.Config.Proofs)
	if err != nil {
		return Proved{}, err
	}
	proved, failure, err := w.record(ctx, results)
	switch {
	case err != nil:
	case c.Phase == contract.Landed, c.Phase == contract.Review && proved.OK && w.opts.RunID == 0: // a run goes on to finish
		err = w.speaker.Say(ctx, workerlog.Entry{Kind: workerlog.Proved})
	case !proved.OK && c.Phase.HoldsLocks():
		failure.Kind = workerlog.FailedProof
		err = w.speaker.Say(ctx, failure)
	}
	return proved, err
}

// checkPushed refuses, before the time is spent, a tree that no status could speak for.
func (w *Worker) checkPushed(ctx context.Context, git checkout.Checkout) error {
	head, err := git.Git(ctx, "rev-parse", "HEAD")
	if err != nil {
		return err
	}
	if dirty, err := git.Git(ctx, "status", "--porcelain", "--untracked-files=no"); err != nil || dirty != "" {
		return cmp.Or(err, change.Refuse("The checkout has changes that are not committed, so a proof would not be of %s. "+
			"Commit and push them, or stash them.", forge.Short(head)))
	}
	_, err = w.v.Repo.Commit(ctx, head)
	if errors.Is(err, forge.ErrNotFound) {
		return change.Refuse("The forge does not have %s, so no proof can be recorded on it. Push it first.", forge.Short(head))
	}
	return err
}

// NotPassed returns those of some proofs that a commit's statuses do not show as passed.
func NotPassed(ctx context.Context, v *view.View, commit string, names []string) ([]string, error) {
	statuses, err := v.Repo.Statuses(ctx, commit)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		latest, _ := forge.LatestStatus(statuses, proof.Context(name))
		return latest.State == forge.Success
	}), err
}

// record posts the results, and gathers the failed ones into an entry.
func (w *Worker) record(ctx context.Context, results []proof.Result) (Proved, workerlog.Entry, error) {
	failure := Failures(results)
	return Proved{Issue: w.entry.Issue, OK: len(failure.Proofs) == 0, Results: results}, failure, w.speaker.Record(ctx, results)
}

// Failures is an entry, of no kind yet, with the proofs that have failed and the end of their output.
func Failures(results []proof.Result) workerlog.Entry {
	var failure workerlog.Entry
	for _, r := range results {
		if r.Outcome == proof.Failed {
			failure.Proofs = append(failure.Proofs, r.Name)
			failure.Notes += fmt.Sprintf("proof:%s %s\n%s\n\n", r.Name, r.Description(), strings.TrimSpace(r.Tail))
		}
	}
	return failure
}

// Record posts each result as a status on its commit. It may run beside the Speaker's other methods.
func (s *Speaker) Record(ctx context.Context, results []proof.Result) error {
	for _, r := range results {
		status := forge.Status{
			Context: proof.Context(r.Name), State: forge.Success,
			Description: fmt.Sprintf("%s (wave %d, attempt %d)", r.Description(), s.Issue, s.Attempt.Number),
		}
		if r.Outcome == proof.Failed {
			status.State = forge.Failure
		}
		if r.Dirty {
			return change.Refuse("Tracked files had changed before the proof %s ran, so its result is not that of %s. Let no proof write to them.",
				r.Name, forge.Short(r.Commit))
		}
		err := s.Apply.Apply(ctx, change.Change{
			Action: "set status", Subject: forge.Short(r.Commit), Reason: status.Context + " " + r.Description(),
			Do: func(ctx context.Context) error { return s.View.Repo.SetStatus(ctx, r.Commit, status) },
		})
		if err != nil {
			return err
		}
	}
	return nil
}
