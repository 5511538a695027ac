package release

import (
	"context"

	"landfall/tags/internal/namespace"
)

// Kind sorts the findings.
type Kind string

// The kinds of finding.
const (
	Missing        Kind = "missing"         // a version has no tag
	Mismatch       Kind = "mismatch"        // the version file under a tag says something else
	WrongNamespace Kind = "wrong-namespace" // a tag names another namespace's version
	Malformed      Kind = "malformed"       // a tag is not spelled as its namespace asks
	Unreachable    Kind = "unreachable"     // the branch does not reach a tag
	Unreadable     Kind = "unreadable"      // the version file gives no version at the head
)

// Finding is one thing that is wrong.
type Finding struct {
	Kind      Kind   `json:"kind"`
	Namespace string `json:"namespace"`
	// Tag is the tag that is wrong or missing.
	Tag     string `json:"tag"`
	Version string `json:"version"`
	// SHA is the tag's commit, or for a missing tag the bump commit.
	SHA string `json:"sha"`
	// Message is one sentence of plain text.
	Message string `json:"message"`
}

// Report is the outcome of an audit.
type Report struct {
	// Findings is never nil.
	Findings []Finding `json:"findings"`
	// Namespaces says what was looked at.
	Namespaces []Audited `json:"namespaces"`
}

// Audited is one namespace of a Report.
type Audited struct {
	Name string `json:"name"`
	// VersionFile is empty if there is none, so that only the tags' names and reach were checked.
	VersionFile string `json:"version_file"`
	// Follows is false if the version file does not follow the tags, so that no tag was judged by it.
	Follows  bool   `json:"follows_tags"`
	Versions int    `json:"versions"`
	Latest   string `json:"latest"`
}

// Audit compares the tags of one namespace, or with "" of all, with the version history.
func (r *Repository) Audit(ctx context.Context, ns string) (Report, error) {
	s, err := r.survey(ctx, ns)
	if err != nil {
		return Report{}, err
	}
	r.warnLearned(s)
	report := Report{Findings: []Finding{}}
	for _, f := range s.faults() {
		if !f.settled {
			report.Findings = append(report.Findings, f.Finding)
		}
	}
	for _, name := range s.chosen {
		l := s.line(name)
		report.Namespaces = append(report.Namespaces, Audited{
			Name: name, VersionFile: l.file.Path, Follows: l.follows, Versions: len(l.bumps),
			Latest: namespace.Latest(s.names, name, false).Tag,
		})
	}
	return report, nil
}
