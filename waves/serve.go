package waves

import (
	"context"
	"fmt"
	"slices"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/waves/internal/attempt"
	"landfall/waves/internal/daemon"
	"landfall/waves/internal/observe"
	"landfall/waves/internal/worker"
	"landfall/waves/internal/workerlog"
)

type (
	// HostOptions says where attempts run, and as whom.
	HostOptions = attempt.Options
	// AttemptProgress is what an attempt is doing now.
	AttemptProgress = attempt.Progress
	// AttemptResult is how an attempt ended.
	AttemptResult = attempt.Result
	// ServeOptions says what a worker serves.
	ServeOptions = daemon.Options
	// Passed is what a pass of the bot has done.
	Passed = daemon.Passed
)

// RunAttempt runs one attempt of a wave with its route's agent, from claim to finish. With the number 0 it is the one
// under way. If ctx ends, the work is saved and the attempt handed back. A *Refusal means that it is over or another's.
func RunAttempt(ctx context.Context, opts HostOptions, repo forge.RepoName, issue, number int) (AttemptResult, error) {
	host, err := attempt.NewHost(opts)
	if err != nil {
		return AttemptResult{}, err
	}
	v, err := host.Reader.Open(ctx, repo)
	if err != nil {
		return AttemptResult{}, fmt.Errorf("open %s: %w", repo, err)
	}
	err = worker.CheckWriter(ctx, v)
	if err == nil {
		err = worker.CheckLedger(ctx, v, host.Ledger(v), &observe.LedgerWatch{})
	}
	if err != nil {
		return AttemptResult{}, err
	}
	return host.Run(ctx, v, attempt.ID{Issue: issue, Number: number})
}

// Serve runs the attempts that wait for a worker until ctx ends, and then hands back those under way.
func Serve(ctx context.Context, opts ServeOptions) error { return daemon.Serve(ctx, opts) }

// CheckAgent says whether a route's program is on this machine, without running it. dir is a checkout, or "".
func CheckAgent(ctx context.Context, route config.Route, dir string, env []string) error {
	return attempt.CheckAgent(ctx, route, dir, env)
}

// NeverReportsCost reports whether a route's agent gives no dollars of its own accord.
func NeverReportsCost(route config.Route) bool { return attempt.NeverReportsCost(route) }

// LastWorker is the account that claimed the latest of a board's attempts for `landfall worker`, or "".
func LastWorker(ctx context.Context, v *view.View, board Board) (string, error) {
	var issue int
	var last Attempt
	for _, row := range slices.Concat(board.Waves, board.Finished) {
		for _, a := range row.Attempts {
			// One that is under way may have no claim yet.
			known := !a.Claimed.IsZero() || last.Claimed.IsZero()
			if a.Worker && known && (a.Started.After(last.Started) || last.Claimed.IsZero()) {
				issue, last = row.Issue, a
			}
		}
	}
	if issue == 0 {
		return "", nil
	}
	report, err := workerlog.Read(ctx, v, issue, last)
	if report.Claim == nil {
		return "", forge.Ignore(err, forge.ErrNotFound)
	}
	return report.Claim.Comment.Author.Login, nil
}
