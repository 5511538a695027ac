package decide

import (
	"time"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/waves/internal/command"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/governor"
	"landfall/waves/internal/guard"
	"landfall/waves/internal/history"
	"landfall/waves/internal/share"
	"landfall/waves/internal/store"
	"landfall/waves/internal/workerlog"
)

// Facts is all that a decision rests on.
type Facts struct {
	Now    time.Time
	Config config.Config
	Ledger store.Snapshot
	// Finished holds the files of those finished waves that Look, Orders and Reverts name.
	Finished map[int]store.Entry
	// Availability is the operator's snapshot of the routes, or nil.
	Availability *governor.Snapshot
	// Shared holds the pools that other repositories use too. Waves start on those only with TakesLanes.
	Shared     []share.View
	TakesLanes bool
	// Watched lists the config's branches, and Converged the head up to which each has been through convergence.
	Watched   []string
	Converged map[string]string

	// Look holds the waves to look at. The others only take part in scheduling.
	Look    map[int]Look
	Orders  []Order
	Reverts []Revert
	// PollRuns asks for a look at the runs that still take lanes.
	PollRuns bool

	// Tried holds the effects that this pass has made, each with its result.
	Tried map[EffectID]Result
	// Misfires holds, by wave, the launches that have just failed.
	Misfires map[int]Result

	Answers
}

// Look is why a wave is looked at.
type Look struct {
	// Commits says that commits of its own may have landed, or must be judged again.
	Commits bool
	// Base says that its base has just moved.
	Base bool
}

// Order is a command from someone who has the right to give it.
type Order struct {
	Issue   int
	Command command.Command
	By      string
	// ID, if set, makes the command take effect once however often it is run.
	ID string
	// Before is the id of the first comment that its giver cannot have seen. 0 means that they saw all.
	Before int64
	// Answers, if set, is the comment that needs no reply if the command simply works.
	Answers int64
	// At is when its comment was written, or zero.
	At time.Time
}

// Revert says that the landing of one generation of a wave has been undone.
type Revert struct {
	Issue, Generation int
	Reason            string
	// Closed is when the issue was closed, if it still is.
	Closed time.Time
}

// Answers are the facts that cost requests, and so are read only when a Question asks for them.
type Answers struct {
	Refs gitremote.Refs
	// RefsCurrent says that Refs were read after every issue and log, and so show what those speak of.
	RefsCurrent bool

	Issues    map[int]Issue
	Timelines map[int][]forge.TimelineEvent
	// Pulls holds each wave's pull requests, oldest first.
	Pulls map[int][]forge.Pull
	Logs  map[AttemptID]Log
	// Runs holds the workflow runs since RunsSince, newest first.
	Runs      []forge.Run
	RunsSince time.Time
	Work      map[WorkID]history.Work
	// Ahead holds the commits that each wave's tip has and its base has not.
	Ahead    map[int][]forge.Commit
	Verdicts map[int]Verdict
	// Statuses is by commit, and Drafts by issue.
	Statuses map[string][]forge.Status
	Drafts   map[int]Draft
	// Reviews holds the writers' reviews of each wave's own pull request, oldest first.
	Reviews map[int][]Review
	// Checks is by commit, CheckLogs by check, and MergeRules by branch.
	Checks     map[string][]forge.Check
	CheckLogs  map[CheckID]string
	MergeRules map[string]forge.MergeRules
	// CI and Conflicts are by wave.
	CI        map[int]CI
	Conflicts map[int][]string
	// Trains holds, by the wave that leads it, the cars that a proving run has merged.
	Trains map[int][]contract.Car
	// Plans and Proposals are by wave. Children holds, by parent and then by item, the children that have been opened.
	Plans     map[int]CheckedPlan
	Proposals map[int]Proposal
	Children  map[int]map[int]Draft
	// SameTree says whether two commits have the same files.
	SameTree map[[2]string]bool

	// Unknown holds, by issue, why a question could not be answered. Such a wave stays as it is.
	Unknown map[int]error
}

// NewAnswers returns Answers that hold nothing but the refs.
func NewAnswers(refs gitremote.Refs) Answers {
	return Answers{
		Refs: refs, Issues: map[int]Issue{}, Timelines: map[int][]forge.TimelineEvent{}, Pulls: map[int][]forge.Pull{},
		Logs: map[AttemptID]Log{}, Work: map[WorkID]history.Work{}, Ahead: map[int][]forge.Commit{}, Verdicts: map[int]Verdict{},
		Statuses: map[string][]forge.Status{}, Drafts: map[int]Draft{}, Unknown: map[int]error{},
		Reviews: map[int][]Review{}, Checks: map[string][]forge.Check{}, CheckLogs: map[CheckID]string{},
		MergeRules: map[string]forge.MergeRules{}, CI: map[int]CI{}, Conflicts: map[int][]string{},
		Trains: map[int][]contract.Car{}, SameTree: map[[2]string]bool{},
		Plans: map[int]CheckedPlan{}, Proposals: map[int]Proposal{}, Children: map[int]map[int]Draft{},
	}
}

// Issue is an issue, or the forge's statement that it is deleted.
type Issue struct {
	forge.Issue
	Deleted bool
}

// AttemptID names one attempt of one wave.
type AttemptID struct{ Issue, Number int }

// Log is what a worker has said of an attempt.
type Log struct {
	workerlog.Report
	// Whole says that it was read from the issue itself, and after the runs. Nothing ends an attempt on less.
	Whole bool
}

// WorkID names a search for a wave's own commits. Done says that its work has been called done.
type WorkID struct {
	Issue int
	Done  bool
}

// Verdict is the scope guard's on the pull request or the branch that would land.
type Verdict struct {
	guard.Verdict
	// Remembered says that it was taken from the status comment, which is not enough to merge on.
	Remembered bool
}

// Review is a writer's review. Lines is set on those that Unheeded lists.
type Review struct {
	forge.Review
	Lines []contract.LineComment
}

// CheckID names one check of one commit.
type CheckID struct{ SHA, Context string }

// CI is what the repository's workflows and the bot's token say of the checks to expect.
type CI struct {
	// Declared says that a workflow runs on every head of the wave's branch.
	Declared bool
	// Own names the checks of the bot's own workflow and of its routes', which say nothing of the work.
	Own []string
	// ByJob says that the bot has a job's token, whose writes start no workflow.
	ByJob bool
}

// Draft is an issue's text as a contract, or why it cannot be one.
type Draft struct {
	Issue    forge.Issue
	Contract *contract.Contract
	Refusal  error
	// Plain says that it has no scope, and Outsider that its author has no write access.
	Plain, Outsider bool
	// Unplannable is why no planner could make a contract of it, or nil.
	Unplannable error
}

// CheckedPlan is a planner's plan as admission has resolved it, or its problems.
type CheckedPlan struct {
	Items    []contract.PlanItem
	Problems []string
}

// Proposal is a wave's proposal as an order finds it.
type Proposal struct {
	// Shown says that it was the last to be posted before the order was given.
	Shown bool
	// Draft has the terms of its one wave or, for several, those of their parent.
	Draft
}
