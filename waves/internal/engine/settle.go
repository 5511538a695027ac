package engine

import (
	"context"
	"errors"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/store"
	"landfall/waves/internal/word"
)

// settle makes a finished wave's issue show its end. It can be repeated at any time.
func (s *session) settle(ctx context.Context, e store.Entry) error {
	if !e.Sound() {
		s.warn("%v", e.Fault)
		return nil
	}
	c := e.Contract
	pulls, err := s.pullsOf(ctx, e.Issue)
	if err == nil {
		_, err = s.guardWave(ctx, c, pulls)
	}
	if err != nil {
		return err
	}
	issue, err := s.reread(ctx, e.Issue)
	if err == nil && c.Phase == contract.Landed {
		if c, err = s.lateNotes(ctx, e); err == nil {
			err = s.closeLanded(ctx, c, issue)
		}
	}
	if err == nil {
		if c.Phase == contract.Landed {
			_, err = s.publishReport(ctx, c)
		}
		err = errors.Join(err, s.show(ctx, store.Entry{Issue: e.Issue, Contract: c}, s.status(c, "")))
	}
	if err = forge.Ignore(err, forge.ErrNotFound); err == nil { // the issue is gone
		s.mem.settled[ending{e.Issue, e.Contract.Wave().Generation}] = true
	}
	return err
}

// lateNotes takes in the notes of a worker that pushed its work first and called it finished afterwards.
func (s *session) lateNotes(ctx context.Context, e store.Entry) (*contract.Contract, error) {
	last := e.Contract.Wave().Last()
	if last == nil || last.Outcome != contract.Stopped {
		return e.Contract, nil
	}
	heard, err := word.Listen(ctx, s.v, e.Issue, last.Number)
	if err != nil || heard.End == nil || heard.End.Kind != word.Finish {
		return e.Contract, err
	}
	err = s.move(ctx, e, "note", "the worker finished after the landing", func(c *contract.Contract, b books) error {
		c.Wave().Last().Outcome = ""
		return s.endAttempt(ctx, c, b, heard, contract.Succeeded, "the wave landed")
	})
	if err != nil {
		return nil, err
	}
	e, err = s.find(ctx, e.Issue)
	return e.Contract, err
}

// closeLanded closes a landed wave's issue, unless somebody has reopened it since.
func (s *session) closeLanded(ctx context.Context, c *contract.Contract, issue forge.Issue) error {
	landing := c.Wave().Landing
	if !issue.Open || landing == nil {
		return nil
	}
	events, err := s.v.Repo.Timeline(ctx, issue.Number)
	if err != nil || slices.ContainsFunc(events, func(e forge.TimelineEvent) bool { return e.Kind == forge.Reopened && e.At.Unix() >= landing.At.Unix() }) {
		return err
	}
	err = s.do(ctx, "close", voice.Subject(issue.Number), "its wave has landed", func(ctx context.Context) error {
		return forge.SetOpen(ctx, s.v.Repo, issue.Number, false, events)
	})
	if errors.Is(err, forge.ErrBlocked) {
		return s.say(ctx, issue.Number, voice.Mark{Kind: "wave", Key: "unclosed." + landing.Commit}, "The wave has landed on "+markdown.Code(landing.Branch)+
			", but this issue stays open because it depends on open issues. Close those, or remove the dependency, and then close it.", "open dependencies")
	}
	if err == nil {
		issue.Open, issue.Closed = false, s.now()
		s.mem.issues[issue.Number] = issue
	}
	return err
}
