package github

import (
	"context"
	"net/http"
	"net/url"

	sdk "github.com/google/go-github/v60/github"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func (r *repo) Labels(ctx context.Context) ([]forge.Label, error) {
	listed, err := list[*sdk.Label](ctx, r.session, r.path("/labels"), nil)
	labels := convert(listed, func(l *sdk.Label) forge.Label {
		return forge.Label{Name: l.GetName(), Color: l.GetColor(), Description: l.GetDescription()}
	})
	return labels, forge.Wrap(err, "list the labels of %s", r.Name())
}

// CreateLabel is harmless to repeat, since GitHub refuses a second label of a name.
func (r *repo) CreateLabel(ctx context.Context, label forge.Label) error {
	const longestDescription = 100
	_, _, err := r.sdk().Issues.CreateLabel(transport.Repeatable(ctx), r.owner, r.name,
		&sdk.Label{Name: &label.Name, Color: &label.Color, Description: new(forge.Fit(label.Description, longestDescription))})
	if forge.Says(err, http.StatusUnprocessableEntity, "already_exists") {
		return nil
	}
	return forge.Wrap(err, "create the label %s in %s", label.Name, r.Name())
}

func (r *repo) AddLabels(ctx context.Context, number int, names ...string) error {
	if len(names) == 0 { // GitHub would take all labels off
		return nil
	}
	body := struct { // the SDK sends a bare list, which GitHub's description no longer has
		Labels []string `json:"labels"`
	}{names}
	err := r.post(transport.Repeatable(ctx), r.path("/issues/%d/labels", number), body, nil)
	return forge.Wrap(err, "label %s#%d", r.Name(), number)
}

func (r *repo) RemoveLabel(ctx context.Context, number int, name string) error {
	_, err := r.call(ctx, http.MethodDelete, r.path("/issues/%d/labels/%s", number, url.PathEscape(name)), nil, nil)
	return forge.Wrap(err, "take the label %s off %s#%d", name, r.Name(), number)
}
