package config_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"landfall/internal/config"
	"landfall/internal/golden"
)

const schemaPath = "../../docs/landfall.schema.json"

// schema is the part of JSON Schema that the config needs.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Others      json.RawMessage    `json:"additionalProperties,omitempty"`
}

func schemaOf(t reflect.Type) *schema {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Duration]():
		return &schema{Type: []string{"string"}}
	case kind == reflect.Pointer:
		return schemaOf(t.Elem())
	case kind == reflect.Slice:
		return &schema{AnyOf: []*schema{{Type: []string{"array", "null"}, Items: schemaOf(t.Elem())}, schemaOf(t.Elem())}}
	case kind == reflect.Map:
		values, _ := json.Marshal(schemaOf(t.Elem()))
		return &schema{Type: []string{"object", "null"}, Others: values}
	case kind == reflect.Struct:
		s := &schema{Type: []string{"object", "null"}, Properties: map[string]*schema{}, Others: json.RawMessage("false")}
		for field := range t.Fields() {
			property := schemaOf(field.Type)
			property.Description = field.Tag.Get("doc")
			if enum := field.Tag.Get("enum"); enum != "" {
				property.Type, property.Enum = []string{"string"}, strings.Split(enum, ",")
			}
			s.Properties[field.Tag.Get("yaml")] = property
		}
		return s
	}
	return &schema{Type: map[reflect.Kind][]string{
		reflect.Bool: {"boolean"}, reflect.Int: {"integer"}, reflect.Float64: {"number"}, reflect.String: {"string", "number", "boolean"},
	}[t.Kind()]}
}

func TestDocsHoldTheSchemaOfTheCode(t *testing.T) {
	s := schemaOf(reflect.TypeFor[config.Config]())
	s.Dialect, s.Title = "http://json-schema.org/draft-07/schema#", ".landfall.yml"
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	golden.File(t, schemaPath, string(text)+"\n")
}

func TestTheSchemaAndTheParserAgree(t *testing.T) {
	compiled, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		full(t), "converge: {branches: dev}", "converge: {mentons: true}", "waves: {land: always}", "waves: {attempts: [1]}", "tags:",
	} {
		asJSON, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		if err != nil {
			t.Fatal(err)
		}
		_, parseErr := config.Parse("f.yml", []byte(text))
		if schemaErr := compiled.Validate(value); (schemaErr == nil) != (parseErr == nil) {
			t.Errorf("%q: the schema says %v, the parser %v", text, schemaErr, parseErr)
		}
	}
}

func TestDocsListEveryKey(t *testing.T) {
	defaults := config.Default()
	defaults.Waves.Routes = parse(t, "waves: {routes: {name: a, assignee: a}}").Waves.Routes
	defaults.Waves.Routes[0].Name, defaults.Waves.Routes[0].Assignee, defaults.Waves.Routes[0].Pool = "", "", ""
	golden.Section(t, "../../docs/configuration.md", "keys", "| Key | Default | Meaning |\n|---|---|---|\n"+keyRows("", reflect.ValueOf(defaults)))
}

func keyRows(prefix string, section reflect.Value) (rows string) {
	for field, value := range section.Fields() {
		key, kind := prefix+field.Tag.Get("yaml"), value.Kind()
		shown := ""
		if kind == reflect.Bool || kind != reflect.Slice && !value.IsZero() {
			shown = "`" + strings.TrimSuffix(fmt.Sprint(value), "0m0s") + "`"
		}
		if kind == reflect.Struct {
			rows += keyRows(key+".", value)
			continue
		}
		rows += fmt.Sprintf("| `%s` | %s | %s |\n", key, shown, field.Tag.Get("doc"))
		switch {
		case kind == reflect.Map && field.Type.Elem().Kind() == reflect.Struct:
			rows += keyRows(key+".NAME.", reflect.Zero(field.Type.Elem()))
		case kind == reflect.Slice && value.Len() > 0:
			rows += keyRows(key+"[].", value.Index(0))
		}
	}
	return rows
}
