package slash

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Anyone may write a comment, and the library takes minutes over one that is full of open links, of
// emphasis or of nested quotes.
const (
	// maxDepth is how deep quotes and lists nest. A marker below that is read as a part of its item's text.
	maxDepth = 8
	// maxMarks is the most marks of links and emphasis that are read as such. With more, all are plain text.
	maxMarks = 200
)

func parseMarkdown(source []byte) ast.Node {
	blocks := parser.DefaultBlockParsers()
	for i, block := range blocks {
		if block.Value == parser.NewBlockquoteParser() || block.Value == parser.NewListParser() {
			blocks[i].Value = shallow{block.Value.(parser.BlockParser)}
		}
	}
	inlines, definitions := parser.DefaultInlineParsers(), parser.DefaultParagraphTransformers()
	if bytes.Count(source, []byte("["))+bytes.Count(source, []byte("*"))+bytes.Count(source, []byte("_")) > maxMarks {
		inlines = []util.PrioritizedValue{
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewRawHTMLParser(), 400),
		}
		definitions = nil
	}
	markdown := parser.NewParser(
		parser.WithBlockParsers(blocks...), parser.WithInlineParsers(inlines...), parser.WithParagraphTransformers(definitions...),
	)
	return markdown.Parse(text.NewReader(source))
}

// shallow opens no block below maxDepth.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for above := parent; above != nil; above = above.Parent() {
		depth++
	}
	if depth > maxDepth {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}
