package surface

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"landfall/internal/lazy"
	"landfall/tags/internal/manifest"
	"landfall/tags/internal/version"
)

var (
	// label is "Current release: v1.2.3" with any markup. Its groups are the word, the prefix and the version.
	label = lazy.Compile(`(?i)(?:(?:^|[^a-z])(?:current|latest)(?: +[\w/-]+){0,2}? +(release|version)` +
		`(?: +(?:of|for) +[\w/-]+| +\([\w/-]+\))?(?: +is)?|^[\s>*_#|+-]*version[*_]*\s*[:|])` +
		`(?:[\s*_:=|` + "`" + `"'\[(-]|\x{a0}|\x{2013}|\x{2014}|<[^<>]*>)*((?:[a-z@][\w./@-]*?)??)(` + full + `)`)
	// constant is a variable that is called version and nothing more, given a quoted one.
	constant = lazy.Compile(`(?i)^\s*(?:[#\w()]+\s+)*[$@]?(?:_*|(?:app|pkg|package|lib|cli)_?)version_*` +
		`(?:\s*:\s*[&'\w ]+?|\s+string)?\s*(?::?=|\s)\s*["'` + "`" + `]v?(` + full + `)["'` + "`]")
	// setting is the same at the start of a line, where quotes may be missing: YAML, a Makefile, a shell script.
	setting = lazy.Compile(`(?i)^(?:export |ARG |ENV )?_*version_*\s*(?:[:?]?=|:)\s*["']?v?(` + full + `)`)
	badge   = lazy.Compile(`(?i)/badge/(?:version|release)-v?(\d+\.\d+\.\d+(?:--?[0-9A-Za-z.]+)?)-\w+(?:[^\w-]|$)`)
	bare    = lazy.Compile(`^\s*v?(` + full + `)\s*$`)
	token   = lazy.Compile(full)
)

// full is a version with all that hangs on to it, less a sentence's full stop.
const full = `\d+\.\d+(?:[-+.]?[0-9A-Za-z]+)*`

func isProse(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".mdx", ".rst", ".adoc", ".html", ".txt"}, strings.ToLower(path.Ext(name))) ||
		strings.EqualFold(path.Base(name), "README")
}

func manifestPlaces(name string, text []byte, truth Truth) ([]place, error) {
	var own manifest.Own
	if manifest.IsLock(name) {
		var err error
		if own, err = truth.Own(); err != nil {
			return nil, err
		}
	}
	// A lock file that namespaces share has an entry for each.
	if !truth.first() && len(own.Names) == 0 {
		return nil, nil
	}
	return placesOf(name, text, manifest.Find(name, text, own), truth.Version), nil
}

// placesOf gives each place its part of a version. The tools that read JSON, TOML and lock files take only the plain spelling.
func placesOf(name string, text []byte, found []manifest.Place, v version.Version) []place {
	var places []place
	for _, at := range found {
		p, old := place{start: at.Start, end: at.End}, string(text[at.Start:at.End])
		switch {
		case at.Part == manifest.Numbers:
			p.want, _, _ = strings.Cut(respell(old, v.Final()), "+")
		case at.Part == manifest.Prerelease:
			_, p.want, _ = strings.Cut(v.Text, "-")
		case manifest.IsLock(name), path.Ext(name) == ".json", path.Ext(name) == ".toml":
			v.Written = v.Text
			fallthrough
		default:
			p.want = respell(old, v)
		}
		places = append(places, p)
	}
	return places
}

// respell is what a place should say. Another spelling of the same version stays, and so does a build number
// where the version has none.
func respell(old string, v version.Version) string {
	had, _ := version.Mend(old)
	switch {
	case had.Same(v) && (v.Build() == "" || v.Build() == had.Build()):
		return old
	case had.Build() != "" && v.Build() == "":
		return v.Text + "+" + had.Build()
	case v.IsShort() && !had.IsShort():
		return v.Text
	}
	return v.Written
}

func versionPlaces(name string, text []byte, blocks []block, truth Truth) ([]place, error) {
	if manifest.Is(name) {
		return manifestPlaces(name, text, truth)
	}
	skip := len(text) - len(bytes.TrimPrefix(text, []byte("\ufeff")))
	if m := bare().FindSubmatchIndex(text[skip:]); m != nil {
		return []place{{start: skip + m[2], end: skip + m[3], want: respell(string(text[skip+m[2]:skip+m[3]]), truth.Version)}}, nil
	}
	var places []place
	for start, line := range linesOutsideFences(text, isProse(name)) {
		if slices.ContainsFunc(blocks, func(b block) bool { return b.start <= start && start < b.end }) {
			continue
		}
		found, err := placesInLine(string(line), isProse(name), truth)
		if err != nil {
			return nil, err
		}
		for _, p := range found {
			places = append(places, place{start: start + p.start, end: start + p.end, want: p.want})
		}
	}
	return places, nil
}

func placesInLine(line string, prose bool, truth Truth) ([]place, error) {
	if lower := strings.ToLower(line); !strings.Contains(lower, "version") && !strings.Contains(lower, "release") {
		return nil, nil
	}
	var places []place
	for _, m := range label().FindAllStringSubmatchIndex(line, -1) {
		// In code, a bare "version:" is as likely a dependency's.
		if !prose && m[2] < 0 || !truth.owns(line[:m[4]], line[m[0]:m[4]], line[m[4]:m[5]], line[m[6]:m[7]]) {
			continue
		}
		want := truth.Version
		if m[2] >= 0 && strings.EqualFold(line[m[2]:m[3]], "release") {
			var err error
			if want, err = truth.Released(); err != nil {
				return nil, err
			}
		}
		old := line[m[6]:m[7]]
		spelled := old
		if !want.IsZero() {
			spelled = respell(old, want)
		}
		places = append(places, place{start: m[6], end: m[7], want: spelled})
		places = append(places, inLink(line, m, spelled)...)
	}
	if !truth.first() {
		return places, nil
	}
	for _, m := range badge().FindAllStringSubmatchIndex(line, -1) {
		want := respell(strings.ReplaceAll(line[m[2]:m[3]], "--", "-"), truth.Version)
		places = append(places, place{start: m[2], end: m[3], want: strings.ReplaceAll(want, "-", "--")})
	}
	for _, pattern := range []*regexp.Regexp{constant(), setting()} {
		if m := pattern.FindStringSubmatchIndex(line); m != nil && !prose {
			return append(places, place{start: m[2], end: m[3], want: respell(line[m[2]:m[3]], truth.Version)}), nil
		}
	}
	return places, nil
}

// inLink finds the version again in the address of a link around it, which must go on to lead there.
func inLink(line string, m []int, want string) []place {
	old, from, to := line[m[6]:m[7]], m[0], m[7]
	if rest := strings.TrimLeft(line[to:], "`*_"); strings.HasPrefix(rest, "](") {
		to = len(line) - len(rest) + max(0, strings.IndexByte(rest, ')'))
	}
	var places []place
	for _, t := range token().FindAllStringIndex(line[from:to], -1) {
		if start := from + t[0]; start != m[6] && line[start:from+t[1]] == old {
			places = append(places, place{start: start, end: from + t[1], want: want})
		}
	}
	return places
}

// owns reports whether a labelled version is this namespace's: by its prefix, else by a name that
// stands before it, else by being first. A label that names something else, as "latest Go version"
// does, is nobody's.
func (t Truth) owns(before, label, prefix, number string) bool {
	n, ok := t.Spaces.Read(prefix + number)
	if !ok || !strings.EqualFold(prefix, "v") && prefix != "" {
		return ok && n.Namespace == t.Namespace
	}
	for _, word := range slices.Backward(words(before)) {
		if strings.EqualFold(word, t.Namespace) {
			return true
		}
		namesOther := func(ns string) bool { return ns != t.Spaces.Default() && strings.EqualFold(word, ns) }
		if slices.ContainsFunc(t.Spaces.Configured(), namesOther) {
			return false
		}
	}
	label, _, _ = strings.Cut(label, "<")
	usual := []string{"current", "latest", "stable", "public", "official", "published", "released", "release", "version", "is"}
	return t.first() && !slices.ContainsFunc(words(label), func(word string) bool { return !slices.Contains(usual, strings.ToLower(word)) })
}

func words(text string) []string {
	found := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' })
	return slices.DeleteFunc(found, func(word string) bool { return strings.Trim(word, "-") == "" })
}
