package waves

import (
	"landfall/internal/change"
	"landfall/internal/slash"
	"landfall/waves/internal/command"
	"landfall/waves/internal/engine"
)

type (
	// Command is something that can be asked of a wave: one of the types below.
	Command = command.Command
	// Plan shows how an issue would be admitted, and writes nothing to the ledger.
	Plan = command.Plan
	// Admit mints an issue's contract.
	Admit = command.Admit
	// Dispatch admits if need be, and queues the wave.
	Dispatch = command.Dispatch
	// Retry queues a wave again, with all its attempts.
	Retry = command.Retry
	// Amend takes the issue's edits into the contract.
	Amend = command.Amend
	// Status says where a wave stands.
	Status = command.Status
	// Hold keeps a wave from starting or merging, or lifts that.
	Hold = command.Hold
	// Cancel ends a wave.
	Cancel = command.Cancel
	// Done calls the work finished.
	Done = command.Done
	// Attest vouches for some of the contract's obligations.
	Attest = command.Attest
	// Answer answers the agent's question, or refuses the paths that it asked for.
	Answer = command.Answer
	// Grant adds paths to the scope.
	Grant = command.Grant
	// Revise sends finished work back with a text.
	Revise = command.Revise
	// RefreshReport posts or refreshes a wave's report.
	RefreshReport = command.Report

	// CommandSpec describes a command, for /help and for the terminal.
	CommandSpec = command.Spec
	// Order is one Command on one issue, for Engine.Run.
	Order = engine.Order
	// Result is what came of an Order.
	Result = engine.Result
	// Caller is a person or a program that gives commands as the token's user.
	Caller = engine.Caller
	// Claim is what came of an agent's request for a wave.
	Claim = engine.Claim
	// Refusal is the error of a command that will not be run. Its Code is one of those below.
	Refusal = change.Refusal
)

// The codes of a Refusal.
const (
	CodeNoRights         = command.NoRights
	CodeBadArgument      = command.BadArgument
	CodeBadIssue         = command.BadIssue
	CodePlanNotShown     = command.PlanNotShown
	CodeProposalNotShown = command.ProposalNotShown
	CodeNoWave           = command.NoWave
	CodeWrongPhase       = command.WrongPhase
	CodeLocked           = command.Locked
	CodeDamagedFile      = command.DamagedFile
	CodeLedgerLost       = command.LedgerLost
	CodeBotRefused       = command.BotRefused
	CodeUnknownCommand   = command.UnknownCommand
)

// Commands lists the commands in the order of /help.
func Commands() []CommandSpec { return command.Table() }

// ParseCommand reads a command's name and arguments as people type them. Its error is a *Refusal.
func ParseCommand(name string, args []string) (Command, error) { return command.Parse(name, args) }

// ReadCommand is ParseCommand for a command in a comment.
func ReadCommand(line slash.Line) (Command, error) { return command.Read(line) }
