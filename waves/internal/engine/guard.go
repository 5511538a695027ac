package engine

import (
	"context"
	"slices"

	"landfall/waves/internal/decide"
	"landfall/waves/internal/observe"
)

// guardLanded gives a wave's landed commits their statuses as soon as they are found, and so before its landing is recorded.
func (p *pass) guardLanded(ctx context.Context, answers *decide.Answers, questions []decide.Question) {
	for _, q := range questions {
		work, found := answers.Work[decide.WorkID{Issue: q.Issue, Done: q.Done}]
		if q.Ask != decide.AskWork || !found {
			continue
		}
		judgements, err := p.seen.Guard.Landed(ctx, q.Wave, work)
		if err == nil {
			err = p.write.PostStatuses(ctx, judgements)
		}
		if err != nil {
			answers.Unknown[q.Issue] = err
			delete(answers.Work, decide.WorkID{Issue: q.Issue, Done: q.Done})
		}
	}
}

// guard gives a wave's branch and pull requests their statuses.
func (p *pass) guard(ctx context.Context, issue int) error {
	e, err := p.ledger.Find(ctx, issue)
	p.touch(issue).looked = string(e.Data)
	if err != nil || e.Exists() && e.Contract == nil {
		return err
	}
	var judgements []observe.Judgement
	remembered := false
	if e.Exists() {
		remembered, err = p.seen.Guard.Remembered(ctx, e.Contract)
	}
	switch {
	case err != nil, remembered:
	case e.Exists():
		judgements, err = p.seen.Guard.Branches(ctx, e.Contract)
	default:
		judgements, err = p.seen.Guard.Unadmitted(ctx, issue)
	}
	if err == nil {
		err = p.write.PostStatuses(ctx, judgements)
	}
	p.touch(issue).checked = ""
	if err != nil {
		return err
	}
	p.seen.Guard.Judged(issue)
	if e.Exists() && !slices.ContainsFunc(judgements, func(j observe.Judgement) bool { return !j.Verdict.OK }) {
		p.touch(issue).checked, err = p.seen.Guard.Fingerprint(ctx, e.Contract)
	}
	return err
}
