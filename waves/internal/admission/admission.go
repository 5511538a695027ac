// Package admission turns an issue into a contract: it classifies the change, resolves what it
// touches, and mints. It is pure.
package admission

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/lazy"
	"landfall/internal/markdown"
	"landfall/internal/nearest"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/domains"
	"landfall/waves/internal/need"
)

// Facts is what a draft is made from.
type Facts struct {
	Repo   forge.RepoName
	Issue  forge.Issue
	Need   need.Need
	Config config.Config
	// Registry is nil if there is none, or if RegistryFault says why it cannot be read.
	Registry      *domains.Registry
	RegistryFault error
	// Base is the branch to build on, BaseCommit its head, and Tree its files.
	Base, BaseCommit string
	Tree             Tree
	Now              time.Time
}

// Draft returns a contract in its first phase, and every problem, in Markdown, that keeps it from
// being admitted.
func Draft(f Facts) (*contract.Contract, []string) {
	d := &drafter{Facts: f}
	if f.Need.Objective == "" {
		d.problem("It has no objective. Say what the work is for, as in `### Objective` and below it `Stream answers through the proxy.`")
	}
	patterns := d.scope()
	c := &contract.Contract{
		ID: "contract:" + contract.Name(f.Issue.Number), Kind: "construction_contract", Maturity: "DECLARED",
		EvidenceRefs: []string{"contract-created:" + contract.Name(f.Issue.Number)},
		Identities: contract.Identities{
			Need: f.Need.Objective, Origin: "worker", Scope: patterns, Acceptance: f.Need.Acceptance, Obligations: d.obligations(),
			ExpectedEntities: f.Need.Entities, ResearchRefs: f.Need.Evidence, NonGoals: f.Need.NonGoals,
			NextAction: "build, then verify", RollbackRef: "git revert",
		},
		Ext: contract.Ext{
			TaskRef: "wave-" + strconv.Itoa(f.Issue.Number), ExpectedEffects: f.Need.Effects,
			Wave: contract.Wave{
				Issue: f.Issue.Number, Title: f.Issue.Title, Text: f.Issue.Body,
				Generation: 1, Digest: need.Digest(f.Issue.Title, f.Issue.Body),
				Base: f.Base, BaseCommit: f.BaseCommit, After: d.after(), Difficulty: d.difficulty(),
			},
		},
	}
	d.activate(c)
	if len(c.Identities.Obligations) == 0 && (len(patterns) == 0 || c.Ext.Activation.Mode != contract.LocalChange) {
		d.problem("It has no verification, which only a `LOCAL_CHANGE` may lack. Say how the work is proved, "+
			"as in `### Verification` and below it %s.", d.exampleObligation())
	}
	c.Enter(contract.Draft, f.Now, "predicted-frontier", "")
	c.Tidy()
	return c, d.problems
}

type drafter struct {
	Facts
	problems []string
}

func (d *drafter) problem(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(d.problems, text) {
		d.problems = append(d.problems, text)
	}
}

// quote shows what a user typed.
func quote(typed string) string { return markdown.Code(markdown.Clip(typed, 120)) }

func (d *drafter) proofNames() []string { return slices.Sorted(maps.Keys(d.Config.Proofs)) }

func (d *drafter) exampleObligation() string {
	if names := d.proofNames(); len(names) > 0 {
		return markdown.Code("- proof:" + names[0])
	}
	return "`- A silent upstream trips the idle timeout`"
}

func (d *drafter) obligations() []string {
	var all []string
	for _, obligation := range d.Need.Verification {
		if name, isProof := contract.ProofName(obligation); isProof {
			known := d.proofNames()
			switch near := nearest.Name(name, known); {
			case near == "":
				d.problem("There is no proof %s, since `.landfall.yml` on the default branch defines none. "+
					"Add it there, as in `proofs: {unit: {run: make test}}`.", quote(name))
			case strings.EqualFold(near, name) && !slices.Contains(known, name):
				obligation = "proof:" + near
			case !slices.Contains(known, name):
				d.problem("There is no proof %s. Name one from `.landfall.yml` (%s), as in %s.",
					quote(name), markdown.Codes(known), markdown.Code("- proof:"+near))
			}
		}
		if !slices.Contains(all, obligation) {
			all = append(all, obligation)
		}
	}
	for _, name := range d.Config.Waves.Verify {
		if !slices.Contains(all, "proof:"+name) {
			all = append(all, "proof:"+name)
		}
	}
	return all
}

// maxAfter is the most issues that one wave may wait on.
const maxAfter = 100

var (
	issueRef    = lazy.Compile(`(?:([\w.-]+/[\w.-]+)(?:#|/(?:issues|pulls?)/)|#|\bwave[/-])(\d{1,9})\b`)
	bareNumbers = lazy.Compile(`(?i)^(?:issues?|and|\d{1,9}\b|[\s,;.&` + "`" + `])+$`)
	number      = lazy.Compile(`()(\d+)`)
)

func (d *drafter) after() []int {
	var issues []int
	for _, item := range d.Need.After {
		refs := issueRef().FindAllStringSubmatch(item, -1)
		if bareNumbers().MatchString(item) {
			refs = number().FindAllStringSubmatch(item, -1)
		}
		if len(refs) == 0 {
			d.problem("%s under `After` names no issue. Write it as `- #12`.", quote(item))
		}
		for _, ref := range refs {
			if ref[1] != "" && !strings.EqualFold(ref[1], d.Repo.String()) {
				d.problem("%s under `After` is in another repository. Name an issue of this one, as in `- #12`.", quote(ref[0]))
				continue
			}
			n, _ := strconv.Atoi(ref[2])
			issues = append(issues, n)
		}
	}
	slices.Sort(issues)
	issues = slices.Compact(issues)
	if len(issues) > maxAfter {
		d.problem("`After` names %d issues and may name %d. Name the last ones of the chain, as in `- #12`.", len(issues), maxAfter)
		return nil
	}
	return issues
}

// difficulty takes any word: one with no list of routes leaves the choice to the tiers.
func (d *drafter) difficulty() string {
	return markdown.Clip(strings.TrimRight(d.Need.Difficulty, "."), 100)
}
