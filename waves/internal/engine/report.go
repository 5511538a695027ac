package engine

import (
	"context"
	"slices"

	"landfall/internal/forge"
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
