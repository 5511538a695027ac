// Package references reads which issues a commit message closes, reopens or mentions.
// When in doubt it mentions rather than closes. docs/references.md has the grammar.
package references

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"landfall/internal/forge"
)

// The limits of one message. Past either, it refers to nothing and Refs.Refused says why.
const (
	MaxMessage = 1 << 20
	MaxIssues  = 1000
)

// Refs is what one message refers to. Each list is sorted, and the first three share no number.
type Refs struct {
	Closes, Reopens, Mentions []int
	// Negated lists the Mentions whose keyword is denied, as in "does not fix #1".
	Negated []int
	Refused string
}

// Parser reads the messages of one repository. It is safe for concurrent use.
type Parser struct {
	repo string
	// home is the repository's web address in lower case, with no scheme and a trailing slash.
	home string
}

// NewParser takes the forge's web address and the repository. With neither, only "#12" is a reference.
func NewParser(forgeURL string, repo forge.RepoName) *Parser {
	p := &Parser{}
	if repo != (forge.RepoName{}) {
		p.repo = repo.Key()
	}
	if _, address, ok := strings.Cut(forgeURL, "://"); ok && p.repo != "" {
		p.home = plainAddress(strings.TrimRight(address, "/")) + "/" + p.repo + "/"
	}
	return p
}

// verb is what a message does to an issue. Of two, the greater holds.
type verb int

const (
	mentions verb = iota
	denies
	reopens
	closes
)

// Parse reads one message, in time proportional to its length.
func (p *Parser) Parse(message string) Refs {
	if !strings.Contains(message, "#") && !strings.Contains(message, "://") && !strings.Contains(message, "＃") {
		return Refs{}
	}
	if len(message) > MaxMessage {
		return Refs{Refused: fmt.Sprintf("its message has %d bytes, and at most %d are read", len(message), MaxMessage)}
	}
	text := prose(message)
	tokens := p.tokens(text)
	judge(text, tokens)
	tokens = slices.DeleteFunc(tokens, func(t token) bool { return t.issue == 0 })
	slices.SortStableFunc(tokens, func(a, b token) int { return a.issue - b.issue })

	var refs Refs
	for count := 1; len(tokens) > 0; count++ {
		if count > MaxIssues {
			return Refs{Refused: fmt.Sprintf("it names more than %d issues", MaxIssues)}
		}
		issue, does := tokens[0].issue, mentions
		for ; len(tokens) > 0 && tokens[0].issue == issue; tokens = tokens[1:] {
			if next := tokens[0].verb; next > does || next >= reopens { // of "closes" and "reopens", the later
				does = next
			}
		}
		refs.add(issue, does)
	}
	return refs
}

func (r *Refs) add(issue int, does verb) {
	switch does {
	case closes:
		r.Closes = append(r.Closes, issue)
	case reopens:
		r.Reopens = append(r.Reopens, issue)
	case denies:
		r.Negated = append(r.Negated, issue)
		fallthrough
	case mentions:
		r.Mentions = append(r.Mentions, issue)
	}
}

var revertLine = regexp.MustCompile(`(?im)^[ \t*-]*This reverts (?:merge )?commit\s+([0-9a-f]{7,64})\b`)

// Reverted lists the commits that a message says it reverts, as git writes it. They may be abbreviated.
func Reverted(message string) []string {
	if !strings.Contains(message, " reverts ") || len(message) > MaxMessage {
		return nil
	}
	var shas []string
	for _, m := range revertLine.FindAllStringSubmatch(prose(message), MaxIssues) {
		shas = append(shas, strings.ToLower(m[1]))
	}
	return shas
}
