// Package surface finds and mends the places in a file that repeat a version. It changes no other byte.
package surface

import (
	"bytes"
	"fmt"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"landfall/tags/internal/manifest"
	"landfall/tags/internal/namespace"
	"landfall/tags/internal/version"
)

// Truth is what a file must agree with. Its functions are called only if the file has such a place.
type Truth struct {
	Namespace string
	Spaces    namespace.Set
	// Rivals are the other namespaces that have this file as a surface.
	Rivals []string
	// Version is what the version file says.
	Version version.Version
	// Released is the latest release, which differs from a development Version. It may be zero.
	Released   func() (version.Version, error)
	Highlights func() ([]version.Note, error)
	// Own tells the namespace's entries in a lock file.
	Own func() (manifest.Own, error)
}

// first reports whether a place that names no namespace is this one's.
func (t Truth) first() bool {
	if t.Namespace == t.Spaces.Default() {
		return true
	}
	return !slices.ContainsFunc(t.Rivals, func(rival string) bool { return rival == t.Spaces.Default() || rival < t.Namespace })
}

// Fault is a place that disagrees.
type Fault struct {
	Line     int
	Message  string
	Mendable bool
}

// Result is what Check found.
type Result struct {
	// Places counts those that were found, right or wrong.
	Places int
	Faults []Fault
	// Mended is the file with every mendable fault mended.
	Mended []byte
}

// place is some bytes and what they should be.
type place struct {
	start, end int
	want       string
	// message replaces the usual one.
	message string
}

// Check compares a file with the truth.
func Check(name string, data []byte, truth Truth) (Result, error) {
	codec := codecOf(data)
	text, err := codec.NewDecoder().Bytes(data)
	if err != nil {
		return Result{}, err
	}
	blocks, faults := findBlocks(text)
	places, err := versionPlaces(name, text, blocks, truth)
	if err != nil {
		return Result{}, err
	}
	lists, err := blockPlaces(text, blocks, truth)
	if err != nil {
		return Result{}, err
	}
	places = append(places, lists...)
	slices.SortFunc(places, func(a, b place) int { return a.start - b.start })

	result := Result{Places: len(places) + len(faults), Mended: data}
	var mended []byte
	done, line := 0, 1
	for _, p := range places {
		if p.start < done || string(text[p.start:p.end]) == p.want {
			continue
		}
		line += bytes.Count(text[done:p.start], []byte("\n"))
		if p.message == "" {
			p.message = fmt.Sprintf("says %s, but the version is %s", text[p.start:p.end], p.want)
		}
		fault := Fault{Line: line, Message: p.message, Mendable: true}
		if len(result.Faults) == 0 || result.Faults[len(result.Faults)-1] != fault {
			result.Faults = append(result.Faults, fault)
		}
		line += bytes.Count(text[p.start:p.end], []byte("\n"))
		mended = append(append(mended, text[done:p.start]...), p.want...)
		done = p.end
	}
	if len(result.Faults) > 0 {
		result.Mended, err = codec.NewEncoder().Bytes(append(mended, text[done:]...))
	}
	result.Faults = append(result.Faults, faults...)
	return result, err
}

// SetVersion changes the version in a version file, and no other byte.
func SetVersion(file version.File, data []byte, v version.Version) ([]byte, error) {
	return Edit(data, func(text []byte) []byte {
		for _, p := range slices.Backward(placesOf(file.Path, text, file.Locate(text), v)) {
			text = slices.Concat(text[:p.start], []byte(p.want), text[p.end:])
		}
		return text
	})
}

// Edit changes a file's text, and keeps its encoding.
func Edit(data []byte, change func(text []byte) []byte) ([]byte, error) {
	codec := codecOf(data)
	text, err := codec.NewDecoder().Bytes(data)
	if err != nil {
		return nil, err
	}
	return codec.NewEncoder().Bytes(change(text))
}

// codecOf knows UTF-16 by its mark. Every other encoding is edited as the bytes that it is.
func codecOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}
