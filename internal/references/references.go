// Package references reads which issues a commit message closes, reopens or mentions.
// When in doubt it mentions rather than closes. docs/references.md has the grammar.
package references

import (
	"fmt"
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
	// names holds the keys of the repository's present name and of its earlier ones.
	names []string
	// site is the forge's web address in lower case, with no scheme and a trailing slash.
	site  string
	words vocabulary
}

// NewParser takes the forge's web address and the repository. With neither, only "#12" is a reference.
func NewParser(forgeURL string, repo forge.RepoName) *Parser {
	p := &Parser{}
	if repo == (forge.RepoName{}) {
		return p
	}
	if _, address, ok := strings.Cut(forgeURL, "://"); ok {
		p.site = plainAddress(strings.TrimRight(address, "/")) + "/"
	}
	return p.WithName(repo)
}

// WithName returns a parser that also takes this name for the repository's.
func (p *Parser) WithName(name forge.RepoName) *Parser {
	with := *p
	with.names = append(slices.Clone(p.names), name.Key())
	return &with
}

// WithKeywords returns a parser that also knows these words.
func (p *Parser) WithKeywords(closing, reopening []string) *Parser {
	with := *p
	with.words = newVocabulary(closing, reopening)
	return &with
}

// Others lists the other repositories of this forge whose issues a message names. One of them may be this one, renamed.
func (p *Parser) Others(message string) []forge.RepoName {
	if !strings.Contains(message, "/") || !mayRefer(message) || len(message) > MaxMessage {
		return nil
	}
	var names []forge.RepoName
	for _, t := range p.tokens(prose(message)) {
		if name, err := forge.ParseRepoName(t.other); err == nil && len(names) < MaxIssues {
			names = append(names, name)
		}
	}
	return names
}

func mayRefer(message string) bool {
	return strings.Contains(message, "#") || strings.Contains(message, "://") || strings.Contains(message, "＃")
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
	if !mayRefer(message) {
		return Refs{}
	}
	if len(message) > MaxMessage {
		return Refs{Refused: fmt.Sprintf("its message has %d bytes, and at most %d are read", len(message), MaxMessage)}
	}
	text := p.words.translate(prose(message))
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
