package contract

import "time"

// Task is what an attempt is for.
type Task string

// The tasks.
const (
	Build Task = "build"
	// Prove only runs the proofs again, during review. It takes no lane.
	Prove Task = "prove"
	// Plan proposes a wave's terms. Whatever it changes is thrown away.
	Plan Task = "plan"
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
	// Asking means that the agent needs an answer, or more paths.
	Asking Outcome = "question"
	// OverBudget means that the wave's budget ran out.
	OverBudget Outcome = "budget"
	// Unusable means that the route's agent is missing, or that its login is refused.
	Unusable Outcome = "unusable"
	// HandedBack means that the worker shut down.
	HandedBack Outcome = "handed_back"
)

// Attempt is one turn of one worker. At most one of Workflow, Worker, Person and Agent is set.
type Attempt struct {
	// Number rises over all generations, so that a late report can never fit a newer attempt.
	Number   int    `json:"number"`
	Task     Task   `json:"task"`
	Route    string `json:"route,omitempty"`
	Workflow string `json:"workflow,omitempty"`
	// Worker says that `landfall worker` is to take it.
	Worker bool   `json:"worker,omitempty"`
	Person string `json:"person,omitempty"`
	Agent  string `json:"agent,omitempty"`
	// BaseCommit is the base's head when the attempt started.
	BaseCommit string `json:"base_commit"`
	// Head is the tip of the branch that a Prove attempt was started for.
	Head string `json:"head,omitempty"`
	// Train is set on a Prove attempt for a train. It is a pointer so that attempts stay comparable.
	Train *TrainTask `json:"train,omitempty"`
	// AfterRun is the number of the workflow's last run on the branch before this attempt.
	AfterRun int64 `json:"after_run,omitempty"`
	// Strays counts the dispatches of earlier attempts whose runs had not shown yet, and so may come later.
	Strays int `json:"strays,omitempty"`
	// Lanes is how many waves were then building on the route, this one included.
	Lanes   int       `json:"lanes,omitempty"`
	Started time.Time `json:"started"`
	// Sent counts the dispatches. If nobody has claimed the attempt by Resend, another follows.
	Sent   int       `json:"sent,omitempty"`
	Resend time.Time `json:"resend,omitzero"`
	// Refusals counts the launches that the forge refused, and Refusal is what it said to the last launch.
	Refusals int    `json:"refusals,omitempty"`
	Refusal  string `json:"refusal,omitempty"`

	// Claimed and what follows are recorded when the attempt ends.
	Claimed time.Time `json:"claimed,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	Outcome Outcome   `json:"outcome,omitempty"`
	// Reason is the bot's plain sentence on why it ended so.
	Reason string  `json:"reason,omitempty"`
	Units  float64 `json:"units,omitempty"`
	Spend  Spend   `json:"spend,omitzero"`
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
func (a *Attempt) ByPerson() bool { return !a.Dispatched() && a.Agent == "" }

// Dispatched reports whether the attempt begins only when a run or a worker claims it.
func (a *Attempt) Dispatched() bool { return a.Workflow != "" || a.Worker }

// Correction is the evidence of a failure. All of it is plain text.
type Correction struct {
	Attempt int    `json:"attempt"`
	Failure string `json:"failure"`
	Output  string `json:"output,omitempty"`
	// Commits holds the id and subject of the branch's commits since the base.
	Commits []string `json:"commits,omitempty"`
	Pull    int      `json:"pull,omitempty"`
	// Paths are those by which the work left its scope.
	Paths []string `json:"paths,omitempty"`
}
