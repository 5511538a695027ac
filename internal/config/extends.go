package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"landfall/internal/forge"
)

// Source is one version of a config file. With no Data it stands for a file that says nothing.
type Source struct {
	// Name is the file's path, after "owner/name:" for that of an extended repository.
	Name string
	Data []byte
}

// Origin is the line that sets a key.
type Origin struct {
	File string
	Line int
	// Doubt is a warning about a value that can be read in two ways, or "".
	Doubt string
}

// Origins is by dotted key, and has none for a default.
type Origins map[string]Origin

// Doubts lists the warnings.
func (o Origins) Doubts() []string {
	var doubts []string
	for _, origin := range o {
		if origin.Doubt != "" {
			doubts = append(doubts, origin.Doubt)
		}
	}
	slices.Sort(doubts)
	return doubts
}

// Resolved is a config, and where its keys come from.
type Resolved struct {
	Config  Config
	Origins Origins
}

// ParsePart reads a file that another may complete, and so may name proofs and routes that it lacks.
// Beside an *Error it still returns what the file extends, if that can be read.
func ParsePart(file Source) (Config, error) {
	r, err := ResolvePart(file)
	return r.Config, err
}

// ResolvePart is ParsePart with the keys' origins.
func ResolvePart(file Source) (Resolved, error) {
	return resolve(func(Config) bool { return true }, file)
}

// Resolve lays each file over those before it: mappings merge, and lists replace. Its error is an *Error of the last file.
func Resolve(files ...Source) (Resolved, error) {
	return resolve(func(Config) bool { return false }, files...)
}

// ExtendsName reads the repository that a config extends.
func ExtendsName(typed string) (forge.RepoName, error) {
	name, err := forge.ParseRepoName(typed)
	if err != nil {
		return name, fmt.Errorf("%.120q is not a repository of this forge: write it as owner/name, such as acme/landfall-config", typed)
	}
	return name, nil
}

func validateExtends(c *Config, fail failFunc) {
	c.Extends = strings.TrimSpace(c.Extends)
	if c.Extends == "" {
		return
	}
	name, err := ExtendsName(c.Extends)
	if err != nil {
		fail("extends", "%v", err)
		return
	}
	c.Extends = name.String()
}

// Setting is one key of a resolved config.
type Setting struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
	// From is a file's name, or "default". Line is 0 for a default.
	From string `json:"from"`
	Line int    `json:"line,omitempty"`
}

// Settings lists every key that is set or has a default.
func (r Resolved) Settings() []Setting { return r.settings("", reflect.ValueOf(r.Config)) }

func (r Resolved) settings(key string, v reflect.Value) (all []Setting) {
	below := func(name string, item reflect.Value) {
		all = append(all, r.settings(strings.TrimPrefix(key+"."+name, "."), item)...)
	}
	origin, set := r.Origins[key]
	switch {
	case v.Kind() == reflect.Struct:
		for field, item := range v.Fields() {
			below(field.Tag.Get("yaml"), item)
		}
	case v.Kind() == reflect.Map:
		for _, name := range slices.SortedFunc(slices.Values(v.MapKeys()), byText) {
			below(name.String(), v.MapIndex(name))
		}
	case v.Kind() == reflect.Slice && v.Len() > 0 && v.Type().Elem().Kind() == reflect.Struct:
		for i := range v.Len() {
			below(strconv.Itoa(i), v.Index(i))
		}
	case set || !v.IsZero():
		all = append(all, Setting{Key: key, Value: asJSON(v), From: cmp.Or(origin.File, "default"), Line: origin.Line})
	}
	return all
}

func byText(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }

func asJSON(v reflect.Value) json.RawMessage {
	if d, isDuration := reflect.TypeAssert[time.Duration](v); isDuration {
		v = reflect.ValueOf(d.String())
	}
	if v.Kind() == reflect.Slice && v.Len() == 0 {
		return json.RawMessage("[]")
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v.Interface()) // a config holds only texts and finite numbers
	return json.RawMessage(strings.TrimSpace(text.String()))
}

// forget drops the origins of a key and of all below it.
func forget(origins map[string]Origin, key string) {
	maps.DeleteFunc(origins, func(other string, _ Origin) bool { return other == key || strings.HasPrefix(other, key+".") })
}
