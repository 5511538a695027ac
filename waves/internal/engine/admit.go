package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/nearest"
	"landfall/internal/view"
	"landfall/internal/voice"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/domains"
	"landfall/waves/internal/need"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/store"
)

const (
	mostProblems = 40
	// maxPlan leaves a comment room for what stands around a plan.
	maxPlan = voice.MaxComment - 8000
)

// readIssue returns an issue that can have a wave.
func (s *session) readIssue(ctx context.Context, number int) (forge.Issue, error) {
	issue, err := s.reread(ctx, number)
	switch {
	case errors.Is(err, forge.ErrNotFound):
		return issue, change.Refuse("%s has no issue %d. Check the number.", markdown.Code(s.v.Repo.Name().String()), number)
	case err == nil && issue.IsPull:
		return issue, change.Refuse("#%d is a pull request, and a wave needs an issue. Open one that says what the work is for.", number)
	}
	return issue, err
}

// draft classifies and activates an issue, or refuses it with all its problems.
func (s *session) draft(ctx context.Context, issue forge.Issue) (*contract.Contract, error) {
	switch {
	case len(issue.Body) > need.MaxSize:
		return nil, change.Refuse("The issue has %d kB of text, and a wave's may have %d. Move the rest into a comment or a file.", len(issue.Body)>>10, need.MaxSize>>10)
	case s.v.Head() == "":
		return nil, change.Refuse("The repository is empty, so there is nothing to build on. Push a first commit.")
	}
	asked := need.Parse(issue.Body)
	base, problems := s.resolveBase(asked.Base, issue.Number)
	facts, err := s.facts(ctx, base)
	if err != nil {
		return nil, err
	}
	facts.Issue, facts.Need = issue, asked
	c, found := admission.Draft(facts)
	c.Wave().Heads = s.otherHeads(c)
	waits, err := s.checkAfter(ctx, c)
	if err != nil {
		return nil, err
	}
	return c, refuseProblems(slices.Concat(found, problems, waits))
}

// facts reads the tree of a base, and the default branch's domain registry.
func (s *session) facts(ctx context.Context, base string) (facts admission.Facts, err error) {
	facts = admission.Facts{Repo: s.v.Repo.Name(), Config: s.v.Config, Base: base, BaseCommit: s.v.Refs.Branch(base), Now: s.now()}
	if facts.Files, err = forge.Files(ctx, s.v.Repo, facts.BaseCommit); err != nil || s.v.Config.Domains == "" {
		return facts, err
	}
	data, err := s.v.Repo.File(ctx, s.v.Head(), s.v.Config.Domains)
	if facts.RegistryFault = err; err == nil {
		facts.Registry, facts.RegistryFault = domains.Parse(data)
	}
	return facts, forge.Ignore(err, forge.ErrNotFound)
}

func refuseProblems(problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	if more := len(problems) - mostProblems; more > 0 {
		problems = append(problems[:mostProblems], fmt.Sprintf("And %d more.", more))
	}
	return change.Refuse("**This issue cannot be admitted as it stands.** Nothing was minted.\n\n- %s\n\nEdit the issue, then give the command again.", strings.Join(problems, "\n- "))
}

func (s *session) resolveBase(typed string, issue int) (string, []string) {
	for _, name := range []string{cmp.Or(typed, s.v.Refs.Default), strings.TrimPrefix(typed, "refs/heads/"), strings.TrimPrefix(typed, "origin/")} {
		if s.v.Refs.Branch(name) != "" && name != config.LedgerBranch && name != contract.Branch(issue) {
			return name, nil
		}
	}
	branches := slices.DeleteFunc(s.v.Refs.Under("refs/heads/"), func(name string) bool { return name == config.LedgerBranch || contract.OfBranch(name) > 0 })
	return s.v.Refs.Default, []string{fmt.Sprintf("The base %s is not a branch to build on. Name one, as in `### Base` and below it %s.",
		markdown.Code(markdown.Clip(typed, 120)), markdown.Code(nearest.Name(typed, branches)))}
}

func (s *session) checkAfter(ctx context.Context, c *contract.Contract) (problems []string, err error) {
	for _, number := range c.Wave().After {
		if _, err := s.issue(ctx, number); errors.Is(err, forge.ErrNotFound) {
			problems = append(problems, fmt.Sprintf("`After` names issue %d, which does not exist. Name one that does, as in `- #12`.", number))
		} else if err != nil {
			return nil, err
		}
	}
	live, err := s.live(ctx)
	return append(problems, cycle(c, live)...), err
}

func cycle(c *contract.Contract, live []store.Entry) []string {
	after := map[int][]int{}
	for _, e := range live {
		if e.Contract != nil {
			after[e.Issue] = e.Contract.Wave().After
		}
	}
	after[c.Issue()] = c.Wave().After
	chain := schedule.Cycle(c.Issue(), after)
	if chain == nil {
		return nil
	}
	return []string{"`After` makes a cycle, in which no wave could ever start: #" + strings.ReplaceAll(strings.Trim(fmt.Sprint(chain), "[]"), " ", " → #") + ". Take one of these waits out."}
}

// mint admits an issue that has no open wave. then may take the new wave further in the same commit.
func (s *session) mint(ctx context.Context, e store.Entry, req Request, then func(*contract.Contract)) (*contract.Contract, error) {
	issue, err := s.readIssue(ctx, req.Issue)
	if err != nil {
		return nil, err
	}
	if !issue.Open && (!e.Exists() || req.Command != "admit") {
		return nil, change.Refuse("This issue is closed. Reopen it, then give `/%s` again.", req.Command)
	}
	c, err := s.vetted(ctx, issue, req)
	if err != nil {
		return nil, err
	}
	if _, err := s.reopen(ctx, issue, "its wave is admitted again"); err != nil {
		return nil, err
	}
	admission.Approve(c, e.Contract, req.By, "", s.now())
	note(c, req)
	then(c)
	return c, s.transact(ctx, func(b books) error {
		now, err := s.shelf.Find(ctx, b, req.Issue)
		if err != nil || !slices.Equal(now.Data, e.Data) {
			return cmp.Or(err, errMoved)
		}
		if len(c.Wave().After) > 0 {
			live, err := s.shelf.Live(ctx, b)
			if err = cmp.Or(err, refuseProblems(cycle(c, live))); err != nil {
				return err
			}
		}
		s.changed[req.Issue] = true
		return b.save(now, c, req.Command, "by "+req.By)
	})
}

func (s *session) admit(ctx context.Context, e store.Entry, req Request) (string, error) {
	if e.Open() {
		return fmt.Sprintf("**%s is already admitted**, and is %s. To take in edits of the issue, give `/amend`.\n\n%s",
			contract.Name(e.Issue), phaseWords(e.Contract.Phase), brief(e.Contract)), nil
	}
	c, err := s.mint(ctx, e, req, func(*contract.Contract) {})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("**Admitted as %s.** Give `/dispatch` to start it.\n\n%s", contract.Name(req.Issue), brief(c)), nil
}

// brief describes a contract, if that fits in a comment.
func brief(c *contract.Contract) string {
	if text := admission.Describe(c); len(text) <= maxPlan {
		return text
	}
	return fmt.Sprintf("The contract is too long for a comment: `landfall wave show %d` prints it.", c.Issue())
}

// Open opens the issue that a need file describes, or finds the open one that says the same. A need
// that could not be admitted opens none. In a dry run the number may be 0.
func (e *Engine) Open(ctx context.Context, v *view.View, apply *change.Applier, title, body string) (number int, draft Reply, err error) {
	s := e.open(v, apply)
	c, err := s.draft(ctx, forge.Issue{Title: title, Body: body})
	if err != nil {
		return 0, draft, err
	}
	draft.Text = brief(c)
	if draft.Contract, err = store.Encode(c, nil); err != nil {
		return 0, draft, err
	}
	open, err := v.Repo.Issues(ctx, forge.IssueQuery{OpenOnly: true})
	for _, issue := range open {
		if need.Digest(issue.Title, issue.Body) == c.Wave().Digest {
			return issue.Number, draft, nil
		}
	}
	if err == nil {
		err = s.do(ctx, "open issue", title, "from the need file", func(ctx context.Context) error {
			issue, err := v.Repo.CreateIssue(ctx, title, body)
			number = issue.Number
			return err
		})
	}
	return number, draft, err
}
