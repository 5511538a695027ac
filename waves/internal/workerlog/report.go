package workerlog

import (
	"cmp"
	"context"

	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves/internal/contract"
)

// Report is all that has been said of one attempt.
type Report struct {
	// Claim is the first claim, and End the entry that ends the attempt. Each may be nil.
	Claim, End *Entry
	// FailedProof is the last entry of that kind, even after the end, or nil.
	FailedProof *Entry
	// Usage is the last that was given. Its Measured is always set beside Units.
	Usage
	// Ready says that the worker has asked for its route to be put back in service.
	Ready bool
}

// Read reads the entries on an attempt from those who may give them: writers and CI jobs.
func Read(ctx context.Context, v *view.View, wave int, a contract.Attempt) (Report, error) {
	comments, err := v.Repo.Comments(ctx, wave)
	if err != nil {
		return Report{}, err
	}
	var statuses []forge.Status
	if a.Task == contract.Prove {
		statuses, err = v.Repo.Statuses(ctx, a.Head)
	}
	if forge.Ignore(err, forge.ErrNotFound) != nil {
		return Report{}, err
	}
	return Collect(ctx, v, comments, statuses, wave, a.Number)
}

// Collect is Read for what is at hand: the comments, and the statuses on a proving attempt's head.
func Collect(ctx context.Context, v *view.View, comments []forge.Comment, statuses []forge.Status, wave, attempt int) (Report, error) {
	var report Report
	var later []Entry
	for _, s := range statuses {
		e, ok := parseStatus(s)
		switch {
		case !ok || e.Wave != wave || e.Attempt != attempt:
		case e.Kind == Claim:
			report.add(e)
		default:
			later = append(later, e)
		}
	}
	for _, c := range comments {
		e, ok := Parse(c)
		if !ok || e.Attempt != attempt {
			continue
		}
		trusted, err := v.Voice.Counts(ctx, c)
		if err != nil {
			return Report{}, err
		}
		if trusted {
			report.add(e)
		}
	}
	for _, e := range later {
		report.add(e)
	}
	return report, nil
}

func (r *Report) add(e Entry) {
	if e.Kind == FailedProof {
		r.FailedProof = &e
	}
	r.Ready = r.Ready || e.Kind == Ready
	if e.Claimed && r.Claim == nil {
		r.Claim = &e
	}
	switch {
	case e.Kind == Proved, e.Kind == Ready, r.Claim != nil && e.Run.Other(r.Claim.Run):
		return
	case e.Kind == Claim && r.Claim != nil:
		if e.Comment.ID == 0 && e.Run == r.Claim.Run { // a status cannot be edited, so a heartbeat repeats it
			r.Claim.Comment.Updated = e.Comment.Updated
		}
		return
	case e.Kind == Claim:
		r.Claim = &e
	case r.End == nil, r.End.Kind == FailedProof:
		r.End = &e
	default:
		return
	}
	if e.Units > 0 {
		r.Units, r.Measured = e.Units, cmp.Or(e.Measured, e.Comment.Updated)
	}
	if !e.Spend.IsZero() {
		r.Spend = e.Spend
	}
	if len(e.Windows) > 0 {
		r.Windows = e.Windows
	}
}
