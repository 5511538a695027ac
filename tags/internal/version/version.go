// Package version reads versions as tags and version files spell them.
package version

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// maxLength is far above any real version, and keeps a tag's name within a file name's limit.
const maxLength = 128

// Version is a semantic version. The zero value is no version, and sorts before all others.
type Version struct {
	// Text is the version as a well-formed tag spells it, with no prefix.
	Text string
	sem  *semver.Version
	// post is 1 more than the number of a Python post-release, which SemVer cannot express, and else 0.
	post int
}

var (
	// python is PEP 440's way to write what follows the numbers: 1.2.0rc1, 1.2.0.dev3, 1.2.0.post1.
	python      = regexp.MustCompile(`^(\d+\.\d+\.\d+)(?:\.?(a|b|rc|alpha|beta)(\d+))?(?:\.?post(\d{1,9}))?(?:\.?(dev\d*))?(\+[0-9A-Za-z.]+)?$`)
	sloppy      = regexp.MustCompile(`^0*(\d+)\.0*(\d+)(?:\.0*(\d+))?(\D.*)?$`)
	development = regexp.MustCompile(`(?i)(^|[.-])(dev|devel|develop|development|snapshot)\d*($|[.-])`)
	identifier  = regexp.MustCompile(`[a-z]+|\d+`)
)

// Parse reads a well-formed version: SemVer, or three numbers with a Python suffix.
func Parse(text string) (Version, bool) {
	if len(text) > maxLength || strings.HasSuffix(text, ".lock") { // git forbids that ending
		return Version{}, false
	}
	sem, err := semver.StrictNewVersion(text)
	post := 0
	if err != nil {
		m := python.FindStringSubmatch(text)
		if m == nil {
			return Version{}, false
		}
		spelled := m[1]
		if pre := strings.Trim(m[2]+"."+m[3]+"."+m[5], "."); pre != "" {
			spelled += "-" + pre
		}
		if n, err := strconv.Atoi(m[4]); err == nil {
			post = n + 1
		}
		if sem, err = semver.StrictNewVersion(spelled + m[6]); err != nil {
			return Version{}, false
		}
	}
	return Version{Text: text, sem: sem, post: post}, true
}

// Mend reads a version that may have a leading v, leading zeros or no patch number.
func Mend(text string) (Version, bool) {
	text = strings.TrimLeft(strings.TrimSpace(text), "vV")
	if v, ok := Parse(text); ok {
		return v, true
	}
	m := sloppy.FindStringSubmatch(text)
	if m == nil {
		return Version{}, false
	}
	if m[3] == "" {
		m[3] = "0"
	}
	return Parse(m[1] + "." + m[2] + "." + m[3] + m[4])
}

// IsZero reports whether v is no version.
func (v Version) IsZero() bool { return v.sem == nil }

// Key is the same for all spellings of one version, and leaves out build metadata.
func (v Version) Key() string {
	if v.IsZero() {
		return ""
	}
	numbers := semver.New(v.sem.Major(), v.sem.Minor(), v.sem.Patch(), "", "").String()
	if v.post > 0 {
		numbers += ".post" + strconv.Itoa(v.post-1)
	}
	if !v.IsPrerelease() {
		return numbers
	}
	parts := identifier.FindAllString(strings.ToLower(v.sem.Prerelease()), -1)
	for i, part := range parts {
		if part == "alpha" || part == "beta" {
			parts[i] = part[:1]
		}
	}
	return numbers + "-" + strings.Join(parts, ".")
}

// Same reports whether both are versions, and the same one.
func (v Version) Same(other Version) bool { return !v.IsZero() && v.Key() == other.Key() }

// Compare orders by SemVer's precedence.
func (v Version) Compare(other Version) int {
	if v.IsZero() || other.IsZero() {
		return strings.Compare(v.Text, other.Text)
	}
	return cmp.Or(v.sem.Compare(other.sem), cmp.Compare(v.post, other.post))
}

// IsPrerelease reports whether v comes before the release of its numbers.
func (v Version) IsPrerelease() bool { return !v.IsZero() && v.sem.Prerelease() != "" }

// IsDevelopment reports whether v stands between releases, or is the placeholder 0.0.0.
func (v Version) IsDevelopment() bool {
	return v.Text == "0.0.0" || v.IsPrerelease() && development.MatchString(v.sem.Prerelease())
}

// Next returns the release after v. With no version it counts from 0.0.0.
func (v Version) Next(level Level) Version {
	sem := semver.New(0, 0, 0, "", "")
	if !v.IsZero() {
		sem = v.sem
	}
	next := sem.IncPatch()
	switch level {
	case Major:
		next = sem.IncMajor()
	case Minor:
		next = sem.IncMinor()
	}
	return Version{Text: next.String(), sem: &next}
}
