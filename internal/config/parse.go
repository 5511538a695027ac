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

	"landfall/internal/lazy"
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

var tabIndent = lazy.Compile(`^ *\t`)

// Parse reads a config file's bytes. Its error is an *Error, and names the file as given.
// A file that extends another is read as by ParsePart.
func Parse(name string, data []byte) (Config, error) {
	r, err := resolve(func(c Config) bool { return c.Extends != "" }, Source{Name: name, Data: data})
	return r.Config, err
}

// resolve binds files over one another. isPart says whether the result may name what it lacks.
func resolve(isPart func(Config) bool, files ...Source) (Resolved, error) {
	cfg, origins := Default(), map[string]Origin{}
	var b *binder
	for _, file := range files {
		cfg.Extends = "" // only the last file's counts
		delete(origins, "extends")
		b = newBinder(file.Name, origins)
		b.bindFile(file.Data, &cfg)
		if len(b.problems) > 0 {
			break
		}
	}
	if len(b.problems) == 0 {
		validate(&cfg, isPart(cfg), b.failAt)
	}
	if len(b.problems) == 0 {
		return Resolved{Config: cfg, Origins: origins}, nil
	}
	slices.SortStableFunc(b.problems, func(a, b Problem) int { return a.Line - b.Line })
	broken := Default()
	broken.Extends = cfg.Extends
	return Resolved{Config: broken}, &Error{File: b.file, Problems: b.problems}
}

// meantBase finds what a broken file means to extend, or "".
func meantBase(text string) string {
	line := regexp.MustCompile(`(?m)^["']?extends["']?[ \t]*:(?:[ \t\["'{]|\n[ \t]*-|\n[ \t])*([\w./:@-]+)`)
	if m := line.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

func (b *binder) bindFile(data []byte, cfg *Config) {
	if len(data) > MaxSize {
		b.problems = []Problem{{Message: textfile.TooLargeError{Limit: MaxSize}.Error()}}
		return
	}
	text := plainIndents(string(textfile.Clean(data)))
	defer func() {
		if len(b.problems) > 0 && cfg.Extends == "" {
			cfg.Extends = meantBase(text)
		}
	}()
	file, fault := yamlfile.Parse(text)
	if fault != nil {
		b.problems = []Problem{syntaxProblem(fault, text)}
		return
	}
	docs := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	if len(docs) > 0 {
		b.bind(docs[0].Body, reflect.ValueOf(cfg).Elem(), "")
	}
	if len(docs) > 1 {
		b.problems = []Problem{{Line: lineOf(docs[1].Body), Message: "a second document starts here: remove the --- above this line"}}
	}
}

var pastedIndent = lazy.Compile(`(?m)^[ \x{00a0}]+|[:-]\x{00a0}`)

// plainIndents mends the no-break spaces that come with text pasted from a web page.
func plainIndents(text string) string {
	return pastedIndent().ReplaceAllStringFunc(text, func(s string) string { return strings.ReplaceAll(s, "\u00a0", " ") })
}

func syntaxProblem(fault *yamlfile.Fault, text string) Problem {
	lines := strings.Split(text, "\n")
	for i := 0; fault.Syntax && i <= min(fault.Line, len(lines)-1); i++ {
		switch {
		case tabIndent().MatchString(lines[i]):
			return Problem{Line: i + 1, Message: "YAML does not allow a tab as indentation: use spaces"}
		case strings.HasPrefix(lines[i], "```"):
			return Problem{Line: i + 1, Message: "this is a Markdown code fence, not YAML: remove the lines that begin with ```"}
		}
	}
	if strings.Contains(fault.Message, "reserved character") { // as in the namespace @acme/ui, or a login
		fault.Message += ": put that name in quotes"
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

// Read reads a file from disk. An empty path gives one that says nothing.
func Read(path string) (Source, error) {
	if path == "" {
		return Source{Name: Paths()[0]}, nil
	}
	data, err := textfile.ReadFile(path, MaxSize)
	if large, ok := errors.AsType[textfile.TooLargeError](err); ok {
		return Source{}, &Error{File: filepath.Base(path), Problems: []Problem{{Message: large.Error()}}}
	}
	if err != nil {
		return Source{}, fmt.Errorf("read the config: %w", err)
	}
	return Source{Name: filepath.Base(path), Data: data}, nil
}
