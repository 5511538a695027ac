package voice

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"landfall/internal/forge"
)

// IsWriter reports whether a user has write access. The list is read once per Voice.
func (v *Voice) IsWriter(ctx context.Context, user forge.User) (bool, error) {
	writers, err := v.writers.get(func() ([]string, error) { return v.forge.Writers(ctx) })
	return slices.ContainsFunc(writers, user.Is), err
}

// Me returns the token's user, or the zero User if the token may not ask and has written nothing yet.
func (v *Voice) Me(ctx context.Context) (forge.User, error) {
	return v.me.get(func() (forge.User, error) {
		me, err := v.whoami(ctx)
		if err != nil && !forge.Passing(err) && ctx.Err() == nil {
			return forge.User{}, nil
		}
		return me, err
	})
}

// Trusts reports whether a user's marks count. The server, a CI step and a terminal have different
// names, so every writer's do, and the Actions user's, an app's and this token's own.
func (v *Voice) Trusts(ctx context.Context, user forge.User) (bool, error) {
	if user.Actions || user.App {
		return true, nil
	}
	writer, unknown := v.IsWriter(ctx, user)
	if writer {
		return true, nil
	}
	me, err := v.Me(ctx) // a site administrator is on no list of writers
	if user.Is(me.Login) {
		return true, nil
	}
	return false, cmp.Or(unknown, err)
}

// Marks returns the marks of a body if its author's count. It asks the forge only if there are any.
func (v *Voice) Marks(ctx context.Context, author forge.User, body string) ([]Mark, error) {
	marks := ParseMarks(body)
	if len(marks) == 0 {
		return nil, nil
	}
	if trusted, err := v.Trusts(ctx, author); !trusted {
		return nil, err
	}
	return marks, nil
}

// memo keeps the first value that is read without an error.
type memo[T any] struct {
	mu    sync.Mutex
	known bool
	value T
}

func (m *memo[T]) get(read func() (T, error)) (T, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var err error
	if !m.known {
		m.value, err = read()
		m.known = err == nil
	}
	return m.value, err
}

func (m *memo[T]) set(value T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.value, m.known = value, true
}
