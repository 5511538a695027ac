package convergence

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/voice"
)

// A new cursor is checked against so many commits before it, of this age at most.
const (
	gapCommits = 100
	gapAge     = 30 * 24 * time.Hour
)

// noteGap reports a cursor that was set with no known start: on a first run, or after the cursors were
// deleted, as by `git push --mirror`. It also names the recent fixes that are skipped as a result.
func (r *run) noteGap(ctx context.Context, branch string, s span) {
	from, issues, err := r.findGap(ctx, branch, s.cursor)
	command := fmt.Sprintf("landfall converge --branch %s --from %s", branch, cmp.Or(from, "SHA"))
	if s.adopts {
		r.notef("%s had no cursor, so it starts at %s and older commits are left alone. To handle them: %s",
			branch, forge.Short(s.cursor), command)
	}
	if err != nil {
		r.notef("Whether they fix an open issue could not be checked: %v", err)
	} else if len(issues) > 0 {
		r.warnf("commits before the new cursor of %s fix what is still open (%s): run `%s`", branch, strings.Join(issues, ", "), command)
	}
}

// findGap tries a backfill with no writes. from is where a real one would have to start.
func (r *run) findGap(ctx context.Context, branch, end string) (from string, issues []string, err error) {
	recent, err := r.view.Repo.Commits(ctx, forge.CommitQuery{Head: end, Limit: gapCommits})
	if err != nil {
		return "", nil, err
	}
	recent = slices.DeleteFunc(recent, func(c forge.Commit) bool { return r.since().Sub(c.Committed) > gapAge })
	trial := newRun(r.view, change.NewApplier(true, slog.New(slog.DiscardHandler)), Options{})
	ctx = change.Listen(ctx, func(change.Change) {}) // a trial changes nothing
	backfill := landing{branch: branch, backfill: true, openOnly: true, links: r.view.Repo.Links()}
	tasks, err := trial.settle(ctx, backfill, span{commits: recent})
	fixing := map[string]bool{}
	for _, t := range tasks {
		if t.err == nil && t.decision.action == closeIssue {
			issues = append(issues, voice.Subject(t.issue))
			fixing[t.decision.causes[0].sha] = true
		}
	}
	if i := slices.IndexFunc(recent, func(c forge.Commit) bool { return fixing[c.SHA] }); i >= 0 && len(recent[i].Parents) > 0 {
		from = recent[i].Parents[0]
	}
	return from, issues, err
}
