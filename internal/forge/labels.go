package forge

import "context"

// Labels manages a repository's labels and those on its issues.
type Labels interface {
	Labels(ctx context.Context) ([]Label, error)
	// CreateLabel leaves one label of a name, however many racers create it. GitHub refuses the second.
	CreateLabel(ctx context.Context, label Label) error
	// AddLabels puts existing labels on an issue. Gitea silently ignores unknown names.
	AddLabels(ctx context.Context, number int, names ...string) error
	// RemoveLabel succeeds if the issue does not carry the label.
	RemoveLabel(ctx context.Context, number int, name string) error
}

// Label is a label's definition.
type Label struct {
	Name string
	// Color is six hex digits, with no '#'.
	Color       string
	Description string
}
