package wave

import (
	"cmp"
	"slices"
	"time"

	"landfall/waves/internal/contract"
)

// These are the events on a finished wave's way to its base, within its phase.

// SawChecks notes checks that have reported on the wave's head.
type SawChecks struct{ Names []string }

// Name implements Event.
func (SawChecks) Name() string { return "note checks" }

func (e SawChecks) record(c *contract.Contract, _ time.Time) (string, string) {
	c.Wave().Checks = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Wave().Checks, e.Names))))
	return "", ""
}

// Uncouple has a wave land by itself.
type Uncouple struct{ Reason string }

// Name implements Event.
func (Uncouple) Name() string { return "uncouple" }

func (e Uncouple) record(c *contract.Contract, _ time.Time) (string, string) {
	c.Wave().Alone = e.Reason
	return "", ""
}

// Clash notes other waves' proofs that a wave has failed in a train.
type Clash struct{ Proofs []string }

// Name implements Event.
func (Clash) Name() string { return "clash" }

func (e Clash) record(c *contract.Contract, _ time.Time) (string, string) {
	c.Wave().Broke = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Wave().Broke, e.Proofs))))
	return "", ""
}

// Arrive records that the base holds the tree on which a landed wave's proofs passed.
type Arrive struct{ Ride contract.Ride }

// Name implements Event.
func (Arrive) Name() string { return "arrive" }

func (e Arrive) record(c *contract.Contract, _ time.Time) (string, string) {
	landing := *cmp.Or(c.Wave().Landing, &contract.Landing{})
	landing.Train = &e.Ride
	c.Wave().Landing = &landing
	return "", ""
}
