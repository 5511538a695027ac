package engine

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/internal/markdown"
	"landfall/internal/voice"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/store"
	"landfall/waves/internal/word"
)

// candidate is a finished wave's branch, as it stands against its base.
type candidate struct {
	store.Entry
	head string
	// pull is zero where the token may open none.
	pull forge.Pull
	// unproved are the proofs that have not run on head.
	unproved []string
}

// review takes finished work one step towards its base, or notes what it waits for.
func (s *session) review(ctx context.Context, e store.Entry, pulls []forge.Pull, verdict guard.Verdict) (again bool, err error) {
	c := e.Contract
	work := candidate{Entry: e, head: s.v.Refs.Branch(contract.Branch(e.Issue)), pull: openPull(pulls, e.Issue)}
	ahead, err := s.history.Range(ctx, work.head, s.baseHead(c))
	if err != nil {
		return false, err
	}
	if len(ahead) == 0 || work.head != s.tip(c) {
		return s.awaitCommits(ctx, e, pulls)
	}
	failed, unproved, err := s.proofsOn(ctx, work.head, c.Proofs())
	if err != nil {
		return false, err
	}
	if len(failed) > 0 {
		heard, err := word.Listen(ctx, s.v, e.Issue, c.Wave().LastNumber())
		if err != nil {
			return false, err
		}
		heard.End = heard.FailedProof
		return true, s.fail(ctx, e, heard, "these proofs failed: "+strings.Join(failed, ", "))
	}
	if work.unproved = unproved; work.pull.Number == 0 {
		if work.pull, err = s.createPull(ctx, c); err != nil {
			return false, err
		}
	}
	switch {
	case !verdict.OK:
		return s.wait(e, "its diff to come within its scope, or for `/amend`")
	case s.settings().Land != config.LandAuto && work.pull.Number == 0:
		return s.wait(e, "a maintainer to merge %s, or to open its pull request, which the bot's token may not", markdown.Code(contract.Branch(e.Issue)))
	case s.settings().Land != config.LandAuto, work.pull.Number > 0 && work.pull.Base != s.base(c):
		return s.wait(e, "a maintainer to merge #%d", work.pull.Number)
	case c.Wave().Held:
		return s.wait(e, "`/hold cancel`, since it is on hold")
	case work.pull.Draft:
		return s.wait(e, "#%d to be marked as ready", work.pull.Number)
	}
	s.mem.polled[e.Issue] = true
	return s.autoLand(ctx, work)
}

func (s *session) wait(e store.Entry, format string, args ...any) (bool, error) {
	s.mem.waits[e.Issue] = fmt.Sprintf(format, args...)
	return false, nil
}

func (s *session) awaitCommits(ctx context.Context, e store.Entry, pulls []forge.Pull) (bool, error) {
	c := e.Contract
	if i := slices.IndexFunc(pulls, awaited(e.Issue)); i >= 0 {
		return s.wait(e, "a maintainer to merge #%d", pulls[i].Number)
	}
	if last := c.Wave().Last(); last != nil && !last.ByPerson() && s.passed(e.Issue, c.Since().At.Add(s.settings().IdleTimeout)) {
		return true, s.fail(ctx, e, word.Heard{}, "the worker finished and pushed no commit")
	}
	return s.wait(e, "its commits: on %s, or on %s with the trailer `Wave: %d`", markdown.Code(contract.Branch(e.Issue)), markdown.Code(s.base(c)), e.Issue)
}

// A title cannot be quoted, and ends up in a commit message, so what could refer or mention is broken up.
var referring = regexp.MustCompile(`(?i)([#!@]|\bGH-|:/)(\S)`)

func (s *session) createPull(ctx context.Context, c *contract.Contract) (pull forge.Pull, err error) {
	if s.noPulls {
		return pull, nil
	}
	title := markdown.Clip(fmt.Sprintf("Wave %d: %s", c.Issue(), referring.ReplaceAllString(markdown.Line(c.Wave().Title), "$1\u200b$2")), 200)
	body := fmt.Sprintf("Closes #%d.\n\nBuilt under the contract %s.", c.Issue(), markdown.Code(contract.Name(c.Issue())))
	err = s.do(ctx, "open pull request", contract.Branch(c.Issue()), "the wave is done", func(ctx context.Context) (err error) {
		pull, err = s.v.Repo.CreatePull(ctx, contract.Branch(c.Issue()), s.base(c), title, body)
		return err
	})
	if s.noPulls = errors.Is(err, forge.ErrForbidden); pull.Number > 0 {
		s.mem.pulls[pull.Number] = pull
	}
	return pull, forge.Ignore(err, forge.ErrForbidden)
}

// autoLand merges a head that contains the base's tip and has passed every proof, or works towards one.
func (s *session) autoLand(ctx context.Context, work candidate) (bool, error) {
	c := work.Contract
	current, err := s.history.Contains(ctx, work.head, s.baseHead(c))
	if err != nil {
		return false, err
	}
	if current && len(work.unproved) == 0 {
		return s.merge(ctx, work)
	}
	if a := c.Wave().Running(); a != nil {
		return s.wait(work.Entry, "attempt %d to run the proofs", a.Number)
	}
	if current {
		return s.prove(ctx, work, "the proofs "+markdown.Codes(work.unproved)+" to pass on "+markdown.Code(forge.Short(work.head))+": run `landfall wave prove` there")
	}
	// Each landing puts the others behind again, so they are brought up to date one at a time.
	live, err := s.live(ctx)
	if err != nil {
		return false, err
	}
	for _, other := range live {
		if o := other.Contract; other.Sound() && o.Phase == contract.Review && o.Wave().Running() != nil && s.base(o) == s.base(c) {
			return s.wait(work.Entry, "wave #%d, which is being proved to land first", other.Issue)
		}
	}
	if work.pull.Number == 0 {
		return s.prove(ctx, work, markdown.Code(s.base(c))+" to be merged into its branch")
	}
	moved, err := s.updatePull(ctx, work.pull, work.head)
	switch {
	case errors.Is(err, forge.ErrConflict):
		return true, s.fail(ctx, work.Entry, word.Heard{}, "its branch conflicts with "+s.base(c)+": merge that into it")
	case errors.Is(err, forge.ErrForbidden), err == nil && !moved:
		return s.wait(work.Entry, "%s to be merged into its branch", markdown.Code(s.base(c)))
	}
	return moved, err
}

// updatePull merges the base into a pull request's branch, and reports whether that has left head.
func (s *session) updatePull(ctx context.Context, pull forge.Pull, head string) (bool, error) {
	err := s.do(ctx, "update pull request", voice.Subject(pull.Number), "it is behind "+pull.Base, func(ctx context.Context) error {
		return s.v.Repo.UpdatePull(ctx, pull.Number)
	})
	if refreshErr := s.refresh(ctx); refreshErr != nil {
		return false, refreshErr
	}
	if s.v.Refs.Branch(pull.Head) != head { // by this request, or by a racer's
		return true, nil
	}
	return false, err
}

// prove starts a run that only merges the base and runs the proofs. With no workflow, the wave waits for otherwise.
func (s *session) prove(ctx context.Context, work candidate, otherwise string) (bool, error) {
	c, routes := work.Contract, s.settings().Routes
	if last := c.Wave().Last(); last != nil {
		if last.Task == contract.Prove && last.Outcome == contract.Succeeded && last.Head == work.head && last.BaseCommit == s.baseHead(c) {
			return true, s.fail(ctx, work.Entry, word.Heard{}, "the run that was to merge the base and run the proofs did not")
		}
		route, _ := s.route(last.Route)
		routes = append([]config.Route{route}, routes...)
	}
	i := slices.IndexFunc(routes, func(r config.Route) bool { return r.Workflow != "" })
	if i < 0 {
		return s.wait(work.Entry, "%s", otherwise)
	}
	attempt, err := s.newAttempt(ctx, c, contract.Prove, routes[i])
	if err != nil {
		return false, err
	}
	attempt.Head = work.head
	err = s.move(ctx, work.Entry, "prove", forge.Short(work.head)+" must be proved before it lands", func(c *contract.Contract, _ books) error {
		c.Wave().Attempts = append(c.Wave().Attempts, attempt)
		return nil
	})
	if err != nil {
		return false, err
	}
	return true, s.launchWave(ctx, work.Issue)
}

// merge lands a proved head: by its pull request, or else by a push, which protection binds as well.
func (s *session) merge(ctx context.Context, work candidate) (bool, error) {
	base, tip := s.base(work.Contract), s.baseHead(work.Contract)
	if err := s.refresh(ctx); err != nil {
		return false, err
	}
	if now, err := s.find(ctx, work.Issue); err != nil || !slices.Equal(now.Data, work.Data) || s.v.Refs.Branch(base) != tip {
		return true, err
	}
	err := s.do(ctx, "merge", contract.Branch(work.Issue), "its scope and every proof pass on "+forge.Short(work.head), func(ctx context.Context) error {
		if work.pull.Number > 0 {
			return s.v.Repo.MergePull(ctx, work.pull.Number, work.head)
		}
		return s.v.Git.Push(ctx, gitremote.Update{Ref: "refs/heads/" + base, Old: tip, New: work.head}, nil)
	})
	for _, refusal := range []error{forge.ErrBlocked, forge.ErrForbidden, forge.ErrConflict, gitremote.ErrRefused, gitremote.ErrStale} {
		if errors.Is(err, refusal) {
			return s.wait(work.Entry, "the forge to allow its merge into %s, which it refuses: %s", markdown.Code(base), markdown.Code(err.Error()))
		}
	}
	if err == nil {
		err = s.refresh(ctx)
	}
	moved := s.v.Refs.Branch(base) != tip
	s.merged = s.merged || moved
	return moved, err
}
