package observe

import (
	"context"

	"landfall/internal/forge"
)

// Statuses reads commit statuses, each commit's once in a pass.
type Statuses struct {
	*source
	read map[string][]forge.Status
}

// On lists a commit's statuses. One that the forge no longer has has none.
func (s *Statuses) On(ctx context.Context, sha string) ([]forge.Status, error) {
	if statuses, read := s.read[sha]; read {
		return statuses, nil
	}
	statuses, err := s.view.Repo.Statuses(ctx, sha)
	if forge.Ignore(err, forge.ErrNotFound) != nil {
		return nil, err
	}
	s.read[sha] = statuses
	return statuses, nil
}

// Forget makes the next use read a commit's statuses again.
func (s *Statuses) Forget(sha string) { delete(s.read, sha) }

// Posted takes in a status that this pass has posted, or in a dry run would have.
func (s *Statuses) Posted(sha string, status forge.Status) {
	status.Created = s.now()
	s.read[sha] = append(s.read[sha], status)
}
