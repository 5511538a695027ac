package bot

import (
	"context"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/slash"
	"landfall/internal/voice"
	"landfall/waves"
)

// begun is a request that has had its first reaction.
type begun struct {
	issue forge.Issue
	// wave is the issue's number, or on a pull request that of the wave whose branch it is from, or 0.
	wave int
	// finished says that it needs no answer after all: its reply was deleted, or is shared and has moved on.
	finished bool
	// first, if set, is what came of its first command.
	first *waves.Result
}

// begin acknowledges a request, once in a pass.
func (p *pass) begin(ctx context.Context, c forge.Comment) (*begun, error) {
	if b := p.begun[c.ID]; b != nil {
		return b, nil
	}
	finished, err := slash.Finished(ctx, p.Repo, p.Voice, c.ID)
	if finished || err != nil {
		return &begun{finished: true}, err
	}
	if err := react(ctx, p, c, slash.Seen); err != nil {
		return nil, err
	}
	issue, err := p.Repo.Issue(ctx, c.Issue)
	if err != nil {
		return nil, err
	}
	b := &begun{issue: issue, wave: issue.Number}
	if issue.IsPull {
		b.wave, err = waveOfPull(ctx, p, issue.Number)
	}
	if err != nil {
		return nil, err
	}
	if p.begun == nil {
		p.begun = map[int64]*begun{}
	}
	p.begun[c.ID] = b
	return b, nil
}

func waveOfPull(ctx context.Context, p *pass, number int) (int, error) {
	pull, err := p.Repo.Pull(ctx, number)
	if err != nil || pull.Fork {
		return 0, err
	}
	return waves.OfBranch(pull.Head), nil
}

// runBatch runs each issue's first command, if that is a wave's, so that a burst of them is one
// commit to the ledger. A request that it leaves out is run on its own when it is answered.
func runBatch(ctx context.Context, p *pass, requests []request) {
	var orders []waves.Order
	var asked []*begun
	taken := map[int]bool{}
	for _, req := range requests {
		if req.comment.OnPull { // it may be for the same wave as a later one
			break
		}
		first := !taken[req.comment.Issue]
		taken[req.comment.Issue] = true
		_, err := waves.ReadCommand(req.lines[0])
		if !first || err != nil || !req.writer || req.fault != nil || len(req.lines) > maxCommandsPerComment {
			continue
		}
		b, err := p.begin(ctx, req.comment)
		if err != nil || b.finished {
			continue
		}
		order, err := waveOrder(req, b, 0, true)
		if err == nil && !b.issue.IsPull {
			order.Seen = &b.issue
			orders, asked = append(orders, order), append(asked, b)
		}
	}
	for i, result := range p.waves.Run(ctx, p.View, p.apply, orders...) {
		asked[i].first = &result
	}
}

// answeredSince reports whether another request has been answered after a reply. A run gives each reply
// its reaction before it goes on, so only the last can have lost that to a kill.
func answeredSince(reply forge.Comment, comments []forge.Comment) bool {
	return slices.ContainsFunc(comments, func(later forge.Comment) bool {
		answers := func(m voice.Mark) bool { return m.Kind == slash.Answered(0).Kind }
		after := later.Updated.After(reply.Updated) || later.ID > reply.ID && later.Updated.Equal(reply.Updated)
		return after && later.Author == reply.Author && slices.ContainsFunc(voice.ParseMarks(later.Body), answers)
	})
}
