// Package openapi holds requests, replies and webhooks against GitHub's own description of them, and hands
// out GitHub's examples. Both are fetched into the user's cache folder on first use.
package openapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"landfall/internal/program"
)

const (
	restPackage     = "@octokit/openapi@24.0.0"
	webhooksPackage = "@octokit/openapi-webhooks@12.1.0"
	examplesPackage = "@octokit/webhooks-examples@7.6.1"
)

// Each is read at most once by a test binary.
var (
	hosted     = describedIn(restPackage, "generated/api.github.com.json")
	enterprise = describedIn(restPackage, "generated/ghes-3.19.json")
	webhooks   = describedIn(webhooksPackage, "generated/api.github.com.json")
)

// Load fetches and reads the descriptions that nearly every test needs.
func Load() error {
	_, restErr := hosted()
	_, hooksErr := webhooks()
	return errors.Join(restErr, hooksErr)
}

// description is one OpenAPI document. Its parts stay raw until they are needed, since the tests
// use few of them and kin-openapi's loader would read all.
type description struct {
	Paths      map[string]map[string]json.RawMessage // by template and method
	Webhooks   map[string]map[string]json.RawMessage // by name and method
	Components map[string]map[string]json.RawMessage // by kind and name

	mu         sync.Mutex
	operations map[string]*openapi3.Operation
	schemas    map[schemaKey]*openapi3.Schema
}

type schemaKey struct {
	ref string
	// partial says that required fields may be left out.
	partial bool
}

func describedIn(pkg, path string) func() (*description, error) {
	return sync.OnceValues(func() (*description, error) {
		data, err := program.NPMFile{Package: pkg, Path: path}.Read(context.Background())
		if err != nil {
			return nil, err
		}
		d := &description{operations: map[string]*openapi3.Operation{}, schemas: map[schemaKey]*openapi3.Schema{}}
		return d, json.Unmarshal(data, d)
	})
}

// parameter matches a parameter in a template.
var parameter = regexp.MustCompile(`\{[^}]*\}`)

// match finds the template with the most fixed text that fits an escaped path, and the values of its parameters.
func (d *description) match(method, path string) (template string, values map[string]string) {
	segments, best := strings.Split(path, "/"), -1
	for candidate, methods := range d.Paths {
		raw := methods[strings.ToLower(method)]
		if raw == nil || !strings.HasPrefix(candidate, "/"+segments[1]) {
			continue
		}
		found, fits := bind(strings.Split(candidate, "/"), segments, raw)
		if !fits {
			continue
		}
		fixed := len(parameter.ReplaceAllString(candidate, ""))
		if fixed > best {
			template, values, best = candidate, found, fixed
		}
	}
	return template, values
}

// bind lets the last parameter hold slashes in the operations that take a file's path or a ref's name.
func bind(template, segments []string, operation json.RawMessage) (map[string]string, bool) {
	if len(segments) < len(template) {
		return nil, false
	}
	values, last := map[string]string{}, len(template)-1
	for i, part := range template {
		switch {
		case strings.Count(part, "{") > 1: // compare, which also has a form with one parameter
			return nil, false
		case !strings.HasPrefix(part, "{") && part != segments[i]:
			return nil, false
		case !strings.HasPrefix(part, "{"):
		case i == last && strings.Contains(string(operation), "x-multi-segment"), i == last && part == "{ref}" && template[i-2] == "git":
			values[strings.Trim(part, "{}")] = strings.Join(segments[i:], "/")
			return values, true
		default:
			values[strings.Trim(part, "{}")] = segments[i]
		}
	}
	return values, len(segments) == len(template)
}

// operation decodes an operation and all that it refers to. A webhook's body may be partial, as a reply may.
func (d *description) operation(key string, raw json.RawMessage, isWebhook bool) *openapi3.Operation {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.operations[key] != nil {
		return d.operations[key]
	}
	op := decode[openapi3.Operation](raw)
	for _, p := range op.Parameters {
		p.Value = follow(d, p.Ref, p.Value)
		d.prepare(p.Value.Schema, false)
	}
	if op.RequestBody != nil {
		d.prepareContent(op.RequestBody.Value.Content, isWebhook)
	}
	for _, r := range op.Responses.Map() {
		r.Value = follow(d, r.Ref, r.Value)
		r.Value.Headers = nil // none is required, and all are text
		d.prepareContent(r.Value.Content, true)
	}
	d.operations[key] = op
	return op
}

func (d *description) prepareContent(content openapi3.Content, partial bool) {
	for _, media := range content {
		d.prepare(media.Schema, partial)
	}
}

// prepare resolves a schema, and has it refuse the fields that it does not name.
func (d *description) prepare(ref *openapi3.SchemaRef, partial bool) {
	if ref == nil {
		return
	}
	key := schemaKey{ref.Ref, partial}
	if d.schemas[key] != nil {
		ref.Value = d.schemas[key]
		return
	}
	s := follow(d, ref.Ref, ref.Value)
	ref.Value = s
	if ref.Ref != "" {
		d.schemas[key] = s
	}
	for _, part := range s.AllOf { // merged, since each part would refuse the fields of the others
		merge(s, follow(d, part.Ref, part.Value))
	}
	s.AllOf = nil
	if partial { // without its required fields, a value may fit several of the choices
		s.Required, s.Discriminator = nil, nil
		s.AnyOf, s.OneOf = append(s.AnyOf, s.OneOf...), nil
	}
	if len(s.Properties) > 0 && s.AdditionalProperties.Has == nil && s.AdditionalProperties.Schema == nil {
		s.AdditionalProperties.Has = new(false)
	}
	children := append(openapi3.SchemaRefs{s.Items, s.AdditionalProperties.Schema}, s.AnyOf...)
	for _, property := range s.Properties {
		children = append(children, property)
	}
	for _, child := range append(children, s.OneOf...) {
		d.prepare(child, partial)
	}
}

// merge keeps the first description of a field. Later ones only narrow it or repeat it.
func merge(into, part *openapi3.Schema) {
	if into.Properties == nil {
		into.Properties = openapi3.Schemas{}
	}
	for name, property := range part.Properties {
		if into.Properties[name] == nil {
			into.Properties[name] = property
		}
	}
	into.Required = append(into.Required, part.Required...)
}

// follow decodes what a reference such as "#/components/schemas/issue" names, or else returns the value in its place.
func follow[T any](d *description, ref string, inPlace *T) *T {
	if ref == "" {
		return inPlace
	}
	kind, name, _ := strings.Cut(strings.TrimPrefix(ref, "#/components/"), "/")
	return decode[T](d.Components[kind][name])
}

// decode panics, since the documents are pinned and what they hold is known to decode.
func decode[T any](raw json.RawMessage) *T {
	value := new(T)
	err := json.Unmarshal(raw, value)
	if err != nil {
		panic(fmt.Sprintf("read a %T of GitHub's description: %v", value, err))
	}
	return value
}
