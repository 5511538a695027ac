package manual

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark/ast"

	"landfall/internal/giteatest"
)

func TestMain(m *testing.M) { giteatest.Main(m) }

// step is a page's `sh` block, and the `text` block after it, if there is one.
type step struct{ commands, output string }

// blocks yields the language and the content of each fenced block.
func (p page) blocks(yield func(language, content string) bool) {
	for node := range p.nodes() {
		block, isBlock := node.(*ast.FencedCodeBlock)
		if isBlock && !yield(string(block.Language(p.source)), string(block.Lines().Value(p.source))) {
			return
		}
	}
}

func (p page) steps() []step {
	var steps []step
	for language, content := range p.blocks {
		switch language {
		case "sh":
			steps = append(steps, step{commands: content})
		case "text":
			steps[len(steps)-1].output = content
		}
	}
	return steps
}

// promises reports whether the step's output describes what was printed. Only a line of "…" alone stands for whole lines.
func (s step) promises(printed string) bool {
	pattern := ""
	for line := range strings.Lines(s.output) {
		words := strings.Join(strings.Fields(regexp.QuoteMeta(line)), " +")
		if words == "…" {
			pattern += `(?:.*\n)*`
		} else {
			pattern += " *" + strings.ReplaceAll(words, "…", ".*") + ` *\n`
		}
	}
	return s.output == "" || regexp.MustCompile("^"+pattern+"$").MatchString(printed)
}

// follow pastes the steps into one shell, in an empty folder, as the maintainer of a Gitea.
func follow(t *testing.T, steps []step, gitea *giteatest.Server, env []string) {
	t.Helper()
	const divider = "--- end of step ---\n"
	script := fmt.Sprintf("PATH=%q:$PATH\n", filepath.Dir(giteatest.Binary(t, "landfall")))
	for _, s := range steps {
		script += s.commands + fmt.Sprintf("test $? = 0 && printf -- %q || exit\n", divider)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-e", "-c", script)
	shell.Dir, shell.Env = t.TempDir(), append(slices.Clone(env), gitSettings(t, gitea))
	out, err := shell.CombinedOutput()
	printed := strings.Split(string(out), divider)
	for i, text := range printed[:len(printed)-1] {
		if !steps[i].promises(text) {
			t.Errorf("%s\nprints\n%s\nand the page says\n%s", steps[i].commands, text, steps[i].output)
		}
	}
	if err != nil {
		t.Fatalf("%s\n%v:\n%s", steps[len(printed)-1].commands, err, printed[len(printed)-1])
	}
}

// gitSettings returns the variable that gives git the maintainer's name and password.
func gitSettings(t *testing.T, gitea *giteatest.Server) string {
	t.Helper()
	const settings = `[user]
name = Ann
email = ann@example.com
[credential %q]
helper = "!f() { echo username=%s; echo password=%s; }; f"
`
	path := filepath.Join(t.TempDir(), "gitconfig")
	err := os.WriteFile(path, fmt.Appendf(nil, settings, gitea.URL, giteatest.Maintainer, giteatest.Password), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	return "GIT_CONFIG_GLOBAL=" + path
}

func TestAPromisedOutputIsHeldLineByLine(t *testing.T) {
	s := step{output: "…\nv1 at … (a.b)\nlast\n"}
	for printed, want := range map[string]bool{
		"one\ntwo\nv1  at noon (a.b)\nlast\n": true,
		"v1 at noon (a.b)\nlast\n":            true,
		"v1 at noon (axb)\nlast\n":            false,
		"v1 at\nnoon (a.b)\nlast\n":           false,
		"v1 at noon (a.b)\nlast\nmore\n":      false,
	} {
		if s.promises(printed) != want {
			t.Errorf("%q: want %v", printed, want)
		}
	}
}
