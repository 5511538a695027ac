package observe

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"landfall/internal/forge"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/need"
)

// fakeTree is a tree whose ids are its folders' paths. It counts the entries that it hands out.
type fakeTree struct {
	files []string
	sent  int
}

func (f *fakeTree) Tree(_ context.Context, sha string, deep bool) (entries []forge.TreeEntry, _ error) {
	prefix, seen := strings.TrimPrefix(sha, "root/"), map[string]bool{}
	for _, file := range f.files {
		rest, inside := strings.CutPrefix(file, prefix)
		names := strings.Split(rest, "/")
		for depth := 1; inside && depth <= len(names) && (deep || depth == 1); depth++ {
			if path := strings.Join(names[:depth], "/"); !seen[path] {
				seen[path] = true
				entries = append(entries, forge.TreeEntry{Path: path, SHA: "root/" + prefix + path + "/", Folder: depth < len(names)})
			}
		}
	}
	f.sent += len(entries)
	return entries, nil
}

func TestAScopeReadsOnlyTheFoldersOnItsWay(t *testing.T) {
	t.Parallel()
	files := []string{"README.md", "app/[id]/page.tsx", "docs/nai\u0308ve.md", "src/a/one.go", "src/a/two.go", "src/b/deep/three.go"}
	var many []string
	for i := range 3000 {
		files = append(files, fmt.Sprintf("vendor/m%d/f%d.go", i/50, i))
		if i%50 == 0 {
			many = append(many, files[len(files)-1])
		}
	}
	for scope, want := range map[string]struct {
		resolved, evidence string
		mostSent           int
	}{
		"src/a/one.go":           {"src/a/one.go", "1 existing file", 10},
		"/src/a/one.go":          {"src/a/one.go", "1 existing file", 10},
		"src/b":                  {"src/b/", "1 existing file", 12},
		"src/**/t*.go":           {"src/**/t*.go", "2 existing files", 15},
		"src/new/file.go":        {"src/new/file.go", "nothing", 10},
		"app/[id]":               {"app/[id]/", "1 existing file", 10},
		"docs/na\u00efve.md":     {"docs/na\u00efve.md", "1 existing file", 10},
		"**/three.go":            {"**/three.go", "1 existing file", 3100},
		strings.Join(many, ", "): {"vendor/m0/f0.go", "60 existing files", 5100},
	} {
		source := &fakeTree{files: files}
		reader := &treeReader{ctx: t.Context(), tree: newTree(source, "root/")}
		c, _ := admission.Draft(admission.Facts{Need: need.Need{Scope: []string{scope}}, Tree: reader})
		if !slices.Contains(c.Identities.Scope, want.resolved) || !strings.Contains(c.Ext.Activation.Evidence[0], want.evidence) ||
			source.sent > want.mostSent {
			t.Errorf("%.40s is %.3q, with %q, after %d entries", scope, c.Identities.Scope, c.Ext.Activation.Evidence, source.sent)
		}
	}
}
