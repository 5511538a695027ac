// Package command is what people can ask of a wave: each command as a type, and the one table from
// which the slash commands and the terminal's are made.
package command

import (
	"slices"

	"landfall/internal/slash"
	"landfall/internal/voice"
)

// Command is one of this package's types.
type Command interface {
	// Name is the slash command's, with no slash.
	Name() string
	// args is what follows the name, as Parse reads it.
	args() []string
}

type (
	// Plan shows how an issue would be admitted, and writes nothing to the ledger. With a planner, it has that
	// propose the terms of an issue that has no scope.
	Plan struct {
		// Split has the planner propose several waves, whatever the issue has.
		Split bool
	}
	// Admit mints an issue's contract. On a finished wave it starts a new generation.
	Admit struct{}
	// Dispatch admits if need be, and queues the wave.
	Dispatch struct {
		// Route or Agent, if set, is the only one that may build it.
		Route, Agent string
		// Priority, if set, replaces the wave's. Higher goes first.
		Priority *int
		// Baseline, if set, says whether the base must pass the proofs before the work begins.
		Baseline *bool
		// USD and Tokens, if above 0, replace the wave's budget. What it has spent still counts.
		USD    float64
		Tokens int
		// Note goes into every later brief.
		Note string
	}
	// Retry queues a wave again, with all its attempts.
	Retry Dispatch
	// Amend takes the issue's edits into the contract.
	Amend struct{}
	// Status says where a wave stands. Anyone may ask.
	Status struct{}
	// Hold keeps a wave from starting or merging, or with Lift ends that.
	Hold struct{ Lift bool }
	// Cancel ends a wave.
	Cancel struct{ Reason string }
	// Done calls the work finished.
	Done struct{}
	// Attest vouches for the obligations with these numbers, which count from 1.
	Attest struct {
		Numbers []int
		Note    string
	}
	// Answer answers the agent's question, or refuses the paths that it asked for.
	Answer struct{ Text string }
	// Grant adds paths to the scope: by default, those that the agent asked for.
	Grant struct {
		// Paths are as they were typed.
		Paths []string
		Note  string
	}
	// Revise sends finished work back with a text.
	Revise struct{ Text string }
	// Report posts or refreshes a wave's report.
	Report struct{}
)

// Spec is one row of the table.
type Spec struct {
	Name string
	// Usage shows the slash command's arguments, and Help is one or two sentences.
	Usage, Help string
	// Open commands are for anyone. The others need write access.
	Open bool
	// Terminal describes `landfall wave NAME`, if that only gives this command.
	Terminal Terminal
	// TakesText says that all the rest of its comment is its text, and gives no further command.
	TakesText bool

	parse func(line slash.Line) (Command, error)
}

// Terminal is a command's form at a terminal.
type Terminal struct{ Use, Short, Example string }

// Table lists the commands in the order of /help.
func Table() []Spec {
	bare := func(c Command) func(slash.Line) (Command, error) {
		return func(slash.Line) (Command, error) { return c, nil }
	}
	return []Spec{{
		Name: "plan", parse: parsePlan, Usage: "[split]",
		Help:     "Show how this issue would be admitted. If it has no scope, or with `split`, have the planner propose its waves.",
		Terminal: Terminal{"ISSUE [split]", "Show how an issue would be admitted, or have the planner propose its waves", "42 --json"},
	}, {
		Name: "admit", parse: bare(Admit{}),
		Help:     "Approve this issue as a wave, and do not start it yet. On a finished wave, begin afresh.",
		Terminal: Terminal{"ISSUE", "Approve an issue as a wave, and do not start it yet", "42\n  landfall wave admit --file need.yml"},
	}, {
		Name: "dispatch", parse: parseDispatch, Usage: "[route=NAME] [priority=N] [agent=NAME] [baseline=off]",
		Help:     "Admit if need be, and start the work as soon as that is safe. Adding the label `wave/ready` does the same.",
		Terminal: Terminal{"ISSUE", "Admit if need be, and start the work as soon as that is safe", "42 --route cloud --priority 1"},
	}, {
		Name: "amend", parse: bare(Amend{}),
		Help:     "Take the issue's edits into the contract.",
		Terminal: Terminal{"ISSUE", "Take an issue's edits into its contract", "42"},
	}, {
		Name: "status", parse: bare(Status{}), Open: true,
		Help: "Say where the wave stands and what it waits for.",
	}, {
		Name: "hold", parse: parseHold, Usage: "[cancel]",
		Help:     "Keep the wave from starting or merging, or lift that.",
		Terminal: Terminal{"ISSUE [cancel]", "Keep a wave from starting or merging, or lift that", "42\n  landfall wave hold 42 cancel"},
	}, {
		Name: "retry", parse: parseRetry, Usage: "[route=NAME] [priority=N] [budget=USD] [tokens=N] [NOTE]",
		Help:     "Queue the wave again, with all its attempts. The next brief has the note.",
		Terminal: Terminal{"ISSUE [NOTE]", "Queue a wave again, with all its attempts", "42\n  landfall wave retry 42 budget=10"},
	}, {
		Name: "answer", parse: parseAnswer, Usage: "TEXT", TakesText: true,
		Help:     "Answer the agent's question, or refuse the paths that it asked for. The text runs to the end of the comment.",
		Terminal: Terminal{"ISSUE TEXT", "Answer an agent's question", "42 'Use LRU.'"},
	}, {
		Name: "grant", parse: parseGrant, Usage: "[PATH...]",
		Help:     "Add paths to the scope: by default, those that the agent asked for.",
		Terminal: Terminal{"ISSUE [PATH...]", "Add paths to a wave's scope", "42\n  landfall wave grant 42 docs/proxy.md"},
	}, {
		Name: "revise", parse: parseRevise, Usage: "TEXT", TakesText: true,
		Help:     "Send finished work, or a proposal, back with this text, which runs to the end of the comment. It spends no attempt.",
		Terminal: Terminal{"ISSUE TEXT", "Send a wave's finished work back", "42 'Also handle an empty list.'"},
	}, {
		Name: "cancel", parse: parseCancel, Usage: "[REASON]",
		Help:     "End the wave and free its locks.",
		Terminal: Terminal{"ISSUE [REASON]", "End a wave and free its locks", "42"},
	}, {
		Name: "done", parse: bare(Done{}),
		Help:     "Call the work finished, and move it to review.",
		Terminal: Terminal{"ISSUE", "Call a wave's work finished, and move it to review", "42"},
	}, {
		Name: "attest", parse: parseAttest, Usage: "N... [NOTE]",
		Help:     "Vouch for the contract's obligations with these numbers.",
		Terminal: Terminal{"ISSUE N... [NOTE]", "Vouch for a contract's obligations", "42 2 tried by hand"},
	}, {
		Name: "report", parse: bare(Report{}),
		Help: "Post or refresh the wave's report, in any phase.",
	}}
}

// Find returns a command's row.
func Find(name string) (Spec, bool) {
	table := Table()
	i := slices.IndexFunc(table, func(s Spec) bool { return s.Name == name })
	if i < 0 {
		return Spec{}, false
	}
	return table[i], true
}

// The codes of refusals.
const (
	NoRights         = voice.NoRights       // the command needs write access
	BadArgument      = "bad_argument"       // an argument cannot be read, or names what is not there
	BadIssue         = "bad_issue"          // the issue cannot be admitted as it stands
	PlanNotShown     = "plan_not_shown"     // an outsider's text has had no plan posted
	ProposalNotShown = "proposal_not_shown" // the proposal was posted after the command that would approve it
	NoWave           = "no_wave"            // the issue has not been admitted
	WrongPhase       = "wrong_phase"        // the wave is not where the command applies
	Locked           = "locked"             // another wave or agent has what the command needs
	DamagedFile      = "damaged"            // the wave's file cannot be changed
	LedgerLost       = "ledger_lost"        // the ledger was deleted or rewound
	BotRefused       = "refused_by_bot"     // the bot was asked, and its answer says why not
	UnknownCommand   = "unknown_command"    // there is no such command
)
