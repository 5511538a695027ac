package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"landfall/internal/textfile"
	"landfall/internal/yamlfile"
)

// MaxSize is the largest config file, in bytes.
const MaxSize = 256 << 10

// Problem is one fault in the file.
type Problem struct {
	// Line is 0 for a fault of the whole file.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Error lists everything that is wrong with a file.
type Error struct {
	File     string
	Problems []Problem
}

func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = fmt.Sprintf("%s:%d: %s", e.File, max(p.Line, 1), p.Message)
	}
	return strings.Join(lines, "\n")
}

var tabIndent = regexp.MustCompile(`^ *\t`)

// Parse reads a config file's bytes. Its error is an *Error, and names the file as given.
func Parse(name string, data []byte) (Config, error) {
	fail := func(problems ...Problem) (Config, error) {
		slices.SortStableFunc(problems, func(a, b Problem) int { return a.Line - b.Line })
		return Default(), &Error{File: name, Problems: problems}
	}
	if len(data) > MaxSize {
		return fail(Problem{Message: fmt.Sprintf("the file has %d kB and may have %d: is it the right file?", len(data)>>10, MaxSize>>10)})
	}
	text := plainIndents(string(textfile.Clean(data)))
	file, fault := yamlfile.Parse(text)
	if fault != nil {
		return fail(syntaxProblem(fault, text))
	}
	docs := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	cfg, b := Default(), newBinder()
	if len(docs) > 1 {
		return fail(Problem{Line: lineOf(docs[1].Body), Message: "a second document starts here: remove the --- above this line"})
	}
	for _, doc := range docs {
		b.bind(doc.Body, reflect.ValueOf(&cfg).Elem(), "")
	}
	if len(b.problems) == 0 {
		validate(&cfg, b.failAt)
	}
	if len(b.problems) > 0 {
		return fail(b.problems...)
	}
	return cfg, nil
}

var pastedIndent = regexp.MustCompile(`(?m)^[ \x{00a0}]+|[:-]\x{00a0}`)

// plainIndents mends the no-break spaces that come with text pasted from a web page.
func plainIndents(text string) string {
	return pastedIndent.ReplaceAllStringFunc(text, func(s string) string { return strings.ReplaceAll(s, "\u00a0", " ") })
}

func syntaxProblem(fault *yamlfile.Fault, text string) Problem {
	lines := strings.Split(text, "\n")
	if at := slices.IndexFunc(lines, tabIndent.MatchString); fault.Syntax && at >= 0 && at <= fault.Line {
		return Problem{Line: at + 1, Message: "YAML does not allow a tab as indentation: use spaces"}
	}
	return Problem{Line: fault.Line, Message: fault.Message}
}

// Find returns the path of the config file in a folder, or "".
func Find(dir string) string {
	for _, name := range Paths() {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	return ""
}

// Load reads a file from disk. An empty path gives the defaults.
func Load(path string) (Config, error) {
	if path == "" {
		return Default(), nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Default(), fmt.Errorf("read the config: %w", err)
	}
	return Parse(filepath.Base(path), data)
}
