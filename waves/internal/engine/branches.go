package engine

import (
	"context"
	"slices"

	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/observe"
)

// branchNews is what has come to the watched branches, and what that means for the waves.
type branchNews struct {
	arrivals  []observe.Arrival
	converged map[string]string
	// concerned lists the open waves that may have commits among them.
	concerned []int
	reverts   []decide.Revert
	// err is why some of their work is owed, so that the cursors must stay.
	err error
}

func (p *pass) readBranches(ctx context.Context, follow bool) (news branchNews, err error) {
	p.ledger.Follow()
	news.arrivals, news.converged, err = p.seen.Arrivals(ctx, follow)
	if err == nil && follow {
		err = p.write.DropCursors(ctx, func(branch string) bool {
			_, watched := news.converged[branch]
			return watched && p.view.Refs.Branch(branch) != ""
		})
	}
	if err != nil || len(news.arrivals) == 0 {
		return news, err
	}
	news.concerned, err = p.seen.Commits.Concerned(ctx, news.arrivals)
	if err != nil {
		return news, err
	}
	news.err = p.reportTrespasses(ctx, news.arrivals)
	if news.err == nil {
		news.reverts, news.err = p.reverts(ctx, news.arrivals)
	}
	return news, nil
}

func (p *pass) reportTrespasses(ctx context.Context, arrivals []observe.Arrival) error {
	trespasses, err := p.seen.Commits.Trespasses(ctx, arrivals)
	for _, t := range trespasses {
		mark, text := t.Notice(p.view.Repo.Links())
		err := p.write.Say(ctx, t.Issue, mark, text, forge.Short(mark.Key)+" touches the wave's locks")
		if forge.Ignore(err, forge.ErrNotFound) != nil {
			return err
		}
	}
	return err
}

// reverts lists the waves that are to start again. A wave whose issue stays closed, since a new fix or a
// person has closed it, stays landed. Where nothing is ever reopened, that tells nothing.
func (p *pass) reverts(ctx context.Context, arrivals []observe.Arrival) ([]decide.Revert, error) {
	found, err := p.seen.Commits.Reverts(ctx, arrivals)
	if err != nil {
		return nil, err
	}
	reopens := p.view.Config.Converge.ReopenOnRevert && p.engine.opts.Reopen != nil
	var reverts []decide.Revert
	for _, r := range found {
		issue, err := p.askToReopen(ctx, r)
		if err != nil {
			return nil, err
		}
		if !issue.Deleted && (issue.Open || !reopens) {
			reason := forge.Short(r.Commit.SHA) + " reverts its landing, " + forge.Short(r.Undoes.SHA)
			reverts = append(reverts,
				decide.Revert{Issue: issue.Number, Generation: r.Wave.Wave().Generation, Reason: reason, Closed: issue.Closed})
		}
	}
	return reverts, nil
}

// askToReopen returns the issue as it then is.
func (p *pass) askToReopen(ctx context.Context, r observe.Revert) (decide.Issue, error) {
	number, landing := r.Wave.Issue(), r.Wave.Wave().Landing
	p.seen.Issues.Forget(number)
	issue, err := p.seen.Issues.OfWave(ctx, number)
	if err != nil || issue.Open || issue.Deleted || p.engine.opts.Reopen == nil {
		return issue, err
	}
	revert := Revert{Issue: number, Commit: r.Commit, Undoes: r.Undoes, Arrived: r.Arrived}
	if landing.By != contract.ByClose {
		revert.Landed = landing.At
	}
	if err := p.engine.opts.Reopen(ctx, p.view, p.apply, revert); err != nil {
		return issue, err
	}
	p.seen.Issues.Forget(number)
	return p.seen.Issues.OfWave(ctx, number)
}

// finishBranches moves the cursors, once nothing that the arrivals call for is owed.
func (p *pass) finishBranches(ctx context.Context, news branchNews) error {
	owed := slices.ContainsFunc(news.concerned, func(issue int) bool { return p.touch(issue).err != nil })
	if news.err != nil || owed || len(news.arrivals) == 0 {
		return news.err
	}
	judgements, err := p.seen.Guard.Cancelled(ctx, news.arrivals)
	if err != nil {
		return err
	}
	if err := p.write.PostStatuses(ctx, judgements); err != nil {
		return err
	}
	return p.write.MoveCursors(ctx, news.arrivals)
}
