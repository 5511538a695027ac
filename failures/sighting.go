package failures

import "time"

// Sighting is one failure or one recovery.
type Sighting struct {
	Failed bool
	// Seq orders a cause's sightings and tells them apart, as a run's number does, so that one which
	// is handed in again counts once. With 0, the sighting is new and the latest.
	Seq int64
	// At is by the forge's clock. The default is now.
	At time.Time
	// Message is plain text of any length. It is redacted, cut and quoted.
	Message string
	// Commit and URL, the run's page, are optional.
	Commit, URL string

	// fromIssueEvent marks a run that an issue's event started. Counting it would edit the issue and start the next.
	fromIssueEvent bool
	// nonce stands in for a Seq of 0.
	nonce string
	// fromJournal marks another reporter's sighting. The journal holds only its time.
	fromJournal bool
}

// unnumbered reports whether this is a failure with no run number. If a racing write loses it, the forge's list
// of runs cannot restore it.
func (s Sighting) unnumbered() bool { return s.Failed && s.Seq == 0 }
