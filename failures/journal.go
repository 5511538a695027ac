package failures

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/gitremote"
)

// The journal has a ref for each recent report, since an edit of an issue can overwrite a racer's.
// Every reporter reads it after writing, so whoever writes last restores what that write has lost.
const (
	journalPrefix = "refs/landfall/failures/"
	// journalAge is longer than any reporter takes. Older entries are passed over, and deleted.
	journalAge = 10 * time.Minute
	// maxJournal is how many of the newest entries are read, and maxExpired how many one report deletes.
	maxJournal, maxExpired = 100, 10
)

// newNonce names a report. Names sort by time.
func newNonce(at time.Time) string { return fmt.Sprintf("%d-%.6s", at.Unix(), rand.Text()) }

func nonceTime(nonce string) time.Time {
	text, _, _ := strings.Cut(nonce, "-")
	seconds, _ := strconv.ParseInt(text, 10, 64) // a stray name counts as expired
	return time.Unix(seconds, 0).UTC()
}

func (f *filing) expired(nonce string) bool { return f.view.Refs.At.Sub(nonceTime(nonce)) > journalAge }

// folder is a digest, as a cause may hold what a ref's name may not.
func (f *filing) folder() string {
	return fmt.Sprintf("%s%.8x/", journalPrefix, sha256.Sum256([]byte(f.cause.key())))
}

// runInJournal is run for a report that is entered first. One that cannot be, as with a token that may
// not push, goes ahead without.
func (f *filing) runInJournal(ctx context.Context, report Sighting) (Result, error) {
	entry := gitremote.Update{Ref: f.folder() + report.nonce, New: f.view.Head()}
	if entry.New != "" {
		_ = f.apply.Apply(ctx, change.Change{
			Action: "enter report", Subject: f.cause.Marker(), Reason: "a racing reporter must not lose its count",
			Do: func(ctx context.Context) error {
				err := f.view.Git.Push(ctx, entry, nil, f.deletions()...)
				f.journaled = err == nil
				return err
			},
		})
	}
	result, err := f.run(ctx)
	switch {
	case !f.journaled:
	case err != nil: // the caller may report again, which must not count twice
		_ = f.view.Git.Push(ctx, gitremote.Update{Ref: entry.Ref, Old: entry.New}, nil)
	case result.Action == None && result.Issue != 0:
		result.Action, result.Reason = Counted, "it has been seen "+times(result.Count)
	}
	return result, err
}

// deletions removes the expired entries of any cause.
func (f *filing) deletions() (updates []gitremote.Update) {
	for _, name := range f.view.Refs.Under(journalPrefix) {
		if _, nonce, _ := strings.Cut(name, "/"); f.expired(nonce) && len(updates) < maxExpired {
			updates = append(updates, gitremote.Update{Ref: journalPrefix + name, Old: f.view.Refs.Targets[journalPrefix+name]})
		}
	}
	return updates
}

// readJournal adds the other reporters' sightings.
func (f *filing) readJournal(ctx context.Context) error {
	if !f.journaled {
		return nil
	}
	if err := f.view.Refresh(ctx); err != nil {
		return err
	}
	f.sightings = slices.DeleteFunc(f.sightings, func(s Sighting) bool { return s.hearsay })
	nonces := f.view.Refs.Under(f.folder())
	for _, nonce := range nonces[max(0, len(nonces)-maxJournal):] {
		if !f.expired(nonce) { // the record counts a nonce once, so this call's own does no harm
			f.sightings = append(f.sightings, Sighting{Failed: true, At: nonceTime(nonce), nonce: nonce, hearsay: true})
		}
	}
	return nil
}
