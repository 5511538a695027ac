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

// Labels lists the repository's own, and then those of its organisation if they can be seen.
func (r *repo) Labels(ctx context.Context) ([]forge.Label, error) {
	own, err := r.client.labels(ctx, "/repos/"+r.Name().String())
	if err != nil {
		return nil, forge.Wrap(err, "list the labels of %s", r.Name())
	}
	shared, _, err := r.ownerLabels(ctx)
	return append(own, shared...), err
}

func (c *Client) labels(ctx context.Context, of string) ([]forge.Label, error) {
	listed, err := listAll[sdk.Label](ctx, c, of+"/labels")
	return convert(listed, func(l sdk.Label) forge.Label {
		return forge.Label{Name: l.Name, Color: strings.TrimPrefix(l.Color, "#"), Description: l.Description}
	}), err
}

// CreateLabel postpones the label if the organisation's labels are hidden: only AddLabels can then tell whether
// the organisation has it.
func (r *repo) CreateLabel(ctx context.Context, label forge.Label) error {
	hidden, err := r.HidesLabels(ctx)
	switch {
	case err != nil:
		return err
	case hidden:
		r.client.memory.postponeLabel(r.Name(), label)
		return nil
	}
	return r.createLabel(ctx, label)
}

func (r *repo) createLabel(ctx context.Context, label forge.Label) error {
	var made *sdk.Label
	err := transport.OnceDone(ctx, r.client.retry, func() (err error) {
		option := sdk.CreateLabelOption{Name: label.Name, Color: "#" + label.Color, Description: label.Description}
		made, _, err = r.sdk(ctx).CreateLabel(r.owner, r.name, option)
		return err
	}, func() (bool, error) {
		labels, err := r.Labels(ctx)
		return slices.ContainsFunc(labels, func(l forge.Label) bool { return l.Name == label.Name }), err
	})
	if err == nil && made != nil && made.ID != 0 {
		err = r.dropDuplicateLabel(ctx, made)
	}
	return forge.Wrap(err, "create the label %s in %s", label.Name, r.Name())
}

// dropDuplicateLabel deletes a new label if a racer has made an older one of that name, which Gitea allows.
// An issue that was given the name meanwhile has the older one too.
func (r *repo) dropDuplicateLabel(ctx context.Context, made *sdk.Label) error {
	all, err := listAll[sdk.Label](ctx, r.client, r.under("/labels"))
	if err != nil || !slices.ContainsFunc(all, func(l sdk.Label) bool { return l.Name == made.Name && l.ID < made.ID }) {
		return err
	}
	_, err = r.sdk(ctx).DeleteLabel(r.owner, r.name, made.ID)
	return err
}

// AddLabels creates the labels that were postponed, once a name that does not stick shows that the organisation lacks them.
func (r *repo) AddLabels(ctx context.Context, number int, names ...string) error {
	carried, err := r.addLabels(ctx, number, names)
	if err != nil {
		return err
	}
	postponed := r.client.memory.takeLabels(r.Name())
	postponed = slices.DeleteFunc(postponed, func(l forge.Label) bool { return slices.Contains(carried, l.Name) })
	if !slices.ContainsFunc(postponed, func(l forge.Label) bool { return slices.Contains(names, l.Name) }) {
		return nil
	}
	for _, label := range postponed {
		if err := r.createLabel(ctx, label); err != nil {
			return err
		}
	}
	_, err = r.addLabels(ctx, number, names)
	return err
}

// addLabels goes round the SDK, which takes only ids. It returns all that the issue then carries.
func (r *repo) addLabels(ctx context.Context, number int, names []string) ([]string, error) {
	body := struct {
		Labels []string `json:"labels"`
	}{names}
	var carried []sdk.Label
	_, err := r.call(transport.Repeatable(ctx), http.MethodPost, fmt.Sprintf("/issues/%d/labels", number), body, &carried)
	return convert(carried, func(l sdk.Label) string { return l.Name }), forge.Wrap(err, "label %s#%d", r.Name(), number)
}

// RemoveLabel removes every label of that name, since Gitea allows several. No version pages an issue's labels.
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
	me, err := r.client.Me(ctx)
	err = forge.Ignore(err, forge.ErrForbidden) // then it is not a job's token, which may always ask
	if me.Actions {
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
