package convergence

import (
	"context"

	"landfall/internal/forge"
	"landfall/internal/provenance"
)

// dropForeign drops the touches that cannot mean this issue. One that the forge may take for a fix is kept as
// a denial, so that its close is undone.
func (r *run) dropForeign(ctx context.Context, branch string, issue forge.Issue, touches []touch) ([]touch, error) {
	var kept []touch
	for _, t := range touches {
		if t.foreign == "" && provenance.Predates(t.made, issue) {
			t.foreign = provenance.TooOld
		}
		if t.foreign == "" && t.merged.pull == 0 {
			synced, err := r.repos.UpstreamHas(ctx, branch, t.sha)
			if err != nil {
				return nil, err
			}
			if synced {
				t.foreign = provenance.Upstream
			}
		}
		switch {
		case t.foreign == "":
			kept = append(kept, t)
		case t.verb == fixes, t.verb == denies:
			t.verb = denies
			kept = append(kept, t)
		}
	}
	return kept, nil
}
