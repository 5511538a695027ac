package waves

import "landfall/waves/internal/report"

type (
	// Report says what one wave did, from the forge's facts. Engine.Report and Engine.RefreshReport make it.
	Report = report.Report
	// Digest sums up all open waves, and those that finished in a Period.
	Digest = report.Digest
	// Period is how far a Digest looks back.
	Period = report.Period
	// RepoDigest is one repository's Digest, or why there is none.
	RepoDigest = report.RepoDigest
)

// JoinDigests makes one Digest of several repositories', in which each wave names its own.
func JoinDigests(period Period, parts []RepoDigest) *Digest { return report.Join(period, parts) }
