package manifest

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"landfall/internal/lazy"
)

// element is an XML element that holds only text.
type element struct {
	// path is as in "/project/version".
	path        string
	text        Place
	conditional bool
}

// elements lists them in order, up to any fault.
func elements(data []byte) (found []element, err error) {
	// Offsets must be the file's, so other encodings are not converted: their letters are masked.
	masked := bytes.Clone(data)
	for i, c := range masked {
		if c > 0x7f {
			masked[i] = 'x'
		}
	}
	decoder := xml.NewDecoder(bytes.NewReader(masked))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	decoder.Entity = xml.HTMLEntity
	open, leaf := []element{{}}, false
	for {
		before := int(decoder.InputOffset())
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return found, err
		}
		top := open[len(open)-1]
		switch t := token.(type) {
		case xml.StartElement:
			conditional := top.conditional || slices.ContainsFunc(t.Attr, isCondition)
			start := Place{Start: int(decoder.InputOffset())}
			path := top.path[:min(len(top.path), 200)] + "/" + t.Name.Local // however deep the elements are nested
			open = append(open, element{path: path, text: start, conditional: conditional})
			leaf = true
		case xml.EndElement:
			if leaf && data[top.text.Start-2] != '/' {
				text := bytes.TrimLeft(data[top.text.Start:before], " \t\r\n")
				top.text.Start = before - len(text)
				top.text.End = top.text.Start + len(bytes.TrimSpace(text))
				found = append(found, top)
			}
			open, leaf = open[:len(open)-1], false
		}
	}
}

func isCondition(a xml.Attr) bool { return a.Name.Local == "Condition" }

// lookUp finds the first element at a path, preferring one with no condition.
func lookUp(all []element, path string) (element, bool) {
	i := slices.IndexFunc(all, func(e element) bool { return e.path == path && !e.conditional })
	if i < 0 {
		i = slices.IndexFunc(all, func(e element) bool { return e.path == path })
	}
	if i < 0 {
		return element{}, false
	}
	return all[i], true
}

var property = lazy.Compile(`^\$[{(]([\w.-]+)[})]`)

// follow returns an element's text, or that of the property which it starts with.
func follow(data []byte, all []element, e element, properties string) []Place {
	if m := property().FindSubmatch(data[e.text.Start:e.text.End]); m != nil {
		var defined bool
		e, defined = lookUp(all, properties+string(m[1]))
		if !defined {
			return nil
		}
	}
	if bytes.Contains(data[e.text.Start:e.text.End], []byte("$")) {
		return nil
	}
	return []Place{e.text}
}

// inPOM takes the parent's version only for a module that inherits it, within the parent's group.
func inPOM(data []byte, _ Own) []Place {
	all, _ := elements(data) // Check names the fault
	textOf := func(path string) string {
		e, _ := lookUp(all, path)
		return string(data[e.text.Start:e.text.End])
	}
	e, found := lookUp(all, "/project/version")
	if !found && strings.HasPrefix(textOf("/project/parent/groupId"), textOf("/project/groupId")) {
		e, found = lookUp(all, "/project/parent/version")
	}
	if !found {
		return nil
	}
	return follow(data, all, e, "/project/properties/")
}

func inMSBuild(data []byte, _ Own) []Place {
	const properties = "/Project/PropertyGroup/"
	all, _ := elements(data) // Check names the fault
	e, found := lookUp(all, properties+"Version")
	if found && !bytes.HasPrefix(data[e.text.Start:e.text.End], []byte("$(VersionPrefix)")) {
		return follow(data, all, e, properties)
	}
	e, found = lookUp(all, properties+"VersionPrefix")
	if !found {
		return nil
	}
	places := follow(data, all, e, properties)
	if places == nil {
		return nil
	}
	places[0].Part = Numbers
	suffix, found := lookUp(all, properties+"VersionSuffix")
	apart := suffix.text.Start != places[0].Start // the prefix may name the suffix
	if found && apart && !suffix.conditional && !bytes.Contains(data[suffix.text.Start:suffix.text.End], []byte("$")) {
		suffix.text.Part = Prerelease
		places = append(places, suffix.text)
	}
	return places
}
