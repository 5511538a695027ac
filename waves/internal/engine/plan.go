package engine

import (
	"context"
	"fmt"
	"slices"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/voice"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/need"
	"landfall/waves/internal/store"
)

const planKind = "plan"

// planText shows a draft. Only a plan that is shown whole carries the mark that lets it be admitted.
func (s *session) planText(ctx context.Context, draft *contract.Contract) (string, error) {
	board, _, err := s.readBoard(ctx)
	verdict := board.Classify(draft.Issue(), draft.Identities.Scope)
	text := fmt.Sprintf("**Plan for wave %d.** Nothing has been written to the ledger.\n\n%s\n\n**Verdict:** `%s`. %s",
		draft.Issue(), admission.Describe(draft), verdict.Decision, verdict.Reason)
	if len(text) > maxPlan {
		return fmt.Sprintf("The plan for wave %d is too long for a comment. `landfall wave plan %[1]d --json` prints it; or shorten the issue.", draft.Issue()), err
	}
	return voice.Sign(text, voice.Mark{Kind: planKind, Key: draft.Wave().Digest}), err
}

func (s *session) planReply(ctx context.Context, req Request) (Reply, error) {
	issue, err := s.readIssue(ctx, req.Issue)
	if err != nil {
		return Reply{}, err
	}
	draft, err := s.draft(ctx, issue)
	if err != nil {
		return Reply{}, err
	}
	var reply Reply
	if reply.Contract, err = store.Encode(draft, nil); err != nil {
		return Reply{}, err
	}
	if reply.Text, err = s.planText(ctx, draft); err != nil || req.ID != "" || req.By == "" {
		return reply, err
	}
	// At a terminal nobody posts the reply, and an outsider's issue needs its plan on record.
	if writer, err := s.v.Voice.IsWriter(ctx, forge.User{Login: req.By}); !writer {
		return reply, forge.Ignore(err, forge.ErrForbidden)
	}
	if planned, err := s.planned(ctx, issue, req); err != nil || planned {
		return reply, err
	}
	return reply, s.postPlan(ctx, issue.Number, reply.Text)
}

func (s *session) postPlan(ctx context.Context, issue int, text string) error {
	return s.do(ctx, "comment", voice.Subject(issue), "the plan of an outsider's issue", func(ctx context.Context) error {
		_, err := s.v.Voice.Post(ctx, issue, text)
		return err
	})
}

// planned reports whether the issue's text can be taken as what the command's giver saw: it is a
// writer's, or it is that of the last plan before the command.
func (s *session) planned(ctx context.Context, issue forge.Issue, req Request) (bool, error) {
	if trusted, err := s.v.Voice.Trusts(ctx, issue.Author); trusted && !issue.Author.App || err != nil {
		return trusted, err
	}
	comments, err := s.v.Repo.Comments(ctx, issue.Number)
	if err != nil {
		return false, err
	}
	for _, c := range slices.Backward(comments) {
		marks, err := s.v.Voice.Marks(ctx, c.Author, c.Body)
		if err != nil {
			return false, err
		}
		if i := slices.IndexFunc(marks, func(m voice.Mark) bool { return m.Kind == planKind }); i >= 0 && (req.Before == 0 || c.ID < req.Before) {
			return marks[i].Key == need.Digest(issue.Title, issue.Body), nil
		}
	}
	return false, nil
}

// vetted drafts an issue whose text nobody can have swapped under the command.
func (s *session) vetted(ctx context.Context, issue forge.Issue, req Request) (*contract.Contract, error) {
	draft, err := s.draft(ctx, issue)
	if err != nil {
		return nil, err
	}
	if planned, err := s.planned(ctx, issue, req); err != nil || planned {
		return draft, err
	}
	plan, err := s.planText(ctx, draft)
	if err == nil && req.ID == "" {
		err = s.postPlan(ctx, issue.Number, plan)
	}
	if err != nil {
		return nil, err
	}
	return nil, change.Refuse("**Not yet.** The issue's author has no write access and can edit it at any time, so only a text whose plan was posted before the command is taken. "+
		"Read this plan, then give `/%s` again.\n\n%s", req.Command, plan)
}
