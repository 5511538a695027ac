package contract

import (
	"slices"
	"time"
)

// WaitKind is the cause of a Wait. It is also the code that tells a script why a person is needed.
type WaitKind string

// The causes that follow from a wave's file and from the queue.
const (
	ForDispatch WaitKind = "dispatch"  // it is admitted, and nobody has dispatched it
	ForHold     WaitKind = "held"      // a person holds it
	ForAfter    WaitKind = "after"     // the issues under After are open
	ForQueue    WaitKind = "queue"     // other waves have its locks, its lanes, or an earlier place
	ForRoute    WaitKind = "route"     // its routes rest, are turned off or have left the config
	ForLimit    WaitKind = "limit"     // its route meets one short limit after another
	ForUnblock  WaitKind = "blocked"   // its Block says why
	ForRepair   WaitKind = "damaged"   // its file cannot be changed
	ForWorker   WaitKind = "no_worker" // its file says that it builds, and has no attempt
	ForProposal WaitKind = "proposal"  // a plan has been proposed, and nobody has approved it
	ForChildren WaitKind = "children"  // the waves that it was split into have yet to land
	ForPass     WaitKind = "next_pass" // the bot has yet to look at it
)

// The causes that lie with a pool which several repositories share.
const (
	ForSharedLane   WaitKind = "shared_lane"   // other repositories have its lanes, or an earlier turn
	ForSharedLedger WaitKind = "shared_ledger" // the bot cannot write the ledger that records its lanes
)

// The causes that a pass finds on the forge, and records in the wave's file.
const (
	ForLaunch      WaitKind = "launch_refused" // the forge refused the dispatch or the assignment
	ForRunner      WaitKind = "no_runner"      // no run has claimed the attempt for a long time
	ForIdleRoute   WaitKind = "route_unserved" // no `landfall worker` has claimed the attempt for a long time
	ForPerson      WaitKind = "overdue"        // a person's attempt has outlasted a timeout
	ForCommits     WaitKind = "no_commits"     // it is done, and no commit of its own can be found
	ForScope       WaitKind = "scope"          // its diff leaves its scope
	ForMerge       WaitKind = "merge"          // the merge is a person's to make
	ForReady       WaitKind = "draft"          // its pull request is a draft
	ForProofRun    WaitKind = "proof_run"      // an attempt runs its proofs
	ForProofs      WaitKind = "proofs"         // no route can run its proofs
	ForTurn        WaitKind = "turn"           // another wave is being proved to land first
	ForUpdate      WaitKind = "behind"         // its base must be merged into its branch
	ForMergeRights WaitKind = "merge_refused"  // the forge refuses the merge
	ForCommand     WaitKind = "command"        // a command that may forbid the merge has yet to be run
	ForReviews     WaitKind = "reviews"        // changes were requested, and more reviews may follow
	ForApproval    WaitKind = "approval"       // a request for changes stands, or the base's protection wants an approval
	ForChecks      WaitKind = "checks"         // checks run on its head
	ForCheckStart  WaitKind = "checks_absent"  // checks that are expected on its head have yet to appear
	ForRedCheck    WaitKind = "red_check"      // a check fails that no agent can be sent to mend
	ForBase        WaitKind = "red_base"       // its base fails a required check, or a proof
	ForTrain       WaitKind = "train"          // it is ready, and lands with the train that Waves lead or ride
	ForRetry       WaitKind = "failing"        // some of the bot's work on it has failed, and is owed
)

// Wait is what an open wave waits for. Each has an owner: a deadline, a person, or other waves.
// The zero Wait is that of a wave whose worker is at work.
type Wait struct {
	Kind WaitKind `json:"kind"`
	// Until is when the bot acts again. If Who is set too, it is when that person is asked.
	Until time.Time `json:"until,omitzero"`
	// Who is the login of the person who can end the wait.
	Who string `json:"who,omitempty"`
	// Waves are the open waves that it waits on.
	Waves []int `json:"waves,omitempty"`

	Pull   int      `json:"pull,omitempty"`
	Head   string   `json:"head,omitempty"`
	Proofs []string `json:"proofs,omitempty"`
	Checks []string `json:"checks,omitempty"`
	// Current says that Head contains the base's tip, so that the wave is next to land.
	Current bool `json:"current,omitempty"`
	// Detail is plain text, such as the forge's refusal. For a queued wave it is the scheduler's Markdown.
	Detail string `json:"detail,omitempty"`
}

// NeedsPerson reports whether it is now up to Who.
func (w Wait) NeedsPerson(now time.Time) bool { return w.Who != "" && !now.Before(w.Until) }

// SameCause reports whether two waits differ at most in their deadline and in a Detail that only explains.
func (w Wait) SameCause(other Wait) bool {
	if (w.Kind == ForApproval || w.Kind == ForMerge) && w.Detail != other.Detail { // it names a person
		return false
	}
	return w.Kind == other.Kind && w.Who == other.Who && w.Pull == other.Pull && w.Head == other.Head && w.Current == other.Current &&
		slices.Equal(w.Waves, other.Waves) && slices.Equal(w.Proofs, other.Proofs) && slices.Equal(w.Checks, other.Checks)
}

// Needs says who can move a wave, and how.
type Needs struct {
	// Who is a login, and Why a code: a WaitKind, or a blocked wave's reason.
	Who string `json:"who"`
	Why string `json:"why"`
	// Do is the command or the act that moves the wave, in plain text.
	Do string `json:"do"`
}
