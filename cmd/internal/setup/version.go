package setup

import (
	"slices"

	"landfall/internal/config"
	"landfall/internal/forge"
)

// version holds the forge against the features that this repository's config uses.
func (e *exam) version() {
	if e.software.Product == forge.GitHubProduct {
		return
	}
	if e.software.Version == nil {
		e.add(Warning, "version", e.software.String()+" gives no version that can be read, so it is taken to be new enough", "")
		return
	}
	watches := e.v.Config.Failures.Watch
	dispatches := slices.ContainsFunc(e.v.Config.Waves.Routes, func(r config.Route) bool { return r.Workflow != "" })
	readsRuns := (watches || dispatches) && !e.software.Lacks(forge.FeatureRunList)
	findings := len(e.Findings)
	for _, need := range []struct {
		forge.Feature
		used      bool
		level     Level
		otherwise string
	}{
		{forge.FeatureBasics, true, Problem, ""},
		{forge.FeatureRunList, watches, Problem, ", or switch failures.watch off"},
		{forge.FeatureDispatch, dispatches, Problem, ", or give the routes an assignee"},
		{forge.FeatureRunEvents, readsRuns, Note, ""},
		{forge.FeatureEveryRun, readsRuns, Note, ""},
	} {
		if need.used && e.software.Lacks(need.Feature) {
			e.add(need.level, "version", e.software.String()+" is too old for this: "+need.Name,
				"upgrade it to "+e.software.Oldest(need.Feature)+" or later"+need.otherwise)
		}
	}
	if len(e.Findings) == findings {
		e.add(OK, "version", e.software.String()+" has all that the config uses", "")
	}
}
