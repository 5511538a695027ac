package contract

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// MaxPlan is the most waves in one plan.
const MaxPlan = 20

// Planning is set on a wave whose terms an agent is to propose. Until a writer approves them it has no scope, and takes no locks.
type Planning struct {
	// Split asks for several waves.
	Split bool `json:"split,omitempty"`
	// Outsider says that the issue's author has no write access, so that the proposal must show the text that it approves.
	Outsider bool `json:"outsider,omitempty"`
	// Proposal is the last plan that has passed its checks.
	Proposal []PlanItem `json:"proposal,omitempty"`
}

// PlanItem is one wave of a plan. It is an agent's text.
type PlanItem struct {
	Title        string   `json:"title"`
	Objective    string   `json:"objective"`
	Scope        []string `json:"scope"`
	Verification []string `json:"verification,omitempty"`
	// AfterItems counts from 1.
	AfterItems []int `json:"after_items,omitempty"`

	// The check fills in the rest: the protected paths that the scope names, how many files it covers, and whether that is very wide.
	Protected []string `json:"protected,omitempty"`
	Files     int      `json:"files,omitempty"`
	Wide      bool     `json:"wide,omitempty"`
	// Overlaps lists the other items that it shares files with.
	Overlaps []int `json:"overlaps,omitempty"`
}

// MapTexts returns the item with each of the planner's texts changed.
func (p PlanItem) MapTexts(change func(string) string) PlanItem {
	p.Title, p.Objective, p.Scope, p.Verification = change(p.Title), change(p.Objective), slices.Clone(p.Scope), slices.Clone(p.Verification)
	for _, list := range [][]string{p.Scope, p.Verification} {
		for i := range list {
			list[i] = change(list[i])
		}
	}
	return p
}

// EncodePlan is a plan as a planner gives it: a JSON array with one item on each line, less what the check fills in.
func EncodePlan(items []PlanItem) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	for _, item := range items {
		item.Protected, item.Files, item.Wide, item.Overlaps = nil, 0, false, nil
		_ = encoder.Encode(item) // texts and numbers cannot fail
	}
	return "[" + strings.ReplaceAll(strings.TrimSpace(b.String()), "\n", ",\n ") + "]"
}

// DecodePlan reads what EncodePlan writes. Any other text is no plan.
func DecodePlan(text string) []PlanItem {
	var items []PlanItem
	if json.Unmarshal([]byte(text), &items) != nil {
		return nil
	}
	return items
}

// ProposalDigest identifies a proposal, with the text that it was made for.
func (w *Wave) ProposalDigest() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %d %s", w.Digest, w.Generation, w.LastNumber(), EncodePlan(w.Planning.Proposal)))
	return hex.EncodeToString(sum[:16])
}

// Split is set on a wave that an approved plan has made the parent of several. It builds nothing itself.
type Split struct {
	Items  []PlanItem `json:"items"`
	Digest string     `json:"digest"`
	// Lease is how long the pass that recorded it may go on opening the children's issues. Leases counts them.
	Lease  time.Time `json:"lease,omitzero"`
	Leases int       `json:"leases,omitempty"`
	// Drops counts the times that a child has been dropped, so that each is asked about once.
	Drops int `json:"drops,omitempty"`
	// Children has one for each item, once they have all been opened.
	Children []Child `json:"children,omitempty"`
}

// Child is one wave of a Split. Its Phase is "" if it could not be admitted.
type Child struct {
	Issue int   `json:"issue"`
	Phase Phase `json:"phase"`
	// Waived says that a writer has let the parent land without it.
	Waived bool `json:"waived,omitempty"`
}

// Dropped reports whether the parent cannot land until a person decides on this child.
func (c Child) Dropped() bool { return !c.Waived && (c.Phase == "" || c.Phase == Cancelled) }

// Opening reports whether the children's issues have yet to be opened. s may be nil.
func (s *Split) Opening() bool { return s != nil && len(s.Children) == 0 }

func (s *Split) issues(test func(Child) bool) []int {
	if s == nil {
		return nil
	}
	var issues []int
	for _, child := range s.Children {
		if test(child) {
			issues = append(issues, child.Issue)
		}
	}
	return issues
}

// Open lists the children that are under way.
func (s *Split) Open() []int {
	return s.issues(func(c Child) bool { return c.Phase != "" && !c.Phase.Finished() })
}

// Landed lists those that have landed.
func (s *Split) Landed() []int { return s.issues(func(c Child) bool { return c.Phase == Landed }) }

// Dropped lists those that a person must decide on. If there is nothing else to land, that is all of them.
func (s *Split) Dropped() []int {
	if s.Barren() {
		return s.issues(func(Child) bool { return true })
	}
	return s.issues(Child.Dropped)
}

// Barren reports whether no child has landed or is under way.
func (s *Split) Barren() bool { return len(s.Open())+len(s.Landed()) == 0 }

// Order lists a plan's items by index, each after those that it waits for. It leaves out any that wait in a cycle.
func Order(items []PlanItem) []int {
	var order []int
	for range items {
		for i, item := range items {
			waits := slices.ContainsFunc(item.AfterItems, func(n int) bool { return !slices.Contains(order, n-1) })
			if !waits && !slices.Contains(order, i) {
				order = append(order, i)
			}
		}
	}
	return order
}

// Parent is the issue that a wave was split from, as it was approved.
type Parent struct {
	Issue int    `json:"issue"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Builds reports whether the wave has terms of its own that commits are held to.
func (c *Contract) Builds() bool { return c.Wave().Planning == nil && c.Wave().Split == nil }
