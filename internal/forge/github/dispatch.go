package github

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strconv"

	"landfall/internal/forge"
)

// Dispatch drops the inputs that the workflow does not declare, as Gitea does. GitHub refuses them by name.
func (r *repo) Dispatch(ctx context.Context, workflow, branch string, inputs map[string]string) error {
	body := struct {
		Ref    string            `json:"ref"`
		Inputs map[string]string `json:"inputs,omitempty"`
	}{"refs/heads/" + branch, maps.Clone(inputs)}
	to := r.path("/actions/workflows/%s/dispatches", url.PathEscape(path.Base(workflow)))
	err := r.post(ctx, to, body, nil)
	if forge.Says(err, http.StatusUnprocessableEntity, "unexpected inputs") {
		maps.DeleteFunc(body.Inputs, func(name, _ string) bool {
			return forge.Says(err, http.StatusUnprocessableEntity, strconv.Quote(name))
		})
		err = r.post(ctx, to, body, nil)
	}
	switch {
	case forge.Says(err, http.StatusUnprocessableEntity, "no ref found"):
		err = forge.Reclassify(err, forge.ErrNotFound, "")
	case forge.Says(err, http.StatusUnprocessableEntity, "does not have 'workflow_dispatch' trigger"):
		err = forge.Reclassify(err, forge.ErrBlocked, "")
	}
	return forge.Wrap(err, "dispatch %s on %s in %s", workflow, branch, r.Name())
}
