package setup

import (
	"context"
	"slices"
	"strings"

	"landfall/internal/config"
	"landfall/internal/forge"
)

// inherits reports whether a key is set in the extended repository alone.
func (e *exam) inherits(key string) bool {
	return e.v.Base != nil && strings.HasPrefix(e.v.Origins[key].File, e.v.Base.Name.String()+":")
}

// extends checks the repository that the config extends.
func (e *exam) extends(ctx context.Context) error {
	base := e.v.Base
	if base == nil {
		return nil
	}
	e.Report.extends = base.Name
	name := base.Name.String()
	if e.v.BaseFault != nil {
		e.add(Problem, "extends", e.v.BaseFault.Error(), "correct it in "+name+". Until then its newest valid version holds")
	} else {
		e.add(OK, "extends", "the config of "+name+" holds wherever this one is silent", "")
	}
	if !strings.EqualFold(base.Name.Owner, e.Repo.Owner) {
		e.add(Warning, "extends", name+" is not "+e.Repo.Owner+"'s, and whoever may push to it chooses the commands that workers run here",
			"unless you trust them as writers, extend a copy of your own")
	}
	repo := e.v.Other(base.Name)
	info, err := repo.Info(ctx)
	if err != nil {
		return forge.Ignore(err, forge.ErrNotFound) // as it is to a job's token
	}
	if info.Name.Key() != base.Name.Key() {
		e.add(Warning, "extends", name+" is now "+info.Name.String()+", and whoever takes the old name would set this config",
			"extend the new name")
	}
	inJobs := e.workflow != "" || slices.ContainsFunc(e.v.Config.Waves.Routes, func(r config.Route) bool { return r.Workflow != "" })
	if info.Private && inJobs {
		e.add(Warning, "extends", name+" is private, so a job's own token cannot read it, and Landfall's steps fail with one",
			"unless they have one, give those steps the token of a writer who may read "+name+", or make it public")
	}
	protection, err := repo.Protection(ctx, info.DefaultBranch)
	if err == nil && protection.Access == forge.AccessWriters {
		e.Note("extends", "every writer of "+name+" can change the commands that workers run in all who extend it",
			"protect its branch "+info.DefaultBranch+", and keep workers' accounts from pushing to that")
	}
	return forge.Ignore(err, forge.ErrForbidden)
}
