// Package yamlfile parses YAML that users wrote, in bounded time and memory.
package yamlfile

import (
	"errors"
	"fmt"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// The library keeps each node's whole path, and copies a mapping once for each of its keys. Without
// these limits 32 kB of brackets take gigabytes.
const (
	maxTokens = 10_000
	maxDepth  = 16
	maxKey    = 1024
)

// Fault is why a text was not parsed.
type Fault struct {
	// Line is 0 where it is not known.
	Line    int
	Message string
	// Syntax is false for a text that is past a limit.
	Syntax bool
}

// Parse returns a text's syntax tree, or else its first fault.
func Parse(text string) (*ast.File, *Fault) {
	tokens := lexer.Tokenize(text)
	if fault := checkLimits(tokens); fault != nil {
		return nil, fault
	}
	file, err := parser.Parse(tokens, 0)
	if err == nil {
		return file, nil
	}
	line, message := 0, err.Error
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		line, message = located.GetToken().Position.Line, located.GetMessage
	}
	return nil, &Fault{Line: line, Message: "this is not valid YAML: " + message(), Syntax: true}
}

func checkLimits(tokens token.Tokens) *Fault {
	var columns []int // of the keys and dashes that are open
	brackets, count := 0, 0
	for _, t := range tokens {
		isKey := t.NextType() == token.MappingValueType
		switch {
		case t.Type == token.CommentType:
			continue
		case t.Type == token.SequenceStartType, t.Type == token.MappingStartType:
			brackets++
		case t.Type == token.SequenceEndType, t.Type == token.MappingEndType:
			brackets = max(0, brackets-1)
		case brackets == 0 && (isKey || t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType):
			for len(columns) > 0 && columns[len(columns)-1] >= t.Position.Column {
				columns = columns[:len(columns)-1]
			}
			columns = append(columns, t.Position.Column)
		}
		refuse := func(format string, limit int) *Fault {
			return &Fault{Line: t.Position.Line, Message: fmt.Sprintf(format, limit)}
		}
		count++
		switch {
		case count > maxTokens:
			return refuse("by here the file has the %d keys, values and marks that it may have: is it the right file?", maxTokens)
		case len(columns)+brackets > maxDepth:
			return refuse("this is nested more than %d deep: look for a bracket that is not closed", maxDepth)
		case isKey && len(t.Value) > maxKey:
			return refuse("this key has more than %d bytes: if it is a text with a colon, put it in quotes", maxKey)
		}
	}
	return nil
}
