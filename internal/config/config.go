// Package config reads .landfall.yml. Each field's doc tag feeds the JSON Schema.
package config

import (
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// Paths lists the names that the file may have; the first that exists is read.
func Paths() []string { return []string{".landfall.yml", ".landfall.yaml"} }

// Config is the whole file. Every key is optional.
type Config struct {
	Converge Converge         `yaml:"converge" doc:"Closing and commenting on issues when commits land."`
	Tags     Tags             `yaml:"tags" doc:"Release tags."`
	Domains  string           `yaml:"domains" doc:"Path of the domain registry."`
	Proofs   map[string]Proof `yaml:"proofs" doc:"Commands that a contract can name as proof:NAME."`
	Waves    Waves            `yaml:"waves" doc:"Admitting, dispatching and landing work."`
	Failures Failures         `yaml:"failures" doc:"Failure issues."`
}

// Converge configures closing and the mention sweep.
type Converge struct {
	Branches        []string `yaml:"branches" doc:"Watched branches, as names or globs. Default: the default branch."`
	Mentions        bool     `yaml:"mentions" doc:"Comment on open issues that a landed commit mentions."`
	ReopenOnRevert  bool     `yaml:"reopen_on_revert" doc:"Reopen an issue when a revert of its fix lands."`
	UndoWrongCloses bool     `yaml:"undo_wrong_closes" doc:"Reopen an issue that the forge closed on a negated keyword or an overruled commit."`
}

// Watches reports whether commits on a branch count as landed. The ledger branch never does.
func (c Converge) Watches(branch, defaultBranch string) bool {
	if len(c.Branches) == 0 {
		return branch == defaultBranch
	}
	for _, pattern := range c.Branches {
		if ok, _ := doublestar.Match(pattern, branch); (ok || pattern == branch) && branch != LedgerBranch {
			return true
		}
	}
	return false
}

// LedgerBranch is the orphan branch that holds contracts and reports.
const LedgerBranch = "landfall/ledger"

// Tags configures release tags.
type Tags struct {
	Auto       bool                 `yaml:"auto" doc:"Tag a version bump when it lands on a watched branch."`
	Namespaces map[string]Namespace `yaml:"namespaces" doc:"The things that this repository releases, by name."`
}

// Namespace is one released thing.
type Namespace struct {
	// Prefix is nil when unset; an empty one means bare versions.
	Prefix         *string  `yaml:"prefix" doc:"What stands before the version in a tag, exactly."`
	VersionFile    string   `yaml:"version_file" doc:"The file that holds the version."`
	VersionPattern string   `yaml:"version_pattern" doc:"A regular expression whose first group is the version in version_file."`
	Paths          []string `yaml:"paths" doc:"The files that belong to this namespace. Default: all."`
	Surfaces       []string `yaml:"surfaces" doc:"Files that repeat the version."`
	Since          string   `yaml:"since" doc:"Where the audit starts; older history is skipped."`
}

// Proof is a command that proves a wave.
type Proof struct {
	Run     string `yaml:"run" doc:"The shell command."`
	Retries int    `yaml:"retries" doc:"How often to run it again after a failure. A pass on a retry is flaky."`
}

// Waves configures admission, dispatch and landing.
type Waves struct {
	Land          string              `yaml:"land" enum:"review,auto" doc:"Whether a person merges a wave's pull request, or the bot does once it is proved."`
	Protected     []string            `yaml:"protected" doc:"Paths that a wave may touch only if its scope names them literally."`
	Shared        []string            `yaml:"shared" doc:"Paths that are in every scope and never locked."`
	Solo          []string            `yaml:"solo" doc:"Paths whose wave runs alone."`
	BaselineProof bool                `yaml:"baseline_proof" doc:"Run the proofs on the base commit before the first attempt."`
	Attempts      int                 `yaml:"attempts" doc:"Attempts before a wave is blocked."`
	IdleTimeout   time.Duration       `yaml:"idle_timeout" doc:"How long an attempt may show no sign of life."`
	MaxDuration   time.Duration       `yaml:"max_duration" doc:"How long an attempt may take in all."`
	Routes        []Route             `yaml:"routes" doc:"Where waves are built."`
	Difficulty    map[string][]string `yaml:"difficulty" doc:"For each difficulty, the routes to try, in order."`
}

// The values of Waves.Land.
const (
	LandReview = "review"
	LandAuto   = "auto"
)

// Route is one kind of worker: a workflow or a person.
type Route struct {
	Name     string            `yaml:"name" doc:"The route's name."`
	Workflow string            `yaml:"workflow" doc:"The workflow file to dispatch."`
	Inputs   map[string]string `yaml:"inputs" doc:"Further inputs of the workflow."`
	Assignee string            `yaml:"assignee" doc:"The user to assign, instead of a workflow."`
	Tier     int               `yaml:"tier" doc:"Lower tiers fill first."`
	Pool     string            `yaml:"pool" doc:"Routes of one pool share a usage limit. Default: the route's name."`
	Lanes    int               `yaml:"lanes" doc:"The most waves that build on this route at once."`
	Learn    bool              `yaml:"learn" doc:"Start with one lane and follow measured throughput, up to lanes."`
	CapFloor float64           `yaml:"cap_floor" doc:"The least gain, in units a second, that earns another lane."`
}

func (r *Route) setDefaults() { r.Tier, r.Lanes, r.CapFloor = 1, 1, 5 }

// Failures configures failure issues.
type Failures struct {
	Watch bool `yaml:"watch" doc:"File an issue for a failed workflow or a red baseline on a watched branch."`
}

// Default is what holds with no file.
func Default() Config {
	return Config{
		Converge: Converge{Mentions: true, ReopenOnRevert: true, UndoWrongCloses: true},
		Waves:    Waves{Land: LandReview, BaselineProof: true, Attempts: 3, IdleTimeout: 2 * time.Hour, MaxDuration: 24 * time.Hour},
	}
}
