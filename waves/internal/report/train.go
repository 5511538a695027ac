package report

import (
	"slices"
	"strings"

	"landfall/waves/internal/contract"
)

// writeRide says with which waves and on which commit the proofs passed, and whether that is what landed.
func (r *Report) writeRide(p *page, ride *contract.Ride) {
	if ride == nil {
		if r.Alone != "" {
			p.linef("\nIt rode no train, since %s.", r.Alone)
		}
		return
	}
	var others []string
	for _, issue := range ride.Waves {
		if issue != r.Issue {
			others = append(others, p.issue("wave", issue))
		}
	}
	company := "with no other wave"
	if len(others) > 0 {
		company = "together with " + strings.Join(others, ", ")
	}
	lacksProof := func(o Obligation) bool {
		_, isProof := contract.ProofName(o.Text)
		return isProof && o.State != Passed && o.State != Flaky
	}
	outcome := "That train has not landed whole."
	switch {
	case ride.Arrived:
		outcome = "The base came to hold that very tree."
	case slices.ContainsFunc(r.Verification, lacksProof):
		outcome = "That train has not landed whole, so **the tree that landed is not proved.**"
	}
	p.linef("\nIt rode a train, whose proofs passed on %s, %s. %s", p.commit(ride.Commit), company, outcome)
}
