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
	"landfall/internal/markdown"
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
	s.poll(c)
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
