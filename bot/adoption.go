package bot

import (
	"context"

	"landfall/internal/forge"
)

// adoptByComment lets the comment that first brings the bot to a repository count as newer than the bot.
func adoptByComment(ctx context.Context, p *pass) error {
	if _, adopted := p.Adopted(); adopted {
		return nil
	}
	cause, err := firstNewComment(ctx, p)
	if cause != nil {
		_, err = p.Adopt(ctx, p.apply, cause)
	}
	return err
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
