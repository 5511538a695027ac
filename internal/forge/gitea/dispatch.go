package gitea

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/workflows"
)

func (r *repo) Dispatch(ctx context.Context, workflow, branch string, inputs map[string]string) error {
	return forge.Wrap(r.dispatch(ctx, path.Base(workflow), branch, inputs), "dispatch %s on %s in %s", workflow, branch, r.Name())
}

func (r *repo) dispatch(ctx context.Context, file, branch string, inputs map[string]string) error {
	inputs, err := r.spellInputs(ctx, file, branch, inputs)
	if err != nil {
		return err
	}
	body := struct {
		Ref    string            `json:"ref"`
		Inputs map[string]string `json:"inputs"`
	}{"refs/heads/" + branch, inputs}
	_, err = r.call(ctx, http.MethodPost, "/actions/workflows/"+url.PathEscape(file)+"/dispatches", body, nil)
	switch status := forge.StatusOf(err); {
	case status == http.StatusForbidden && strings.Contains(err.Error(), "disabled"):
		return forge.Reclassify(err, forge.ErrBlocked, "")
	// Forgejo answers 500 for a workflow that it cannot find or use, which would pass for a run that may have started.
	case status == http.StatusInternalServerError, status == http.StatusNotFound:
		return r.explainDispatch(ctx, file, branch, err)
	}
	return err
}

// explainDispatch looks at the workflow's file. It returns ErrNotFound only if the branch lacks that.
func (r *repo) explainDispatch(ctx context.Context, file, branch string, refusal error) error {
	text, err := r.workflowText(ctx, file, branch)
	if errors.Is(err, forge.ErrNotFound) {
		return &forge.Error{Kind: forge.ErrNotFound, Cause: "that branch has no such workflow"}
	}
	if forge.StatusOf(refusal) == http.StatusNotFound {
		return forge.Reclassify(refusal, forge.ErrInvalid, "")
	}
	if _, unreadable := workflows.Parse(text); err == nil && unreadable != nil {
		return &forge.Error{Kind: forge.ErrBlocked, Cause: "the workflow cannot be read: " + unreadable.Error()}
	}
	return &forge.Error{
		Kind: forge.ErrUnclear, Status: http.StatusInternalServerError,
		Mend: "Forgejo answers so for a workflow that is not valid, has over 10 inputs, or is not in the first folder of workflows",
	}
}

func (r *repo) workflowText(ctx context.Context, file, branch string) ([]byte, error) {
	for _, folder := range workflows.Folders(forge.ForgejoProduct) {
		text, err := r.File(ctx, branch, folder+"/"+file)
		if !errors.Is(err, forge.ErrNotFound) {
			return text, err
		}
	}
	return nil, forge.ErrNotFound
}
