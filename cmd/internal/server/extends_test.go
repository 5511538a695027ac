package server

import (
	"testing"

	"landfall/internal/giteatest"
)

func TestAPushToTheExtendedRepositoryHoldsForTheNextDelivery(t *testing.T) {
	t.Parallel()
	r := newProject(t, 1)
	base := r.Server.NewRepo(t).WithoutActions()
	base.Commit("Begin", ".landfall.yml", "# nothing yet\n")
	base.Push()
	p := start(t, append(r.env(r.Server.URL), "LANDFALL_EXTENDS="+base.Name.String()), "--repo", r.Name.String())
	p.awaitCaughtUp()
	base.Commit("Add a keyword", ".landfall.yml", "converge: {keywords: {close: [settles]}}")
	base.Push()
	before := r.Head()
	r.Commit("Settles #1")
	r.Push()
	p.deliver("push", pushPayload(r.Name, before, r.Head()))
	r.awaitCursor()
	if r.Issue(1).Open {
		t.Errorf("the issue is open, and the bot said %q", r.Said(giteatest.Bot, 1))
	}
}
