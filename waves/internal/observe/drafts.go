package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/nearest"
	"landfall/internal/voice"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/domains"
	"landfall/waves/internal/need"
	"landfall/waves/internal/render"
	"landfall/waves/internal/wave"
)

// Drafts reads issues as contracts.
type Drafts struct {
	*source
	issues *Issues
	// trees is by commit.
	trees    map[string]*tree
	registry *registry
}

// registry is the default branch's domains, or why they cannot be read.
type registry struct {
	domains *domains.Registry
	fault   error
}

// Issue returns an issue that can have a wave, or a refusal.
func (d *Drafts) Issue(ctx context.Context, number int) (forge.Issue, error) {
	issue, err := d.issues.Fresh(ctx, number)
	switch {
	case errors.Is(err, forge.ErrNotFound):
		return issue, change.RefuseAs(command.BadIssue, "%s has no issue %d. Check the number.",
			markdown.Code(d.view.Repo.Name().String()), number)
	case err == nil && issue.IsPull:
		return issue, change.RefuseAs(command.BadIssue,
			"#%d is a pull request, and a wave needs an issue. Open one that says what the work is for.", number)
	}
	return issue, err
}

// Vetted drafts an order's issue, and refuses a text that somebody can have swapped under the command.
func (d *Drafts) Vetted(ctx context.Context, order decide.Order) (decide.Draft, error) {
	issue, err := d.Issue(ctx, order.Issue)
	draft := decide.Draft{Issue: issue}
	if err == nil {
		draft, err = d.read(ctx, issue, need.Parse(issue.Body))
	}
	if _, refused := errors.AsType[*change.Refusal](err); refused {
		return decide.Draft{Issue: issue, Refusal: err, Unplannable: err}, nil
	}
	if err != nil || draft.Refusal != nil && d.view.Config.Waves.Planner == "" {
		return draft, err
	}
	seen, err := d.WasSeen(ctx, issue, order.Before)
	if err != nil {
		return draft, err
	}
	if !seen && draft.Refusal == nil {
		draft.Refusal = change.RefuseAs(command.PlanNotShown,
			"**Not yet.** The issue's author has no write access and can edit it at any time, "+
				"so only a text whose plan was posted before the command is taken. Read this plan, then give `/%s` again.",
			order.Command.Name())
	}
	draft.Outsider, err = d.ByOutsider(ctx, issue)
	switch {
	case !draft.Outsider:
	case len(markdown.Block(issue.Title+issue.Body)) > render.MaxOutsiderText:
		draft.Unplannable = change.RefuseAs(command.BadIssue, "Its author has no write access, so a proposal must show its whole text, "+
			"which has more than %d kB. Shorten it, or open an issue of your own.", render.MaxOutsiderText/1000)
	case !seen && !order.At.IsZero() && issue.Updated.After(order.At.Add(time.Second)):
		draft.Unplannable = change.RefuseAs(command.BadIssue, "**Not yet.** The issue's author has no write access, and the issue has "+
			"changed since this command was given. Read it, then give `/%s` again.", order.Command.Name())
	}
	return draft, err
}

// ByOutsider reports whether an issue's text is not known to be a writer's.
func (d *Drafts) ByOutsider(ctx context.Context, issue forge.Issue) (bool, error) {
	trusted, err := d.view.Voice.Trusts(ctx, issue.Author)
	return !trusted || issue.Author.App, err
}

// WasSeen reports whether an issue's text can be taken as what a command's giver saw: it is a writer's,
// or it is that of the last plan before the comment with the id before.
func (d *Drafts) WasSeen(ctx context.Context, issue forge.Issue, before int64) (bool, error) {
	outsider, err := d.ByOutsider(ctx, issue)
	if !outsider || err != nil {
		return err == nil, err
	}
	return d.wasShown(ctx, issue.Number, voice.Mark{Kind: render.PlanKind, Key: need.Digest(issue.Title, issue.Body)}, before)
}

// wasShown reports whether a mark is the last of its kind before the comment with the id before.
func (d *Drafts) wasShown(ctx context.Context, issue int, mark voice.Mark, before int64) (bool, error) {
	comments, err := d.view.Repo.Comments(ctx, issue)
	if err != nil {
		return false, err
	}
	for _, c := range slices.Backward(comments) {
		marks, err := d.view.Voice.Marks(ctx, c)
		if err != nil {
			return false, err
		}
		i := slices.IndexFunc(marks, func(m voice.Mark) bool { return m.Kind == mark.Kind })
		if i >= 0 && (before == 0 || c.ID < before) {
			return marks[i].Is(mark), nil
		}
	}
	return false, nil
}

// Draft classifies an issue, or refuses it with all its problems.
func (d *Drafts) Draft(ctx context.Context, issue forge.Issue) (*contract.Contract, error) {
	draft, err := d.read(ctx, issue, need.Parse(issue.Body))
	return draft.Contract, cmp.Or(err, draft.Refusal)
}

// read drafts what is asked of an issue.
func (d *Drafts) read(ctx context.Context, issue forge.Issue, asked need.Need) (decide.Draft, error) {
	draft := decide.Draft{Issue: issue, Plain: len(asked.Scope) == 0}
	switch {
	case len(issue.Body) > need.MaxSize:
		return draft, change.RefuseAs(command.BadIssue,
			"The issue has %d kB of text, and a wave's may have %d. Move the rest into a comment or a file.",
			len(issue.Body)>>10, need.MaxSize>>10)
	case d.view.Head() == "":
		return draft, change.RefuseAs(command.BadIssue, "The repository is empty, so there is nothing to build on. Push a first commit.")
	}
	base, baseProblems := d.resolveBase(asked.Base, issue.Number)
	facts, files, err := d.facts(ctx, base)
	if err != nil {
		return draft, err
	}
	facts.Issue, facts.Need = issue, asked
	c, problems := admission.Draft(facts)
	advice := ""
	switch {
	case !draft.Plain:
	case d.view.Config.Waves.Planner == "":
		advice = admission.Suggest(facts)
	default:
		advice = "Or give `/plan`, and the planner proposes a scope."
	}
	if files.err != nil {
		return draft, files.err
	}
	c.Wave().Heads = wave.OtherHeads(d.view.Refs, d.view.Watched(), c)
	afterProblems, err := d.checkAfter(ctx, c)
	draft.Contract, draft.Unplannable = c, decide.RefuseProblems(slices.Concat(baseProblems, afterProblems))
	draft.Refusal = decide.RefuseProblems(slices.Concat(problems, baseProblems, afterProblems))
	if refusal, refused := errors.AsType[*change.Refusal](draft.Refusal); refused && advice != "" {
		draft.Refusal = change.RefuseAs(refusal.Code, "%s\n\n%s", refusal.Text, advice)
	}
	return draft, err
}

// Scope resolves the lines of a scope against the default branch, and lists their problems.
func (d *Drafts) Scope(ctx context.Context, lines []string) (patterns, problems []string, err error) {
	facts, files, err := d.facts(ctx, d.view.Refs.Default)
	if err != nil {
		return nil, nil, err
	}
	facts.Need.Scope = lines
	patterns, problems = admission.Scope(facts)
	return patterns, problems, files.err
}

func (d *Drafts) facts(ctx context.Context, base string) (admission.Facts, *treeReader, error) {
	commit := d.view.Refs.Branch(base)
	if err := d.readRegistry(ctx); err != nil {
		return admission.Facts{}, nil, err
	}
	files := &treeReader{ctx: ctx, tree: d.tree(commit)}
	return admission.Facts{
		Repo: d.view.Repo.Name(), Config: d.view.Config, Base: base, BaseCommit: commit, Tree: files, Now: d.now(),
		Registry: d.registry.domains, RegistryFault: d.registry.fault,
	}, files, nil
}

func (d *Drafts) tree(commit string) *tree {
	if d.trees[commit] == nil {
		d.trees[commit] = newTree(d.view.Repo, commit)
		d.trees[commit].deep[""] = commit == "" // an empty repository has nothing to list
	}
	return d.trees[commit]
}

func (d *Drafts) readRegistry(ctx context.Context) error {
	if d.registry != nil {
		return nil
	}
	read := &registry{}
	if path := d.view.Config.Domains; path != "" {
		data, err := d.view.Repo.File(ctx, d.view.Head(), path)
		switch {
		case err == nil:
			read.domains, read.fault = domains.Parse(data)
		case errors.Is(err, forge.ErrNotFound):
			read.fault = err
		default:
			return err
		}
	}
	d.registry = read
	return nil
}

func (d *Drafts) resolveBase(typed string, issue int) (base string, problems []string) {
	refs := d.view.Refs
	meant := []string{cmp.Or(typed, refs.Default), strings.TrimPrefix(typed, "refs/heads/"), strings.TrimPrefix(typed, "origin/")}
	for _, name := range meant {
		if refs.Branch(name) != "" && name != config.LedgerBranch && name != contract.Branch(issue) {
			return name, nil
		}
	}
	branches := slices.DeleteFunc(refs.Under("refs/heads/"), func(name string) bool {
		return name == config.LedgerBranch || contract.OfBranch(name) > 0
	})
	return refs.Default, []string{fmt.Sprintf("The base %s is not a branch to build on. Name one, as in `### Base` and below it %s.",
		markdown.Code(markdown.Clip(typed, 120)), markdown.Code(nearest.Name(typed, branches)))}
}

func (d *Drafts) checkAfter(ctx context.Context, c *contract.Contract) (problems []string, err error) {
	for _, number := range c.Wave().After {
		issue, err := d.issues.Awaited(ctx, number)
		if err != nil {
			return nil, err
		}
		if issue.Deleted {
			problems = append(problems,
				fmt.Sprintf("`After` names issue %d, which does not exist. Name one that does, as in `- #12`.", number))
		}
	}
	ledger, err := d.ledger.Snapshot(ctx)
	return append(problems, decide.Cycle(c, ledger.Open)...), err
}
