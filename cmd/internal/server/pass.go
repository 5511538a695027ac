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
	"landfall/internal/forge/transport"
	"landfall/internal/redact"
)

// pass hands a batch to the bot, and logs what came of it under the deliveries' ids.
func (s *server) pass(ctx context.Context, b inbox.Batch) inbox.Result {
	start := time.Now()
	log := s.log.With("repo", b.Repo.String())
	if n := len(b.Deliveries); n > 0 {
		const named = 20
		log = log.With("delivery", strings.Join(b.Deliveries[:min(n, named)], ","), "deliveries", n)
	}
	outcome, verdict, err := s.attempt(ctx, b, log)
	result := inbox.Result{Verdict: verdict, Again: outcome.Again}
	for _, c := range outcome.Changes {
		log.Info("change", "action", c.Action, "subject", c.Subject, "reason", c.Reason, "dry_run", s.dryRun)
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

func (s *server) redact(text string) string { return redact.Text(text, s.secrets...) }

// handle keeps a bug that one repository runs into from the others.
func (s *server) handle(ctx context.Context, b inbox.Batch, log *slog.Logger) (outcome bot.Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("panic", "stack", string(debug.Stack()))
			err = fmt.Errorf("a bug in Landfall, whose stack is in the log: %v", cause)
		}
	}()
	return s.bot.Handle(ctx, b.Repo, b.Events...)
}

// attempt also decides whether trying again can help. It asks about the repository itself only after a refusal.
func (s *server) attempt(ctx context.Context, b inbox.Batch, log *slog.Logger) (bot.Outcome, inbox.Verdict, error) {
	// An old name still answers reads, and so does an archive: an idle pass would seem to succeed.
	if b.WasGone {
		if why := s.outOfReach(ctx, b.Repo); why != nil {
			return bot.Outcome{}, inbox.Gone, why
		}
	}
	outcome, err := s.handle(ctx, b, log)
	switch {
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
		return fmt.Errorf("%s is not on %s, or the token's user cannot see it: add that user as a collaborator who may write", repo, s.client.URL())
	case info.Archived:
		return fmt.Errorf("%s is archived: unarchive it, or take it off --repo", repo)
	case err == nil && info.Name.Key() != repo.Key():
		return errors.Join(fmt.Errorf("%s is now %s: use that name in --repo", repo, info.Name), s.inbox.Watch(ctx, info.Name))
	}
	return nil
}

// discover keeps the repositories of --repo in the catch-up, new ones under owner/* included.
func (s *server) discover(ctx context.Context) {
	for first := true; ; first = false {
		repos, pause := slices.Clone(s.allowed.repos), s.catchUp
		for _, owner := range s.allowed.owners {
			owned, err := s.writable(ctx, owner)
			if err != nil && ctx.Err() == nil {
				pause = min(pause, 10*time.Second)
				s.log.Error("the owner's repositories cannot be listed", "owner", owner, "error", err)
			} else if err == nil && first && len(owned) == 0 {
				s.log.Warn("the token's user may write to none of this owner's repositories: check --repo, or add that user to a team that may", "owner", owner)
			}
			repos = append(repos, owned...)
		}
		if err := s.inbox.Watch(ctx, repos...); err != nil && ctx.Err() == nil {
			s.log.Error("the database fails", "error", err)
		}
		if transport.Sleep(ctx, pause) != nil {
			return
		}
	}
}

func (s *server) writable(ctx context.Context, owner string) ([]forge.RepoName, error) {
	all, err := s.client.Repos(ctx, owner)
	var names []forge.RepoName
	for _, info := range all {
		if (info.CanPush || s.dryRun) && !info.Archived && !info.Mirror {
			names = append(names, info.Name)
		}
	}
	return names, err
}
