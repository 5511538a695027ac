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
	"landfall/waves"
)

// maxStrangers is how many requests of people without write access one pass answers.
const maxStrangers = 20

// commentKey names a comment for good. Its id alone does not: a forge that is restored from a backup gives ids out again.
type commentKey struct{ id, written int64 }

func keyOf(c forge.Comment) commentKey { return commentKey{c.ID, c.Created.Unix()} }

// sweeper finds the comments that give commands. It lists them rather than trust an event, so that one
// written while the bot was down is found too.
type sweeper struct {
	table    commandTable
	adoption *view.Adoption
	// since is where the next listing starts, and offered the last bookmark that was written or refused.
	since, offered time.Time
	// finished holds the comments that need nothing more.
	finished map[commentKey]bool
	// compared holds the comments of the last listing, among which no twin is left.
	compared map[commentKey]bool
	workers  waves.WorkerNews
}

func commandRules() []rule {
	s := &sweeper{table: newCommands(), finished: map[commentKey]bool{}}
	return []rule{{name: "commands", wakes: []forge.EventKind{forge.EventComment}, run: s.run}}
}

func (s *sweeper) run(ctx context.Context, p *pass) error {
	if err := s.adopt(ctx, p); err != nil {
		return err
	}
	began, saved := p.Refs.At, later(s.adoption.Comments.At, lastSaved(p))
	since := later(saved, s.since)
	comments, err := p.Repo.RecentComments(ctx, since)
	if errors.Is(err, forge.ErrNoTracker) {
		if !errors.Is(err, forge.ErrExternalTracker) {
			p.warn("commands are not read: %v", err)
		}
		return nil
	}
	if err != nil {
		return err
	}
	p.workerNews = s.workers.In(comments)
	owed := s.answerAll(ctx, p, s.requests(ctx, p, comments, since))
	if err := errors.Join(owed.report(ctx, p, comments), s.dropTwins(ctx, p, comments), ctx.Err()); err != nil {
		return err
	}
	s.since, err = nextListing(ctx, p, since, began, comments)
	if err != nil {
		return err
	}
	maps.DeleteFunc(s.finished, func(key commentKey, _ bool) bool { return key.written < s.since.Unix() })
	if !s.since.After(later(saved, s.offered)) || began.Sub(later(saved, s.adoption.At)) < saveEvery {
		return nil
	}
	if err := save(ctx, p, s.since); err != nil {
		return err
	}
	s.offered = s.since
	return nil
}

// dropTwins looks only when a comment is new. Listings overlap, and looking costs an idle pass a request.
func (s *sweeper) dropTwins(ctx context.Context, p *pass, comments []forge.Comment) error {
	if !slices.ContainsFunc(comments, func(c forge.Comment) bool { return !s.compared[keyOf(c)] }) {
		return nil
	}
	if err := convergence.DropTwins(ctx, p.View, p.apply, comments); err != nil {
		return err
	}
	s.compared = map[commentKey]bool{}
	for _, c := range comments {
		s.compared[keyOf(c)] = true
	}
	return nil
}

// requests picks the comments that still need an answer. On the way it finishes what a killed run left.
func (s *sweeper) requests(ctx context.Context, p *pass, comments []forge.Comment, since time.Time) []request {
	var requests []request
	for _, c := range comments {
		old := s.finished[keyOf(c)] || c.Created.Before(since) || !s.adoption.Precedes(c)
		if old || c.Author.Actions || len(voice.ParseMarks(c.Body)) > 0 {
			continue
		}
		lines := s.table.parse(c.Body)
		if len(lines) == 0 || edited(c, p.events) {
			s.finished[keyOf(c)] = true
			continue
		}
		answered, err := finishAnswer(ctx, p, c, comments, s.since.IsZero())
		if answered && err == nil {
			s.finished[keyOf(c)] = true
			continue
		}
		req := request{comment: c, lines: lines, fault: err}
		if err == nil {
			req.writer, req.fault = p.Voice.IsWriter(ctx, c.Author)
		}
		requests = append(requests, req)
	}
	return requests
}

// edited asks the events too, since the forge's times are in whole seconds.
func edited(c forge.Comment, events []forge.Event) bool {
	return c.Edited() || slices.ContainsFunc(events, func(e forge.Event) bool {
		return e.CommentID == c.ID && (e.Action == "edited" || e.Digest != "" && e.Digest != forge.Digest(c.Body))
	})
}

// finishAnswer reports whether a comment has its reply, and sees that it has just one, and its last reaction.
func finishAnswer(ctx context.Context, p *pass, c forge.Comment, comments []forge.Comment, starting bool) (bool, error) {
	var own []forge.Comment
	var answer voice.Mark
	for _, other := range comments {
		// The status comment of a wave also answers the commands on its pull request.
		if other.Issue != c.Issue && !c.OnPull || other.Updated.Before(c.Created) || !voice.Carries(other.Body, slash.Answered(c.ID)) {
			continue
		}
		marks, err := p.Voice.Marks(ctx, other)
		if err != nil {
			return false, err
		}
		if i := slices.IndexFunc(marks, slash.Answered(c.ID).Is); i >= 0 {
			own = append(own, other)
			if len(own) == 1 {
				answer = marks[i]
			}
		}
	}
	if len(own) == 0 {
		return false, nil
	}
	if starting && len(own) == 1 && answeredSince(own[0], comments) {
		return true, nil
	}
	reacted, err := slash.Finished(ctx, p.Repo, p.Voice, c.ID)
	if err == nil && !reacted {
		err = react(ctx, p, c, reactionTo(answer))
	}
	return true, errors.Join(unlessGone(err), p.apply.Apply(ctx, p.Voice.DropTwins(own)...))
}

// answerAll keeps each issue's commands in order: one that must wait holds up those after it, and no others.
func (s *sweeper) answerAll(ctx context.Context, p *pass, requests []request) owedCommands {
	isStranger := func(req request) bool { return !req.writer && req.fault == nil }
	strangers := 0
	for _, req := range requests {
		if isStranger(req) {
			strangers++
		}
	}
	runBatch(ctx, p, requests)
	owed := owedCommands{}
	for _, req := range requests {
		if isStranger(req) {
			strangers--
			if strangers >= maxStrangers { // of a flood, only the newest are answered
				s.finished[keyOf(req.comment)] = true
				continue
			}
		}
		if _, waits := owed[req.comment.Issue]; waits {
			continue
		}
		if req.fault == nil {
			req.fault = unlessGone(s.table.answer(ctx, p, req))
		}
		if req.fault != nil {
			owed[req.comment.Issue] = req
			continue
		}
		s.finished[keyOf(req.comment)] = true
	}
	return owed
}

// unlessGone drops the error of a comment that was deleted meanwhile, or that can have no reply.
func unlessGone(err error) error {
	for _, final := range []error{forge.ErrNotFound, forge.ErrArchived, forge.ErrShunned, forge.ErrLocked} {
		if errors.Is(err, final) {
			return nil
		}
	}
	return err
}
