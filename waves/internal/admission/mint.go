package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"landfall/waves/internal/contract"
)

// Approve mints a draft. finished is the wave's last generation, or nil.
func Approve(draft, finished *contract.Contract, approver, note string, now time.Time) {
	w := draft.Wave()
	w.Approver, w.AdmittedAt = approver, now
	if finished != nil {
		old := finished.Wave()
		w.Generation, w.Commands = old.Generation+1, slices.Clone(old.Commands)
		w.Parent = cmp.Or(w.Parent, old.Parent)
		w.Earlier = append(slices.Clone(old.Earlier), contract.Generation{
			Number: old.Generation, Phase: finished.Phase, Ended: finished.Since().At, LastAttempt: old.LastNumber(), Landing: old.Landing,
		})
	}
	draft.Enter(contract.Approved, now, fmt.Sprintf("user:%s (issue #%d)", approver, w.Issue), note)
}

// Redraft returns a finished contract's terms as a new draft on a new base commit.
func Redraft(finished *contract.Contract, baseCommit string, now time.Time) *contract.Contract {
	draft, old := *finished, finished.Wave()
	draft.Checkpoints, draft.Ext.Activation.Builder = nil, ""
	draft.Identities.Resolution, draft.Identities.NextAction = "", "build, then verify"
	draft.Ext.Wave = contract.Wave{
		Issue: old.Issue, Title: old.Title, Text: old.Text, Digest: old.Digest,
		Base: old.Base, BaseCommit: baseCommit, After: old.After, Difficulty: old.Difficulty,
		Parent: old.Parent,
	}
	draft.Enter(contract.Draft, now, "predicted-frontier", "")
	return &draft
}

// Changes lists what a new draft of the issue would change in a contract.
func Changes(c, draft *contract.Contract) []contract.Change {
	var changes []contract.Change
	before := terms(c)
	for i, now := range terms(draft) {
		was := before[i].values
		change := contract.Change{Field: now.field, Added: without(now.values, was), Removed: without(was, now.values)}
		if len(change.Added)+len(change.Removed) > 0 {
			changes = append(changes, change)
		}
	}
	// The rest of the text binds nothing, but it is in the brief.
	if was, now := c.Wave().Digest, draft.Wave().Digest; len(changes) == 0 && was != "" && was != now {
		changes = append(changes, contract.Change{Field: "text", Added: []string{now}, Removed: []string{was}})
	}
	return changes
}

// Amend gives a contract a draft's terms, and records who changed what. Its progress stays.
func Amend(c, draft *contract.Contract, by string, now time.Time) {
	w, next := c.Wave(), draft.Wave()
	w.Amendments = append(w.Amendments, contract.Amendment{At: now, By: by, Digest: next.Digest, Changes: Changes(c, draft)})
	old := c.Ext.Provenance.Generated
	TakeTerms(c, draft, now)
	added := without(c.Identities.Scope, old)
	c.Ext.Provenance = contract.Provenance{Added: added, Generated: without(c.Identities.Scope, added)}
}

// TakeTerms gives a contract a draft's terms. Its progress stays.
func TakeTerms(c, draft *contract.Contract, now time.Time) {
	w, next := c.Wave(), draft.Wave()
	if next.Base != w.Base {
		w.Base, w.BaseCommit, w.Heads = next.Base, next.BaseCommit, next.Heads
	}
	w.Title, w.Text, w.Digest = next.Title, next.Text, next.Digest
	w.After, w.Difficulty = next.After, next.Difficulty

	ids, old := &c.Identities, c.Ext
	ids.Need, ids.Requirement, ids.GapEvidence = draft.Identities.Need, draft.Identities.Requirement, draft.Identities.GapEvidence
	ids.Scope, ids.Obligations, ids.Acceptance = draft.Identities.Scope, draft.Identities.Obligations, draft.Identities.Acceptance
	ids.ExpectedEntities, ids.ResearchRefs = draft.Identities.ExpectedEntities, draft.Identities.ResearchRefs
	ids.NonGoals = draft.Identities.NonGoals
	c.Ext, c.ObservedAt = draft.Ext, now
	c.Ext.Wave, c.Ext.Activation.Builder = old.Wave, old.Activation.Builder
}

// Widen returns a contract with more paths in its scope.
func Widen(c *contract.Contract, paths []string) *contract.Contract {
	wider := c.Clone()
	wider.Identities.Scope = slices.Concat(c.Identities.Scope, without(paths, c.Identities.Scope))
	wider.Ext.AffectedPaths = wider.Identities.Scope
	return wider
}

type term struct {
	field  string
	values []string
}

func terms(c *contract.Contract) []term {
	var after []string
	for _, issue := range c.Wave().After {
		after = append(after, "#"+strconv.Itoa(issue))
	}
	ids := c.Identities
	return []term{
		{"objective", []string{ids.Need}}, {"scope", ids.Scope}, {"verification", ids.Obligations}, {"acceptance", ids.Acceptance},
		{"evidence", ids.ResearchRefs}, {"expected entities", ids.ExpectedEntities}, {"expected effects", c.Ext.ExpectedEffects},
		{"non-goals", ids.NonGoals}, {"after", after}, {"base", []string{c.Wave().Base}}, {"difficulty", []string{c.Wave().Difficulty}},
	}
}

func without(values, others []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(v string) bool { return v == "" || slices.Contains(others, v) })
}
