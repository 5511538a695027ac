package bot

import (
	"context"
	"strconv"
	"time"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
)

const (
	// sweptPrefix is followed by a Unix time before which every command is answered. It only saves reading.
	sweptPrefix = "refs/landfall/commands/"
	// saveEvery keeps that ref from being written more often than it pays.
	saveEvery = time.Hour
)

func lastSaved(p *pass) time.Time {
	var last time.Time
	for _, name := range p.Refs.Under(sweptPrefix) {
		if seconds, err := strconv.ParseInt(name, 10, 64); err == nil {
			last = later(last, time.Unix(seconds, 0))
		}
	}
	return last
}

// save replaces the refs that say how far the comments are answered.
func save(ctx context.Context, p *pass, upTo time.Time) error {
	if p.Head() == "" {
		return nil
	}
	updates := []gitremote.Update{{Ref: sweptPrefix + strconv.FormatInt(upTo.Unix(), 10), New: p.Head()}}
	for _, name := range p.Refs.Under(sweptPrefix) {
		updates = append(updates, gitremote.Update{Ref: sweptPrefix + name, Old: p.Refs.Targets[sweptPrefix+name]})
	}
	err := p.apply.Apply(ctx, change.Change{
		Action: "move cursor", Subject: "commands", Reason: "answered up to " + upTo.UTC().Format(time.RFC3339),
		Do: func(ctx context.Context) error {
			for _, update := range updates {
				if err := p.Git.Push(ctx, update, nil); err != nil {
					return err
				}
			}
			return nil
		},
	})
	return forge.Ignore(forge.Ignore(err, gitremote.ErrRefused), gitremote.ErrStale)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
