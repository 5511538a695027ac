package setup

import (
	"context"
	"path"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/lazy"
	"landfall/internal/view"
	"landfall/internal/workflows"
)

// workflowFiles is what the default branch has in the folders of workflows.
type workflowFiles struct {
	// folder is the one that the forge reads, or "".
	folder string
	paths  []string
}

func listWorkflows(ctx context.Context, v *view.View, product forge.Product) (workflowFiles, error) {
	var files workflowFiles
	if v.Head() == "" {
		return files, nil
	}
	root, err := v.Repo.Tree(ctx, v.Head(), false)
	if err != nil {
		return files, err
	}
	for _, folder := range workflows.Folders(forge.ForgejoProduct) { // which has those of the others too
		at := slices.IndexFunc(root, func(e forge.TreeEntry) bool { return e.Folder && e.Path == path.Dir(folder) })
		if at < 0 {
			continue
		}
		entries, err := v.Repo.Tree(ctx, root[at].SHA, true)
		if err != nil {
			return files, err
		}
		for _, entry := range entries {
			full := path.Join(root[at].Path, entry.Path)
			if !entry.Folder && strings.HasPrefix(full, folder+"/") {
				files.paths = append(files.paths, full)
				if files.folder == "" && slices.Contains(workflows.Folders(product), folder) {
					files.folder = folder
				}
			}
		}
	}
	return files, nil
}

// live returns the path at which the forge finds a workflow, or "".
func (f workflowFiles) live(name string) string {
	if full := f.folder + "/" + path.Base(name); slices.Contains(f.paths, full) {
		return full
	}
	return ""
}

// unread returns the path of a workflow that is only where the forge does not look, or "".
func (f workflowFiles) unread(name string) string {
	at := slices.IndexFunc(f.paths, func(full string) bool { return path.Base(full) == path.Base(name) })
	if at < 0 || f.live(name) != "" {
		return ""
	}
	return f.paths[at]
}

// workflowNames lists the files that Landfall may run in or dispatch.
func (e *exam) workflowNames() []string {
	names := []string{workflowName, scheduleName}
	for _, route := range e.v.Config.Waves.Routes {
		if name := path.Base(route.Workflow); route.Workflow != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (e *exam) checkWorkflows(ctx context.Context) error {
	for _, name := range e.workflowNames() {
		if unread := e.workflows.unread(name); unread != "" {
			folder := e.workflows.folder
			if folder == "" {
				folder = workflows.Folders(e.software.Product)[0]
			}
			e.add(Problem, "workflow", unread+" never runs, since "+string(e.software.Product)+" reads only "+folder+" here", "move it there")
		}
		file := e.workflows.live(name)
		if file == "" {
			continue
		}
		text, err := e.v.Repo.File(ctx, e.v.Head(), file)
		if err != nil {
			return err
		}
		state, err := e.v.Repo.WorkflowState(ctx, name)
		if err != nil {
			return err
		}
		findings := len(e.Findings)
		e.checkEnabled(file, state)
		if parsed, err := workflows.Parse(text); err != nil {
			e.add(Problem, "workflow", file+" cannot be read: "+err.Error(), "correct it")
		} else {
			e.checkWorkflow(file, parsed, state)
		}
		if len(e.Findings) == findings {
			e.add(OK, "workflow", file+" is where the forge finds it", "")
		}
	}
	return nil
}

func (e *exam) checkEnabled(file string, state forge.WorkflowState) {
	const enable = "enable it on the repository's Actions page"
	switch {
	case !e.info.HasActions:
		e.add(Problem, "workflow", file+" never runs, since Actions are switched off", "switch them on in the repository's settings")
	case state.Disabled:
		e.add(Problem, "workflow", file+" is disabled", enable)
	case state.Idle && path.Base(file) == scheduleName:
		e.add(Warning, "workflow", file+" is disabled after 60 idle days, until "+workflowName+" next runs", enable)
	case state.Idle:
		e.add(Problem, "workflow", file+" is disabled after 60 idle days, and no event starts it", enable)
	}
}

// shortAction is one of Landfall's actions, named without a forge's address.
var shortAction = lazy.Compile(`^[\w-][\w.-]*/[\w.-]+/actions/(?:converge|failure|tags|wave)@`)

func (e *exam) checkWorkflow(file string, w workflows.Workflow, state forge.WorkflowState) {
	if at := slices.IndexFunc(w.Uses, shortAction().MatchString); at >= 0 && e.software.Product != forge.GitHubProduct {
		e.NoteShortAction(w.Uses[at])
	}
	if !w.Permissions && e.software.Product != forge.ForgejoProduct && !e.software.Before(forge.GiteaProduct, "1.26") {
		e.add(Warning, "workflow", file+" has no `permissions:`, so its token cannot write where the default is restricted",
			"copy them from the workflow that `landfall init --workflow` writes")
	}
	if path.Base(file) != workflowName || !state.Public {
		return
	}
	const rewrite = "move it away and run `landfall init --workflow` again"
	const allow = "allow pull_request_target for this workflow in an Actions policy, under Settings, Actions"
	switch {
	case !slices.Contains(w.Events, "pull_request_target"):
	case slices.Contains(w.Events, "pull_request"):
		e.Note("workflow",
			"by default, pull_request_target starts nothing in a public repository, so forks' pull requests wait for the schedule", allow)
	default:
		e.add(Warning, "workflow",
			file+" hears of pull requests only by pull_request_target, which by default starts nothing in a public repository",
			rewrite+", or "+allow)
	}
	if slices.Contains(w.Events, "schedule") {
		e.add(Warning, "workflow", file+" has a schedule, so after 60 idle days GitHub disables it for every event", rewrite)
	}
}

// NoteShortAction warns that Gitea and Forgejo do not look for such an action on themselves.
func (r *Report) NoteShortAction(uses string) {
	r.add(Warning, "workflow", uses+" has no address, so by default Gitea looks for it on github.com, and Forgejo on data.forgejo.org",
		"write its full URL, as in https://git.example.com/"+uses)
}
