package bot

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"landfall/internal/cursor"
	"landfall/internal/forge"
)

const (
	// overlap covers a comment that is dated before a listing and stored after it.
	overlap = 2 * time.Minute
	// saveEvery keeps the bookmark from being written more often than it pays.
	saveEvery = time.Hour
)

// lastSaved is the time before which every command is answered, as a ref's name has it. It only saves reading.
func lastSaved(p *pass) time.Time {
	var last time.Time
	for _, name := range p.Cursors.Names(cursor.Commands) {
		if seconds, err := strconv.ParseInt(name, 10, 64); err == nil {
			last = later(last, time.Unix(seconds, 0))
		}
	}
	return last
}

// nextListing says where the next listing of comments may start, once all of this one are answered.
// It never passes the newest comment, since the time on the forge's replies may be a proxy's.
func nextListing(ctx context.Context, p *pass, since, began time.Time, comments []forge.Comment) (time.Time, error) {
	next := since
	for _, c := range comments {
		next = later(next, c.Updated)
	}
	if settled := began.Add(-overlap); settled.Before(next) {
		next = later(since, settled)
	}
	if next.Equal(since) || slices.ContainsFunc(comments, func(c forge.Comment) bool { return !c.OnPull }) {
		return next, nil
	}
	// While the token cannot see the issues, Gitea lists the pull requests' comments as if they were all.
	_, err := p.Repo.NewestIssues(ctx)
	if err != nil && !errors.Is(err, forge.ErrExternalTracker) {
		return since, forge.Ignore(err, forge.ErrNoTracker)
	}
	return next, nil
}

// save replaces the bookmark.
func save(ctx context.Context, p *pass, upTo time.Time) error {
	if p.Head() == "" {
		return nil
	}
	move := cursor.Move{
		Ref: cursor.Commands.Prefix() + strconv.FormatInt(upTo.Unix(), 10), To: p.Cursors.Blank(),
		Action: "move cursor", Subject: "commands", Reason: "answered up to " + upTo.UTC().Format(time.RFC3339),
	}
	for _, name := range p.Cursors.Names(cursor.Commands) {
		move.Drop = append(move.Drop, cursor.Commands.Prefix()+name)
	}
	return p.Cursors.Try(ctx, p.apply, move)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
