package store

import (
	"slices"
	"sync"

	"landfall/internal/forge"
)

// Memory keeps what a forge has said about objects, which never change. The zero value is ready.
// It serves one Remote at a time.
type Memory struct {
	// graphs holds, for each Span.Not, the commits beyond it that have been listed.
	graphs  map[string]*graph
	tags    memo[string, forge.Tag]
	touched memo[string, []string]
	edits   memo[fileSpan, []string]
}

type fileSpan struct {
	span Span
	path string
}

// These bound the memory, since each release is read from another floor, and each push is another head.
const (
	maxGraphs = 16
	maxMemos  = 5_000
)

func (m *Memory) graph(floor string) *graph {
	if m.graphs[floor] == nil {
		if m.graphs == nil || len(m.graphs) >= maxGraphs {
			m.graphs = map[string]*graph{}
		}
		m.graphs[floor] = &graph{commits: map[string]forge.Commit{}, behind: map[string]bool{}}
	}
	return m.graphs[floor]
}

type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (m *memo[K, V]) get(key K, read func() (V, error)) (V, error) {
	m.mu.Lock()
	value, known := m.values[key]
	m.mu.Unlock()
	if known {
		return value, nil
	}
	value, err := read()
	if err == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.values == nil || len(m.values) >= maxMemos {
			m.values = map[K]V{}
		}
		m.values[key] = value
	}
	return value, err
}

// graph holds commits beyond a floor. With each commit it holds all its ancestors beyond that floor.
type graph struct {
	commits map[string]forge.Commit
	// behind holds heads that the floor reaches.
	behind map[string]bool
	// last is the head that was listed last, from which the next listing can start.
	last string
}

// walk visits what a commit reaches, parents first, less what seen holds, and adds it to seen.
func (g *graph) walk(head string, seen map[string]bool, visit func(forge.Commit)) {
	type frame struct {
		commit forge.Commit
		next   int
	}
	var stack []frame
	enter := func(sha string) {
		if c, ok := g.commits[sha]; ok && !seen[sha] {
			seen[sha] = true
			stack = append(stack, frame{commit: c})
		}
	}
	for enter(head); len(stack) > 0; {
		if top := &stack[len(stack)-1]; top.next < len(top.commit.Parents) {
			top.next++
			enter(top.commit.Parents[top.next-1])
		} else {
			visit(top.commit)
			stack = stack[:len(stack)-1]
		}
	}
}

// line lists a commit and its first parents, newest first.
func (g *graph) line(head string) []forge.Commit {
	var line []forge.Commit
	for c, ok := g.commits[head]; ok; c, ok = g.commits[c.Parents[0]] {
		line = append(line, c)
		if len(c.Parents) == 0 {
			break
		}
	}
	return line
}

func (g *graph) add(head string, commits []forge.Commit) *graph {
	for _, c := range commits {
		g.commits[c.SHA], g.last = c, head
	}
	if _, beyond := g.commits[head]; !beyond {
		g.behind[head] = true
	}
	return g
}

func (g *graph) reaches(head, floor string) (found bool) {
	g.walk(head, map[string]bool{}, func(c forge.Commit) { found = found || slices.Contains(c.Parents, floor) })
	return found
}
