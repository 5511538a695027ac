package scope

import (
	"fmt"

	"landfall/internal/markdown"
)

// MostListed bounds a list of paths or commits in a comment.
const MostListed = 20

// Some quotes the first of many paths, in Markdown.
func Some(paths []string) string {
	if len(paths) > MostListed {
		return fmt.Sprintf("%s and %d more", markdown.Codes(paths[:MostListed]), len(paths)-MostListed)
	}
	return markdown.Codes(paths)
}
