package convergence

import (
	"context"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/references"
)

// maxOtherNames bounds how many other repositories one range makes the bot ask about.
const maxOtherNames = 50

// parserFor returns a parser that knows every name by which some texts call this repository. The forge
// redirects a name that it had before a rename or a transfer.
func (r *run) parserFor(ctx context.Context, texts []string) (*references.Parser, error) {
	parser := r.view.Parser()
	var others []forge.RepoName
	for _, text := range slices.Backward(texts) {
		for _, name := range parser.Others(text) {
			if len(others) < maxOtherNames && !slices.Contains(others, name) {
				others = append(others, name)
			}
		}
	}
	for _, name := range others {
		own, err := r.repos.Own(ctx)
		if err != nil {
			return nil, err
		}
		other, err := r.repos.Other(ctx, name)
		if err != nil {
			return nil, err
		}
		if other.Name.Key() == own.Name.Key() {
			parser = parser.WithName(name)
		}
	}
	return parser, nil
}
