package bot

import (
	"context"
	"fmt"
	"slices"
	"time"

	"landfall/internal/config"
	"landfall/internal/cursor"
	"landfall/internal/forge"
)

// adoptByComment lets the comment that first brings the bot to a repository count as newer than the bot.
func adoptByComment(ctx context.Context, p *pass) error {
	if _, adopted := p.Adopted(); adopted {
		return nil
	}
	cause, err := firstNewComment(ctx, p)
	if cause == nil && err == nil && slices.ContainsFunc(p.Config.Waves.Routes, config.Route.ByWorker) {
		cause, err = firstRecentCommand(ctx, p)
	}
	if cause != nil {
		_, err = p.Adopt(ctx, p.apply, cause)
	}
	return err
}

// firstRecentCommand serves a newcomer who comments /dispatch and only then starts the worker.
func firstRecentCommand(ctx context.Context, p *pass) (*forge.Comment, error) {
	since := p.Refs.At.Add(-time.Hour)
	comments, err := p.Repo.RecentComments(ctx, since)
	for _, c := range comments {
		if c.Created.After(since) && len(waveCommands().parse(c.Body)) > 0 {
			return &c, nil
		}
	}
	return nil, forge.Ignore(err, forge.ErrNoTracker)
}

// accountRule records the account's first pass, before any rule judges a mark by it.
func accountRule() rule {
	return rule{
		name: "account",
		wakes: []forge.EventKind{
			forge.EventPush, forge.EventTag, forge.EventIssue, forge.EventComment, forge.EventPull, forge.EventStatus, forge.EventRun,
		},
		inputs: func(p *pass) string { return fmt.Sprint(p.Head() == "", p.Cursors.Names(cursor.Accounts)) },
		run: func(ctx context.Context, p *pass) error {
			me, err := p.Voice.Me(ctx)
			if err != nil {
				return err
			}
			if me.Actions || me.App { // their marks count in any case
				me.Login = ""
			}
			return p.RecordFirstPass(ctx, p.apply, me.Login)
		},
	}
}

func firstNewComment(ctx context.Context, p *pass) (*forge.Comment, error) {
	var first int64
	for _, e := range p.events {
		if e.Kind == forge.EventComment && e.Action == "created" && (first == 0 || e.CommentID < first) {
			first = e.CommentID
		}
	}
	if first == 0 {
		return nil, nil
	}
	c, err := p.Repo.Comment(ctx, first)
	if err != nil {
		return nil, forge.Ignore(err, forge.ErrNotFound)
	}
	return &c, nil
}

// adopt remembers the adoption, for a repository in which it cannot be recorded.
func (s *sweeper) adopt(ctx context.Context, p *pass) error {
	if recorded, ok := p.Adopted(); ok && (s.adoption == nil || recorded.At.Before(s.adoption.At)) {
		s.adoption = &recorded
	}
	if s.adoption != nil {
		return nil
	}
	cause, err := firstNewComment(ctx, p)
	if err != nil {
		return err
	}
	adoption, err := p.Adopt(ctx, p.apply, cause)
	if err == nil {
		s.adoption = &adoption
	}
	return err
}
