package convergence

import (
	"context"
	"errors"
	"sync"

	"landfall/internal/forge"
)

// commits reads the commits outside a range that a run needs, each once. It is safe for concurrent use.
type commits struct {
	code forge.Code

	mu    sync.Mutex
	known map[string]forge.Commit
}

func (cs *commits) add(read []forge.Commit) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range read {
		cs.known[c.SHA] = c
	}
}

// get returns the zero Commit for one that the repository does not have.
func (cs *commits) get(ctx context.Context, sha string) (forge.Commit, error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c, ok := cs.known[sha]; ok {
		return c, nil
	}
	c, err := cs.code.Commit(ctx, sha)
	if errors.Is(err, forge.ErrNotFound) {
		c, err = forge.Commit{}, nil
	}
	if err == nil {
		cs.known[sha] = c
	}
	return c, err
}
