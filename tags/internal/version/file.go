package version

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"landfall/internal/textfile"
)

// File is a file that holds a version.
type File struct {
	// Path is from the repository's root.
	Path string
	// Pattern, if set, finds the version with its first group that holds one.
	Pattern *regexp.Regexp
}

// Usual lists the files that are tried, in order, where the config names none.
func Usual() []string { return []string{"VERSION", "pyproject.toml", "package.json", "Cargo.toml"} }

// Read returns the version in one state of the file, or the zero Version if it has none.
func (f File) Read(data []byte) Version {
	data = textfile.Clean(data)
	var texts []string
	if f.Pattern == nil {
		texts = []string{find(f.Path, data)}
	} else if m := f.Pattern.FindStringSubmatch(string(data)); m != nil {
		texts = m[1:]
	}
	for _, text := range texts {
		if v, ok := Mend(strings.Trim(text, "\"' \t\n")); ok {
			return v
		}
	}
	return Version{}
}

var assigned = regexp.MustCompile(`(?im)^(?:(?:export|const|var|let)\s+)*_*version_*\s*(?::\s*\w+\s*)?[:=]\s*["']?([\w.+-]+)`)

func find(name string, data []byte) string {
	if start, end, ok := InManifest(name, data); ok || IsManifest(name) {
		return string(data[start:end])
	}
	if m := assigned.FindSubmatch(data); m != nil {
		return string(m[1])
	}
	for line := range strings.Lines(string(data)) {
		if fields := strings.Fields(line); len(fields) > 0 && !strings.HasPrefix(fields[0], "#") {
			return fields[0]
		}
	}
	return ""
}

// IsManifest reports whether a file is JSON or TOML, where only the package's own version counts.
func IsManifest(name string) bool { return path.Ext(name) == ".json" || path.Ext(name) == ".toml" }

// InManifest finds the bytes of a package's own version, never a dependency's. What follows the
// version need not be well-formed.
func InManifest(name string, data []byte) (start, end int, ok bool) {
	body := bytes.TrimPrefix(data, []byte("\ufeff"))
	switch path.Ext(name) {
	case ".json":
		start, end = inJSON(body)
	case ".toml":
		start, end = inTOML(body)
	}
	mark := len(data) - len(body)
	return start + mark, end + mark, end > start
}

func inJSON(data []byte) (start, end int) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return 0, 0
	}
	for decoder.More() {
		var value json.RawMessage
		key, err := decoder.Token()
		if cmp.Or(err, decoder.Decode(&value)) != nil {
			break
		}
		if key == "version" && value[0] == '"' {
			end := int(decoder.InputOffset())
			return end - len(value) + 1, end - 1
		}
	}
	return 0, 0
}

func inTOML(data []byte) (start, end int) {
	var parser unstable.Parser
	parser.Reset(data)
	table, found := "", map[string]unstable.Range{}
	for parser.NextExpression() {
		switch node := parser.Expression(); {
		case node.Kind == unstable.Table, node.Kind == unstable.ArrayTable:
			table = dotted(node)
		case node.Kind == unstable.KeyValue && node.Value().Kind == unstable.String:
			found[table+dotted(node)] = node.Value().Raw
		}
	}
	for _, key := range []string{".project.version", ".tool.poetry.version", ".package.version", ".workspace.package.version", ".version"} {
		if quoted, ok := found[key]; ok {
			return int(quoted.Offset) + 1, int(quoted.Offset+quoted.Length) - 1
		}
	}
	return 0, 0
}

func dotted(node *unstable.Node) string {
	key := ""
	for parts := node.Key(); parts.Next(); {
		key += "." + string(parts.Node().Data)
	}
	return key
}
