package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/version"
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
	Versions    int    `json:"versions"`
	Latest      string `json:"latest"`
}

// fault is a finding with what would mend it.
type fault struct {
	Finding
	// create is a tag that can be made with no force, and remark goes in its message.
	create Plan
	remark string
	// force moves or deletes the tag. It has no Action where that would destroy a true release.
	force Plan
	// settled faults are malformed tags whose twin a repair has made. They are no longer reported.
	settled bool
}

// Audit compares the tags of one namespace, or with "" of all, with the version history.
func (r *Repository) Audit(ctx context.Context, ns string) (Report, error) {
	s, err := r.survey(ctx, ns)
	if err != nil {
		return Report{}, err
	}
	report := Report{Findings: []Finding{}}
	for _, f := range s.faults() {
		if !f.settled {
			report.Findings = append(report.Findings, f.Finding)
		}
	}
	for _, name := range s.chosen {
		l := s.line(name)
		report.Namespaces = append(report.Namespaces, Audited{
			Name: name, VersionFile: l.file.Path, Versions: len(l.bumps), Latest: namespace.Latest(s.names, name, false).Tag,
		})
	}
	return report, nil
}

// faults lists those of the tags, by version, and then the versions that have no tag.
func (s *survey) faults() []fault {
	var faults []fault
	twinned := map[slot]bool{}
	for _, n := range s.names {
		if f, ok := s.judge(n); ok {
			faults = append(faults, f)
			twinned[slotOf(n)] = twinned[slotOf(n)] || n.Malformed && f.create.Tag != ""
		}
	}
	for _, name := range s.chosen {
		l := s.line(name)
		if l.file.Path != "" && s.versions.at(l.file, s.head).IsZero() {
			faults = append(faults, fault{Finding: Finding{Kind: Unreadable, Namespace: name, SHA: s.head, Message: fmt.Sprintf(
				"%s is missing, malformed or without a version at the head: mend it, or check version_file and version_pattern of the namespace %s", l.file.Path, name)}})
		}
		for _, b := range l.bumps {
			at := slot{name, b.version.Key()}
			if len(s.wellFormed[at]) > 0 || twinned[at] || b.version.IsDevelopment() || l.floor == "" && b.version.Compare(l.least) < 0 {
				continue
			}
			f := fault{Finding: Finding{Kind: Missing, Namespace: name, Tag: l.prefix + b.version.Text, Version: b.version.Text, SHA: b.commit}}
			f.Message = fmt.Sprintf("%s is missing: %s set %s to %s", f.Tag, forge.Short(b.commit), l.file.Path, f.Version)
			f.create = Plan{Action: Create, Tag: f.Tag, Version: f.Version, SHA: b.commit, Reason: fmt.Sprintf("that commit set %s to %s", l.file.Path, f.Version)}
			faults = append(faults, f)
		}
	}
	return faults
}

func (s *survey) judge(n namespace.Name) (fault, bool) {
	l, commit := s.line(n.Namespace), s.commit(n)
	f := fault{Finding: Finding{Namespace: n.Namespace, Tag: n.Tag, Version: n.Version.Text, SHA: commit}}
	f.force = Plan{Action: Delete, Tag: n.Tag, Version: f.Version, SHA: commit}
	if l == nil { // a namespace that the config does not know
		owner := s.owner(n, false)
		return f.strayFrom(owner), owner != nil && slices.Contains(s.chosen, owner.name)
	}
	if !slices.Contains(s.chosen, l.name) || l.skips(n, commit) || !s.reached[commit] && n.Version.Compare(l.least) < 0 {
		return f, false
	}
	says, bumped := s.versions.at(l.file, commit), l.bumped[n.Version.Key()]
	right := agrees(says, n.Version, l.bumps)
	if n.Malformed {
		return s.malformed(f, n, l, right && (s.reached[commit] || bumped == "")), true
	}
	if bumped != "" {
		f.force.Action, f.force.SHA = Move, bumped
	}
	var owner *line
	if l.file.Path != "" && !says.Same(n.Version) && (!says.IsZero() || bumped == "") {
		owner = s.owner(n, !says.IsZero() && bumped == "")
	}
	switch {
	case owner != nil:
		f = f.strayFrom(owner)
	case !right:
		f.Kind, f.Message = Mismatch, fmt.Sprintf("%s is on %s, where %s says %s", n.Tag, forge.Short(commit), l.file.Path, cmp.Or(says.Text, "no version"))
	case !s.reached[commit]:
		f.Kind, f.Message = Unreachable, fmt.Sprintf("%s is on %s, which the branch cannot reach", n.Tag, forge.Short(commit))
		if bumped == "" {
			f.force = Plan{}
		}
	case s.refs[n.Tag].Unpublished:
		f.Kind, f.Message = Missing, n.Tag+" is in this checkout, but not on the remote"
		f.create = Plan{Action: Create, Tag: n.Tag, Version: f.Version, SHA: commit, Reason: "it was in this checkout, but not on the remote"}
		f.force = Plan{}
		return f, true
	default:
		return f, false
	}
	if bumped != "" {
		f.Message += "; " + f.Version + " was set by " + forge.Short(bumped)
	}
	return f, true
}

// agrees reports whether a version's tag may stand where the file says something. Where it says nothing,
// the tag may be older than the file, unless the file came to that version from another.
func agrees(says, tagged version.Version, bumps []bump) bool {
	if !says.IsZero() {
		return says.Same(tagged)
	}
	return !slices.ContainsFunc(bumps, func(b bump) bool { return b.raised && b.version.Compare(tagged) == 0 })
}

// owner finds the other namespace whose version a tag names. One that has its own tag for that
// version is taken only if the tag is certainly not right where it is.
func (s *survey) owner(n namespace.Name, certainlyWrong bool) *line {
	for _, l := range s.lines {
		untagged := len(s.wellFormed[slot{l.name, n.Version.Key()}]) == 0
		if l.name != n.Namespace && s.versions.at(l.file, s.commit(n)).Same(n.Version) && (untagged || certainlyWrong) {
			return l
		}
	}
	return nil
}

func (f fault) strayFrom(owner *line) fault {
	if owner != nil {
		f.Kind = WrongNamespace
		f.Message = fmt.Sprintf("%s is in the wrong namespace: on %s, %s is the version in %s, whose tag is %s",
			f.Tag, forge.Short(f.SHA), f.Version, owner.file.Path, owner.prefix+f.Version)
	}
	return f
}

const twinRemark = "\n\nThe well-formed twin of "

// malformed plans the twin: on the same commit if the tag is well placed, else on the bump.
func (s *survey) malformed(f fault, n namespace.Name, l *line, wellPlaced bool) fault {
	proper := l.prefix + n.Version.Text
	f.Kind, f.Message = Malformed, fmt.Sprintf("%s is malformed: the namespace %s writes it %s", n.Tag, l.name, proper)
	if twins := s.wellFormed[slotOf(n)]; len(twins) > 0 {
		f.Message += ", which exists"
		_, named, _ := strings.Cut(s.messages[twins[0].Tag], twinRemark)
		f.settled = slices.Contains(strings.Fields(named), n.Tag)
		return f
	}
	commit := l.bumped[n.Version.Key()]
	if wellPlaced {
		commit = f.SHA
	}
	if commit == "" {
		f.Message += fmt.Sprintf(", and %s never had that version", cmp.Or(l.file.Path, "the branch"))
		return f
	}
	f.create = Plan{Action: Create, Tag: proper, Version: f.Version, SHA: commit, Reason: "it is the well-formed twin of " + n.Tag}
	f.remark = strings.TrimRight(twinRemark, " ")
	for _, other := range s.names {
		if other.Malformed && other.Namespace == n.Namespace && other.Version.Same(n.Version) {
			f.remark += " " + other.Tag
		}
	}
	return f
}
