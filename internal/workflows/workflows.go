// Package workflows reads what Landfall must know of a workflow file, and says where forges look for one.
package workflows

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/goccy/go-yaml/ast"

	"landfall/internal/forge"
	"landfall/internal/lazy"
	"landfall/internal/textfile"
	"landfall/internal/yamlfile"
)

// Folders lists where a product looks for workflows, in order. It reads only the first that exists.
func Folders(product forge.Product) []string {
	switch product {
	case forge.GitHubProduct:
		return []string{".github/workflows"}
	case forge.GiteaProduct:
		return []string{".gitea/workflows", ".github/workflows"}
	}
	return []string{".forgejo/workflows", ".gitea/workflows", ".github/workflows"}
}

// Workflow is what a file declares. What it reaches only through an alias is left out.
type Workflow struct {
	// Name is "" if it has none. Jobs holds each job's name, or else its key.
	Name string
	Jobs []string
	// LandfallJobs holds those of the jobs that are named for Landfall, use one of its actions or run it.
	LandfallJobs []string
	// Events start it.
	Events []string
	// BooleanInputs are those of workflow_dispatch that have that type.
	BooleanInputs []string
	// Uses holds its steps' actions, as written.
	Uses []string
	// Permissions is set if the workflow, or one of its jobs, says what the job's token may do.
	Permissions bool

	filters map[string]filter
}

// Parse reads a workflow file. Its error names the line.
func Parse(data []byte) (Workflow, error) {
	var w Workflow
	file, fault := yamlfile.Parse(string(textfile.Clean(data)))
	if fault != nil {
		return w, fmt.Errorf("line %d: %s", fault.Line, fault.Message)
	}
	at := slices.IndexFunc(file.Docs, func(d *ast.DocumentNode) bool { return len(entries(d.Body)) > 0 })
	if at < 0 {
		return w, nil
	}
	root := file.Docs[at].Body
	w.Name, w.filters = text(child(root, "name")), map[string]filter{}
	for _, event := range items(child(root, "on")) {
		for _, e := range entries(event) {
			w.Events = append(w.Events, text(e.Key))
			w.filters[text(e.Key)] = readFilter(e.Value)
		}
		if name := text(event); name != "" {
			w.Events = append(w.Events, name)
		}
	}
	for _, input := range entries(child(root, "on", "workflow_dispatch", "inputs")) {
		if text(child(input.Value, "type")) == "boolean" {
			w.BooleanInputs = append(w.BooleanInputs, text(input.Key))
		}
	}
	w.Permissions = child(root, "permissions") != nil
	for _, job := range entries(child(root, "jobs")) {
		w.readJob(job)
	}
	return w, nil
}

var (
	landfallAction  = lazy.Compile(`(?i)landfall|/actions/(converge|failure|tags|wave)@`)
	landfallCommand = lazy.Compile(`(^|[\s/])landfall(-action)?(\s|$)`)
)

func (w *Workflow) readJob(job *ast.MappingValueNode) {
	name, isLandfall := cmp.Or(text(child(job.Value, "name")), text(job.Key)), text(job.Key) == "landfall"
	w.Jobs = append(w.Jobs, name)
	w.Permissions = w.Permissions || child(job.Value, "permissions") != nil
	for _, step := range items(child(job.Value, "steps")) {
		uses := text(child(step, "uses"))
		if uses != "" {
			w.Uses = append(w.Uses, uses)
		}
		isLandfall = isLandfall || landfallAction().MatchString(uses) || landfallCommand().MatchString(text(child(step, "run")))
	}
	if isLandfall {
		w.LandfallJobs = append(w.LandfallJobs, name)
	}
}

func bare(n ast.Node) ast.Node {
	if anchor, ok := n.(*ast.AnchorNode); ok {
		return anchor.Value
	}
	return n
}

func entries(n ast.Node) []*ast.MappingValueNode {
	if mapping, ok := bare(n).(*ast.MappingNode); ok {
		return mapping.Values
	}
	return nil
}

// items takes one value for a list of one.
func items(n ast.Node) []ast.Node {
	if list, ok := bare(n).(*ast.SequenceNode); ok {
		return list.Values
	}
	return []ast.Node{n}
}

func text(n ast.Node) string {
	switch scalar := bare(n).(type) {
	case *ast.StringNode:
		return scalar.Value
	case *ast.LiteralNode:
		return scalar.Value.Value
	}
	return ""
}

// child follows a path of keys, and returns nil where it ends early.
func child(n ast.Node, keys ...string) ast.Node {
	for _, key := range keys {
		all := entries(n)
		at := slices.IndexFunc(all, func(e *ast.MappingValueNode) bool { return text(e.Key) == key })
		if at < 0 {
			return nil
		}
		n = all[at].Value
	}
	return n
}
