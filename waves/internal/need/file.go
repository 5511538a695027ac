package need

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"landfall/internal/markdown"
	"landfall/internal/nearest"
	"landfall/internal/textfile"
	"landfall/internal/yamlfile"
)

// maxTitle is the longest title that every forge takes.
const maxTitle = 200

// FromYAML turns a need file into an issue. Its keys are "title" and the sections' names.
func FromYAML(data []byte) (title, body string, err error) {
	if len(data) > MaxSize {
		return "", "", textfile.TooLargeError{Limit: MaxSize}
	}
	pairs, err := topLevel(clean(string(data)))
	if err != nil {
		return "", "", err
	}
	var b strings.Builder
	for _, pair := range pairs {
		key, at := pair.Key.GetToken().Value, pair.Key.GetToken().Position.Line
		name := sectionNamed(key)
		if name == "" && !strings.EqualFold(key, "title") {
			return "", "", fmt.Errorf("line %d: unknown key %.40q: did you mean %q?", at, key, nearest.Name(key, keys()))
		}
		text, err := render(pair.Value, name)
		switch {
		case err != nil:
			return "", "", fmt.Errorf("line %d: %s %w", at, key, err)
		case name == "":
			title = text
		case text != "":
			fmt.Fprintf(&b, "### %s\n\n%s\n\n", name, text)
		}
	}
	body = strings.TrimSpace(b.String())
	firstLine, _, _ := strings.Cut(Parse(body).Objective, "\n")
	return markdown.Clip(markdown.Line(cmp.Or(title, firstLine)), maxTitle), body, nil
}

func keys() []string {
	names := []string{"title"}
	for _, name := range allSections() {
		names = append(names, strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(string(name))))
	}
	return names
}

func topLevel(text string) ([]*ast.MappingValueNode, error) {
	file, fault := yamlfile.Parse(text)
	if fault != nil {
		if fault.Syntax {
			fault.Message += "; indent with spaces, and quote a value that starts with * or holds a colon"
		}
		return nil, fmt.Errorf("line %d: %s", max(fault.Line, 1), fault.Message)
	}
	var pairs []*ast.MappingValueNode
	for _, doc := range file.Docs {
		if mapping, ok := doc.Body.(*ast.MappingNode); ok {
			if pairs != nil {
				return nil, errors.New("the file holds several documents: give each need a file of its own")
			}
			pairs = mapping.Values
		}
	}
	if pairs == nil {
		return nil, errors.New("the file has no keys: give at least objective and scope, as in \"scope: [src/proxy/]\"")
	}
	return pairs, nil
}

// render writes a value as the Markdown of its section.
func render(value ast.Node, name section) (string, error) {
	list, ok := value.(*ast.SequenceNode)
	if !ok {
		return scalar(value, name)
	}
	var lines []string
	for i, node := range list.Values {
		text, err := scalar(node, name)
		if err != nil {
			return "", err
		}
		marker := "- "
		if name == objective {
			marker = fmt.Sprintf("%d. ", i+1)
		}
		text = markdown.Line(text)
		if name == scope && !strings.ContainsAny(text, "`,") {
			text = "`" + text + "`" // or its asterisks would show as emphasis
		}
		lines = append(lines, marker+text)
	}
	return strings.Join(lines, "\n"), nil
}

// scalar returns a value as it was typed, so that the branch 1.10 is not the number 1.1.
func scalar(node ast.Node, name section) (string, error) {
	switch v := node.(type) {
	case *ast.NullNode:
		if name == after {
			return "", errors.New(`is empty, or starts with a # that YAML takes for a comment: write bare numbers, as in "after: [12]"`)
		}
		return "", nil
	case *ast.LiteralNode:
		return strings.TrimSpace(v.Value.Value), nil
	case *ast.StringNode:
		return strings.TrimSpace(v.Value), nil
	case *ast.AliasNode:
		return strings.TrimSpace(v.String()), nil // a glob that starts with an asterisk
	case *ast.MappingNode:
		if len(v.Values) == 1 { // "proof: unit"
			text, err := scalar(v.Values[0].Value, name)
			return v.Values[0].Key.GetToken().Value + ": " + text, err
		}
	case ast.ScalarNode:
		return v.GetToken().Value, nil
	}
	return "", errors.New("must be a text or a list of texts")
}
