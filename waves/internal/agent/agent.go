// Package agent is the one interface to coding agents, and what their adapters share.
// Package adapters picks an adapter by name.
//
// All text that comes out of it is the agent's: the caller redacts it, and keeps it as text.
package agent

import (
	"context"
	"io"
	"time"
)

// Agent runs one route's program in one worktree. It keeps nothing between turns.
type Agent interface {
	Traits() Traits
	// Check says whether the program is there, without running it. The error names the mend.
	Check(ctx context.Context) error
	// Run runs one turn. It returns within 10 seconds of ctx's end, and leaves no process behind.
	// notify may be nil. It is called from other goroutines, one call at a time, and must not block.
	Run(ctx context.Context, turn Turn, notify func(Event)) Outcome
}

// Traits is what an adapter can do.
type Traits struct {
	// Resumes is set if a later turn can go on in an earlier one's session.
	Resumes bool
	Cost    Cost
}

// Cost is whether an adapter reports dollars.
type Cost int

// Any agent may also give its cost in WAVE_RESULT.
const (
	CostNever Cost = iota
	// CostMaybe depends on the route's program.
	CostMaybe
	CostAlways
)

// Spec is how to start a route's agent.
type Spec struct {
	// Agent is the adapter's name.
	Agent string
	// Model is optional.
	Model string
	// Run is a command line for sh. It replaces the adapter's own program, if it has one.
	Run string
	// Args are added to the command line, each as one word.
	Args []string
	// Dir is the worktree. For Check it is any checkout of the repository, or "" if there is none.
	Dir string
	// Env is the whole environment: nothing is inherited.
	Env []string
	// ResultFile is WAVE_RESULT. It is removed before each turn, so a Result is that turn's alone.
	ResultFile string
	// Log, if set, gets all that the program prints, in whole lines unless one is longer than 64 kB.
	Log io.Writer
}

// Turn is one prompt.
type Turn struct {
	// Prompt is for a fresh session, so it holds the whole brief and, after a first turn, the evidence too.
	Prompt string
	// Session is an earlier Outcome's, or "". If it cannot be resumed, a fresh one gets Prompt.
	Session string
	// FollowUp is sent in place of Prompt if Session is resumed. "" means Prompt.
	FollowUp string
	// USDLeft is what the turn may cost, for an agent that can stop itself. 0 is no limit.
	USDLeft float64
}

// Text is what to send to a session.
func (t Turn) Text(resumed bool) string {
	if resumed && t.FollowUp != "" {
		return t.FollowUp
	}
	return t.Prompt
}

// Event is a sign of life. Any or all of its fields may be empty.
type Event struct {
	// Group is the id of a process group that has just been started. It ends by itself if this process is killed.
	Group int
	// Progress is one short line on what the agent is doing.
	Progress string
	// Usage is this turn's so far.
	Usage   Usage
	Windows []Window
}

// Usage is what one turn used. A figure that nobody reported is nil.
type Usage struct {
	// Tokens counts input, cached or not, and output.
	Tokens *int64
	USD    *float64
}

// Window is how much of one of the account's usage limits is spent.
type Window struct {
	// Name tells an account's windows apart, such as five_hour or primary.
	Name string
	// UsedPercent is from 0 to 100.
	UsedPercent float64
	// Length and ResetsAt are zero if they were not stated.
	Length   time.Duration
	ResetsAt time.Time
}

// Ending is how a turn ended.
type Ending string

// The endings.
const (
	Done   Ending = "done"
	Failed Ending = "failed"
	// UsageLimit lasts until Outcome.ResetsAt, if that was stated.
	UsageLimit Ending = "usage_limit"
	// RateLimit is a bare 429, or a model that is overloaded or down.
	RateLimit Ending = "rate_limit"
	// BudgetReached means that the agent stopped at Turn.USDLeft.
	BudgetReached Ending = "budget_reached"
	// OutOfService is a missing program or a refused login, which only the operator can mend.
	OutOfService Ending = "out_of_service"
	// Stopped means that the context ended.
	Stopped Ending = "stopped"
)

// Outcome is all that is known of a turn, whatever its ending.
type Outcome struct {
	Ending Ending
	// Reason is one line on any ending but Done. For OutOfService it names the mend.
	Reason   string
	ResetsAt time.Time
	// Session is for the next Turn, or "". Only the adapter reads it.
	Session string
	// Resumed is set if the turn went on in Turn.Session.
	Resumed bool
	// Usage is the agent's own figures, else those of Result.
	Usage   Usage
	Windows []Window
	// Text is the agent's closing words; for a command, the end of its output. It is at most MaxText bytes.
	Text string
	// Result is empty if the agent wrote none, or a broken one.
	Result Result
	// ResultErr says what is wrong with WAVE_RESULT, in words for the agent. It does not change Ending.
	ResultErr error
}
