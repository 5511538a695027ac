package engine

import (
	"context"
	"fmt"

	"landfall/internal/change"
	"landfall/internal/view"
	"landfall/waves/internal/report"
)

// PostDigest puts a digest, which may be of other repositories, on an issue.
func (e *Engine) PostDigest(ctx context.Context, v *view.View, apply *change.Applier, d *report.Digest, issue int) error {
	if err := e.read(v).reporter().Post(ctx, apply, d, issue); err != nil {
		return fmt.Errorf("post the digest on %s#%d: %w", v.Repo.Name(), issue, err)
	}
	return nil
}
