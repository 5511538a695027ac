package observe

import (
	"cmp"
	"context"
	"path"
	"slices"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/workflows"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
	"landfall/waves/internal/wave"
)

// ci reads the base's workflows. Each version of a file is read once in a process.
func (o *Observer) ci(ctx context.Context, w *contract.Contract) (decide.CI, error) {
	me, err := o.view.Voice.Me(ctx)
	if err != nil {
		return decide.CI{}, err
	}
	base := wave.Base(o.view.Refs, w)
	commit := o.view.Refs.Branch(base)
	files, err := o.workflowFiles(ctx, commit)
	if err != nil {
		return decide.CI{}, err
	}
	byName := map[string]workflows.Workflow{}
	for _, file := range files {
		read := func() (workflows.Workflow, error) { return o.readWorkflow(ctx, commit, file.Path) }
		byName[path.Base(file.Path)], err = once(o.Memory.workflows, file.SHA, read)
		if err != nil {
			return decide.CI{}, err
		}
	}
	ci := sortJobs(byName, o.view.Config.Waves.Routes, contract.Branch(w.Issue()), base)
	ci.ByJob = me.Actions
	return ci, nil
}

// sortJobs tells the jobs that run the bot or a route from those that check a branch. files is by name.
func sortJobs(files map[string]workflows.Workflow, routes []config.Route, branch, base string) (ci decide.CI) {
	var checks []string
	for name, w := range files {
		own := ownJobs(name, w, routes)
		allOwn := len(own) > 0 && len(own) == len(w.Jobs) // jobs that come through an alias are not listed
		ci.Declared = ci.Declared || !allOwn && w.Checks(branch, base)
		for _, job := range w.Jobs {
			names := []string{job, cmp.Or(w.Name, name) + " / " + job} // as GitHub and Gitea name its check
			if slices.Contains(own, job) {
				ci.Own = append(ci.Own, names...)
			} else {
				checks = append(checks, names...)
			}
		}
	}
	ci.Own = slices.DeleteFunc(ci.Own, func(name string) bool { return slices.Contains(checks, name) })
	slices.Sort(ci.Own)
	return ci
}

func ownJobs(name string, w workflows.Workflow, routes []config.Route) []string {
	switch {
	// On GitHub a dispatched job is a check too, on the head that its attempt began from.
	case len(w.Events) == 1 && slices.ContainsFunc(routes, func(r config.Route) bool { return path.Base(r.Workflow) == name }):
		return w.Jobs
	case slices.Contains(w.Events, "issue_comment"), slices.Contains(w.Events, "issues"):
		return w.LandfallJobs
	}
	return nil
}

// workflowFiles lists the first of the forge's folders that exists.
func (o *Observer) workflowFiles(ctx context.Context, commit string) ([]forge.TreeEntry, error) {
	product := forge.ForgejoProduct
	if o.view.Repo.Links().Kind == forge.GitHub {
		product = forge.GitHubProduct
	}
	tree := o.Drafts.tree(commit)
	for _, folder := range workflows.Folders(product) {
		names, err := tree.files(ctx, folder)
		if err != nil {
			return nil, err
		}
		var files []forge.TreeEntry
		for _, name := range names {
			if ext := path.Ext(name); ext == ".yml" || ext == ".yaml" {
				files = append(files, tree.entries[name])
			}
		}
		if len(names) > 0 {
			return files, nil
		}
	}
	return nil, nil
}

func (o *Observer) readWorkflow(ctx context.Context, commit, name string) (workflows.Workflow, error) {
	data, err := o.view.Repo.File(ctx, commit, name)
	parsed, _ := workflows.Parse(data) // one that cannot be read starts nothing
	return parsed, err
}
