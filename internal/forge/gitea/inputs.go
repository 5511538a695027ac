package gitea

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/workflows"
)

// spellInputs writes a true boolean input as "on" for a Forgejo before 14, which reads any other word as false.
func (r *repo) spellInputs(ctx context.Context, workflow, branch string, inputs map[string]string) (map[string]string, error) {
	isTrue := func(value string) bool { return strings.EqualFold(value, "true") }
	if !slices.ContainsFunc(slices.Collect(maps.Values(inputs)), isTrue) {
		return inputs, nil
	}
	software, err := r.Software(ctx)
	if err != nil || !software.Before(forge.ForgejoProduct, "14") {
		return inputs, err
	}
	text, err := r.workflowText(ctx, path.Base(workflow), branch)
	if err != nil {
		return inputs, forge.Ignore(err, forge.ErrNotFound)
	}
	spelt := maps.Clone(inputs)
	parsed, _ := workflows.Parse(text) // the forge refuses a broken one itself
	for _, name := range parsed.BooleanInputs {
		if isTrue(inputs[name]) {
			spelt[name] = "on"
		}
	}
	return spelt, nil
}
