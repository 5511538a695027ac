// Package nearest finds the name that someone probably meant.
package nearest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Name returns the known name that is the fewest edits from typed, or "" if none is known.
func Name(typed string, known []string) string {
	typed = strings.ToLower(typed[:min(len(typed), 100)])
	best, least := "", 0
	for _, name := range known {
		if d := levenshtein.ComputeDistance(typed, strings.ToLower(name)); best == "" || d < least {
			best, least = name, d
		}
	}
	return best
}
