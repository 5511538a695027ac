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

	"landfall/internal/cursor"
	"landfall/internal/gitremote"
)

// The journal has a ref for each recent report, since an edit of an issue can overwrite a racer's.
// Every reporter reads it after writing, so whoever writes last restores what that write has lost.
const (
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
	return fmt.Sprintf("%s%.8x/", cursor.Failures.Prefix(), sha256.Sum256([]byte(f.cause.key())))
}

// runInJournal enters a report in the journal and then files it. If the entry cannot be written, as with a
// token that may not push, the report is filed all the same.
func (f *filing) runInJournal(ctx context.Context, report Sighting) (Result, error) {
	store, ref := f.view.Cursors, f.folder()+report.nonce
	if store.Blank() != "" {
		err := store.Move(ctx, f.apply, cursor.Move{
			Ref: ref, To: store.Blank(), Drop: f.deletions(),
			Action: "enter report", Subject: f.cause.Marker(), Reason: "a racing reporter must not lose its count",
		})
		f.journaled = err == nil && !f.apply.DryRun()
	}
	result, err := f.run(ctx)
	switch {
	case !f.journaled:
	case err != nil: // the caller may report again, which must not count twice
		_ = f.view.Git.Push(ctx, gitremote.Update{Ref: ref, Old: store.Blank()}, nil)
	case result.Action == None && result.Issue != 0:
		result.Action, result.Reason = Counted, "it has been seen "+times(result.Count)
	}
	return result, err
}

// deletions lists the expired entries of any cause.
func (f *filing) deletions() (refs []string) {
	for _, name := range f.view.Cursors.Names(cursor.Failures) {
		if _, nonce, _ := strings.Cut(name, "/"); f.expired(nonce) && len(refs) < maxExpired {
			refs = append(refs, cursor.Failures.Prefix()+name)
		}
	}
	return refs
}

// readJournal adds the other reporters' sightings.
func (f *filing) readJournal(ctx context.Context) error {
	if !f.journaled {
		return nil
	}
	if err := f.view.Refresh(ctx); err != nil {
		return err
	}
	f.sightings = slices.DeleteFunc(f.sightings, func(s Sighting) bool { return s.fromJournal })
	nonces := f.view.Refs.Under(f.folder())
	for _, nonce := range nonces[max(0, len(nonces)-maxJournal):] {
		if !f.expired(nonce) { // the record counts a nonce once, so this call's own does no harm
			f.sightings = append(f.sightings, Sighting{Failed: true, At: nonceTime(nonce), nonce: nonce, fromJournal: true})
		}
	}
	return nil
}
