package contract

import (
	"slices"
	"time"
)

// Wave is the part of a contract that moves. A contract from elsewhere may lack all of it.
type Wave struct {
	Issue int    `json:"issue"`
	Title string `json:"title"`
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

	Held       bool      `json:"held"`
	Dispatcher string    `json:"dispatcher,omitempty"`
	QueuedAt   time.Time `json:"queued_at,omitzero"`
	Priority   int       `json:"priority,omitempty"`
	// Passed counts the waves that went ahead of it by priority.
	Passed int `json:"passed,omitempty"`
	// Route and Agent are what the dispatcher asked for, if anything.
	Route string `json:"route,omitempty"`
	Agent string `json:"agent,omitempty"`

	Attempts []Attempt `json:"attempts"`
	// Spent counts the failed attempts since the last /retry.
	Spent int    `json:"spent"`
	Block *Block `json:"block,omitempty"`
	// Correction is what the next attempt is told of the last failed one.
	Correction *Correction `json:"correction,omitempty"`
	// Head is the tip of the wave's branch when the work was last called done.
	Head string `json:"head,omitempty"`
	// Commits are the wave's own, oldest first: as they were when it was last called done, and once it
	// has landed, as they stand on the watched branch. Merges that only carry other work are left out.
	Commits []string `json:"commits"`
	// Dropped lists the pull requests that were closed unmerged, and have blocked the wave once.
	Dropped []int    `json:"dropped_pulls,omitempty"`
	Landing *Landing `json:"landing,omitempty"`

	Amendments   []Amendment   `json:"amendments"`
	Attestations []Attestation `json:"attestations"`
	// Commands holds the ids of the comments and labels that were acted on, in all generations.
	Commands []string     `json:"commands"`
	Earlier  []Generation `json:"earlier,omitempty"`
}

// Head is where a branch stood.
type Head struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
}

// Task is what an attempt is for.
type Task string

// The tasks.
const (
	Build Task = "build"
	// Prove only runs the proofs again, during review. It takes no lane.
	Prove Task = "prove"
)

// Outcome is how an attempt ended. It is empty while the attempt lasts.
type Outcome string

// The outcomes. Of these, only Failed spends one of the wave's attempts.
const (
	Succeeded  Outcome = "finished"
	Failed     Outcome = "failed"
	NoCapacity Outcome = "capacity"
	// RedBaseline means that the proofs failed before any work began.
	RedBaseline Outcome = "baseline"
	// Stopped means that the wave moved on: it landed, or was cancelled, retried, refused or started over.
	Stopped Outcome = "stopped"
)

// Attempt is one turn of one worker. At most one of Workflow, Person and Agent is set.
type Attempt struct {
	// Number rises over all generations, so that a late word can never fit a newer attempt.
	Number   int    `json:"number"`
	Task     Task   `json:"task"`
	Route    string `json:"route,omitempty"`
	Workflow string `json:"workflow,omitempty"`
	Person   string `json:"person,omitempty"`
	Agent    string `json:"agent,omitempty"`
	// BaseCommit is the base's head when the attempt started.
	BaseCommit string `json:"base_commit"`
	// Head is the tip of the branch that a Prove attempt was started for.
	Head string `json:"head,omitempty"`
	// AfterRun is the number of the workflow's last run on the branch before this attempt.
	AfterRun int64 `json:"after_run,omitempty"`
	// Lanes is how many waves were then building on the route, this one included.
	Lanes   int       `json:"lanes,omitempty"`
	Started time.Time `json:"started"`
	// Sent counts the dispatches. If nobody has claimed the attempt by Resend, another follows.
	Sent   int       `json:"sent,omitempty"`
	Resend time.Time `json:"resend,omitzero"`

	// Claimed and what follows are recorded when the attempt ends.
	Claimed time.Time `json:"claimed,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	Outcome Outcome   `json:"outcome,omitempty"`
	// Reason is the bot's plain sentence on why it ended so.
	Reason string  `json:"reason,omitempty"`
	Units  float64 `json:"units,omitempty"`
	// Notes are the worker's own words: its notes, its reason for failing, or a failed proof's output.
	Notes string `json:"notes,omitempty"`
}

// Builder names who works on the attempt.
func (a *Attempt) Builder() string {
	switch {
	case a.Route != "":
		return a.Route
	case a.Agent != "":
		return a.Agent
	}
	return a.Person
}

// ByPerson reports whether a person works on the attempt, who is reminded and never timed out.
func (a *Attempt) ByPerson() bool { return a.Workflow == "" && a.Agent == "" }

// Correction is the evidence of a failure. All of it is plain text.
type Correction struct {
	Attempt int    `json:"attempt"`
	Failure string `json:"failure"`
	Output  string `json:"output,omitempty"`
	// Commits holds the id and subject of the branch's commits since the base.
	Commits []string `json:"commits,omitempty"`
	Pull    int      `json:"pull,omitempty"`
}

// The reasons for a Block.
const (
	AttemptsSpent   = "attempts_spent"
	BaselineFailed  = "baseline_proof_failed"
	PullClosed      = "pull_request_closed"
	WorkflowsDiffer = "workflow_files_differ"
	CannotStart     = "cannot_start"
)

// Block is why a wave is blocked.
type Block struct {
	Reason string `json:"reason"`
	// Detail is Markdown, with any user's text already quoted.
	Detail string `json:"detail"`
	// Commit is the red base.
	Commit string `json:"commit,omitempty"`
}

// Road is how a wave landed.
type Road string

// The roads.
const (
	ByPull   Road = "pull_request"   // its pull request was merged
	ByCommit Road = "closing_commit" // a landed commit closes its issue
	ByDone   Road = "done"           // it was done, and all its commits are on a watched branch
	ByClose  Road = "issue_closed"   // its issue was closed after some of its commits had landed
)

// Landing is where the work arrived. A proof counts on Commit or on Head.
type Landing struct {
	// At is the time of the merge or the closing commit, or else when the landing was seen.
	At     time.Time `json:"at"`
	Road   Road      `json:"road"`
	Branch string    `json:"branch"`
	// Commit is the last commit that brought the wave's work to Branch.
	Commit string `json:"commit"`
	// Head is the head that was merged, if one was.
	Head string `json:"head,omitempty"`
	Pull int    `json:"pull,omitempty"`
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

// Attestation is a maintainer's word that an obligation is met. It names the obligation by its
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
}

// Last is the newest attempt, or nil.
func (w *Wave) Last() *Attempt {
	if len(w.Attempts) == 0 {
		return nil
	}
	return &w.Attempts[len(w.Attempts)-1]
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
	return w.Previous().LastAttempt
}

// Since is the commit after which a branch's commits can be the wave's, or "" if that is unknown.
func (w *Wave) Since(branch string) string {
	if i := slices.IndexFunc(w.Heads, func(h Head) bool { return h.Branch == branch }); i >= 0 {
		return w.Heads[i].Commit
	}
	return w.BaseCommit
}

// Handled reports whether a command has already had its effect.
func (w *Wave) Handled(id string) bool { return id != "" && slices.Contains(w.Commands, id) }
