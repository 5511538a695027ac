package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"landfall/bot"
	"landfall/cmd/internal/inbox"
	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/redact"
	"landfall/waves"
)

// pass hands a batch to the bot, and logs what came of it under the deliveries' ids.
func (s *server) pass(ctx context.Context, b inbox.Batch) inbox.Result {
	start := time.Now()
	log := s.log.With("repo", b.Repo.String())
	if n := len(b.Deliveries); n > 0 {
		const named = 20
		log = log.With("delivery", strings.Join(b.Deliveries[:min(n, named)], ","), "deliveries", n)
	}
	ctx = change.Listen(ctx, func(c change.Change) {
		log.Info("change", "action", c.Action, "subject", c.Subject, "reason", c.Reason, "dry_run", s.dryRun)
	})
	ctx = waves.OnTurn(ctx, func(repo forge.RepoName, after time.Duration) { s.wake(ctx, repo, after) })
	outcome, verdict, err := s.attempt(ctx, b, log)
	result := inbox.Result{Verdict: verdict, Again: outcome.Again}
	for _, c := range outcome.Changes {
		result.Changes = append(result.Changes, change.Change{Action: c.Action, Subject: s.redact(c.Subject), Reason: s.redact(c.Reason)})
	}
	last, _ := s.warned.Swap(b.Repo.Key(), outcome.Warnings)
	logged, _ := last.([]string)
	for _, warning := range outcome.Warnings {
		result.Warnings = append(result.Warnings, s.redact(warning))
		if !slices.Contains(logged, warning) {
			log.Warn("warning", "text", warning)
		}
	}
	s.metrics.pass(verdict)
	log = log.With("changes", len(outcome.Changes), "took", time.Since(start).Round(time.Millisecond).String())
	switch {
	case err != nil:
		result.Error = s.redact(err.Error())
		log.Error("pass failed", "error", err)
	case len(b.Deliveries)+len(outcome.Changes) > 0:
		log.Info("pass done")
	default:
		log.Debug("pass done")
	}
	return result
}

// wake asks for a pass in a repository whose turn at a shared pool has come.
func (s *server) wake(ctx context.Context, repo forge.RepoName, after time.Duration) {
	if err := s.inbox.Wake(ctx, repo, after); err != nil && ctx.Err() == nil {
		s.log.Warn("a turn at a shared pool is left to the catch-up", "repo", repo.String(), "error", err)
	}
}

func (s *server) redact(text string) string { return redact.Text(text, s.secrets...) }

// handle makes the pass, and beside it closes what later pushes fix, so that they do not wait behind its waves.
func (s *server) handle(ctx context.Context, b inbox.Batch, log *slog.Logger) (bot.Outcome, error) {
	over, closed := make(chan struct{}), make(chan []change.Change)
	go func() { closed <- s.closeMeanwhile(ctx, b, over, log) }()
	outcome, err := contained(log, func() (bot.Outcome, error) { return s.bot.Handle(ctx, b.Repo, b.Events...) })
	close(over)
	outcome.Changes = append(outcome.Changes, <-closed...)
	return outcome, err
}

func (s *server) closeMeanwhile(ctx context.Context, b inbox.Batch, over <-chan struct{}, log *slog.Logger) (changes []change.Change) {
	for {
		select {
		case <-over:
			return changes
		case push := <-b.Later:
			pushes := []forge.Event{push}
			for len(b.Later) > 0 {
				pushes = append(pushes, <-b.Later)
			}
			outcome, err := contained(log, func() (bot.Outcome, error) { return s.bot.HandlePushes(ctx, b.Repo, pushes...) })
			changes = append(changes, outcome.Changes...)
			if err != nil {
				log.Debug("the pushes are left to their own pass", "error", err)
			}
		}
	}
}

// contained keeps a bug that one repository runs into from the others.
func contained(log *slog.Logger, pass func() (bot.Outcome, error)) (outcome bot.Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("panic", "stack", string(debug.Stack()))
			err = fmt.Errorf("a bug in Landfall, whose stack is in the log: %v", cause)
		}
	}()
	return pass()
}

// attempt also decides whether trying again can help. It asks about the repository itself only after a refusal.
func (s *server) attempt(ctx context.Context, b inbox.Batch, log *slog.Logger) (bot.Outcome, inbox.Verdict, error) {
	// An old name still answers, and an archive answers reads: a pass would seem to succeed.
	if b.WasGone || s.renames.moved(b.Repo) {
		if why := s.outOfReach(ctx, b.Repo); why != nil {
			return bot.Outcome{}, inbox.Gone, why
		}
	}
	outcome, err := s.handle(ctx, b, log)
	switch {
	case err == nil && outcome.Renamed != (forge.RepoName{}):
		return outcome, inbox.Gone, s.leaveOldName(ctx, b.Repo, outcome.Renamed)
	case err == nil:
		return outcome, inbox.Done, nil
	// Under a token that has expired, deliveries wait for the restart with a new one.
	case forge.Passing(err), ctx.Err() != nil, errors.Is(err, forge.ErrUnauthorized):
		return outcome, inbox.Unavailable, err
	}
	if why := s.outOfReach(ctx, b.Repo); why != nil {
		return outcome, inbox.Gone, why
	}
	return outcome, inbox.Refused, err
}

// outOfReach says why no pass can work under this name, or is nil. It follows a repository that has moved.
func (s *server) outOfReach(ctx context.Context, repo forge.RepoName) error {
	switch info, err := s.client.Repo(repo).Info(ctx); {
	case errors.Is(err, forge.ErrNotFound):
		return fmt.Errorf("%s is not on %s, or the token's user cannot see it: add that user as a collaborator who may write",
			repo, s.client.URL())
	case info.Archived:
		return fmt.Errorf("%s is archived: unarchive it, or take it off --repo", repo)
	case err == nil && info.Name.Key() != repo.Key():
		return s.leaveOldName(ctx, repo, info.Name)
	case err == nil:
		s.renames.note(repo, repo)
	}
	return nil
}
