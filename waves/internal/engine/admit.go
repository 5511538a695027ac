package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/view"
	"landfall/internal/voice"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/need"
	"landfall/waves/internal/store"
)

// maxPlan leaves a comment room for what stands around a plan.
const maxPlan = voice.MaxComment - 8000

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
