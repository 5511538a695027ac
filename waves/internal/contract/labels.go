package contract

import "landfall/internal/forge"

// The labels that are not a phase's.
const (
	LabelReady      = "wave/ready"
	LabelUnverified = "wave/unverified"
)

// Label is the label of an issue in this phase.
func (p Phase) Label() string { return "wave/" + string(p) }

// Labels defines all labels of waves.
func Labels() []forge.Label {
	return []forge.Label{
		{Name: LabelReady, Color: "0e8a16", Description: "Add this label to dispatch the wave"},
		{Name: Approved.Label(), Color: "c2e0c6", Description: "Admitted under a contract"},
		{Name: Queued.Label(), Color: "fef2c0", Description: "Waiting for its locks or a lane"},
		{Name: Building.Label(), Color: "1d76db", Description: "A worker is on it"},
		{Name: Review.Label(), Color: "5319e7", Description: "Done, and waiting to land"},
		{Name: Blocked.Label(), Color: "b60205", Description: "Needs a maintainer"},
		{Name: Landed.Label(), Color: "006b75", Description: "On a watched branch"},
		{Name: Cancelled.Label(), Color: "bfbfbf", Description: "Ended with nothing landed"},
		{Name: LabelUnverified, Color: "d93f0b", Description: "Landed without evidence for every obligation"},
	}
}
