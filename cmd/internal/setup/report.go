// Package setup is the work of `landfall init` and `landfall doctor`.
package setup

import (
	"fmt"
	"slices"
	"strings"

	"landfall/internal/forge"
)

// Level is how much a finding matters. Only a Problem makes a command fail.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Note    Level = "note"
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is the result of one check.
type Finding struct {
	// Repo is set where several repositories are looked at.
	Repo    string `json:"repo,omitempty"`
	Level   Level  `json:"level"`
	Check   string `json:"check"`
	Message string `json:"message"`
	Mend    string `json:"mend,omitempty"`
	// unlessExtended marks one that does not hold for a config which is there for others to extend.
	unlessExtended bool
}

// Report gathers findings.
type Report struct {
	Findings []Finding `json:"findings"`
	// extends is the repository that the config extends, or zero.
	extends forge.RepoName
}

// NewReport returns one whose JSON has no null.
func NewReport() *Report { return &Report{Findings: []Finding{}} }

func (r *Report) add(level Level, check, message, mend string) {
	r.Findings = append(r.Findings, Finding{Level: level, Check: check, Message: message, Mend: mend})
}

// addUnlessExtended is for what a config lacks that those who extend it may have.
func (r *Report) addUnlessExtended(level Level, check, message, mend string) {
	r.Findings = append(r.Findings, Finding{Level: level, Check: check, Message: message, Mend: mend, unlessExtended: true})
}

// asExtended is for the report of a repository that others extend.
func (r *Report) asExtended() {
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.unlessExtended })
}

// Note adds advice that follows from no check.
func (r *Report) Note(check, message, mend string) { r.add(Note, check, message, mend) }

// fail records an error, whose text holds its own mend.
func (r *Report) fail(check string, err error) {
	if err != nil {
		r.add(Problem, check, err.Error(), "")
	}
}

// Failed reports whether there is a Problem.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Level == Problem })
}

func (r *Report) String() string {
	const indent = "\n         "
	var b strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&b, "%-8s %s: %s", f.Level, f.Check, strings.ReplaceAll(f.Message, "\n", indent))
		if f.Mend != "" {
			b.WriteString(indent + "mend: " + f.Mend)
		}
		b.WriteString("\n")
	}
	return b.String()
}
