package observe

import (
	"context"
	"errors"

	"landfall/internal/forge"
	"landfall/waves/internal/decide"
)

// Issues reads the issues that waves depend on. Each sweep brings the remembered ones up to date.
type Issues struct {
	*source
	known map[int]decide.Issue
	// fresh holds those that this pass has read.
	fresh map[int]bool
}

// Saw takes in an issue that has just been read.
func (i *Issues) Saw(issue forge.Issue) {
	i.known[issue.Number], i.fresh[issue.Number] = decide.Issue{Issue: issue}, true
}

// Forget drops an issue that has been changed.
func (i *Issues) Forget(number int) {
	delete(i.known, number)
	delete(i.fresh, number)
}

// Fresh returns an issue as this pass has read it. It is ErrNotFound for a deleted one.
func (i *Issues) Fresh(ctx context.Context, number int) (forge.Issue, error) {
	if i.fresh[number] {
		return i.known[number].Issue, nil
	}
	issue, err := i.view.Repo.Issue(ctx, number)
	if err == nil {
		i.Saw(issue)
	}
	return issue, err
}

// Awaited returns an issue as the last sweep saw it.
func (i *Issues) Awaited(ctx context.Context, number int) (decide.Issue, error) {
	if issue, known := i.known[number]; known {
		return issue, nil
	}
	return i.read(ctx, number)
}

// OfWave is Awaited, but reads a closed issue again, since that can end its wave.
func (i *Issues) OfWave(ctx context.Context, number int) (decide.Issue, error) {
	if issue, known := i.known[number]; known && issue.Open {
		return issue, nil
	}
	return i.read(ctx, number)
}

func (i *Issues) read(ctx context.Context, number int) (decide.Issue, error) {
	issue, err := i.Fresh(ctx, number)
	if !errors.Is(err, forge.ErrNotFound) {
		return decide.Issue{Issue: issue}, err
	}
	i.known[number] = decide.Issue{Issue: forge.Issue{Number: number}, Deleted: true}
	return i.known[number], nil
}
