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
	"strconv"
	"strings"
	"text/template"
	"unicode/utf8"

	"landfall/internal/change"
	"landfall/internal/checkout"
	"landfall/internal/forge"
	"landfall/internal/lazy"
	"landfall/internal/textfile"
	"landfall/internal/workflows"
)

var (
	//go:embed files/wave.yml
	issueForm string
	//go:embed files/workflow.yml.tmpl
	workflowTemplate string
	//go:embed files/pre-push
	prePush string
)

const (
	workflowName = "landfall.yml"
	// scheduleName holds the schedule on GitHub, which switches a whole scheduled workflow off after 60 idle days.
	scheduleName = "landfall-schedule.yml"
)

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
	// Extends, if not zero, is the repository whose config holds where the repository's extends none.
	Extends forge.RepoName
}

var (
	runnerLabel = lazy.Compile(`^[\pL\pN][\pL\pN ._:/+@-]*$`)
	plainLabel  = lazy.Compile(`^[A-Za-z][\w.]*-[\w.-]+$`)
	actionRef   = lazy.Compile(`^((?:https?://[\w.:-]+/)?[\w.~-]+(?:/[\w.~-]+)+?)(?:/actions/converge)?/?@([\w./+-]+)$`)
)

// File is a workflow's name and text.
type File struct{ Name, Text string }

// Render returns the workflow, and on GitHub a second one for its schedule. Its errors are wrong calls.
func (w Workflow) Render(kind forge.Kind) ([]File, error) {
	var labels []string
	for label := range strings.SplitSeq(w.RunsOn, ",") {
		label = strings.TrimSpace(label)
		switch {
		case utf8.RuneCountInString(label) > 100, !runnerLabel().MatchString(label):
			return nil, fmt.Errorf("--runs-on %.80q is not a runner's label: write it as ubuntu-latest, or several as self-hosted,linux",
				w.RunsOn)
		case !plainLabel().MatchString(label): // YAML might read it as a number, a date or "no"
			label = strconv.Quote(label)
		}
		labels = append(labels, label)
	}
	fields := struct{ RunsOn, Action, Secret, Schedule, Extends string }{RunsOn: labels[0], Secret: "GITEA_TOKEN"}
	files := []File{{Name: workflowName}}
	if len(labels) > 1 {
		fields.RunsOn = "[" + strings.Join(labels, ", ") + "]"
	}
	if kind == forge.GitHub {
		fields.Secret, fields.Schedule = "GITHUB_TOKEN", scheduleName
		files = append(files, File{Name: scheduleName})
	}
	if w.Extends != (forge.RepoName{}) {
		fields.Extends = w.Extends.String()
	}
	if w.Action != "" {
		m := actionRef().FindStringSubmatch(w.Action)
		if m == nil {
			return nil, errors.New("--action does not name a copy of Landfall's repository: " +
				"write it as https://git.example.com/tools/landfall@main")
		}
		fields.Action = strings.TrimSuffix(m[1], ".git") + "/actions/converge@" + m[2]
	}
	templates := template.Must(template.New(workflowName).Delims("[[", "]]").Parse(workflowTemplate))
	for i, file := range files {
		var text strings.Builder
		if err := templates.ExecuteTemplate(&text, file.Name, fields); err != nil {
			return nil, err
		}
		files[i].Text = text.String()
	}
	return files, nil
}

// ShortAction reports whether the action is named without its forge's address.
func (w Workflow) ShortAction() bool { return w.Action != "" && !strings.Contains(w.Action, "://") }

// Files writes into a checkout. It never overwrites.
type Files struct {
	// Root is the top of the work tree.
	Root string
	Kind forge.Kind
	// Product is "" where no forge was asked.
	Product forge.Product
	Apply   *change.Applier
	Report  *Report
}

// Workflow joins the workflows that are there: a new folder could switch those off.
func (f Files) Workflow(ctx context.Context, files []File) error {
	folder, product := forgeFolder(f.Kind)+"/workflows", f.Product
	if f.Kind == forge.GitHub {
		product = forge.GitHubProduct
	}
	for _, candidate := range workflows.Folders(product) {
		if entries, _ := os.ReadDir(filepath.Join(f.Root, candidate)); len(entries) > 0 {
			folder = candidate
			break
		}
	}
	for _, file := range files {
		findings := len(f.Report.Findings)
		err := f.create(ctx, folder+"/"+file.Name, file.Text, 0o644, "runs Landfall in CI, once you commit and push it",
			"move it away and run init again")
		if err != nil || len(f.Report.Findings) > findings { // a workflow that was left as it is has its own schedule
			return err
		}
	}
	return nil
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
	return f.create(ctx, path, prePush, 0o755, "checks a wave's scope before each push",
		"have it run `landfall wave check RANGE` for each pushed branch")
}

func (f Files) create(ctx context.Context, name, text string, mode fs.FileMode, reason, otherwise string) error {
	path := filepath.FromSlash(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.Root, path)
	}
	want := textfile.Clean([]byte(text)) // a checkout on Windows may have embedded it with CRLF
	if _, err := os.Lstat(path); err == nil {
		if there, _ := textfile.ReadFile(path, 1<<20); !bytes.Equal(textfile.Clean(there), want) {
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
		err = errors.Join(err, file.Close())
		if err != nil {
			_ = os.Remove(path) // half a file would never be written again
		}
		return err
	}})
}
