package references

import (
	"cmp"
	"strings"

	"landfall/internal/lazy"
)

var revertLine = lazy.Compile(`(?im)^[ \t*-]*This reverts (?:merge )?commit\s+([0-9a-f]{7,64})\b`)

// Reverted lists the commits that a message says it reverts, as git writes it. They may be abbreviated.
func Reverted(message string) []string {
	if !strings.Contains(message, " reverts ") || len(message) > MaxMessage {
		return nil
	}
	var shas []string
	for _, m := range revertLine().FindAllStringSubmatch(prose(message), MaxIssues) {
		shas = append(shas, strings.ToLower(m[1]))
	}
	return shas
}

var revertsPullLine = lazy.Compile(`(?im)^[ \t*-]*(?:This )?reverts:? +(?:(?:pull request|PR) +)?(\S+?)\.?[ \t]*$`)

// RevertedPulls lists the pull requests that a text says it reverts, on a line of its own as the forges write it.
func (p *Parser) RevertedPulls(text string) []int {
	if !mayRefer(text) || len(text) > MaxMessage || !strings.Contains(text, "everts") {
		return nil
	}
	var pulls []int
	for _, m := range revertsPullLine().FindAllStringSubmatch(prose(text), MaxIssues) {
		if tokens := p.tokens(m[1]); len(tokens) == 1 && tokens[0].issue != 0 && tokens[0].end == len(m[1]) {
			pulls = append(pulls, tokens[0].issue)
		}
	}
	return pulls
}

var pickLine = lazy.Compile(`(?im)^[ \t]*\((?:cherry[ -]picked|backported) from commit ([0-9a-f]{40,64})\)`)

// PickedFrom returns the commit that a message says it is a copy of, as `git cherry-pick -x` writes it, or "".
// Of a chain of copies it is the first.
func PickedFrom(message string) string {
	if !strings.Contains(message, " from commit ") || len(message) > MaxMessage {
		return ""
	}
	if m := pickLine().FindStringSubmatch(message); m != nil {
		return strings.ToLower(m[1])
	}
	return ""
}

var backportTags = lazy.Compile(`(?i)^(?:\s*(?:\[[^\]]*\]:?|\([^)]*\):?|(?:backport|cherry[ -]pick)[^:]*:|v?\d[\w.]*:))+\s*|` +
	`(?:\s*(?:\([#!]\d+\)|\((?:backport|cherry)[^)]*\)|\[[^\]]*\]))+$`)

// PlainSubject takes off what backports put around a subject, as in "[1.x] Fix the cache (#12)".
func PlainSubject(subject string) string {
	if !strings.ContainsAny(subject, "[(:") {
		return subject
	}
	return cmp.Or(backportTags().ReplaceAllString(subject, ""), subject)
}

// SquashesSubtree reports whether a message is the one in which `git subtree --squash` lists another project's commits.
func SquashesSubtree(message string) bool {
	return strings.HasPrefix(message, "Squashed '") && strings.Contains(message, "\ngit-subtree-split: ")
}
