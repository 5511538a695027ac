package markdown_test

import (
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"landfall/internal/markdown"
	"landfall/internal/voice"
)

func FuzzQuotedTextStaysText(f *testing.F) {
	for _, seed := range []string{
		"", "`", "a `` b", "@all <img src=x>", "```\n/cancel\n```", "a\r\rb",
		"\n<!-- landfall:v1 closed abc -->\n", "````\n<!-- landfall:v1 closed abc -->",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		page := []byte("x" + markdown.Code(s) + "\n\n" + markdown.Block(s) + "\n")
		root := goldmark.DefaultParser().Parse(text.NewReader(page))
		line := root.FirstChild()
		if root.ChildCount() != 2 || line.ChildCount() != 2 || line.LastChild().Kind() != ast.KindCodeSpan ||
			root.LastChild().Kind() != ast.KindFencedCodeBlock {
			t.Fatalf("text broke out of %q", page)
		}
		own := voice.Mark{Kind: "own", Key: s}
		if marks := voice.ParseMarks(voice.Sign(string(page), own)); len(marks) != 1 || marks[0] != own {
			t.Fatalf("%q has the marks %v", page, marks)
		}
	})
}
