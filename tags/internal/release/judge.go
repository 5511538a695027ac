package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/version"
)

// fault is a finding and the plans that would mend it.
type fault struct {
	Finding
	version version.Version
	// create is a tag that can be made with no force, and footer ends its message.
	create Plan
	footer string
	// force moves or deletes the tag. It has no Action where that would destroy a true release.
	force Plan
	// settled faults are malformed tags whose twin a repair has made. They are no longer reported.
	settled bool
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
			message := unreadable(name, l.file, s.versions[fileKeyOf(l.file, s.head)].fault)
			faults = append(faults, fault{Finding: Finding{Kind: Unreadable, Namespace: name, SHA: s.head, Message: message}})
		}
		for _, b := range l.bumps {
			at := slot{name, b.version.Key()}
			if len(s.wellFormed[at]) > 0 || twinned[at] || l.covered[at.version] || b.version.IsDevelopment() ||
				l.floor == "" && b.version.Compare(l.least) < 0 {
				continue
			}
			v := l.style.Tagged(b.version)
			f := fault{Finding: Finding{
				Kind: Missing, Namespace: name, Tag: s.missing(l, v), Version: l.style.Spell(v), SHA: b.commit,
			}}
			f.Message = fmt.Sprintf("%s is missing: %s set %s to %s", f.Tag, forge.Short(b.commit), l.file.Path, f.Version)
			f.create = Plan{
				Action: Create, Tag: f.Tag, Version: f.Version, SHA: b.commit,
				Reason: fmt.Sprintf("that commit set %s to %s", l.file.Path, f.Version),
			}
			faults = append(faults, f)
		}
	}
	return faults
}

func (s *survey) judge(n namespace.Name) (fault, bool) {
	l, commit := s.line(n.Namespace), s.commit(n)
	f := fault{Finding: Finding{Namespace: n.Namespace, Tag: n.Tag, Version: n.Version.Written, SHA: commit}, version: n.Version}
	if n.Malformed {
		f.Version = n.Version.Text
	}
	f.force = Plan{Action: Delete, Tag: n.Tag, Version: f.Version, SHA: commit}
	if l == nil { // a namespace that the config does not know
		owner := s.owner(n, false)
		return f.strayFrom(owner), owner != nil && slices.Contains(s.chosen, owner.name)
	}
	if !slices.Contains(s.chosen, l.name) || l.skips(n, commit) || !s.reached[commit] && n.Version.Compare(l.least) < 0 {
		return f, false
	}
	says, bumped := s.versions.at(l.file, commit), l.bumped[n.Version.Key()]
	right := !l.follows || l.excused[n.Tag] || agrees(says, n.Version, l.bumps)
	if n.Malformed {
		return s.malformed(f, n, l, right && (s.reached[commit] || bumped == "")), true
	}
	if bumped != "" {
		f.force.Action, f.force.SHA = Move, bumped
	}
	var owner *line
	if l.follows && !l.excused[n.Tag] && !says.Same(n.Version) && (!says.IsZero() || bumped == "") {
		owner = s.owner(n, !says.IsZero() && bumped == "")
	}
	switch {
	case owner != nil:
		f = f.strayFrom(owner)
	case !right:
		f.Kind = Mismatch
		f.Message = fmt.Sprintf("%s is on %s, where %s says %s", n.Tag, forge.Short(commit), l.file.Path, cmp.Or(says.Text, "no version"))
	case !s.reached[commit] && !slices.Contains(s.elsewhere, n.Tag):
		f.Kind = Unreachable
		f.Message = fmt.Sprintf("%s is on %s, which the branch cannot reach", n.Tag, forge.Short(commit))
		if bumped == "" {
			f.force = Plan{}
		}
	case s.refs[n.Tag].Unpublished:
		f.Kind, f.Message = Missing, n.Tag+" is in this checkout, but not on the remote"
		f.create = Plan{
			Action: Create, Tag: n.Tag, Version: f.Version, SHA: commit,
			Reason: "it was in this checkout, but not on the remote",
		}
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

// agrees reports whether a tag matches what the version file says at its commit. If the file has no version
// there, the tag may be older than the file, unless a later commit raised the file to that version.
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
		if l.name != n.Namespace && l.follows && s.versions.at(l.file, s.commit(n)).Same(n.Version) && (untagged || certainlyWrong) {
			return l
		}
	}
	return nil
}

func (f fault) strayFrom(owner *line) fault {
	if owner != nil {
		f.Kind = WrongNamespace
		f.Message = fmt.Sprintf("%s is in the wrong namespace: on %s, %s is the version in %s, whose tag is %s",
			f.Tag, forge.Short(f.SHA), f.Version, owner.file.Path, owner.tag(f.version))
	}
	return f
}

const twinFooter = "\n\nThe well-formed twin of "

// twinned reports whether a repair has made a tag's twin.
func (s *survey) twinned(n namespace.Name) bool {
	return slices.ContainsFunc(s.wellFormed[slotOf(n)], func(twin namespace.Name) bool {
		_, named, _ := strings.Cut(s.messages[twin.Tag], twinFooter)
		return slices.Contains(strings.Fields(named), n.Tag)
	})
}

// malformed plans the twin: on the same commit if the tag is well placed, else on the bump.
func (s *survey) malformed(f fault, n namespace.Name, l *line, wellPlaced bool) fault {
	proper := l.tag(n.Version)
	f.Kind = Malformed
	f.Message = fmt.Sprintf("%s is malformed: the namespace %s writes it %s", n.Tag, l.name, proper)
	if twins := s.wellFormed[slotOf(n)]; len(twins) > 0 {
		f.Message += ", which exists"
		f.settled = s.twinned(n)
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
	f.footer = strings.TrimRight(twinFooter, " ")
	for _, other := range s.names {
		if other.Malformed && other.Namespace == n.Namespace && other.Version.Same(n.Version) {
			f.footer += " " + other.Tag
		}
	}
	return f
}
