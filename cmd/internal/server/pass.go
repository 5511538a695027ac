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
	outcome, err := s.handle(ctx, b, log)
	verdict, err := s.judge(ctx, b.Repo, err)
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

// judge decides whether trying again can help. It asks about the repository only after a refusal.
func (s *server) judge(ctx context.Context, repo forge.RepoName, err error) (inbox.Verdict, error) {
	switch {
	case err == nil:
		return inbox.Done, nil
	// Under a token that has expired, deliveries wait for the restart with a new one.
	case forge.Passing(err), ctx.Err() != nil, errors.Is(err, forge.ErrUnauthorized):
		return inbox.Unavailable, err
	}
	switch info, infoErr := s.client.Repo(repo).Info(ctx); {
	case errors.Is(infoErr, forge.ErrNotFound):
		return inbox.Gone, fmt.Errorf("%s is not on %s, or the token's user cannot see it: add that user as a collaborator who may write", repo, s.client.URL())
	case infoErr != nil:
	case info.Archived:
		return inbox.Gone, fmt.Errorf("%s is archived: unarchive it, or take it off --repo", repo)
	case info.Name.Key() != repo.Key():
		err = fmt.Errorf("%s is now %s: use that name in --repo", repo, info.Name)
		return inbox.Gone, errors.Join(err, s.inbox.Watch(ctx, info.Name))
	}
	return inbox.Refused, err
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
