package contract

import (
	"slices"
	"time"
)

// Wave is the part of a contract that moves. A contract from elsewhere may lack all of it.
type Wave struct {
	Issue int    `json:"issue"`
	Title string `json:"title"`
	// Text is the issue's body as it was approved or last amended.
	Text string `json:"text,omitempty"`
	// Generation starts at 1, and rises when a finished wave is admitted again.
	Generation int       `json:"generation"`
	Approver   string    `json:"approver"`
	AdmittedAt time.Time `json:"admitted_at"`
	// Digest is of the issue's text as it was approved or last amended.
	Digest string `json:"digest"`
	// Base is a branch, and BaseCommit its head at admission.
	Base       string `json:"base"`
	BaseCommit string `json:"base_commit"`
	// Heads holds the other watched branches' heads at admission: older commits are not the wave's.
	Heads      []Head `json:"heads,omitempty"`
	After      []int  `json:"after"`
	Difficulty string `json:"difficulty,omitempty"`

	// At most one of Planning and Split is set.
	Planning *Planning `json:"planning,omitempty"`
	Split    *Split    `json:"split,omitempty"`
	Parent   *Parent   `json:"parent,omitempty"`

	// HoldsMergeOnly is set once the holder has sent the work back. The correction starts, and its merge waits.
	HoldsMergeOnly bool `json:"holds_merge_only,omitempty"`
	// HeldWith is the parent whose hold has reached this wave, or 0.
	HeldWith   int       `json:"held_with,omitempty"`
	Held       bool      `json:"held"`
	HeldBy     string    `json:"held_by,omitempty"`
	Dispatcher string    `json:"dispatcher,omitempty"`
	QueuedAt   time.Time `json:"queued_at,omitzero"`
	Priority   int       `json:"priority,omitempty"`
	// Passed counts the waves that went ahead of it by priority.
	Passed int `json:"passed,omitempty"`
	// KeepsLocks is set on a queued wave whose work was under way, and which has not let its locks go.
	KeepsLocks bool `json:"keeps_locks,omitempty"`
	// Route and Agent are what the dispatcher asked for, if anything.
	Route string `json:"route,omitempty"`
	Agent string `json:"agent,omitempty"`
	// NoBaseline lets the wave start on a base that fails its proofs.
	NoBaseline bool   `json:"no_baseline,omitempty"`
	Budget     Budget `json:"budget,omitzero"`

	Attempts []Attempt `json:"attempts"`
	// LostAttempts is the highest number that workers had used in a part of the ledger that was lost.
	LostAttempts int `json:"lost_attempts,omitempty"`
	// Spent counts the failed attempts since the last /retry.
	Spent int    `json:"spent"`
	Block *Block `json:"block,omitempty"`
	// Wait is what the last pass found a building wave, or one in review, waiting for.
	Wait *Wait `json:"wait,omitempty"`
	// Owed is set while some of the bot's work on the wave keeps failing.
	Owed *Wait `json:"owed,omitempty"`
	// Correction is what the next attempt is told of the last failed one.
	Correction *Correction `json:"correction,omitempty"`
	// Exchange holds the agents' questions and the writers' answers, reviews and notes, oldest first.
	Exchange []Remark `json:"exchange,omitempty"`
	// Head is the tip of the wave's branch when the work was last called done.
	Head string `json:"head,omitempty"`
	// Commits are the wave's own, oldest first: as they were when it was last called done, and once it
	// has landed, as they stand on the watched branch. Merges that only carry other work are left out.
	Commits []string `json:"commits"`
	// Checks names those that have been seen on its heads, and so are expected on the next.
	Checks []string `json:"checks,omitempty"`
	// Alone says why the wave cannot ride a train until it is built again, or is "".
	Alone string `json:"alone,omitempty"`
	// Broke names other waves' proofs that it has failed in a train, or is suspected to. Each of its trains runs them.
	Broke []string `json:"broke,omitempty"`
	// Dropped lists the pull requests that were closed unmerged, and have blocked the wave once.
	Dropped []int    `json:"dropped_pulls,omitempty"`
	Landing *Landing `json:"landing,omitempty"`

	Amendments   []Amendment   `json:"amendments"`
	Attestations []Attestation `json:"attestations"`
	// Commands holds the ids of the comments and labels that were acted on, in all generations.
	Commands []string `json:"commands"`
	// Answered holds the ids of the last comments whose commands simply worked. The status comment is their answer.
	Answered []int64      `json:"answered,omitempty"`
	Earlier  []Generation `json:"earlier,omitempty"`
}

// Head is where a branch stood.
type Head struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
}

// The reasons for a Block.
const (
	AttemptsSpent   = "attempts_spent"
	BaselineFailed  = "baseline_proof_failed"
	PullClosed      = "pull_request_closed"
	WorkflowsDiffer = "workflow_files_differ"
	CannotStart     = "cannot_start"
	Question        = "question"
	NeedsPaths      = "needs_paths"
	BudgetSpent     = "budget_spent"
	CannotLand      = "cannot_land"
)

// Block is why a wave is blocked.
type Block struct {
	Reason string `json:"reason"`
	// Detail is Markdown, with any user's text already quoted.
	Detail string `json:"detail"`
	// Commit is the red base.
	Commit string `json:"commit,omitempty"`
	// Paths are those that the agent needs.
	Paths []string `json:"paths,omitempty"`
}

// LandedBy is how a wave landed.
type LandedBy string

// The ways to land.
const (
	ByPull     LandedBy = "pull_request"   // its pull request was merged
	ByCommit   LandedBy = "closing_commit" // a landed commit closes its issue
	ByDone     LandedBy = "done"           // it was done, and all its commits are on a watched branch
	ByClose    LandedBy = "issue_closed"   // its issue was closed after some of its commits had landed
	ByChildren LandedBy = "children"       // the waves that it was split into have landed
)

// Landing is where the work arrived. A proof counts on Commit or on Head.
type Landing struct {
	// At is the time of the merge or the closing commit, or else when the landing was seen.
	At     time.Time `json:"at"`
	By     LandedBy  `json:"road"`
	Branch string    `json:"branch"`
	// Commit is the last commit that brought the wave's work to Branch.
	Commit string `json:"commit"`
	// Head is the head that was merged, if one was.
	Head string `json:"head,omitempty"`
	Pull int    `json:"pull,omitempty"`
	// Train is set if it landed with a train. Its proofs then count only as that says.
	Train *Ride `json:"train,omitempty"`
}

// Amendment records who changed what.
type Amendment struct {
	At      time.Time `json:"at"`
	By      string    `json:"by"`
	Digest  string    `json:"digest"`
	Changes []Change  `json:"changes"`
}

// Change is what an amendment did to one section, such as "scope".
type Change struct {
	Field   string   `json:"field"`
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
}

// Attestation is a maintainer's statement that an obligation is met. It names the obligation by its
// text, so that an amendment cannot move it to another.
type Attestation struct {
	Obligation string    `json:"obligation"`
	By         string    `json:"by"`
	At         time.Time `json:"at"`
	Note       string    `json:"note,omitempty"`
}

// Generation is what is kept of a finished generation. The ledger's history has the rest.
type Generation struct {
	Number      int       `json:"number"`
	Phase       Phase     `json:"phase"`
	Ended       time.Time `json:"ended"`
	LastAttempt int       `json:"last_attempt"`
	Landing     *Landing  `json:"landing,omitempty"`
	// Closed is when the issue was closed, if it still was as the next generation began.
	Closed time.Time `json:"closed,omitzero"`
	// Reopen is set if the command that began the next generation is to undo that close.
	Reopen bool `json:"reopen,omitempty"`
}

// Last is the newest attempt, or nil.
func (w *Wave) Last() *Attempt {
	if len(w.Attempts) == 0 {
		return nil
	}
	return &w.Attempts[len(w.Attempts)-1]
}

// Attempt is this generation's attempt of a number, or nil.
func (w *Wave) Attempt(number int) *Attempt {
	if i := slices.IndexFunc(w.Attempts, func(a Attempt) bool { return a.Number == number }); i >= 0 {
		return &w.Attempts[i]
	}
	return nil
}

// Running is the attempt that has not ended, or nil.
func (w *Wave) Running() *Attempt {
	if last := w.Last(); last != nil && last.Outcome == "" {
		return last
	}
	return nil
}

// Previous is the generation before this one, or the zero value.
func (w *Wave) Previous() Generation {
	if len(w.Earlier) == 0 {
		return Generation{}
	}
	return w.Earlier[len(w.Earlier)-1]
}

// LastNumber is the number of the newest attempt of any generation, or 0.
func (w *Wave) LastNumber() int {
	if last := w.Last(); last != nil {
		return last.Number
	}
	return max(w.Previous().LastAttempt, w.LostAttempts)
}

// Begin adds an attempt, under a number that no worker has used.
func (w *Wave) Begin(a Attempt) {
	a.Number = max(a.Number, w.LostAttempts+1)
	w.Attempts = append(w.Attempts, a)
}

// Since is the commit after which a branch's commits can be the wave's, or "" if that is unknown.
func (w *Wave) Since(branch string) string {
	if i := slices.IndexFunc(w.Heads, func(h Head) bool { return h.Branch == branch }); i >= 0 {
		return w.Heads[i].Commit
	}
	return w.BaseCommit
}

// Obeyed notes that a command has had its effect. answers, unless it is 0, is the comment that needs no reply.
func (w *Wave) Obeyed(id string, answers int64) {
	const mostAnswered = 20
	w.Commands = append(w.Commands, id)
	if answers != 0 {
		w.Answered = append(w.Answered[max(0, len(w.Answered)+1-mostAnswered):], answers)
	}
}

// LastBuild is the newest attempt that built, or nil.
func (w *Wave) LastBuild() *Attempt {
	for i, a := range slices.Backward(w.Attempts) {
		if a.Task == Build {
			return &w.Attempts[i]
		}
	}
	return nil
}

// Handled reports whether a command has already had its effect.
func (w *Wave) Handled(id string) bool { return id != "" && slices.Contains(w.Commands, id) }

// HeldFromStart reports whether a hold keeps the wave from starting.
func (w *Wave) HeldFromStart() bool { return w.Held && !w.HoldsMergeOnly }
