package config

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"landfall/internal/nearest"
)

// maxNodes bounds the work that nested aliases can cause.
const maxNodes = 200_000

// binder fills a Config from YAML's syntax tree. The library's own decoder stops at the first fault
// and reads the branch 1.10 as "1.1"; this one keeps scalars as typed and reports every fault.
type binder struct {
	problems []Problem
	file     string
	// lines holds the keys of this file, and origins those with a value in it or in a file beneath it.
	lines   map[string]int
	origins map[string]Origin
	anchors map[string]ast.Node
	nodes   int
	// items is the tag of that name on the field above: "words" never hold a space, and "whole" ones are taken as typed.
	items string
}

func newBinder(file string, origins map[string]Origin) *binder {
	return &binder{file: file, lines: map[string]int{}, origins: origins, anchors: map[string]ast.Node{}}
}

// inherits reports whether a key's value is from a file beneath this one.
func (b *binder) inherits(path string) bool {
	origin, set := b.origins[path]
	return set && origin.File != b.file
}

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

func (b *binder) fail(n ast.Node, format string, args ...any) {
	b.problems = append(b.problems, Problem{Line: lineOf(n), Message: fmt.Sprintf(format, args...)})
}

// failAt reports a fault on the line of a key, or of the nearest key above it that the file has.
func (b *binder) failAt(path, format string, args ...any) {
	at := path
	for b.lines[at] == 0 && !b.inherits(at) && strings.Contains(at, ".") {
		at = at[:strings.LastIndex(at, ".")]
	}
	problem := Problem{Line: b.lines[at], Message: path + ": " + fmt.Sprintf(format, args...)}
	if b.inherits(at) {
		problem.Line = b.lines["extends"]
		problem.Message += fmt.Sprintf(" (it is set in %s:%d)", b.origins[at].File, b.origins[at].Line)
	}
	b.problems = append(b.problems, problem)
}

// resolve looks through anchors, aliases and tags. It returns nil where there is no value.
func (b *binder) resolve(n ast.Node) ast.Node {
	b.nodes++
	if b.nodes >= maxNodes {
		if b.nodes == maxNodes {
			b.problems = append(b.problems, Problem{Message: "the aliases expand without end: write the values out"})
		}
		return nil
	}
	switch v := n.(type) {
	case *ast.NullNode:
		return nil
	case *ast.TagNode:
		return b.resolve(v.Value)
	case *ast.AnchorNode:
		b.anchors[v.Name.GetToken().Value] = v.Value
		return b.resolve(v.Value)
	case *ast.AliasNode:
		name := v.Value.GetToken().Value
		target, ok := b.anchors[name]
		if !ok {
			b.fail(n, "YAML reads *%s as an alias: put the value in quotes, as \"*%s\"", name, name)
		}
		return b.resolve(target)
	}
	return n
}

func (b *binder) bind(n ast.Node, into reflect.Value, path string) {
	n = b.resolve(n)
	if n == nil {
		return
	}
	if into.Kind() == reflect.Slice && b.inherits(path) {
		forget(b.origins, path)
	}
	b.origins[path] = Origin{File: b.file, Line: cmp.Or(b.lines[path], lineOf(n))}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		b.bind(n, into.Elem(), path)
	case reflect.Slice:
		b.bindList(n, into, path)
	case reflect.Struct, reflect.Map:
		b.bindMapping(n, into, path)
	default:
		text, ok := scalarText(n)
		if !ok {
			b.fail(n, "%s takes one value, not a list or keys", path)
		} else if err := setScalar(into, text); err != nil {
			b.fail(n, "%s: %q is not %v", path, text, err)
		}
	}
}

// bindList takes one value for a list of one.
func (b *binder) bindList(n ast.Node, into reflect.Value, path string) {
	items := []ast.Node{n}
	list, listed := n.(*ast.SequenceNode)
	if listed {
		items = list.Values
	}
	into.SetZero()
	for _, item := range items {
		item = b.resolve(item)
		if item == nil {
			continue
		}
		if _, scalar := scalarText(item); scalar && into.Type().Elem().Kind() == reflect.String {
			b.bindTexts(item, listed, into, path)
			continue
		}
		at, value := path+"."+strconv.Itoa(into.Len()), fresh(into.Type().Elem())
		b.lines[at] = lineOf(item)
		b.bind(item, value, at)
		into.Set(reflect.Append(into, value))
	}
}

// bindTexts appends the items that one scalar stands for.
func (b *binder) bindTexts(n ast.Node, listed bool, into reflect.Value, path string) {
	whole, _ := scalarText(n)
	texts, doubt, err := splitItems(n, listed, b.items != "")
	if b.items == "whole" && listed {
		texts, doubt, err = []string{whole}, "", nil
	}
	if doubt != "" {
		origin := b.origins[path]
		origin.Doubt = fmt.Sprintf("%s:%d: %s: %s. It is read as %q", b.file, lineOf(n), path, doubt, texts)
		b.origins[path] = origin
	}
	if err != nil {
		b.fail(n, "%s: %v", path, err)
	}
	b.nodes = min(b.nodes+len(whole)/2, maxNodes-1) // a long text counts as the items that it could hold
	for _, text := range texts {
		b.lines[path+"."+strconv.Itoa(into.Len())] = lineOf(n)
		into.Set(reflect.Append(into, reflect.ValueOf(text).Convert(into.Type().Elem())))
	}
}

func (b *binder) bindMapping(n ast.Node, into reflect.Value, path string) {
	mapping, ok := n.(ast.MapNode)
	if !ok {
		b.fail(n, "%s takes keys with values, written as `key: value`", cmp.Or(path, "the file"))
		return
	}
	// Merged keys go first, so that the mapping's own override them.
	for entry := mapping.MapRange(); entry.Next(); {
		if entry.Key().IsMergeKey() {
			b.bind(entry.Value(), into, path)
		}
	}
	for entry := mapping.MapRange(); entry.Next(); {
		if !entry.Key().IsMergeKey() {
			b.bindEntry(entry.Key(), entry.Value(), into, path)
		}
	}
}

func (b *binder) bindEntry(keyNode, value ast.Node, into reflect.Value, path string) {
	key, _ := scalarText(keyNode)
	at := strings.TrimPrefix(path+"."+key, ".")
	b.lines[at] = lineOf(keyNode)
	if into.Kind() == reflect.Map {
		if into.IsNil() {
			into.Set(reflect.MakeMap(into.Type()))
		}
		item := fresh(into.Type().Elem())
		if beneath := into.MapIndex(reflect.ValueOf(key)); beneath.IsValid() && b.inherits(at) {
			item.Set(beneath)
		}
		b.bind(value, item, at)
		into.SetMapIndex(reflect.ValueOf(key), item)
		return
	}
	var known []string
	for field := range into.Type().Fields() {
		known = append(known, field.Tag.Get("yaml"))
	}
	i := slices.Index(known, key)
	if i < 0 {
		b.fail(keyNode, "unknown key %q: did you mean %q? The keys here are %s", at, nearest.Name(key, known), strings.Join(known, ", "))
		return
	}
	b.items = into.Type().Field(i).Tag.Get("items")
	b.bind(value, into.Field(i), at)
	if enum := into.Type().Field(i).Tag.Get("enum"); enum != "" {
		typed := into.Field(i).String()
		into.Field(i).SetString(strings.ToLower(typed))
		if !slices.Contains(strings.Split(enum, ","), into.Field(i).String()) {
			b.fail(keyNode, "%s: %q is not one of %s", at, typed, strings.ReplaceAll(enum, ",", ", "))
		}
	}
}

// fresh returns a new value with its type's defaults.
func fresh(t reflect.Type) reflect.Value {
	value := reflect.New(t)
	if d, ok := value.Interface().(interface{ setDefaults() }); ok {
		d.setDefaults()
	}
	return value.Elem()
}
