package homes

import (
	"context"
	"sync"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/share"
)

// Waker asks for a pass in a repository, at once or after a pause. It is called from several goroutines.
type Waker func(repo forge.RepoName, after time.Duration)

type wakerKey struct{}

// OnTurn returns a context under which a pass tells wake of each repository whose turn at a shared pool has come.
func OnTurn(ctx context.Context, wake Waker) context.Context {
	return context.WithValue(ctx, wakerKey{}, wake)
}

// calls remembers who has been called since the home's ledger last moved, so that two
// repositories which cannot take their turns do not go on waking each other.
type calls struct {
	mu   sync.Mutex
	head string
	made map[string]bool
}

func (c *calls) isNew(head, repo string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.made == nil || c.head != head {
		c.head, c.made = head, map[string]bool{}
	}
	made := c.made[repo]
	c.made[repo] = true
	return !made
}

// Call wakes the other repositories whose turn it is.
func (l *Link) Call(ctx context.Context, p *share.Pools) {
	wake, listens := ctx.Value(wakerKey{}).(Waker)
	calls := p.Calls()
	if !listens || len(calls) == 0 {
		return
	}
	read, err := l.current(ctx)
	if err != nil {
		return
	}
	for _, call := range calls {
		name, err := forge.ParseRepoName(share.Named(call.Repo, l.Home().String()))
		switch {
		case err != nil:
		case !call.At.IsZero():
			wake(name, call.At.Sub(p.Now))
		case call.Repo != l.key() && l.home.calls.isNew(read.head, call.Repo):
			wake(name, 0)
		}
	}
}
