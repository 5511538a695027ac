// Package report says what a wave did, from the forge's facts and not from a worker's account.
// It reads no clock, so the same facts give the same report and a second refresh changes nothing.
package report

import (
	"time"

	"landfall/waves/internal/contract"
)

// Report is one wave's. Its text is redacted, and no list in it is nil.
type Report struct {
	Issue      int            `json:"issue"`
	Title      string         `json:"title"`
	Generation int            `json:"generation"`
	Phase      contract.Phase `json:"phase"`
	// Verdict is one line of plain text.
	Verdict string `json:"verdict"`
	// Verified means that the wave has landed, and that no obligation lacks evidence.
	Verified     bool              `json:"verified"`
	Landing      *contract.Landing `json:"landing"`
	Admission    Admission         `json:"admission"`
	Items        []Item            `json:"items"`
	Commits      []Commit          `json:"commits"`
	Notes        []Note            `json:"worker_notes"`
	Verification []Obligation      `json:"verification"`
	Scope        Scope             `json:"scope"`
	Concurrency  []Neighbour       `json:"concurrency"`
	Time         Time              `json:"time"`
	Spend        contract.Spend    `json:"spend"`
	// Children holds the reports of the waves that it was split into.
	Children []*Report `json:"children,omitempty"`
	// Alone says why it could ride no train.
	Alone string `json:"alone,omitempty"`
	// URL is the whole report on the ledger branch.
	URL string `json:"url"`
}

// Admission is what was approved, and by whom.
type Admission struct {
	Contract   string               `json:"contract"`
	Mode       contract.Mode        `json:"mode"`
	Lifecycle  string               `json:"lifecycle"`
	Objective  string               `json:"objective"`
	Approver   string               `json:"approver"`
	At         time.Time            `json:"at"`
	Base       string               `json:"base"`
	BaseCommit string               `json:"base_commit"`
	Digest     string               `json:"digest"`
	Amendments []contract.Amendment `json:"amendments"`
}

// Item is one numbered item of the objective.
type Item struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
	// Commits are the ids of those that carry it.
	Commits []string `json:"commits"`
}

// Commit is one of the wave's own.
type Commit struct {
	SHA     string `json:"sha"`
	Subject string `json:"subject"`
	// Items are the objective's items that it carries.
	Items []int `json:"items"`
	// SquashedInto is set on a commit that landed only as part of another.
	SquashedInto string `json:"squashed_into,omitempty"`
}

// Note is a worker's own account, which nothing has checked.
type Note struct {
	Attempt int    `json:"attempt"`
	Worker  string `json:"worker"`
	Text    string `json:"text"`
}

// State is how an obligation stands.
type State string

// The states. The first three are evidence.
const (
	Passed   State = "passed"
	Flaky    State = "flaky"
	Attested State = "attested"
	Failed   State = "failed"
	NotRun   State = "not run"
)

// Obligation is one line of the contract's verification.
type Obligation struct {
	Number int    `json:"number"`
	Text   string `json:"obligation"`
	State  State  `json:"state"`
	// By is who reported the proof, or who attested.
	By string    `json:"by,omitempty"`
	At time.Time `json:"at,omitzero"`
	// Commit is where the proof ran.
	Commit string `json:"commit,omitempty"`
	// Detail is the reporter's own words.
	Detail string `json:"detail,omitempty"`
	// AttestedBy is set whatever the state: an attestation does not undo a failed proof.
	AttestedBy string `json:"attested_by,omitempty"`
}

// Scope sets the promised paths against the touched ones.
type Scope struct {
	Promised []string `json:"promised"`
	Touched  []string `json:"touched"`
	// Untouched are the promised paths in which nothing changed.
	Untouched []string `json:"untouched"`
	Outside   []string `json:"outside"`
	Protected []string `json:"protected"`
	// Restored are files that one commit changed and a later one put back.
	Restored []string `json:"restored"`
	// Additions and Deletions are lines, summed over the commits.
	Additions int `json:"additions"`
	Deletions int `json:"deletions"`
	// Unread counts the commits that are left out: those past maxCommits, and those that the forge no longer has.
	Unread int `json:"unread_commits"`
}

// Neighbour is a wave that ran at the same time.
type Neighbour struct {
	Issue int    `json:"issue"`
	Title string `json:"title"`
	// Both lists the files that both waves touched.
	Both []string `json:"both_touched"`
	// Compared is false past maxNeighbours.
	Compared bool `json:"compared"`
}

// Time is where the wave's time went. The present phase of an open wave is not counted yet.
type Time struct {
	QueuedSeconds   float64 `json:"queued_seconds"`
	BuildingSeconds float64 `json:"building_seconds"`
	ReviewSeconds   float64 `json:"review_seconds"`
	BlockedSeconds  float64 `json:"blocked_seconds"`
	// Since is when the present phase began.
	Since    time.Time `json:"since"`
	Attempts []Attempt `json:"attempts"`
	Routes   []string  `json:"routes"`
	// Throughput is in units a second, or nil if no worker gave units.
	Throughput *float64 `json:"throughput"`
}

// Attempt is one worker's turn.
type Attempt struct {
	Number int           `json:"number"`
	Task   contract.Task `json:"task"`
	Route  string        `json:"route"`
	Worker string        `json:"worker"`
	// Outcome is empty while it lasts.
	Outcome    contract.Outcome `json:"outcome"`
	Reason     string           `json:"reason,omitempty"`
	Seconds    float64          `json:"seconds"`
	Units      float64          `json:"units"`
	Throughput *float64         `json:"throughput"`
	Spend      contract.Spend   `json:"spend"`
}
