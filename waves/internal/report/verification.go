package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/proof"
)

// provable lists the commits on which a proof counts, the weightier first: the one that landed and
// the head that was merged. Until then it is the work's newest commit.
func (r Reporter) provable(c *contract.Contract, w work) []string {
	if landing := c.Wave().Landing; landing != nil {
		switch ride := landing.Train; {
		case ride != nil && ride.Arrived:
			return []string{ride.Commit}
		case ride != nil: // its own head is not the tree that landed
			return []string{landing.Commit}
		}
		return slices.Compact([]string{landing.Commit, cmp.Or(landing.Head, landing.Commit)})
	}
	if len(w.commits) == 0 {
		return nil // the branch is still the base, whose proofs say nothing of the wave
	}
	tip, newest := r.View.Refs.Branch(contract.Branch(c.Issue())), w.commits[len(w.commits)-1].SHA
	if tip == "" || slices.ContainsFunc(c.Wave().Attempts, func(a contract.Attempt) bool { return a.BaseCommit == tip }) {
		return []string{newest}
	}
	return []string{tip}
}

// sameTrees keeps, where waves land by train, only those of a landed wave's commits that have the tree which landed.
// The base may have moved in the instant before a lone wave's merge.
func (r Reporter) sameTrees(ctx context.Context, c *contract.Contract, commits []string) ([]string, error) {
	settings, landing := r.View.Config.Waves, c.Wave().Landing
	if settings.Train <= 1 || settings.Land != config.LandAuto || landing == nil || len(commits) < 2 || len(c.Proofs()) == 0 {
		return commits, nil
	}
	changed, err := forge.ChangedPaths(ctx, r.View.Repo, landing.Commit, landing.Head)
	if len(changed) > 0 {
		return commits[:1], nil
	}
	return commits, forge.Ignore(err, forge.ErrNotFound) // a squashed head is pruned in the end, and its statuses with it
}

func (r Reporter) verification(ctx context.Context, c *contract.Contract, commits []string) ([]Obligation, error) {
	commits, err := r.sameTrees(ctx, c, commits)
	if err != nil {
		return nil, err
	}
	statuses := make([][]forge.Status, len(commits))
	for i, sha := range commits {
		var err error
		if len(c.Proofs()) > 0 && sha != "" {
			statuses[i], err = r.View.Repo.Statuses(ctx, sha)
		}
		if forge.Ignore(err, forge.ErrNotFound) != nil {
			return nil, err
		}
	}
	list := []Obligation{}
	for n, text := range c.Identities.Obligations {
		o := Obligation{Number: n + 1, Text: r.clean(text), State: NotRun}
		name, isProof := contract.ProofName(text)
		for i := 0; isProof && o.State == NotRun && i < len(commits); i++ {
			o.weigh(statuses[i], proof.Context(name), commits[i])
		}
		for _, attestation := range slices.Backward(c.Wave().Attestations) {
			if attestation.Obligation != text || attestation.By == "" {
				continue
			}
			o.AttestedBy = attestation.By
			if o.State == NotRun {
				o.State, o.By, o.At, o.Detail = Attested, attestation.By, attestation.At, attestation.Note
			}
			break
		}
		o.Detail = r.clean(o.Detail)
		list = append(list, o)
	}
	return list, nil
}

// byJob stands for the creator that Gitea leaves out of a status posted with a job's token.
const byJob = "Actions job"

// weigh takes the newest finished run of a proof on one commit. A pass after a failure there is flaky.
func (o *Obligation) weigh(statuses []forge.Status, name, sha string) {
	failed := false
	for _, s := range statuses {
		switch {
		case !strings.EqualFold(s.Context, name):
			continue
		case s.State == forge.Failure || s.State == forge.Errored:
			o.State, failed = Failed, true
		case s.State != forge.Success:
			continue
		case failed || proof.IsFlaky(s.Description):
			o.State = Flaky
		default:
			o.State = Passed
		}
		o.By, o.At, o.Commit, o.Detail = cmp.Or(s.Creator.Login, byJob), s.Created.UTC(), sha, s.Description
	}
}

func evidenced(list []Obligation) bool {
	return !slices.ContainsFunc(list, func(o Obligation) bool { return o.State == Failed || o.State == NotRun })
}

// tally words the states that occur, as in "2 passed, 1 not run".
func tally(list []Obligation) string {
	counts := map[State]int{}
	for _, o := range list {
		counts[o.State]++
	}
	var parts []string
	for _, state := range []State{Failed, NotRun, Passed, Flaky, Attested} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing to verify")
}

func verdict(r *Report) string {
	var standing string
	switch {
	case r.Phase == contract.Landed && len(r.Verification) == 0:
		standing = "landed"
	case r.Verified:
		standing = "landed, verified"
	case r.Phase == contract.Landed:
		standing = "landed, unverified"
	case r.Phase == contract.Cancelled:
		standing = "was cancelled"
	case r.Phase == contract.Review:
		standing = "is in review"
	default:
		standing = "is " + string(r.Phase)
	}
	changed := count(len(r.Scope.Touched), "file") + " changed"
	switch strays := len(r.Scope.Outside) + len(r.Scope.Protected); {
	case r.Scope.Unread > 0:
		changed += " in the commits that could be read"
	case len(r.Scope.Touched) == 0:
		changed = "no file changed"
	case strays > 0:
		changed += fmt.Sprintf(", %d of them outside the scope", strays)
	default:
		changed += ", within the scope"
	}
	return fmt.Sprintf("Wave %d %s: %s; %s.", r.Issue, standing, tally(r.Verification), changed)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
