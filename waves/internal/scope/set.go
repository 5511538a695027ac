package scope

import (
	"iter"
	"maps"
	"slices"
)

// Index finds the patterns that overlap a given one without comparing it with all: they are kept in
// a tree by their leading literal segments. Each carries the values that it was added with.
// The zero value is empty.
type Index[T any] struct{ root node[T] }

type node[T any] struct {
	entries []entry[T]
	byName  map[string]*node[T]
	// children keeps the order of adding, so that answers are the same on every run.
	children []*node[T]
}

type entry[T any] struct {
	pattern *Pattern
	values  []T
}

// Add files a value under a pattern.
func (x *Index[T]) Add(p *Pattern, value T) {
	n := &x.root
	for _, s := range p.stem {
		child := n.byName[s.text]
		if child == nil {
			child = new(node[T])
			if n.byName == nil {
				n.byName = map[string]*node[T]{}
			}
			n.byName[s.text], n.children = child, append(n.children, child)
		}
		n = child
	}
	if i := slices.IndexFunc(n.entries, func(e entry[T]) bool { return e.pattern.text == p.text }); i >= 0 {
		n.entries[i].values = append(n.entries[i].values, value)
	} else {
		n.entries = append(n.entries, entry[T]{p, []T{value}})
	}
}

// Overlapping yields each pattern that overlaps p, with its values in the order of adding.
func (x *Index[T]) Overlapping(p *Pattern) iter.Seq2[*Pattern, []T] {
	return func(yield func(*Pattern, []T) bool) {
		x.root.walk(p.stem, true, func(e entry[T]) bool { return !e.pattern.Overlaps(p) || yield(e.pattern, e.values) })
	}
}

// walk visits the entries along a stem, and if below is set all those under its end.
func (n *node[T]) walk(stem form, below bool, visit func(entry[T]) bool) bool {
	for _, e := range n.entries {
		if !visit(e) {
			return false
		}
	}
	if len(stem) > 0 {
		child := n.byName[stem[0].text]
		return child == nil || child.walk(stem[1:], below, visit)
	}
	return !below || !slices.ContainsFunc(n.children, func(child *node[T]) bool { return !child.walk(nil, true, visit) })
}

// Set is a list of patterns, ready for many questions.
type Set struct {
	index Index[struct{}]
	texts map[string]bool
}

// NewSet compiles patterns.
func NewSet(patterns ...string) *Set {
	s := &Set{texts: map[string]bool{}}
	for _, text := range patterns {
		if text != "" {
			s.index.Add(Compile(text), struct{}{})
			s.texts[text] = true
		}
	}
	return s
}

// some reports whether a pattern that matches the file passes a test.
func (s *Set) some(file string, test func(*Pattern) bool) bool {
	f := fileForm(file)
	return !s.index.root.walk(f, false, func(e entry[struct{}]) bool { return !e.pattern.match(f) || !test(e.pattern) })
}

// Match reports whether any pattern covers a file.
func (s *Set) Match(file string) bool { return s.some(file, func(*Pattern) bool { return true }) }

// Filter returns the files that match. It is never nil.
func (s *Set) Filter(files []string) []string {
	return slices.DeleteFunc(append([]string{}, files...), func(file string) bool { return !s.Match(file) })
}

// Names reports whether the set names the very file.
func (s *Set) Names(file string) bool { return s.texts[file] }

// Covers reports whether one of the set's patterns surely matches every file that p does.
func (s *Set) Covers(p *Pattern) bool {
	return !s.index.root.walk(p.stem, false, func(e entry[struct{}]) bool { return !e.pattern.Covers(p) })
}

// Meets reports whether any of the set's patterns overlaps p.
func (s *Set) Meets(p *Pattern) bool {
	for range s.index.Overlapping(p) {
		return true
	}
	return false
}

// Overlapping returns the set's patterns that overlap one, sorted.
func (s *Set) Overlapping(pattern string) []string {
	var found []string
	for p := range s.index.Overlapping(Compile(pattern)) {
		found = append(found, p.text)
	}
	slices.Sort(found)
	return found
}

// Unused returns the set's patterns that match none of the files, sorted.
func (s *Set) Unused(files []string) []string {
	unused := maps.Clone(s.texts)
	for _, file := range files {
		s.some(file, func(p *Pattern) bool {
			delete(unused, p.text)
			return false
		})
	}
	return slices.Sorted(maps.Keys(unused))
}
