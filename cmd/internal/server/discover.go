package server

import (
	"context"
	"slices"
	"time"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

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
				s.log.Warn("the token's user may write to none of this owner's repositories: "+
					"check --repo, or add that user to a team that may", "owner", owner)
			}
			if err == nil {
				s.noteRenames(ctx, owner, owned)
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
