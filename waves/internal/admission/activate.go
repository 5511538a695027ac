package admission

import (
	"fmt"
	"slices"
	"strings"

	"landfall/waves/internal/contract"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/scope"
)

// fewFiles is the most files of a LOCAL_CHANGE.
const fewFiles = 3

// activate fills in what the scope reaches, and classifies by that alone.
func (d *drafter) activate(c *contract.Contract) {
	patterns, ext := c.Identities.Scope, &c.Ext
	ext.AffectedPaths, ext.Provenance.Generated = patterns, patterns
	ext.Frontier.ChangeKind = "implementation_change"
	for _, domain := range d.Registry.Touched(patterns) {
		ext.Frontier.Domains = append(ext.Frontier.Domains, domain.Name)
		for _, file := range domain.KeyFiles {
			ext.Frontier.KeyFiles = append(ext.Frontier.KeyFiles, contract.KeyFile{Path: file.Path, Why: file.Why})
		}
		for _, battery := range domain.Tests {
			if !slices.Contains(ext.Frontier.Batteries, battery) {
				ext.Frontier.Batteries = append(ext.Frontier.Batteries, battery)
			}
		}
	}
	matched := d.matching(patterns)
	for _, path := range d.Registry.Uncovered(patterns, slices.Concat(matched, d.folders(patterns))) {
		ext.Unresolved = append(ext.Unresolved, contract.Surface{Kind: "source_path", Surface: path, Reason: "no domain covers this path"})
	}
	machinery := scope.NewSet(guard.Machinery(d.Config)...)
	for _, pattern := range patterns {
		if len(machinery.Overlapping(pattern)) > 0 {
			ext.WorkflowSurfaces = append(ext.WorkflowSurfaces, pattern)
		}
	}
	ext.Activation = classify(patterns, matched, len(ext.Frontier.Domains))
	ext.Activation.TargetProject = d.Repo.Name
	c.Identities.Requirement = fmt.Sprintf("admission (classified: %s)", ext.Activation.Mode)
	c.Identities.GapEvidence = count(len(patterns), "path") + " in " + count(len(ext.Frontier.Domains), "domain")
}

func classify(patterns, matched []string, domains int) contract.Activation {
	if len(matched) == 0 {
		return contract.Activation{
			Activated: true, Mode: contract.NewProject, Lifecycle: "full", Evidence: []string{"nothing in the scope exists yet"},
		}
	}
	a := contract.Activation{Activated: true, Mode: contract.ExistingChange, Lifecycle: "proportional"}
	a.Evidence = []string{"the scope matches " + count(len(matched), "existing file")}
	if domains > 0 {
		a.Evidence[0] += " in " + count(domains, "domain")
	}
	if len(matched) > fewFiles || domains > 1 {
		return a
	}
	newFiles, newFolders := 0, 0
	for _, pattern := range patterns {
		switch {
		case slices.ContainsFunc(matched, func(file string) bool { return scope.Match(pattern, file) }):
		case scope.IsGlob(pattern) || strings.HasSuffix(pattern, "/"):
			newFolders++
		default:
			newFiles++
		}
	}
	if newFiles+newFolders > 0 {
		a.Evidence = append(a.Evidence, "it names "+count(newFiles+newFolders, "new path"))
	}
	if newFolders == 0 && len(matched)+newFiles <= fewFiles {
		a.Mode, a.Lifecycle = contract.LocalChange, "bounded"
	}
	return a
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
