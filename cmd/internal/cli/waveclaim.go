package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"landfall/internal/change"
	"landfall/waves"
)

func (s *workerRun) claim(ctx context.Context) error {
	take := s.claimAttempt
	if s.agent != "" && s.opts.Attempt == 0 {
		take = s.claimLocks
	}
	brief, err := take(ctx)
	if err != nil {
		return err
	}
	for name, content := range map[string][]byte{s.contractFile: brief.Contract, s.briefFile: []byte(brief.Text)} {
		if name != "" {
			err = errors.Join(err, s.apply.Apply(ctx, change.Change{
				Action: "write", Subject: name, Reason: "for the worker",
				Do: func(context.Context) error {
					return os.WriteFile(s.Path(name), content, 0o644) //nolint:gosec // the worker may be another user
				},
			}))
		}
	}
	for _, output := range [][2]string{
		{"wave", strconv.Itoa(brief.Issue)}, {"attempt", strconv.Itoa(brief.Attempt)}, {"task", string(brief.Task)}, {"branch", brief.Branch},
		{"base", brief.Base}, {"base-commit", brief.BaseCommit}, {"contract", s.contractFile}, {"brief", s.briefFile},
	} {
		err = errors.Join(err, s.Runner().SetOutput(output[0], output[1]))
	}
	return errors.Join(err, Print(s.App, brief, func() string {
		return fmt.Sprintf("Claimed, with the locks: %s\n\n%s", cmp.Or(strings.Join(brief.Locks, ", "), "none"), brief.Text)
	}))
}

func (s *workerRun) claimAttempt(ctx context.Context) (waves.Brief, error) {
	worker, err := s.worker(ctx)
	if err != nil {
		return waves.Brief{}, err
	}
	return worker.Claim(ctx)
}

// claimLocks queues the wave for an agent. If it must wait, it keeps its place.
func (s *workerRun) claimLocks(ctx context.Context) (waves.Brief, error) {
	engine, v, err := s.open(ctx, true)
	if err != nil {
		return waves.Brief{}, err
	}
	claim, err := engine.Claim(ctx, v, s.apply, s.caller(s.wait), s.opts.Issue, s.agent)
	if err != nil || claim.Granted {
		return claim.Brief, err
	}
	waiting := struct {
		Issue      int    `json:"issue"`
		WaitingFor string `json:"waiting_for"`
	}{s.opts.Issue, claim.Reply.WaitingFor}
	return claim.Brief, failIf(true, Print(s.App, waiting, func() string { return "Not claimed: do not start. " + claim.Reply.Text }))
}
