// Package domains reads the domain registry: which paths make up each part of a codebase, where to
// start reading, and how it is tested. It is pure. A nil *Registry is an empty one.
package domains

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"landfall/internal/textfile"
	"landfall/waves/internal/scope"
)

// MaxSize is the largest registry that is read.
const MaxSize = 16 << 20

// Registry is the whole file.
type Registry struct {
	Domains []Domain
	// Ignore lists source that needs no domain.
	Ignore []string
}

// Domain is one part of a codebase. No list in it is nil.
type Domain struct {
	Name    string   `json:"domain"`
	Summary string   `json:"summary"`
	Aliases []string `json:"aliases"`
	// Paths holds the packages, and the key files that lie outside them.
	Paths     []string  `json:"paths"`
	KeyFiles  []KeyFile `json:"key_files"`
	Tests     []string  `json:"test_batteries"`
	Endpoints []string  `json:"serve_endpoints"`
	Symptoms  []string  `json:"symptoms"`

	packages []string
	// faults are entries that are not paths. They cover nothing, and Check reports them.
	faults []Finding
}

// KeyFile is a place to start reading.
type KeyFile struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// UnmarshalJSON also takes a bare path.
func (k *KeyFile) UnmarshalJSON(data []byte) error {
	type plain KeyFile
	if json.Unmarshal(data, &k.Path) == nil || json.Unmarshal(data, (*plain)(k)) == nil {
		return nil
	}
	return errors.New(`a key file must be written as {"path": "src/a.go", "why": "..."}`)
}

// texts is a list of strings, one string, or lists by group, as "packages" has them.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	var (
		one    string
		groups map[string]texts
	)
	switch {
	case json.Unmarshal(data, (*[]string)(t)) == nil:
	case json.Unmarshal(data, &one) == nil:
		*t = texts{one}
	case json.Unmarshal(data, &groups) == nil:
		for _, group := range slices.Sorted(maps.Keys(groups)) {
			*t = append(*t, groups[group]...)
		}
	default:
		return fmt.Errorf("%.60s must be a list of strings", bytes.Join(bytes.Fields(data), []byte(" ")))
	}
	return nil
}

func (t texts) clean() []string {
	list := []string{}
	for _, text := range t {
		text = strings.TrimSpace(text)
		if text != "" {
			list = append(list, text)
		}
	}
	return list
}

type stored struct {
	Domain    string    `json:"domain"`
	Name      string    `json:"name"`
	Summary   string    `json:"summary"`
	Aliases   texts     `json:"aliases"`
	Packages  texts     `json:"packages"`
	KeyFiles  []KeyFile `json:"key_files"`
	Tests     texts     `json:"test_batteries"`
	Endpoints texts     `json:"serve_endpoints"`
	Symptoms  texts     `json:"symptoms"`
}

const example = `{"domains": [{"domain": "proxy", "packages": {"go": ["src/proxy"]}}]}`

// Parse reads a registry. Keys that it does not know are ignored.
func Parse(data []byte) (*Registry, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("it is larger than %d MB: list folders, not their files", MaxSize>>20)
	}
	data = textfile.Clean(data)
	var file struct {
		Domains []json.RawMessage `json:"domains"`
		Ignore  texts             `json:"ignore"`
	}
	err := json.Unmarshal(data, &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && len(bytes.TrimSpace(data)) > 0 {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(data[:max(0, syntax.Offset-1)], []byte("\n")), err)
	}
	if err != nil || file.Domains == nil {
		return nil, errors.New(`it must be a JSON object with a list "domains", as in ` + example)
	}
	r := &Registry{Ignore: file.Ignore.clean()}
	for i, raw := range file.Domains {
		var s stored
		err := json.Unmarshal(raw, &s)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be a JSON %s; write it as in %s", cmp.Or(wrong.Field, "it"), wrong.Value, example)
		}
		s.Domain = strings.TrimSpace(cmp.Or(s.Domain, s.Name))
		if err == nil && s.Domain == "" {
			err = errors.New(`it has no name: add one, as in "domain": "proxy"`)
		}
		if err != nil {
			return nil, fmt.Errorf("domain %d: %w", i+1, err)
		}
		r.Domains = append(r.Domains, s.domain())
	}
	return r, nil
}

func (s stored) domain() Domain {
	d := Domain{
		Name: s.Domain, Summary: s.Summary, Aliases: s.Aliases.clean(), KeyFiles: []KeyFile{},
		Tests: s.Tests.clean(), Endpoints: s.Endpoints.clean(), Symptoms: s.Symptoms.clean(),
	}
	clean := func(typed string) (string, bool) {
		path, err := scope.Clean(typed)
		if err != nil {
			d.faults = append(d.faults, Finding{Kind: Dangling, Domain: d.Name, Path: typed, Problem: err.Error()})
		}
		return path, err == nil
	}
	for _, typed := range s.Packages.clean() {
		if path, ok := clean(typed); ok && !slices.Contains(d.packages, path) {
			d.packages = append(d.packages, path)
		}
	}
	d.Paths = append([]string{}, d.packages...)
	packages := scope.NewSet(d.packages...)
	for _, key := range s.KeyFiles {
		if path, ok := clean(key.Path); ok {
			d.KeyFiles = append(d.KeyFiles, KeyFile{Path: path, Why: key.Why})
			if !packages.Covers(scope.Compile(path)) {
				d.Paths = append(d.Paths, path)
			}
		}
	}
	return d
}

func (r *Registry) all() []Domain {
	if r == nil {
		return nil
	}
	return r.Domains
}

// Lookup finds a domain by its name, else by an alias, in any letter case.
func (r *Registry) Lookup(name string) (Domain, bool) {
	is := func(other string) bool { return strings.EqualFold(strings.TrimSpace(name), other) }
	i := slices.IndexFunc(r.all(), func(d Domain) bool { return is(d.Name) })
	if i < 0 {
		i = slices.IndexFunc(r.all(), func(d Domain) bool { return slices.ContainsFunc(d.Aliases, is) })
	}
	if i < 0 {
		return Domain{}, false
	}
	return r.Domains[i], true
}

// Names lists the domains in the file's order.
func (r *Registry) Names() []string {
	names := []string{}
	for _, d := range r.all() {
		names = append(names, d.Name)
	}
	return names
}

// Touched lists the domains that a scope overlaps.
func (r *Registry) Touched(patterns []string) []Domain {
	set := scope.NewSet(patterns...)
	return slices.DeleteFunc(slices.Clone(r.all()), func(d Domain) bool {
		return !slices.ContainsFunc(d.Paths, func(path string) bool { return set.Meets(scope.Compile(path)) })
	})
}

// Uncovered lists the patterns of a scope that no domain covers any part of. One that matches files
// of the tree is judged by those, and one that does not by where its files would be.
func (r *Registry) Uncovered(patterns, files []string) []string {
	covered, files := r.coverage(files), scope.NewSet(patterns...).Filter(files)
	return slices.DeleteFunc(append([]string{}, patterns...), func(pattern string) bool {
		if matched := scope.NewSet(pattern).Filter(files); len(matched) > 0 {
			return slices.ContainsFunc(matched, covered.Match)
		}
		return covered.Meets(scope.Compile(pattern))
	})
}

func (r *Registry) coverage(files []string) *scope.Set {
	var paths []string
	for _, d := range r.all() {
		paths = append(paths, d.Paths...)
	}
	return scope.NewSet(scope.Resolve(paths, files)...)
}
