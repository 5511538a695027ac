package manual

import (
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"landfall/internal/giteatest"
)

const root = "../.."

type page struct {
	source []byte
	tree   ast.Node
}

func read(t *testing.T, path string) page {
	t.Helper()
	source := giteatest.Must(os.ReadFile(filepath.Join(root, path)))(t)
	return page{source: source, tree: goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))}
}

func (p page) nodes() iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) {
		_ = ast.Walk(p.tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if entering && !yield(node) {
				return ast.WalkStop, nil
			}
			return ast.WalkContinue, nil
		})
	}
}

// anchors are named as Gitea and GitHub name them.
func (p page) anchors() []string {
	punctuation := regexp.MustCompile(`[^\w -]`)
	var anchors []string
	for node := range p.nodes() {
		if node.Kind() == ast.KindHeading {
			heading := strings.ToLower(string(node.Lines().Value(p.source)))
			anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(heading, ""), " ", "-"))
		}
	}
	return anchors
}

func (p page) links() []string {
	var links []string
	for node := range p.nodes() {
		switch node := node.(type) {
		case *ast.Link:
			links = append(links, string(node.Destination))
		case *ast.Image:
			links = append(links, string(node.Destination))
		}
	}
	return slices.DeleteFunc(links, func(link string) bool { return strings.Contains(link, "://") })
}

func pages(t *testing.T) []string {
	t.Helper()
	var all []string
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		for _, path := range giteatest.Must(filepath.Glob(filepath.Join(root, pattern)))(t) {
			all = append(all, giteatest.Must(filepath.Rel(root, path))(t))
		}
	}
	return all
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, path := range pages(t) {
		for _, link := range read(t, path).links() {
			file, anchor, _ := strings.Cut(link, "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			_, err := os.Stat(filepath.Join(root, target))
			if err != nil || anchor != "" && !slices.Contains(read(t, target).anchors(), anchor) {
				t.Errorf("%s links to %s, which is not there", path, link)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	listed := read(t, "README.md").links()
	for _, path := range pages(t)[1:] {
		if !slices.Contains(listed, filepath.ToSlash(path)) {
			t.Errorf("the README does not list %s", path)
		}
	}
}
