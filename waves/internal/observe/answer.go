package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/forge/conflicts"
	"landfall/internal/redact"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/wave"
	"landfall/waves/internal/workerlog"
)

// Answer adds to a what some questions ask for. A question that cannot be answered makes its issue
// Unknown, and stops no other. Only the refs are needed by all, and so only their error is returned.
func (o *Observer) Answer(ctx context.Context, a *decide.Answers, questions []decide.Question) error {
	slices.SortStableFunc(questions,
		func(x, y decide.Question) int { return cmp.Or(cmp.Compare(x.Ask, y.Ask), x.Since.Compare(y.Since)) })
	for _, q := range questions {
		if q.Ask == decide.AskRefs {
			if err := o.answerRefs(ctx, a); err != nil {
				return err
			}
		} else if a.Unknown[q.Issue] == nil {
			if err := o.answer(ctx, a, q); err != nil {
				a.Unknown[q.Issue] = err
			}
		}
	}
	return ctx.Err()
}

func (o *Observer) answerRefs(ctx context.Context, a *decide.Answers) error {
	if a.RefsCurrent {
		return nil
	}
	if err := o.Refresh(ctx); err != nil {
		return err
	}
	if !maps.Equal(a.Refs.Targets, o.view.Refs.Targets) {
		clear(a.Pulls)
		clear(a.Work)
		clear(a.Ahead)
		clear(a.Verdicts)
		clear(a.Conflicts)
		clear(a.Trains)
	}
	a.Refs, a.RefsCurrent = o.view.Refs, true
	return nil
}

func (o *Observer) answer(ctx context.Context, a *decide.Answers, q decide.Question) error {
	refs := o.view.Refs
	switch q.Ask {
	case decide.AskDraft:
		return keep(a.Drafts, q.Issue)(o.draft(ctx, q))
	case decide.AskIssue:
		a.RefsCurrent = false
		if q.Wave == nil {
			return keep(a.Issues, q.Issue)(o.Issues.Awaited(ctx, q.Issue))
		}
		return keep(a.Issues, q.Issue)(o.ownIssue(ctx, q.Wave))
	case decide.AskTimeline:
		return keep(a.Timelines, q.Issue)(o.view.Repo.Timeline(ctx, q.Issue))
	case decide.AskRuns:
		runs, err := o.Runs.Since(ctx, q.Since)
		if err == nil {
			a.Runs, a.RunsSince = runs, o.Runs.since
		}
		return err
	case decide.AskLog, decide.AskWholeLog:
		a.RefsCurrent = false
		return keep(a.Logs, decide.AttemptID{Issue: q.Issue, Number: q.Attempt})(o.log(ctx, q))
	case decide.AskPulls:
		return keep(a.Pulls, q.Issue)(o.Pulls.Of(ctx, q.Issue))
	case decide.AskAhead:
		return keep(a.Ahead, q.Issue)(o.history.Range(ctx, wave.Tip(refs, q.Wave), wave.BaseHead(refs, q.Wave)))
	case decide.AskStatuses:
		return keep(a.Statuses, q.SHA)(o.Statuses.On(ctx, q.SHA))
	case decide.AskVerdict, decide.AskFreshVerdict:
		return keep(a.Verdicts, q.Issue)(o.Guard.Verdict(ctx, q.Wave, q.Ask == decide.AskVerdict))
	case decide.AskPlan:
		return keep(a.Plans, q.Issue)(o.Drafts.checkNotes(ctx, q.Wave, q.Notes))
	case decide.AskProposal:
		return keep(a.Proposals, q.Issue)(o.Drafts.proposal(ctx, q.Wave, q.Order))
	case decide.AskChildren:
		return keep(a.Children, q.Issue)(o.Drafts.children(ctx, q.Wave))
	case decide.AskWork:
		return keep(a.Work, decide.WorkID{Issue: q.Issue, Done: q.Done})(o.Commits.Own(ctx, q.Wave, q.Done))
	}
	return o.answerLanding(ctx, a, q)
}

// answerLanding answers the questions on a finished wave's way to its base.
func (o *Observer) answerLanding(ctx context.Context, a *decide.Answers, q decide.Question) error {
	refs := o.view.Refs
	switch q.Ask {
	case decide.AskReviews:
		return keep(a.Reviews, q.Issue)(o.Opinions.Reviews(ctx, q.Wave, q.Pull))
	case decide.AskChecks:
		return keep(a.Checks, q.SHA)(o.Opinions.Checks(ctx, q.SHA))
	case decide.AskCheckLog:
		log, err := o.view.Repo.CheckLog(ctx, q.Check)
		return keep(a.CheckLogs, decide.CheckID{SHA: q.SHA, Context: q.Check.Context})(redact.Text(log, o.secrets...), err)
	case decide.AskMergeRules:
		return keep(a.MergeRules, wave.Base(refs, q.Wave))(o.Opinions.MergeRules(ctx, wave.Base(refs, q.Wave)))
	case decide.AskCI:
		return keep(a.CI, q.Issue)(o.ci(ctx, q.Wave))
	case decide.AskConflicts:
		return keep(a.Conflicts, q.Issue)(conflicts.Files(ctx, o.view.Repo, wave.BaseHead(refs, q.Wave), wave.Tip(refs, q.Wave)))
	case decide.AskTrain:
		return keep(a.Trains, q.Issue)(o.Commits.mergedCars(ctx, q.Issue, *q.Wave.Wave().Attempt(q.Attempt)))
	case decide.AskSameTree:
		changed, err := forge.ChangedPaths(ctx, o.history, q.SHA, q.Other)
		return keep(a.SameTree, [2]string{q.SHA, q.Other})(len(changed) == 0, err)
	}
	return fmt.Errorf("no reader answers a question of kind %d", q.Ask)
}

// keep stores an answer unless reading it failed.
func keep[K comparable, V any](answers map[K]V, key K) func(V, error) error {
	return func(answer V, err error) error {
		if err == nil {
			answers[key] = answer
		}
		return err
	}
}

// draft looks for lost attempts on an issue that is older than the ledger's last fresh start.
func (o *Observer) draft(ctx context.Context, q decide.Question) (decide.Draft, error) {
	draft, err := o.Drafts.Vetted(ctx, q.Order)
	if err != nil || draft.Contract == nil || draft.Refusal != nil && !draft.Plain {
		return draft, err
	}
	ledger, err := o.ledger.Snapshot(ctx)
	if err != nil || ledger.State.FreshStart.IsZero() || draft.Issue.Created.After(ledger.State.FreshStart.Add(skew)) {
		return draft, err
	}
	draft.Contract.Wave().LostAttempts, err = o.Comments.LastAttempt(ctx, q.Issue)
	return draft, err
}

// ownIssue reads the pull requests again where a close would cancel the wave, unless one of them was merged.
func (o *Observer) ownIssue(ctx context.Context, w *contract.Contract) (decide.Issue, error) {
	issue, err := o.Issues.OfWave(ctx, w.Issue())
	if err != nil || issue.Open || issue.Deleted || w.Phase.Finished() {
		return issue, err
	}
	return issue, o.Pulls.reread(ctx, w.Issue())
}

func (o *Observer) log(ctx context.Context, q decide.Question) (decide.Log, error) {
	comments, atHand := o.Comments.atHand(q.Wave)
	log := decide.Log{Whole: !atHand || q.Ask == decide.AskWholeLog}
	var err error
	if log.Whole {
		comments, err = o.Comments.Reread(ctx, q.Issue)
	}
	var statuses []forge.Status
	if a := q.Wave.Wave().Attempt(q.Attempt); a != nil && a.Task == contract.Prove && err == nil {
		if log.Whole {
			o.Statuses.Forget(a.Head)
		}
		delete(o.Opinions.checks, a.Head) // they list its proofs, and must be no older than its end
		statuses, err = o.Statuses.On(ctx, a.Head)
	}
	if err == nil {
		log.Report, err = workerlog.Collect(ctx, o.view, comments, statuses, q.Issue, q.Attempt)
	}
	for _, entry := range []*workerlog.Entry{log.End, log.FailedProof} {
		if entry != nil {
			entry.Notes = workerlog.Redact(q.Wave.Wave().Attempt(q.Attempt), entry.Notes, o.secrets...)
		}
	}
	return log, err
}
