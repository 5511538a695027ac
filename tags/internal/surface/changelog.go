package surface

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"landfall/internal/lazy"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/version"
)

// Section is one release's part of a changelog.
type Section struct {
	Name namespace.Name
	// Previous is the release before, or zero.
	Previous version.Version
	// Own is set if a bare version in the file is this namespace's. Otherwise a heading has the whole tag.
	Own  bool
	Date string
	// Notes is Markdown with headings of the third level.
	Notes string
}

var (
	hashes    = lazy.Compile(`^(#{1,6})[ \t]+(.*)`)
	underline = lazy.Compile(`^(={3,}|-{3,}|~{4,})\s*$`)
	// titled is a heading that starts with a version. Its groups are the word before it, its prefix and its number.
	titled = lazy.Compile(`^((?:\pL[\w.-]* )?\[?)(\S*?)(\d+[._-]\d+(?:[-+._]?[0-9A-Za-z]+)*)`)
	// anchor belongs to the heading below it.
	anchor = lazy.Compile(`^<a (?:name|id)=[^>]*>\s*</a>\s*$`)
	// definition is a link's address, such as changelogs keep at their end.
	definition = lazy.Compile(`^\[[^\]]+\]:\s`)
)

// heading is that of a release.
type heading struct {
	start, level         int
	rule                 string
	lead, prefix, number string
}

func (h heading) version() version.Version {
	v, _ := version.Mend(h.number)
	return v
}

// isPlain is false where another word than "Version" stands first: that may be the project's name, or "Python".
func (h heading) isPlain() bool {
	return slices.Contains([]string{"", "version", "release"}, strings.ToLower(strings.TrimRight(h.lead, " [")))
}

// AddSection puts a section before the newest release's, in the manner of that one's heading, and changes no other byte.
// A changelog that has the release already stays as it is, since a person may have edited it.
func AddSection(data []byte, s Section) ([]byte, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("# Changelog\n")
	}
	once, err := s.addTo(data)
	if err != nil {
		return nil, err
	}
	twice, err := s.addTo(once)
	if err == nil && !bytes.Equal(twice, once) {
		return nil, errors.New("the new section would not show: close the comment or the code fence that is left open")
	}
	return once, err
}

func (s Section) addTo(data []byte) ([]byte, error) {
	return Edit(data, func(text []byte) []byte {
		headings, end := releaseHeadings(text)
		like := s.place(headings, end)
		if slices.ContainsFunc(headings, func(h heading) bool { return s.heads(h) && (h.isPlain() || h.lead == like.lead) }) {
			return text
		}
		before, added := bytes.ReplaceAll(text[:like.start], []byte("\r\n"), []byte("\n")), s.like(like)
		switch {
		case len(bytes.TrimPrefix(before, []byte("\ufeff"))) == 0, bytes.HasSuffix(before, []byte("\n\n")):
		case bytes.HasSuffix(before, []byte("\n")):
			added = "\n" + added
		default:
			added = "\n\n" + added
		}
		if like.start < len(text) {
			added += "\n"
		}
		if bytes.Contains(text, []byte("\r\n")) {
			added = strings.ReplaceAll(added, "\n", "\r\n")
		}
		return slices.Concat(text[:like.start], []byte(added), text[like.start:])
	})
}

func (s Section) owns(h heading) bool {
	return h.prefix == s.Name.Prefix || s.Own && len(h.prefix) <= 1
}

func (s Section) heads(h heading) bool { return s.owns(h) && h.version().Same(s.Name.Version) }

// place returns the heading to follow, with its start at where the section goes. The previous release's
// heading tells the releases from other headings with a number, and which way they run.
func (s Section) place(headings []heading, end int) heading {
	at := slices.IndexFunc(headings, func(h heading) bool { return s.owns(h) && h.version().Same(s.Previous) })
	if at < 0 {
		if first := slices.IndexFunc(headings, heading.isPlain); first >= 0 {
			return headings[first]
		}
		return heading{start: end, level: 2}
	}
	previous := headings[at]
	for _, h := range headings[:at] {
		switch v := h.version(); {
		case !h.isPlain() && h.lead != previous.lead:
		case !s.owns(h), v.Compare(s.Previous) > 0 && v.Compare(s.Name.Version) < 0 && (v.IsPrerelease() || h.level <= previous.level):
			previous.start = h.start // another namespace's release, or a later one of this
			return previous
		case v.Compare(s.Previous) < 0 && h.level == previous.level && at == len(headings)-1:
			previous.start = end // the oldest comes first
		}
	}
	return previous
}

func (s Section) like(h heading) string {
	title := s.Name.Tag
	if s.Own && len(h.prefix) <= 1 {
		title = h.prefix + s.Name.Version.Written
	}
	if strings.HasSuffix(h.lead, "[") {
		title += "]"
	}
	title = h.lead + title + " - " + s.Date
	if h.rule == "" {
		title = strings.Repeat("#", h.level) + " " + title
	} else {
		title += "\n" + strings.Repeat(h.rule, len(title))
	}
	return title + "\n" + strings.ReplaceAll("\n"+s.Notes, "\n### ", "\n"+strings.Repeat("#", max(3, min(h.level+1, 6)))+" ")
}

// releaseHeadings also returns where the text ends, less the links that are defined there.
func releaseHeadings(text []byte) (headings []heading, end int) {
	end = len(text)
	previous, previousStart, commented := "", 0, false
	for start, raw := range linesOutsideFences(text, true) {
		line := strings.TrimRight(string(raw), "\r\n")
		h, title := heading{start: start}, ""
		switch m := hashes().FindStringSubmatch(line); {
		case commented:
		case m != nil:
			h.level, title = len(m[1]), m[2]
			if anchor().MatchString(previous) {
				h.start = previousStart
			}
		case underline().MatchString(line):
			h, title = heading{start: previousStart, level: 2, rule: line[:1]}, previous
		}
		if m := titled().FindStringSubmatch(title); m != nil {
			h.lead, h.prefix, h.number = m[1], m[2], m[3]
			headings = append(headings, h)
		}
		if definition().MatchString(line) {
			end = min(end, start)
		} else if line != "" {
			end = len(text)
		}
		commented = (commented || strings.Contains(line, "<!--")) && !strings.Contains(line, "-->")
		previous, previousStart = line, start
	}
	return headings, end
}
