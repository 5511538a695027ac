package bot

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"landfall/convergence"
	"landfall/internal/forge"
	"landfall/internal/slash"
	"landfall/internal/view"
	"landfall/internal/voice"
)

const (
	// overlap covers a comment that is dated before a listing and stored after it.
	overlap = 2 * time.Minute
	// maxStrangers is how many requests of people without write access one pass answers.
	maxStrangers = 20
)

// sweeper finds the comments that give commands. It lists them rather than trust an event, so that one
// written while the bot was down is found too.
type sweeper struct {
	table    commandTable
	adoption *view.Adoption
	since    time.Time
	// finished holds when the comments that need nothing more were written.
	finished map[int64]time.Time
	// compared holds the comments of the last listing, among which no twin is left.
	compared map[int64]bool
}

func commandRules(opts Options) []rule {
	s := &sweeper{table: newCommands(opts), finished: map[int64]time.Time{}}
	return []rule{{name: "commands", wakes: []forge.EventKind{forge.EventComment}, run: s.run}}
}

func (s *sweeper) run(ctx context.Context, p *pass) error {
	if err := s.adopt(ctx, p); err != nil {
		return err
	}
	began, saved := p.Refs.At, later(s.adoption.At, lastSaved(p))
	since := later(saved, s.since)
	comments, err := p.Repo.RecentComments(ctx, since)
	if err != nil {
		return forge.Ignore(err, forge.ErrNotFound) // issues are switched off
	}
	requests, err := s.requests(ctx, p, comments, since)
	if err != nil {
		return err
	}
	if err := errors.Join(s.answerAll(ctx, p, requests), s.dropTwins(ctx, p, comments)); err != nil {
		return err
	}
	s.since = began.Add(-overlap)
	maps.DeleteFunc(s.finished, func(_ int64, written time.Time) bool { return written.Before(s.since) })
	if len(comments) == 0 || s.since.Sub(saved) < saveEvery {
		return nil
	}
	return save(ctx, p, s.since)
}

// dropTwins looks only when a comment is new. Listings overlap, and looking costs an idle pass a request.
func (s *sweeper) dropTwins(ctx context.Context, p *pass, comments []forge.Comment) error {
	if !slices.ContainsFunc(comments, func(c forge.Comment) bool { return !s.compared[c.ID] }) {
		return nil
	}
	if err := convergence.DropTwins(ctx, p.View, p.apply, comments); err != nil {
		return err
	}
	s.compared = map[int64]bool{}
	for _, c := range comments {
		s.compared[c.ID] = true
	}
	return nil
}

// requests picks the comments that still need an answer. On the way it finishes what a killed run left.
func (s *sweeper) requests(ctx context.Context, p *pass, comments []forge.Comment, since time.Time) ([]request, error) {
	var requests []request
	for _, c := range comments {
		if _, done := s.finished[c.ID]; done || c.Created.Before(since) || !s.adoption.Precedes(c) || c.Author.Actions || len(voice.ParseMarks(c.Body)) > 0 {
			continue
		}
		lines := slash.Parse(c.Body, func(name string) bool { _, ok := s.table.find(name); return ok })
		if len(lines) == 0 || edited(c, p.events) {
			s.finished[c.ID] = c.Created
			continue
		}
		if answered, err := finishAnswer(ctx, p, c, comments); err != nil {
			return nil, err
		} else if answered {
			s.finished[c.ID] = c.Created
			continue
		}
		req := request{comment: c, lines: lines}
		req.writer, req.unchecked = p.Voice.IsWriter(ctx, c.Author)
		requests = append(requests, req)
	}
	return requests, ctx.Err()
}

// edited asks the events too, since the forge's times are in whole seconds.
func edited(c forge.Comment, events []forge.Event) bool {
	return !c.Updated.Equal(c.Created) || slices.ContainsFunc(events, func(e forge.Event) bool {
		return e.CommentID == c.ID && (e.Action == "edited" || e.Digest != "" && e.Digest != forge.Digest(c.Body))
	})
}

// finishAnswer reports whether a comment has its reply, and sees that it has just one, and its last reaction.
func finishAnswer(ctx context.Context, p *pass, c forge.Comment, comments []forge.Comment) (bool, error) {
	var own []forge.Comment
	var answer voice.Mark
	for _, other := range comments {
		if other.Issue != c.Issue || !voice.Carries(other.Body, slash.Answered(c.ID)) {
			continue
		}
		marks, err := p.Voice.Marks(ctx, other.Author, other.Body)
		if err != nil {
			return false, err
		}
		if i := slices.IndexFunc(marks, slash.Answered(c.ID).Is); i >= 0 {
			if own = append(own, other); len(own) == 1 {
				answer = marks[i]
			}
		}
	}
	if len(own) == 0 {
		return false, nil
	}
	reacted, err := reactedTo(ctx, p, c)
	if err == nil && !reacted {
		err = react(ctx, p, c, reactionTo(answer))
	}
	return true, errors.Join(unlessGone(err), p.apply.Apply(ctx, p.Voice.DropTwins(own)...))
}

// answerAll keeps each issue's commands in order: one that must wait holds up those after it, and no others.
func (s *sweeper) answerAll(ctx context.Context, p *pass, requests []request) error {
	isStranger := func(req request) bool { return !req.writer && req.unchecked == nil }
	strangers := 0
	for _, req := range requests {
		if isStranger(req) {
			strangers++
		}
	}
	var failures []error
	waiting := map[int]bool{}
	for _, req := range requests {
		if isStranger(req) {
			if strangers--; strangers >= maxStrangers { // of a flood, only the newest are answered
				s.finished[req.comment.ID] = req.comment.Created
				continue
			}
		}
		if waiting[req.comment.Issue] {
			continue
		}
		if err := unlessGone(s.table.answer(ctx, p, req)); err != nil {
			failures, waiting[req.comment.Issue] = append(failures, err), true
			continue
		}
		s.finished[req.comment.ID] = req.comment.Created
	}
	return errors.Join(failures...)
}

// unlessGone drops the error of a comment that was deleted meanwhile, or that can have no reply.
func unlessGone(err error) error {
	return forge.Ignore(forge.Ignore(forge.Ignore(err, forge.ErrNotFound), forge.ErrArchived), forge.ErrShunned)
}
