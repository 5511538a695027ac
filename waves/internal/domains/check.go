package domains

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"landfall/waves/internal/scope"
)

// The kinds of Finding.
const (
	Uncovered = "uncovered"
	Dangling  = "dangling"
	Duplicate = "duplicate"
)

// Finding is one way in which the registry and the tree disagree.
type Finding struct {
	Kind   string `json:"kind"`
	Domain string `json:"domain,omitempty"`
	Path   string `json:"path,omitempty"`
	// Problem says what is wrong and how to mend it.
	Problem string `json:"problem"`
}

func (f Finding) String() string {
	subject := f.Path
	if f.Domain != "" {
		subject = strings.TrimSpace("domain " + f.Domain + ": " + f.Path)
	}
	return subject + " " + f.Problem
}

// Check holds the registry against the tracked files. The result is never nil.
func (r *Registry) Check(files []string) []Finding {
	findings := r.duplicates()
	var paths []string
	for _, d := range r.all() {
		paths = append(paths, d.entries()...)
	}
	unused := scope.NewSet(paths...).Unused(files)
	for _, d := range r.all() {
		findings = append(findings, d.faults...)
		for _, entry := range d.entries() {
			if _, dangles := slices.BinarySearch(unused, entry); dangles && !isFolder(entry, files) {
				findings = append(findings, Finding{
					Kind: Dangling, Domain: d.Name, Path: entry, Problem: "matches no tracked file: correct or remove it",
				})
			}
		}
	}
	covered, ignored := r.coverage(files), scope.NewSet()
	if r != nil {
		ignored = scope.NewSet(r.Ignore...)
	}
	for _, file := range files {
		if isSource(file) && !covered.Match(file) && !ignored.Match(file) {
			findings = append(findings, Finding{
				Kind: Uncovered, Path: file, Problem: `is in no domain: add it to a domain's "packages", or to "ignore"`,
			})
		}
	}
	return findings
}

// isFolder finds the folder that is named like a file.
func isFolder(entry string, files []string) bool {
	prefix := entry + "/"
	return slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, prefix) })
}

// entries lists every path that the domain names, once.
func (d Domain) entries() []string {
	entries := slices.Clone(d.packages)
	for _, key := range d.KeyFiles {
		if !slices.Contains(entries, key.Path) {
			entries = append(entries, key.Path)
		}
	}
	return entries
}

func (r *Registry) duplicates() []Finding {
	findings, owners := []Finding{}, map[string]int{}
	for i, d := range r.all() {
		for _, name := range append([]string{d.Name}, d.Aliases...) {
			if first, taken := owners[strings.ToLower(name)]; !taken {
				owners[strings.ToLower(name)] = i
			} else if first != i {
				findings = append(findings, Finding{Kind: Duplicate, Domain: d.Name,
					Problem: fmt.Sprintf("the name %q already belongs to %s: rename one", name, r.Domains[first].Name)})
			}
		}
	}
	return findings
}

// isSource is true for a program's text, unless it is someone else's, test data, or in a hidden folder.
func isSource(file string) bool {
	for name := range strings.SplitSeq(file, "/") {
		if strings.HasPrefix(name, ".") || name == "vendor" || name == "node_modules" || name == "third_party" || name == "testdata" {
			return false
		}
	}
	switch strings.ToLower(strings.TrimPrefix(path.Ext(file), ".")) {
	case "bash", "c", "cc", "cjs", "clj", "cpp", "cs", "cts", "cu", "cxx", "dart", "elm", "erl", "ex", "exs", "f90", "fs", "go",
		"groovy", "h", "hh", "hpp", "hs", "java", "jl", "js", "jsx", "kt", "lua", "m", "mjs", "ml", "mm", "mts", "nim", "php", "pl",
		"pm", "proto", "ps1", "py", "pyx", "r", "rb", "rs", "scala", "sh", "sql", "svelte", "swift", "ts", "tsx", "vb", "vue", "zig":
		return true
	}
	return false
}
