// Package version reads versions as tags and version files spell them.
package version

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"landfall/internal/lazy"
)

// maxLength is far above any real version, and keeps a tag's name within a file name's limit.
const maxLength = 128

// Version is a semantic version. The zero value is no version, and sorts before all others.
type Version struct {
	// Text is the plain spelling, with no prefix: three numbers with no leading zeros, where that loses nothing.
	Text string
	// Written is the spelling that was read.
	Written string
	// n holds up to four numbers.
	n [4]uint64
	// pre is set for a prerelease.
	pre *semver.Version
	// post counts the releases that follow the numbers, which SemVer cannot express: .post0 or the letter a is 1.
	post uint32
}

var (
	// python is PEP 440's way to write what follows the numbers: 1.2.0rc1, 1.2.0.dev3, 1.2.0.post1.
	python      = lazy.Compile(`^(\d+\.\d+\.\d+)(?:\.?(a|b|rc|alpha|beta)(\d+))?(?:\.?post(\d{1,9}))?(?:\.?(dev\d*))?(\+[0-9A-Za-z.]+)?$`)
	development = lazy.Compile(`(?i)(^|[.-])(dev|devel|develop|development|snapshot)\d*($|[.-])`)
	identifier  = lazy.Compile(`[a-z]+|\d+`)
)

// Parse reads a well-formed version: SemVer, or three numbers with a Python suffix.
func Parse(text string) (Version, bool) {
	if len(text) > maxLength || strings.HasSuffix(text, ".lock") { // git forbids that ending
		return Version{}, false
	}
	if n, ok := threeNumbers(text); ok { // most tags, and several times quicker
		return Version{Text: text, Written: text, n: n}, true
	}
	sem, err := semver.StrictNewVersion(text)
	var post uint32
	if err != nil {
		m := python().FindStringSubmatch(text)
		if m == nil {
			return Version{}, false
		}
		spelled := m[1]
		if pre := strings.Trim(m[2]+"."+m[3]+"."+m[5], "."); pre != "" {
			spelled += "-" + pre
		}
		if n, err := strconv.ParseUint(m[4], 10, 32); err == nil {
			post = uint32(n) + 1
		}
		if sem, err = semver.StrictNewVersion(spelled + m[6]); err != nil {
			return Version{}, false
		}
	}
	v := Version{Text: text, Written: text, n: [4]uint64{sem.Major(), sem.Minor(), sem.Patch()}, post: post}
	if sem.Prerelease() != "" {
		v.pre = sem
	}
	return v, true
}

func threeNumbers(text string) (n [4]uint64, ok bool) {
	for i := range 3 {
		number, rest, more := strings.Cut(text, ".")
		value, err := strconv.ParseUint(number, 10, 64)
		if err != nil || isPadded(number) || more != (i < 2) {
			return n, false
		}
		n[i], text = value, rest
	}
	return n, true
}

// IsZero reports whether v is no version.
func (v Version) IsZero() bool { return v.Text == "" }

// Key is the same for all spellings of one version, and leaves out build metadata.
func (v Version) Key() string {
	if v.IsZero() {
		return ""
	}
	numbers := v.Series() + "." + strconv.FormatUint(v.n[2], 10)
	if v.n[3] > 0 {
		numbers += fmt.Sprint(".", v.n[3])
	}
	if v.post > 0 {
		numbers += fmt.Sprint(".post", v.post-1)
	}
	if !v.IsPrerelease() {
		return numbers
	}
	parts := identifier().FindAllString(strings.ToLower(v.pre.Prerelease()), -1)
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
	switch order := slices.Compare(v.n[:], other.n[:]); {
	case order != 0:
		return order
	case v.pre != nil && other.pre != nil:
		return cmp.Or(v.pre.Compare(other.pre), cmp.Compare(v.post, other.post))
	case v.pre != nil:
		return -1
	case other.pre != nil:
		return 1
	}
	return cmp.Compare(v.post, other.post)
}

// CompareBuilds is Compare, and then orders the builds of one version: +9 comes before +10.
func (v Version) CompareBuilds(other Version) int {
	order := v.Compare(other)
	if order != 0 || v.Build() == other.Build() {
		return order
	}
	mine, theirs := identifier().FindAllString(v.Build(), -1), identifier().FindAllString(other.Build(), -1)
	return slices.CompareFunc(mine, theirs, func(a, b string) int {
		if a[0] > '9' || b[0] > '9' {
			return strings.Compare(a, b)
		}
		a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
	})
}

// Build is what follows the plus sign.
func (v Version) Build() string {
	_, build, _ := strings.Cut(v.Text, "+")
	return build
}

// Major is the first number.
func (v Version) Major() uint64 { return v.n[0] }

// Series is the first two numbers, as in "1.2".
func (v Version) Series() string {
	return strconv.FormatUint(v.n[0], 10) + "." + strconv.FormatUint(v.n[1], 10)
}

// IsPrerelease reports whether v comes before the release of its numbers.
func (v Version) IsPrerelease() bool { return v.pre != nil }

// IsDevelopment reports whether v stands between releases, or is the placeholder 0.0.0.
func (v Version) IsDevelopment() bool {
	return v.Text == "0.0.0" || v.IsPrerelease() && development().MatchString(v.pre.Prerelease())
}

// IsPlaceholder reports whether v is 0.0.0, with or without a suffix.
func (v Version) IsPlaceholder() bool { return !v.IsZero() && v.n == [4]uint64{} }

// Final is the release that v leads up to, or v itself.
func (v Version) Final() Version {
	if !v.IsPrerelease() {
		return v
	}
	return Style{}.write(v.n, "")
}

// Follows reports whether v may be the very next release after another.
func (v Version) Follows(other Version) bool {
	if v.Compare(other) <= 0 || other.IsZero() {
		return false
	}
	return v.isYear() && other.isYear() || slices.ContainsFunc(Levels(), func(level Level) bool {
		next := raise(other.n, level)
		return slices.Equal(v.n[:3], next[:3]) || v.n == other.n
	})
}

func raise(n [4]uint64, level Level) [4]uint64 {
	switch level {
	case Major:
		return [4]uint64{n[0] + 1}
	case Minor:
		return [4]uint64{n[0], n[1] + 1}
	}
	return [4]uint64{n[0], n[1], n[2] + 1}
}
