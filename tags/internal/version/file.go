package version

import (
	"path"
	"regexp"
	"strings"

	"landfall/internal/lazy"
	"landfall/internal/textfile"
	"landfall/tags/internal/manifest"
)

// File is a file that holds a version.
type File struct {
	// Path is from the repository's root.
	Path string
	// Pattern, if set, finds the version with its first group that holds one.
	Pattern *regexp.Regexp
}

// Usual picks from a folder's files those that are tried, in order, where the config names none.
func Usual(names []string) (usual []string) {
	for _, pattern := range []string{
		"VERSION", "pyproject.toml", "package.json", "Cargo.toml", "pom.xml", "Directory.Build.props", "*.csproj", "mix.exs",
		"setup.py", "pubspec.yaml", "build.gradle", "build.gradle.kts", "gradle.properties", "CMakeLists.txt",
	} {
		for _, name := range names {
			if matched, _ := path.Match(pattern, name); matched { // the patterns are well-formed
				usual = append(usual, name)
			}
		}
	}
	return usual
}

// Read returns the version in one state of the file, or the zero Version if it has none.
func (f File) Read(data []byte) Version {
	data = textfile.Clean(data)
	v, _ := Mend(manifest.Text(data, f.Locate(data)))
	return v
}

// Fault names the line at which a manifest stops parsing, if it does.
func (f File) Fault(data []byte) error {
	if f.Pattern != nil {
		return nil
	}
	return manifest.Check(f.Path, textfile.Clean(data))
}

var (
	assigned  = lazy.Compile(`(?im)^\x{feff}?(?:(?:export|const|var|let)\s+)*_*version_*\s*(?::\s*\w+\s*)?[:=]\s*["']?([\w.+-]+)`)
	firstWord = lazy.Compile(`(?m)^\x{feff}?[ \t]*([^\s#\x{feff}]\S*)`)
)

// Locate finds the version's bytes, less any quotes and leading v.
func (f File) Locate(data []byte) []manifest.Place {
	if f.Pattern == nil && manifest.Is(f.Path) {
		return manifest.Find(f.Path, data, manifest.Own{})
	}
	var groups []int
	switch {
	case f.Pattern != nil:
		groups = f.Pattern.FindSubmatchIndex(data)
		if groups == nil {
			groups = withoutReturns(f.Pattern, data)
		}
	case assigned().Match(data):
		groups = assigned().FindSubmatchIndex(data)
	default:
		groups = firstWord().FindSubmatchIndex(data)
	}
	for i := 2; i < len(groups); i += 2 {
		if groups[i] < 0 {
			continue
		}
		text := strings.TrimLeft(string(data[groups[i]:groups[i+1]]), "\"' \t\r\nvV")
		start := groups[i+1] - len(text)
		text = strings.TrimRight(text, "\"' \t\r\n")
		if _, ok := Mend(text); ok {
			return []manifest.Place{{Start: start, End: start + len(text)}}
		}
	}
	return nil
}

// withoutReturns matches a pattern, which is written for the text that Read sees, against a file as Windows
// saves it. The offsets are the file's.
func withoutReturns(pattern *regexp.Regexp, data []byte) []int {
	body := strings.TrimPrefix(string(data), "\ufeff")
	var clean []byte
	var offsets []int
	for i := len(data) - len(body); i < len(data); i++ {
		if data[i] != '\r' {
			clean = append(clean, data[i])
			offsets = append(offsets, i)
		}
	}
	offsets = append(offsets, len(data))
	groups := pattern.FindSubmatchIndex(clean)
	for i, at := range groups {
		if at >= 0 {
			groups[i] = offsets[at]
		}
	}
	return groups
}
