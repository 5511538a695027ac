package engine

import (
	"context"
	"fmt"
	"slices"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/view"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/render"
	"landfall/waves/internal/report"
)

func (r *reader) reporter() report.Reporter {
	own := func(ctx context.Context, c *contract.Contract) ([]forge.Commit, error) {
		work, err := r.seen.Commits.Own(ctx, c, c.Phase == contract.Review)
		return slices.Concat(work.Landed, work.Pending), err
	}
	return report.Reporter{View: r.view, Ledger: r.ledger.Ledger, Secrets: r.engine.opts.Secrets, Own: own}
}

// publishReport stores and posts a wave's report. It can be repeated at any time.
func (r *reader) publishReport(ctx context.Context, apply *change.Applier, c *contract.Contract) (*report.Report, error) {
	before := r.ledger.Head()
	published, err := r.reporter().Publish(ctx, apply, c)
	r.ledger.Wrote(before)
	if err != nil || before != r.whole || r.ledger.Head() == before {
		return published, err
	}
	parent, _, err := r.ledger.Tip(ctx)
	if parent == before { // after a lost race, the next check has to judge the head
		r.extended()
	}
	return published, err
}

func (r *reader) reportable(ctx context.Context, issue int) (*contract.Contract, error) {
	e, err := r.ledger.Find(ctx, issue)
	switch {
	case err != nil:
		return nil, err
	case !e.Exists():
		return nil, change.RefuseAs(command.NoWave,
			"There is nothing to report: issue %d has no wave. Give `/admit` or `/dispatch` first.", issue)
	case !e.Sound():
		return nil, change.RefuseAs(command.DamagedFile,
			"Wave %d cannot be reported on: %s. A damaged file can be restored from the ledger's history.", issue,
			markdown.Code(e.Fault.Error()))
	}
	return e.Contract, nil
}

// Report gathers a wave's report in any phase, and writes nothing.
func (e *Engine) Report(ctx context.Context, v *view.View, issue int) (*report.Report, error) {
	r := e.read(v)
	c, err := r.reportable(ctx, issue)
	if err != nil {
		return nil, err
	}
	return r.reporter().Gather(ctx, c)
}

// RefreshReport also brings the report's comment, its file and the label wave/unverified up to date.
func (e *Engine) RefreshReport(ctx context.Context, v *view.View, apply *change.Applier, issue int) (*report.Report, error) {
	return e.newPass(v, apply, observe.NewMemory()).refreshReport(ctx, issue)
}

func (p *pass) refreshReport(ctx context.Context, issue int) (*report.Report, error) {
	if err := p.checkLedger(ctx, true); err != nil {
		return nil, err
	}
	c, err := p.reportable(ctx, issue)
	if err != nil {
		return nil, err
	}
	return p.publishReport(ctx, p.apply, c)
}

func (p *pass) report(ctx context.Context, issue int) (Reply, error) {
	refreshed, err := p.refreshReport(ctx, issue)
	if err != nil {
		return Reply{}, err
	}
	return Reply{Text: fmt.Sprintf("The report on this issue is up to date, and so is [its copy on the ledger](%s).", refreshed.URL)}, nil
}

// Digest sums up the open waves and those that finished in a period. Unless post is 0, it also
// puts the digest on that issue.
func (e *Engine) Digest(
	ctx context.Context, v *view.View, apply *change.Applier, period report.Period, post int,
) (*report.Digest, error) {
	r := e.read(v)
	loss := r.lossText(ctx)
	all, err := r.standings(ctx)
	if err != nil {
		return nil, err
	}
	waits := map[int]report.Wait{}
	for _, entry := range all.facts.Ledger.Open {
		standing := all.of(entry)
		waits[entry.Issue] = report.Wait{For: standing.WaitingFor(), Do: standing.Todo(), Needs: standing.Needs()}
	}
	digest, err := r.reporter().Digest(ctx, period, waits)
	if err != nil {
		return nil, err
	}
	if loss != "" {
		digest.Faults = append(digest.Faults, render.Plain(loss))
	}
	if post == 0 {
		return digest, nil
	}
	if err := r.reporter().Post(ctx, apply, digest, post); err != nil {
		return nil, fmt.Errorf("post the digest on issue %d: %w", post, err)
	}
	return digest, nil
}
