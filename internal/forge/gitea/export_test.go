package gitea

import (
	"context"

	"landfall/internal/forge"
)

// SpellInputs is what Dispatch sends for some inputs.
func SpellInputs(ctx context.Context, c *Client, name forge.RepoName, inputs map[string]string) (map[string]string, error) {
	return (&repo{client: c, owner: name.Owner, name: name.Name}).spellInputs(ctx, "w.yml", "main", inputs)
}
