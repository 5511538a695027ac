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
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/domains"
	"landfall/waves/internal/need"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/store"
)

const mostProblems = 40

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
