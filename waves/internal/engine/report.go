package engine

import (
	"context"
	"fmt"
	"slices"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/view"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/report"
)

func (s *session) reporter() report.Reporter {
	return report.Reporter{View: s.v, Ledger: s.ledger, Secrets: s.opts.Secrets, Own: func(ctx context.Context, c *contract.Contract) ([]forge.Commit, error) {
		work, err := s.own(ctx, c, c.Phase == contract.Review)
		return slices.Concat(work.Landed, work.Pending), err
	}}
}

// publishReport stores and posts a wave's report. It can be repeated at any time.
func (s *session) publishReport(ctx context.Context, c *contract.Contract) (*report.Report, error) {
	defer s.wrote(s.ledger.Head())
	return s.reporter().Publish(ctx, s.apply, c)
}

// Report gathers a wave's report in any phase, and writes nothing.
func (e *Engine) Report(ctx context.Context, v *view.View, issue int) (*report.Report, error) {
	s := e.readOnly(v)
	c, err := s.reportable(ctx, issue)
	if err != nil {
		return nil, err
	}
	return s.reporter().Gather(ctx, c)
}

// RefreshReport also brings the report's comment, its file and the label wave/unverified up to date.
func (e *Engine) RefreshReport(ctx context.Context, v *view.View, apply *change.Applier, issue int) (*report.Report, error) {
	s := e.open(v, apply)
	c, err := s.reportable(ctx, issue)
	if err != nil {
		return nil, err
	}
	return s.publishReport(ctx, c)
}

func (s *session) reportable(ctx context.Context, issue int) (*contract.Contract, error) {
	e, err := s.find(ctx, issue)
	switch {
	case err != nil:
		return nil, err
	case !e.Exists():
		return nil, change.Refuse("There is nothing to report: issue %d has no wave. Give `/admit` or `/dispatch` first.", issue)
	case !e.Sound():
		return nil, change.Refuse("Wave %d cannot be reported on: %s. A damaged file can be restored from the ledger's history.", issue, markdown.Code(e.Fault.Error()))
	}
	return e.Contract, nil
}

// Digest sums up the open waves and those that finished in a period. Unless post is 0, it also
// puts the digest on that issue.
func (e *Engine) Digest(ctx context.Context, v *view.View, apply *change.Applier, period report.Period, post int) (*report.Digest, error) {
	s := e.readOnly(v)
	board, _, err := s.readBoard(ctx)
	if err != nil {
		return nil, err
	}
	waits := map[int]string{}
	for issue, wait := range decide(board).Waits {
		waits[issue] = wait.Text
	}
	digest, err := s.reporter().Digest(ctx, period, waits)
	if err != nil || post == 0 {
		return digest, err
	}
	if err := s.reporter().Post(ctx, apply, digest, post); err != nil {
		return nil, fmt.Errorf("post the digest on issue %d: %w", post, err)
	}
	return digest, nil
}
