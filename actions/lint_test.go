package actions_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"landfall/internal/giteatest"
	"landfall/internal/program"
)

// asWorkflow turns a composite action into a workflow with the same inputs and steps, since
// actionlint reads the steps of workflows only.
func asWorkflow(t *testing.T, path string) string {
	t.Helper()
	var action struct {
		Inputs  map[string]struct{ Description string }
		Outputs map[string]struct{ Value string }
		Runs    struct{ Steps []yaml.MapSlice }
	}
	if err := yaml.UnmarshalWithOptions(giteatest.Must(os.ReadFile(path))(t), &action, yaml.UseOrderedMap()); err != nil || len(action.Runs.Steps) == 0 {
		t.Fatalf("%s has no steps: %v", path, err)
	}
	var inputs, outputs yaml.MapSlice
	for name := range action.Inputs {
		inputs = append(inputs, yaml.MapItem{Key: name, Value: yaml.MapSlice{{Key: "type", Value: "string"}}})
	}
	for name, output := range action.Outputs {
		outputs = append(outputs, yaml.MapItem{Key: name, Value: output.Value})
	}
	steps := yaml.MapSlice{{Key: "runs-on", Value: "ubuntu-latest"}, {Key: "steps", Value: action.Runs.Steps}}
	if len(outputs) > 0 {
		steps = append(steps, yaml.MapItem{Key: "outputs", Value: outputs})
	}
	uses := yaml.MapSlice{{Key: "uses", Value: "./actions/" + filepath.Base(filepath.Dir(path))}}
	var with yaml.MapSlice
	for _, input := range inputs {
		with = append(with, yaml.MapItem{Key: input.Key, Value: "x"})
	}
	user := yaml.MapSlice{
		{Key: "runs-on", Value: "ubuntu-latest"},
		{Key: "steps", Value: []yaml.MapSlice{append(uses, yaml.MapItem{Key: "with", Value: with})}},
	}
	return string(giteatest.Must(yaml.MarshalWithOptions(yaml.MapSlice{
		{Key: "on", Value: yaml.MapSlice{{Key: "workflow_call", Value: yaml.MapSlice{{Key: "inputs", Value: inputs}}}}},
		{Key: "jobs", Value: yaml.MapSlice{{Key: "steps", Value: steps}, {Key: "use", Value: user}}},
	}, yaml.UseLiteralStyleIfMultiline(true)))(t))
}

func TestEveryActionAndWorkflowPassesActionlint(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("needs actionlint")
	}
	project := giteatest.NewClone(t)
	if err := os.CopyFS(filepath.Join(project.Dir, "actions"), os.DirFS(".")); err != nil {
		t.Fatal(err)
	}
	paths := append(giteatest.Must(filepath.Glob("*/*.yml"))(t), giteatest.Must(filepath.Glob("../.gitea/workflows/*.yml"))(t)...)
	for _, path := range paths {
		text := string(giteatest.Must(os.ReadFile(path))(t))
		if filepath.Base(path) == "action.yml" {
			text = asWorkflow(t, path)
		}
		text = strings.ReplaceAll(text, "uses: https://git.example.com/", "uses: ") // actionlint knows only GitHub's form
		project.Write(".github/workflows/"+filepath.Base(filepath.Dir(path))+"-"+filepath.Base(path), text)
	}
	lint := exec.CommandContext(t.Context(), giteatest.Must(program.Actionlint().Find(t.Context()))(t))
	lint.Dir = project.Dir
	if out, err := lint.CombinedOutput(); err != nil || len(paths) < 4 {
		t.Errorf("%d files: %v\n%s", len(paths), err, out)
	}
}
