// Package config reads .landfall.yml. Each field's doc tag feeds the JSON Schema.
package config

import (
	"github.com/bmatcuk/doublestar/v4"
)

// Paths lists the names that the file may have; the first that exists is read.
func Paths() []string { return []string{".landfall.yml", ".landfall.yaml"} }

// Config is the whole file. Every key is optional.
type Config struct {
	Extends     string           `yaml:"extends" doc:"A repository, as owner/name, whose .landfall.yml holds wherever this one is silent."`
	Maintainers []string         `yaml:"maintainers" doc:"Logins that count as writers, where the forge cannot tell."`
	Converge    Converge         `yaml:"converge" doc:"Closing and commenting on issues when commits land."`
	Tags        Tags             `yaml:"tags" doc:"Release tags."`
	Domains     string           `yaml:"domains" doc:"Path of the domain registry."`
	Proofs      map[string]Proof `yaml:"proofs" doc:"Commands that a contract can name as proof:NAME."`
	Waves       Waves            `yaml:"waves" doc:"Admitting, dispatching and landing work."`
	Failures    Failures         `yaml:"failures" doc:"Failure issues."`
}

// Converge configures closing and the mention sweep.
type Converge struct {
	Branches        []string `yaml:"branches" items:"words" doc:"Watched branches, as names or globs. Default: the default branch."`
	Mentions        bool     `yaml:"mentions" doc:"Comment on open issues that a landed commit mentions."`
	ReopenOnRevert  bool     `yaml:"reopen_on_revert" doc:"Reopen an issue when a revert of its fix lands."`
	UndoWrongCloses bool     `yaml:"undo_wrong_closes" doc:"Reopen an issue that the forge closed on a negated keyword or an overruled commit."`
	Keywords        Keywords `yaml:"keywords" doc:"Further keywords, beside the built-in ones."`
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

// Proof is a command that proves a wave.
type Proof struct {
	Run     string `yaml:"run" doc:"The shell command."`
	Retries int    `yaml:"retries" doc:"How often to run it again after a failure. A pass on a retry is flaky."`
}

// Failures configures failure issues.
type Failures struct {
	Watch bool `yaml:"watch" doc:"File an issue for a failed workflow or a red baseline on a watched branch."`
}

// Default is what holds with no file.
func Default() Config {
	return Config{
		Converge: Converge{Mentions: true, ReopenOnRevert: true, UndoWrongCloses: true},
		Waves:    defaultWaves(),
	}
}
