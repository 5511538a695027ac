package release

import (
	"context"
	"slices"

	"landfall/tags/internal/namespace"
	"landfall/tags/internal/store"
	"landfall/tags/internal/version"
)

// survey is all that an audit reads. Judging it needs no further read.
type survey struct {
	tagList
	versions versions
	head     string
	// chosen names the namespaces to report on; lines has those and the rest, to tell whose a stray tag is.
	chosen []string
	lines  []*line
	// reached holds the tagged commits that have landed.
	reached map[string]bool
	// elsewhere holds the tags that are taken for releases of other branches.
	elsewhere []string
	// messages holds those of the twins of malformed tags.
	messages map[string]string
}

// line is one namespace's version history.
type line struct {
	start
	fileTrust
	name, prefix string
	style        version.Style
	file         version.File
	// configured is set for a file that the config names.
	configured bool
	// bumps is empty if the file does not follow the tags.
	bumps []bump
	// bumped maps each version's Key to its bump commit.
	bumped map[string]string
	// skipped holds the tagged commits that lie before the start.
	skipped map[string]bool
	// exact is set if the config names the prefix.
	exact bool
	// covered holds, by Key, the versions that need no tag here, since the repository tags them under another name.
	covered map[string]bool
	// aliases lists those names, where the line's own tags do not go on from them.
	aliases []string
}

// tag is the name that the line would give a version.
func (l *line) tag(v version.Version) string { return l.prefix + l.style.Spell(v) }

// missing is the name for a version with no tag. An old one gets the prefix of its time.
func (s *survey) missing(l *line, v version.Version) string {
	above, _ := slices.BinarySearchFunc(s.names, v, func(n namespace.Name, v version.Version) int { return n.Version.Compare(v) })
	for _, n := range s.names[above:] {
		if n.Namespace == l.name && !n.Malformed && !l.exact {
			return n.Prefix + l.style.Spell(v)
		}
	}
	return l.tag(v)
}

func (s *survey) line(ns string) *line {
	if i := slices.IndexFunc(s.lines, func(l *line) bool { return l.name == ns }); i >= 0 {
		return s.lines[i]
	}
	return nil
}

// survey makes a fixed number of reads for each namespace.
func (r *Repository) survey(ctx context.Context, ns string) (*survey, error) {
	s := &survey{versions: r.versions}
	var err error
	if s.tagList, err = r.tags(ctx); err != nil {
		return nil, err
	}
	if s.chosen, err = r.chooseSome(ns, s.names); err != nil {
		return nil, err
	}
	if s.head, err = r.head(ctx); err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(s.chosen, r.all(s.names)) {
		if s.line(name) == nil {
			l, err := r.readLine(ctx, name, s)
			if err != nil {
				return nil, err
			}
			s.lines = append(s.lines, l)
		}
	}
	for _, l := range s.lines {
		if err := r.readTagged(ctx, l, s); err != nil {
			return nil, err
		}
	}
	if err := r.readTwins(ctx, s); err != nil {
		return nil, err
	}
	s.learnSpelling()
	for _, l := range s.lines {
		s.learnTrust(l)
	}
	if len(r.spaces.Configured()) == 0 {
		s.learnAliases(s.line(r.primary()), r.product != "")
	}
	if err := r.readReach(ctx, s); err != nil {
		return nil, err
	}
	s.learnBranches()
	return s, nil
}

// readTwins reads the messages in which a repair may have named a malformed tag.
func (r *Repository) readTwins(ctx context.Context, s *survey) (err error) {
	var twins []store.Tag
	for _, n := range slices.Concat(s.names, s.floating) {
		for _, twin := range s.wellFormed[slotOf(n)] {
			if (n.Malformed || n.Version.IsRespelled()) && twin.Tag != n.Tag {
				twins = append(twins, s.refs[twin.Tag])
			}
		}
	}
	s.messages, err = r.store.Messages(ctx, twins)
	return err
}

func (r *Repository) readLine(ctx context.Context, ns string, s *survey) (*line, error) {
	l := &line{name: ns, prefix: r.spaces.Prefix(ns, s.names), style: namespace.Style(s.names, ns), bumped: map[string]string{}}
	cfg, _ := r.spaces.Config(ns)
	l.configured, l.exact = cfg.VersionFile != "", cfg.Prefix != nil
	var err error
	if l.file, err = r.versionFile(ctx, ns, s.head); err != nil {
		return nil, err
	}
	if l.start, err = r.since(ctx, ns, l.file, s.head); err != nil {
		return nil, err
	}
	l.bumps, err = r.bumps(ctx, l.file, store.Span{Head: s.head, Not: l.floor})
	for _, b := range l.bumps {
		l.bumped[b.version.Key()] = b.commit
	}
	return l, err
}

// readTagged reads a line's file under its own tags, and under others' that name one of its versions.
func (r *Repository) readTagged(ctx context.Context, l *line, s *survey) (err error) {
	if l.floor != "" {
		var own []string
		for _, n := range s.names {
			if n.Namespace == l.name {
				own = append(own, s.commit(n))
			}
		}
		if l.skipped, err = r.store.Reached(ctx, []string{l.floor}, own); err != nil {
			return err
		}
	}
	commits := []string{s.head}
	for _, n := range s.names {
		if n.Namespace == l.name && !l.skips(n, s.commit(n)) || l.bumped[n.Version.Key()] != "" {
			commits = append(commits, s.commit(n))
		}
	}
	return r.load(ctx, l.file, commits...)
}

func (l *line) skips(n namespace.Name, commit string) bool {
	return l.skipped[commit] || l.floor == "" && n.Version.Compare(l.least) < 0
}

// readReach asks only about the tags that are not on their bump, which the head reaches for sure.
func (r *Repository) readReach(ctx context.Context, s *survey) (err error) {
	var sure, unsure []string
	for _, n := range s.names {
		switch l, commit := s.line(n.Namespace), s.commit(n); {
		case l == nil, l.skips(n, commit):
		case l.bumped[n.Version.Key()] == commit, commit == s.head:
			sure = append(sure, commit)
		default:
			unsure = append(unsure, commit)
		}
	}
	if s.reached, err = r.landed(ctx, s.head, unsure); err != nil {
		return err
	}
	for _, commit := range sure {
		s.reached[commit] = true
	}
	return nil
}
