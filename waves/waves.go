// Package waves admits work under contracts, starts it when that is safe, and follows it until it
// lands. The forge and the ledger branch hold all its state, so any process can take over from another.
package waves

import (
	"landfall/waves/internal/contract"
	"landfall/waves/internal/engine"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/ledger"
	"landfall/waves/internal/need"
	"landfall/waves/internal/schedule"
	"landfall/waves/internal/store"
)

type (
	// Engine is the bot's side: Run and Give run commands, Pass follows the forge, and Board, Show and Classify read.
	Engine = engine.Engine
	// Options configures an Engine.
	Options = engine.Options
	// Revert is a commit that undoes a wave's landing.
	Revert = engine.Revert
	// Request is one command on one issue, as it was typed.
	Request = engine.Request
	// Reply is the answer to a command.
	Reply = engine.Reply
	// Baseline is the last that was heard of a base branch whose proofs have failed.
	Baseline = store.Baseline
	// Verdict says how a scope stands to the waves under way.
	Verdict = schedule.Verdict

	// Board is a repository's waves and routes.
	Board = engine.Board
	// Row is one wave of a Board.
	Row = engine.Row
	// TrainRow is one train of a Board.
	TrainRow = engine.TrainRow
	// RouteRow is one route of a Board.
	RouteRow = engine.RouteRow
	// PoolRow is one pool of a Board.
	PoolRow = engine.PoolRow
	// Phase is where a wave stands.
	Phase = contract.Phase
	// Attempt is one turn of one worker.
	Attempt = contract.Attempt
	// Wait is what a queued wave waits for.
	Wait = schedule.Wait
	// Needs says who can move a wave, and how.
	Needs = contract.Needs
	// Spend is what agents have reported.
	Spend = contract.Spend
	// Point is a route's measured throughput at one count of lanes.
	Point = governor.Point
)

// ErrReadOnly means that the token's user cannot write the ledger.
var ErrReadOnly = ledger.ErrReadOnly

// New makes no request. Keep the Engine: what it remembers makes an idle pass cost one request.
func New(opts Options) *Engine { return engine.New(opts) }

// Phases lists the phases in the order of a wave's life.
func Phases() []Phase { return contract.Phases() }

// OfBranch returns the wave that a branch belongs to, or 0.
func OfBranch(branch string) int { return contract.OfBranch(branch) }

// ReadNeed turns a need file into the title and body of an issue.
func ReadNeed(data []byte) (title, body string, err error) { return need.FromYAML(data) }
