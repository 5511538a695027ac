package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func (r *repo) Labels(ctx context.Context) ([]forge.Label, error) {
	listed, err := allPages(func(page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return r.sdk(ctx).ListRepoLabels(r.owner, r.name, sdk.ListLabelsOptions{ListOptions: page})
	})
	labels := convert(listed, func(l *sdk.Label) forge.Label {
		return forge.Label{Name: l.Name, Color: strings.TrimPrefix(l.Color, "#"), Description: l.Description}
	})
	return labels, forge.Wrap(err, "list the labels of %s", r.Name())
}

func (r *repo) CreateLabel(ctx context.Context, label forge.Label) error {
	err := transport.OnceDone(ctx, r.client.retry, func() error {
		_, _, err := r.sdk(ctx).CreateLabel(r.owner, r.name, sdk.CreateLabelOption{Name: label.Name, Color: "#" + label.Color, Description: label.Description})
		return err
	}, func() (bool, error) {
		labels, err := r.Labels(ctx)
		return slices.ContainsFunc(labels, func(l forge.Label) bool { return l.Name == label.Name }), err
	})
	return forge.Wrap(err, "create the label %s in %s", label.Name, r.Name())
}

// AddLabels goes round the SDK, which takes only ids.
func (r *repo) AddLabels(ctx context.Context, number int, names ...string) error {
	body := struct {
		Labels []string `json:"labels"`
	}{names}
	_, err := r.call(transport.Repeatable(ctx), http.MethodPost, fmt.Sprintf("/issues/%d/labels", number), body, nil)
	return forge.Wrap(err, "label %s#%d", r.Name(), number)
}

// RemoveLabel removes every label of that name, since Gitea allows several.
func (r *repo) RemoveLabel(ctx context.Context, number int, name string) error {
	carried, _, err := r.sdk(ctx).GetIssueLabels(r.owner, r.name, int64(number), sdk.ListLabelsOptions{})
	var drop []int64
	keep := []int64{}
	for _, l := range carried {
		if l.Name == name {
			drop = append(drop, l.ID)
		} else {
			keep = append(keep, l.ID)
		}
	}
	if len(drop) == 0 {
		return forge.Wrap(err, "read the labels of %s#%d", r.Name(), number)
	}
	// A job's token gets 500 for a removal, but may replace the whole list. Nobody else does that,
	// since it would undo a label that is added at the same moment.
	if me, _ := r.client.Me(ctx); me.Actions {
		drop = nil
		_, _, err = r.sdk(ctx).ReplaceIssueLabels(r.owner, r.name, int64(number), sdk.IssueLabelsOption{Labels: keep})
	}
	for _, id := range drop {
		if err == nil {
			_, err = r.sdk(ctx).DeleteIssueLabel(r.owner, r.name, int64(number), id)
		}
	}
	return forge.Wrap(err, "take the label %s off %s#%d", name, r.Name(), number)
}
