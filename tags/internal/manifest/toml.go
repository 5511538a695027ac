package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"landfall/internal/lazy"
)

// eachValue visits each key with its table's name before it. An array's table comes with no value.
func eachValue(data []byte, visit func(key string, value *unstable.Node)) {
	var parser unstable.Parser
	parser.Reset(data)
	table := ""
	for parser.NextExpression() {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table:
			table = dotted(node)
		case unstable.ArrayTable:
			table = dotted(node)
			visit(table, nil)
		case unstable.KeyValue:
			visit(table+dotted(node), node.Value())
		}
	}
}

func dotted(node *unstable.Node) string {
	key := ""
	for parts := node.Key(); parts.Next(); {
		key += "." + string(parts.Node().Data)
	}
	return key
}

func unquoted(value *unstable.Node) Place {
	return Place{Start: int(value.Raw.Offset) + 1, End: int(value.Raw.Offset+value.Raw.Length) - 1}
}

func inTOML(data []byte, _ Own) []Place {
	found := map[string]Place{}
	eachValue(data, func(key string, value *unstable.Node) {
		if value != nil && value.Kind == unstable.String {
			found[key] = unquoted(value)
		}
	})
	for _, key := range []string{".project.version", ".tool.poetry.version", ".package.version", ".workspace.package.version", ".version"} {
		if place, ok := found[key]; ok {
			return []Place{place}
		}
	}
	return nil
}

// locked is one package of a lock file.
type locked struct {
	name    string
	version Place
	// fetched packages come from a registry or another repository, whatever their name.
	fetched bool
}

var nameSeparators = lazy.Compile(`[-_.]+`)

func plainName(name string) string {
	return nameSeparators().ReplaceAllString(strings.ToLower(name), "-")
}

// inTOMLLock takes the packages of the project's names. With none known, it takes the only one that is not fetched.
func inTOMLLock(data []byte, own Own) (places []Place) {
	packages := []locked{{fetched: true}} // the file's own keys go to this one
	eachValue(data, func(key string, value *unstable.Node) {
		switch last := &packages[len(packages)-1]; {
		case key == ".package" && value == nil:
			packages = append(packages, locked{})
		case value == nil:
		case key == ".package.name":
			last.name = plainName(string(value.Data))
		case key == ".package.version" && value.Kind == unstable.String:
			last.version = unquoted(value)
		case key == ".package.source" && value.Kind == unstable.InlineTable && value.Child() != nil:
			last.fetched = !slices.Contains([]string{".editable", ".virtual", ".directory"}, dotted(value.Child()))
		case key == ".package.source", key == ".package.files":
			last.fetched = true
		}
	})
	packages = slices.DeleteFunc(packages, func(p locked) bool { return p.fetched || p.version.End == 0 })
	for _, p := range packages {
		named := slices.ContainsFunc(own.Names, func(name string) bool { return plainName(name) == p.name })
		if named || len(own.Names) == 0 && len(packages) == 1 {
			places = append(places, p.version)
		}
	}
	return places
}

// Package is what a manifest says of itself, as far as a lock file needs it.
type Package struct {
	Name string
	// Inherits is set for a crate that takes its workspace's version.
	Inherits bool
	// Members are the folders and globs of the crates that may take this file's version.
	Members []string
}

// Describe reads a package.json, a Cargo.toml or a pyproject.toml. Any other file gives the zero value.
func Describe(name string, data []byte) Package {
	if name := jsonString(data, "name"); name != nil {
		return Package{Name: Text(data, name)}
	}
	type named struct{ Name string }
	var file struct {
		Package, Project named
		Tool             struct{ Poetry named }
		Workspace        struct{ Members []string }
	}
	if path.Ext(name) != ".toml" || toml.Unmarshal(data, &file) != nil {
		return Package{}
	}
	p := Package{Name: cmp.Or(file.Package.Name, file.Project.Name, file.Tool.Poetry.Name), Members: file.Workspace.Members}
	eachValue(data, func(key string, value *unstable.Node) {
		switch {
		case key == ".package.version" && value != nil && value.Kind == unstable.String:
			p.Members = nil
		case key == ".package.version", key == ".package.version.workspace":
			p.Inherits = true
		}
	})
	return p
}

// Beside names the manifest that a lock file is made from, or "".
func Beside(lock string) string {
	switch path.Base(lock) {
	case "Cargo.lock":
		return "Cargo.toml"
	case "uv.lock", "poetry.lock", "pdm.lock":
		return "pyproject.toml"
	case "package-lock.json", "npm-shrinkwrap.json":
		return "package.json"
	}
	return ""
}
