package voice

import "sync"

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

// peek returns the zero value if none has been read.
func (m *memo[T]) peek() T {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.value
}
