package contract

import (
	"slices"
	"strconv"
)

// Car is one wave of a train.
type Car struct {
	Issue int    `json:"issue"`
	Head  string `json:"head"`
	// Merge is the train's commit that merges Head onto the cars before it. It is set once the train is proved.
	Merge string `json:"merge,omitempty"`
}

// TrainTask has an attempt merge the heads of Cars onto its BaseCommit, and run Proofs on the result.
type TrainTask struct {
	Cars   []Car    `json:"cars"`
	Proofs []string `json:"proofs,omitempty"`
}

// Cars is empty unless the attempt proves a train.
func (a *Attempt) Cars() []Car {
	if a.Train == nil {
		return nil
	}
	return a.Train.Cars
}

// Proofs names what an attempt for a train runs.
func (a *Attempt) Proofs() []string {
	if a.Train == nil {
		return nil
	}
	return a.Train.Proofs
}

// Issues lists some cars' waves.
func Issues(cars []Car) []int {
	issues := make([]int, len(cars))
	for i, car := range cars {
		issues[i] = car.Issue
	}
	return issues
}

// TrainProofs lists the proofs that a wave brings to a train.
func (c *Contract) TrainProofs() []string { return slices.Concat(c.Proofs(), c.Wave().Broke) }

// TrainRef is where a proving run puts the train that a wave leads: one merge commit for each car, on the base's tip.
// A car that does not merge cleanly is left out.
func TrainRef(lead int) string { return "refs/landfall/trains/" + strconv.Itoa(lead) }

// Ride is the train that a wave landed with.
type Ride struct {
	// Waves were proved together, on Commit.
	Waves  []int  `json:"waves"`
	Commit string `json:"commit"`
	// Arrived says that the base has come to hold that commit's very tree. Without it, what landed is not proved.
	Arrived bool `json:"arrived"`
}
