package setup

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/template"
	"unicode/utf8"

	"landfall/internal/change"
	"landfall/internal/checkout"
	"landfall/internal/forge"
	"landfall/internal/textfile"
)

var (
	//go:embed files/wave.yml
	issueForm string
	//go:embed files/workflow.yml.tmpl
	workflowTemplate string
	//go:embed files/pre-push
	prePush string
)

const workflowName = "landfall.yml"

// workflowFolders are in the order in which Forgejo and Gitea look. They read only the first that exists.
func workflowFolders(kind forge.Kind) []string {
	if kind == forge.GitHub {
		return []string{".github/workflows"}
	}
	return []string{".forgejo/workflows", ".gitea/workflows", ".github/workflows"}
}

// forgeFolder holds a repository's workflows and issue forms.
func forgeFolder(kind forge.Kind) string {
	if kind == forge.GitHub {
		return ".github"
	}
	return ".gitea"
}

// Workflow is what may vary in the CI-only workflow.
type Workflow struct {
	// RunsOn is a runner's label, or several with commas.
	RunsOn string
	// Action is where Landfall's own repository is, as LOCATION@REF. Without it the runner must have the binary.
	Action string
}

var (
	runnerLabel = regexp.MustCompile(`^[\pL\pN][\pL\pN ._:/+@-]*$`)
	plainLabel  = regexp.MustCompile(`^[A-Za-z][\w.]*-[\w.-]+$`)
	actionRef   = regexp.MustCompile(`^((?:https?://[\w.:-]+/)?[\w.~-]+(?:/[\w.~-]+)+?)(?:/actions/converge)?/?@([\w./+-]+)$`)
)

// Render returns the workflow's text. Its errors are wrong calls.
func (w Workflow) Render(kind forge.Kind) (string, error) {
	var labels []string
	for label := range strings.SplitSeq(w.RunsOn, ",") {
		switch label = strings.TrimSpace(label); {
		case utf8.RuneCountInString(label) > 100, !runnerLabel.MatchString(label):
			return "", fmt.Errorf("--runs-on %.80q is not a runner's label: write it as ubuntu-latest, or several as self-hosted,linux", w.RunsOn)
		case !plainLabel.MatchString(label): // YAML might read it as a number, a date or "no"
			label = strconv.Quote(label)
		}
		labels = append(labels, label)
	}
	fields := struct{ RunsOn, Action, Secret string }{RunsOn: labels[0], Secret: "GITEA_TOKEN"}
	if len(labels) > 1 {
		fields.RunsOn = "[" + strings.Join(labels, ", ") + "]"
	}
	if kind == forge.GitHub {
		fields.Secret = "GITHUB_TOKEN"
	}
	if w.Action != "" {
		m := actionRef.FindStringSubmatch(w.Action)
		if m == nil {
			return "", errors.New("--action does not name a copy of Landfall's repository: write it as https://git.example.com/tools/landfall@main")
		}
		fields.Action = strings.TrimSuffix(m[1], ".git") + "/actions/converge@" + m[2]
	}
	var text strings.Builder
	err := template.Must(template.New("").Delims("[[", "]]").Parse(workflowTemplate)).Execute(&text, fields)
	return text.String(), err
}

// Files writes into a checkout. It never overwrites.
type Files struct {
	// Root is the top of the work tree.
	Root   string
	Kind   forge.Kind
	Apply  *change.Applier
	Report *Report
}

// Workflow joins the workflows that are there: a new folder could switch those off.
func (f Files) Workflow(ctx context.Context, text string) error {
	folder := forgeFolder(f.Kind) + "/workflows"
	for _, candidate := range workflowFolders(f.Kind) {
		if entries, _ := os.ReadDir(filepath.Join(f.Root, candidate)); len(entries) > 0 {
			folder = candidate
			break
		}
	}
	return f.create(ctx, folder+"/"+workflowName, text, 0o644, "runs Landfall in CI, once you commit and push it", "move it away and run init again")
}

// IssueForm installs the form for waves.
func (f Files) IssueForm(ctx context.Context) error {
	return f.create(ctx, forgeFolder(f.Kind)+"/ISSUE_TEMPLATE/wave.yml", issueForm, 0o644,
		"the issue form for waves, once you commit and push it", "move it away and run init again")
}

// Hook installs the pre-push hook where git looks for it, which core.hooksPath and work trees change.
func (f Files) Hook(ctx context.Context) error {
	path, err := checkout.Checkout{Dir: f.Root}.Git(ctx, "rev-parse", "--git-path", "hooks/pre-push")
	if err != nil {
		return err
	}
	return f.create(ctx, path, prePush, 0o755, "checks a wave's scope before each push", "have it run `landfall wave check RANGE` for each pushed branch")
}

func (f Files) create(ctx context.Context, name, text string, mode fs.FileMode, reason, otherwise string) error {
	path := filepath.FromSlash(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.Root, path)
	}
	want := textfile.Clean([]byte(text)) // a checkout on Windows may have embedded it with CRLF
	if _, err := os.Lstat(path); err == nil {
		if there, _ := os.ReadFile(path); !bytes.Equal(textfile.Clean(there), want) {
			f.Report.add(Warning, "files", name+" already exists with other content, and was left as it is", otherwise)
		}
		return nil
	}
	return f.Apply.Apply(ctx, change.Change{Action: "write", Subject: name, Reason: reason, Do: func(context.Context) error {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		_, err = file.Write(want)
		if err = errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(path) // half a file would never be written again
		}
		return err
	}})
}
