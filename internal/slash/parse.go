// Package slash finds the commands in a comment. It knows no forge and runs nothing.
package slash

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
)

// MaxBody is the longest comment, in bytes, that is read for commands.
const MaxBody = 256 << 10

// Line is one command as it was typed.
type Line struct {
	// Name is in lower case, with no slash.
	Name string
	Args []string
	// Text is all that follows the name, to the end of the comment. Prose is the comment without its commands' lines.
	Text, Prose string
}

func (l Line) String() string { return strings.Join(append([]string{l.Name}, l.Args...), " ") }

// Parse lists the known commands that begin a line of plain prose: not of a quote, a list, code or HTML.
func Parse(body string, known func(name string) bool) []Line {
	if len(body) > MaxBody {
		return nil
	}
	// An indent at the very start is a slip, not a block of code.
	source := []byte(strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(body)))
	var lines []Line
	var prose spans
	var others strings.Builder
	text, offset := string(source), 0
	for raw := range bytes.Lines(source) {
		line, ok := parseLine(raw)
		ok = ok && known(line.Name)
		if ok && prose == nil {
			prose = proseOf(source)
		}
		if slash := offset + bytes.IndexByte(raw, '/'); ok && prose[slash] {
			line.Text = strings.TrimSpace(strings.TrimLeftFunc(text[slash:], func(r rune) bool { return !unicode.IsSpace(r) }))
			lines = append(lines, line)
		} else {
			others.Write(raw)
		}
		offset += len(raw)
	}
	for i := range lines {
		lines[i].Prose = strings.TrimSpace(others.String())
	}
	return lines
}

// Through drops the lines after the first whose command takes the rest of the comment as its text.
func Through(lines []Line, takesText func(name string) bool) []Line {
	if i := slices.IndexFunc(lines, func(l Line) bool { return takesText(l.Name) }); i >= 0 {
		return lines[:i+1]
	}
	return lines
}

func parseLine(raw []byte) (Line, bool) {
	rest, ok := bytes.CutPrefix(bytes.TrimSpace(raw), []byte("/"))
	fields := strings.Fields(string(rest))
	if !ok || len(fields) == 0 || !bytes.HasPrefix(rest, []byte(fields[0])) {
		return Line{}, false
	}
	return Line{Name: strings.ToLower(fields[0]), Args: fields[1:]}, true
}

// spans holds the offsets of the slashes that stand in plain prose.
type spans map[int]bool

func proseOf(source []byte) spans {
	prose := spans{}
	depth := 0 // of HTML elements that quote, which Markdown does not nest
	for block := parseMarkdown(source).FirstChild(); block != nil; block = block.NextSibling() {
		if block.Kind() == ast.KindHTMLBlock {
			depth = max(0, depth+quoting(block.Lines().Value(source)))
		}
		words, inList := block, false
		// A line with no indent right below a list is, to Markdown alone, a part of its last item.
		for words.LastChild() != nil && (words.Kind() == ast.KindList || words.Kind() == ast.KindListItem) {
			words, inList = words.LastChild(), true
		}
		if words.Kind() != ast.KindParagraph && words.Kind() != ast.KindTextBlock && words.Kind() != ast.KindHeading {
			continue
		}
		for inline := words.FirstChild(); inline != nil; inline = inline.NextSibling() {
			switch node := inline.(type) {
			case *ast.RawHTML:
				depth = max(0, depth+quoting(node.Segments.Value(source)))
			case *ast.Text:
				i := bytes.IndexByte(node.Segment.Value(source), '/')
				if i >= 0 && depth == 0 && (!inList || source[node.Segment.Start+i-1] == '\n') {
					prose[node.Segment.Start+i] = true
				}
			}
		}
	}
	return prose
}

// quoting counts the quoting elements that some HTML opens, less those it closes.
func quoting(html []byte) int {
	html = bytes.ToLower(html)
	n := 0
	for _, tag := range []string{"blockquote", "details", "pre", "code"} {
		n += bytes.Count(html, []byte("<"+tag)) - bytes.Count(html, []byte("</"+tag))
	}
	return n
}
