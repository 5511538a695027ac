// Package manifest finds a package's own version in the files of build tools, and never a dependency's.
package manifest

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Part is how much of a version a place holds.
type Part int

// The parts.
const (
	Whole Part = iota
	// Numbers has no room for a prerelease.
	Numbers
	// Prerelease follows a place of Numbers.
	Prerelease
)

// Place is the bytes of a version.
type Place struct {
	Start, End int
	Part       Part
}

// Own tells a project's own entries in a lock file from the rest.
type Own struct {
	// Names are those of the packages that have the version.
	Names []string
	// Folder is the package's, from the lock file's. It is empty for the same one.
	Folder string
}

type finder func(data []byte, own Own) []Place

func finderOf(name string) finder {
	base := path.Base(name)
	switch ext := path.Ext(base); {
	case base == "package-lock.json", base == "npm-shrinkwrap.json":
		return inPackageLock
	case base == "Gemfile.lock":
		return inGemfileLock
	case slices.Contains([]string{"Cargo.lock", "uv.lock", "poetry.lock", "pdm.lock"}, base), strings.HasPrefix(base, "pylock."):
		return inTOMLLock
	case IsLock(name):
		return func([]byte, Own) []Place { return nil }
	case ext == ".json":
		return inJSON
	case ext == ".toml":
		return inTOML
	case base == "pom.xml":
		return inPOM
	case isMSBuild(name):
		return inMSBuild
	case base == "mix.exs":
		return inMix
	case base == "setup.py":
		return inSetup
	case ext == ".gradle", strings.HasSuffix(base, ".gradle.kts"):
		return inGradle
	case base == "CMakeLists.txt":
		return inCMake
	}
	return nil
}

func isMSBuild(name string) bool {
	return slices.Contains([]string{".csproj", ".fsproj", ".vbproj", ".props"}, path.Ext(name))
}

// IsLock reports whether a file lists the versions of dependencies.
func IsLock(name string) bool {
	base := path.Base(name)
	return strings.HasSuffix(base, ".lock") || strings.HasSuffix(base, ".lockfile") || strings.Contains(base, "-lock.") ||
		strings.Contains(base, ".lock.") || base == "npm-shrinkwrap.json" || base == "Package.resolved"
}

// Is reports whether Find knows the file.
func Is(name string) bool { return finderOf(name) != nil }

// Find lists the places of the package's own version. What follows them need not be well-formed.
func Find(name string, data []byte, own Own) []Place {
	body := bytes.TrimPrefix(data, []byte("\ufeff"))
	places := finderOf(name)(body, own)
	for i := range places {
		p := &places[i]
		if bytes.HasPrefix(body[p.Start:p.End], []byte("v")) && p.Part != Prerelease {
			p.Start++
		}
		p.Start, p.End = p.Start+len(data)-len(body), p.End+len(data)-len(body)
	}
	return places
}

// Text is the version that some places spell.
func Text(data []byte, places []Place) string {
	if len(places) == 0 {
		return ""
	}
	text := string(data[places[0].Start:places[0].End])
	if last := places[len(places)-1]; last.Part == Prerelease && last.End > last.Start {
		text += "-" + string(data[last.Start:last.End])
	}
	return text
}

// Check names the line at which a file of JSON, TOML or XML stops parsing, if it does.
func Check(name string, data []byte) error {
	var err error
	switch {
	case path.Ext(name) == ".json":
		err = json.Unmarshal(data, new(json.RawMessage))
	case path.Ext(name) == ".toml":
		err = toml.Unmarshal(data, new(struct{}))
	case path.Base(name) == "pom.xml", isMSBuild(name):
		_, err = elements(data)
	}
	if err == nil {
		return nil
	}
	line, cause := 1, strings.TrimPrefix(err.Error(), "toml: ")
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		line += bytes.Count(data[:max(fault.Offset-1, 0)], []byte("\n"))
	} else if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = fault.Position()
	} else if fault, ok := errors.AsType[*xml.SyntaxError](err); ok {
		line, cause = fault.Line, fault.Msg
	}
	return fmt.Errorf("%s:%d: line %[2]d does not parse (%s)", name, line, cause)
}
