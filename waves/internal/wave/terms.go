package wave

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/waves/internal/admission"
	"landfall/waves/internal/contract"
)

// These are the events by which people change a wave's terms, within its phase.

// Hold keeps a wave from starting or merging, or lifts that.
type Hold struct {
	By   string
	Lift bool
	// With is the parent whose hold it is, or 0.
	With int
}

// Name implements Event.
func (Hold) Name() string { return "hold" }

func (e Hold) record(c *contract.Contract, _ time.Time) (string, string) {
	w := c.Wave()
	w.Held, w.HeldBy, w.HeldWith, w.HoldsMergeOnly = true, e.By, e.With, false
	if e.Lift {
		w.Held, w.HeldBy, w.HeldWith = false, "", 0
	}
	return "", ""
}

// Amend gives a wave the terms of a new draft.
type Amend struct {
	Draft *contract.Contract
	By    string
}

// Name implements Event.
func (Amend) Name() string { return "amend" }

func (e Amend) record(c *contract.Contract, at time.Time) (string, string) {
	admission.Amend(c, e.Draft, e.By, at)
	return "", ""
}

// Attest records that a maintainer vouches for some obligations.
type Attest struct {
	Obligations []string
	By, Note    string
}

// Name implements Event.
func (Attest) Name() string { return "attest" }

func (e Attest) record(c *contract.Contract, at time.Time) (string, string) {
	w := c.Wave()
	for _, obligation := range e.Obligations {
		given := func(a contract.Attestation) bool {
			return a.Obligation == obligation && forge.User{Login: a.By}.Is(e.By)
		}
		if !slices.ContainsFunc(w.Attestations, given) {
			w.Attestations = append(w.Attestations, contract.Attestation{Obligation: obligation, By: e.By, At: at, Note: e.Note})
		}
	}
	return "", ""
}

// Allow changes a wave's budget, and whether it may start on a base that fails its proofs. What is zero stays as it is.
type Allow struct {
	Budget   contract.Budget
	Baseline *bool
}

// Name implements Event.
func (Allow) Name() string { return "allow" }

func (e Allow) record(c *contract.Contract, _ time.Time) (string, string) {
	w := c.Wave()
	w.Budget = contract.Budget{USD: cmp.Or(e.Budget.USD, w.Budget.USD), Tokens: cmp.Or(e.Budget.Tokens, w.Budget.Tokens)}
	if e.Baseline != nil {
		w.NoBaseline = !*e.Baseline
	}
	return "", ""
}

// Remark adds to the exchange that every later brief has.
type Remark struct {
	contract.Remark
	// Aside marks a review that only comments, and goes along with a request for changes.
	Aside bool
}

// Name implements Event.
func (Remark) Name() string { return "remark" }

func (e Remark) record(c *contract.Contract, at time.Time) (string, string) {
	w := c.Wave()
	e.At, e.After = at, w.LastNumber()
	w.Exchange = append(w.Exchange, e.Remark)
	if e.SendsBack() && !e.Aside && c.Builds() && w.Held && strings.EqualFold(w.HeldBy, e.By) {
		w.HoldsMergeOnly = true
	}
	return "", ""
}

// Grant adds paths to a wave's scope, as an amendment.
type Grant struct {
	Paths    []string
	By, Note string
}

// Name implements Event.
func (Grant) Name() string { return "grant" }

func (e Grant) record(c *contract.Contract, at time.Time) (string, string) {
	admission.Amend(c, admission.Widen(c, e.Paths), e.By, at)
	return Remark{Remark: contract.Remark{Kind: contract.Granted, By: e.By, Text: e.Note, Paths: e.Paths}}.record(c, at)
}
