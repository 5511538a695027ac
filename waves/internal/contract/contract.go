// Package contract is what a wave was admitted to do, and all that has happened to it since.
package contract

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Phase is where a wave stands.
type Phase string

// The phases.
const (
	Draft     Phase = "draft"
	Approved  Phase = "approved"
	Queued    Phase = "queued"
	Building  Phase = "building"
	Review    Phase = "review"
	Blocked   Phase = "blocked"
	Landed    Phase = "landed"
	Cancelled Phase = "cancelled"
)

// Phases lists them in the order of a wave's life.
func Phases() []Phase {
	return []Phase{Draft, Approved, Queued, Building, Review, Blocked, Landed, Cancelled}
}

// Finished reports whether the wave is over.
func (p Phase) Finished() bool { return p == Landed || p == Cancelled }

// HoldsLocks reports whether no other wave may start on the same files.
func (p Phase) HoldsLocks() bool { return p == Building || p == Review }

// Mode is the size of a change, by what its scope matches in the tree.
type Mode string

// The modes.
const (
	LocalChange    Mode = "LOCAL_CHANGE"
	ExistingChange Mode = "EXISTING_PROJECT_CHANGE"
	NewProject     Mode = "NEW_PROJECT"
)

// Contract is one file of the ledger. Of its paths, only Identities.Scope is enforced.
type Contract struct {
	ID       string `json:"id"`
	Kind     string `json:"kind"`
	Maturity string `json:"maturity"`
	Phase    Phase  `json:"phase"`
	// Status is "open" until the wave has finished, then "closed".
	Status       string       `json:"status"`
	ObservedAt   time.Time    `json:"observed_at"`
	Tags         []string     `json:"tags"`
	EvidenceRefs []string     `json:"evidence_refs"`
	Checkpoints  []Checkpoint `json:"checkpoints"`
	Identities   Identities   `json:"identities"`
	Ext          Ext          `json:"ext"`
}

// Checkpoint is the entry into a phase.
type Checkpoint struct {
	At       time.Time `json:"at"`
	Phase    Phase     `json:"phase"`
	Evidence string    `json:"evidence"`
	Note     string    `json:"note"`
}

// Identities is what was asked for.
type Identities struct {
	// Need is the objective as it was typed, lines and all.
	Need        string   `json:"need"`
	Origin      string   `json:"origin"`
	Requirement string   `json:"requirement"`
	Scope       []string `json:"scope"`
	Acceptance  []string `json:"acceptance"`
	// Obligations are numbered from 1, in this order.
	Obligations       []string                   `json:"verification_obligations"`
	Regression        []string                   `json:"regression_obligations"`
	Migration         []string                   `json:"migration_obligations"`
	ExpectedEntities  []string                   `json:"expected_new_entities"`
	ExpectedConsumers []string                   `json:"expected_consumers"`
	AffectedEntities  []string                   `json:"affected_entities"`
	ResearchRefs      []string                   `json:"research_refs"`
	NonGoals          []string                   `json:"non_goals"`
	GapEvidence       string                     `json:"gap_evidence"`
	NextAction        string                     `json:"next_action"`
	Resolution        string                     `json:"resolution"`
	RollbackRef       string                     `json:"rollback_ref"`
	Toolchain         map[string]json.RawMessage `json:"toolchain"`
}

// Ext is what admission worked out, and the wave's progress.
type Ext struct {
	TaskRef         string     `json:"task_ref"`
	Activation      Activation `json:"activation"`
	AffectedPaths   []string   `json:"affected_paths"`
	ExpectedEffects []string   `json:"expected_runtime_effects"`
	Frontier        Frontier   `json:"predicted_frontier"`
	Provenance      Provenance `json:"scope_provenance"`
	Unresolved      []Surface  `json:"unresolved_surfaces"`
	// WorkflowSurfaces are the entries of the scope that reach into workflows or the config.
	WorkflowSurfaces []string `json:"workflow_config_surfaces"`
	Wave             Wave     `json:"wave"`
}

// Activation is the classification and its evidence.
type Activation struct {
	Activated     bool     `json:"activated"`
	Builder       string   `json:"builder"`
	Mode          Mode     `json:"mode"`
	Lifecycle     string   `json:"lifecycle"`
	TargetProject string   `json:"target_project"`
	Evidence      []string `json:"evidence"`
}

// Frontier is what the change is expected to reach. Batteries are shown and never run.
type Frontier struct {
	ChangeKind  string   `json:"change_kind"`
	Contracts   []string `json:"contracts"`
	Domains     []string `json:"level0_direct"`
	Obligations []string `json:"level1_obligations"`
	Batteries   []string `json:"level2_verification"`
	// KeyFiles are the domains', for the brief.
	KeyFiles []KeyFile `json:"key_files,omitempty"`
}

// KeyFile is a file to read first, and why.
type KeyFile struct {
	Path string `json:"path"`
	Why  string `json:"why,omitempty"`
}

// Provenance says where the scope's entries came from.
type Provenance struct {
	// Added came with an amendment.
	Added     []string `json:"caller_added"`
	Generated []string `json:"generated_from_affected_surface"`
}

// Surface is a part of the scope that admission could not place.
type Surface struct {
	Kind    string `json:"kind"`
	Surface string `json:"surface"`
	Reason  string `json:"reason"`
}

// ProofName returns the name in an obligation of the form "proof:NAME".
func ProofName(obligation string) (string, bool) { return strings.CutPrefix(obligation, "proof:") }

// Proofs names the obligations that are commands.
func (c *Contract) Proofs() []string {
	var names []string
	for _, obligation := range c.Identities.Obligations {
		if name, ok := ProofName(obligation); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Wave is the wave's progress.
func (c *Contract) Wave() *Wave { return &c.Ext.Wave }

// Issue is the wave's number.
func (c *Contract) Issue() int { return c.Ext.Wave.Issue }

// HoldsLocks reports whether no other wave may start on the same files.
func (c *Contract) HoldsLocks() bool {
	return c.Phase.HoldsLocks() || c.Phase == Queued && c.Wave().KeepsLocks
}

// Lane is the route whose lane the wave takes, or "".
func (c *Contract) Lane() string {
	if c.Phase != Building {
		return ""
	}
	if a := c.Wave().Running(); a != nil {
		return a.Route
	}
	return c.Ext.Activation.Builder
}

// Clone returns a copy whose progress can be changed. What is only ever replaced whole stays shared.
func (c *Contract) Clone() *Contract {
	clone := *c
	clone.Checkpoints = slices.Clone(c.Checkpoints)
	w := clone.Wave()
	w.Attempts, w.Dropped, w.Commands = slices.Clone(w.Attempts), slices.Clone(w.Dropped), slices.Clone(w.Commands)
	w.Amendments, w.Attestations, w.Earlier = slices.Clone(w.Amendments), slices.Clone(w.Attestations), slices.Clone(w.Earlier)
	w.Exchange, w.Answered = slices.Clone(w.Exchange), slices.Clone(w.Answered)
	return &clone
}

// Enter moves the wave to a phase and adds the checkpoint.
func (c *Contract) Enter(phase Phase, at time.Time, evidence, note string) {
	c.Phase, c.ObservedAt, c.Status = phase, at, "open"
	c.Checkpoints = append(c.Checkpoints, Checkpoint{At: at, Phase: phase, Evidence: evidence, Note: note})
	if phase != Blocked {
		c.Wave().Block = nil
	}
	if phase.Finished() {
		c.Status, c.Identities.Resolution, c.Identities.NextAction = "closed", string(phase)+": "+note, ""
	}
}

// Since is the checkpoint of the present phase.
func (c *Contract) Since() Checkpoint {
	if len(c.Checkpoints) == 0 {
		return Checkpoint{At: c.ObservedAt, Phase: c.Phase}
	}
	return c.Checkpoints[len(c.Checkpoints)-1]
}
