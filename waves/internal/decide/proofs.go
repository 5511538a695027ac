package decide

import (
	"slices"

	"landfall/internal/forge"
	"landfall/waves/internal/proof"
)

// proofsOn sorts out the proofs that have not passed on a commit.
func (t *turn) proofsOn(sha string, names []string) (failed, missing []string, known bool) {
	if len(names) == 0 {
		return nil, nil, true
	}
	statuses, known := t.statuses(sha)
	failed, missing = sortProofs(statuses, names)
	return failed, missing, known
}

// newestStatuses lists a head's latest status of each context. Its checks are read anyway and have those,
// unless the token is one that may read none.
func (t *turn) newestStatuses(head string) ([]forge.Status, bool) {
	checks, known := t.checks(head)
	if known && !slices.ContainsFunc(checks, IsOwnStatus) {
		return t.statuses(head)
	}
	var newest []forge.Status
	for _, c := range checks {
		newest = append(newest, forge.Status{Context: c.Context, State: c.State, Created: c.Updated})
	}
	return newest, known
}

func sortProofs(statuses []forge.Status, names []string) (failed, missing []string) {
	for _, name := range names {
		status, _ := forge.LatestStatus(statuses, proof.Context(name))
		switch status.State {
		case forge.Success:
		case forge.Failure, forge.Errored:
			failed = append(failed, name)
		default:
			missing = append(missing, name)
		}
	}
	return failed, missing
}
