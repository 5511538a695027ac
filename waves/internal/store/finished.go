package store

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"landfall/waves/internal/contract"
	"landfall/waves/internal/ledger"
)

// FinishedSince returns the archived waves that ended at or after from. It may leave out those that
// started after until, if that is set. It reads the whole archive only if the State does not reach back to from.
func FinishedSince(ctx context.Context, r ledger.Reader, from, until time.Time) ([]Entry, error) {
	state, err := LoadState(ctx, r)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, f := range state.Finished {
		if !f.Ended.Before(from) && (until.IsZero() || !f.Started.After(until)) {
			paths = append(paths, pathOf(ledger.Archive, f.Issue))
		}
	}
	if len(state.Finished) >= maxFinished && !state.Finished[0].Ended.Before(from) {
		paths, err = r.List(ctx, ledger.Archive)
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(paths)
	files, err := r.ReadFiles(ctx, slices.Compact(paths)...)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, file := range files {
		issue := contract.OfName(strings.TrimSuffix(path.Base(file.Path), ".json"))
		if issue == 0 {
			continue
		}
		e, err := new(Cache).entry(ctx, r, issue, file)
		if err != nil {
			return nil, err
		}
		if e.Contract == nil || !e.Contract.Since().At.Before(from) {
			entries = append(entries, e)
		}
	}
	return entries, nil
}
