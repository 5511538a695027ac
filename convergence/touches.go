package convergence

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"landfall/internal/forge"
	"landfall/internal/references"
)

// maxRevertChain bounds how many reverts of reverts are followed.
const maxRevertChain = 16

// commit is what is kept of one.
type commit struct {
	sha, subject string
	// twin is shared with its rebased, amended and cherry-picked copies.
	twin string
}

func brief(c forge.Commit) commit {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", c.Authored.Unix(), c.Subject()))
	return commit{sha: c.SHA, subject: c.Subject(), twin: fmt.Sprintf("%x", sum[:8])}
}

// is reports whether two commits are one, or twins.
func (c commit) is(other commit) bool {
	return c.sha == other.sha || c.twin != "" && c.twin == other.twin
}

type verb int

const (
	mentions verb = iota
	denies        // a negated keyword
	fixes
	reopens
	reverts // it reverts a fix
)

// touch is what one commit does to one issue.
type touch struct {
	commit
	verb verb
	// named is false where only a reverted commit names the issue.
	named bool
	// tempts says that the forge takes the message for a fix.
	tempts bool
	// undoes lists the fixes that it reverts.
	undoes []commit
}

func anyDoes(touches []touch, verbs ...verb) bool {
	return slices.ContainsFunc(touches, func(t touch) bool { return slices.Contains(verbs, t.verb) })
}

// commits reads the commits outside a range that a run needs, each once. It is safe for concurrent use.
type commits struct {
	code   forge.Code
	parser *references.Parser

	mu    sync.Mutex
	known map[string]forge.Commit
}

func newCommits(repo forge.Repo) *commits {
	return &commits{code: repo, parser: references.NewParser(repo.Links().Base, repo.Name()), known: map[string]forge.Commit{}}
}

// get returns the zero Commit for one that the repository does not have.
func (cs *commits) get(ctx context.Context, sha string) (forge.Commit, error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c, ok := cs.known[sha]; ok {
		return c, nil
	}
	c, err := cs.code.Commit(ctx, sha)
	if errors.Is(err, forge.ErrNotFound) {
		c, err = forge.Commit{}, nil
	}
	if err == nil {
		cs.known[sha] = c
	}
	return c, err
}

// touches sorts a range by the issues that it touches. refused is told of a message past the limits.
func (cs *commits) touches(ctx context.Context, span []forge.Commit, refused func(sha, why string)) (map[int][]touch, error) {
	byIssue := map[int][]touch{}
	bySubject := map[string]forge.Commit{}
	for _, c := range span {
		cs.known[c.SHA] = c
	}
	for _, c := range span {
		refs := cs.parser.Parse(c.Message)
		if refs.Refused != "" {
			refused(c.SHA, refs.Refused)
		}
		effects, err := cs.effects(ctx, c, refs, bySubject, 0)
		if err != nil {
			return nil, err
		}
		tempting := sync.OnceValue(func() map[int]bool { return forgeWouldClose(c.Message) })
		for issue, t := range effects {
			t.tempts = t.verb != mentions && tempting()[issue]
			byIssue[issue] = append(byIssue[issue], t)
		}
		bySubject[c.Subject()] = c
	}
	return byIssue, nil
}

// effects lists what a commit does, by its own words and by what it reverts. Its own keywords hold.
func (cs *commits) effects(ctx context.Context, c forge.Commit, refs references.Refs, earlier map[string]forge.Commit, depth int) (map[int]touch, error) {
	effects := map[int]touch{}
	set := func(v verb, issues []int) {
		for _, issue := range issues {
			effects[issue] = touch{commit: brief(c), verb: v, named: true}
		}
	}
	set(mentions, refs.Mentions)
	set(denies, refs.Negated)
	undone, err := cs.revertedBy(ctx, c, earlier)
	if err != nil {
		return nil, err
	}
	for _, old := range undone {
		if depth == maxRevertChain {
			break
		}
		did, err := cs.effects(ctx, old, cs.parser.Parse(old.Message), nil, depth+1)
		if err != nil {
			return nil, err
		}
		for _, issue := range slices.Sorted(maps.Keys(did)) {
			t := effects[issue]
			switch t.commit = brief(c); did[issue].verb {
			case fixes:
				t.verb, t.undoes = reverts, append(t.undoes, did[issue].commit)
			case reverts:
				t.verb = fixes
			default:
				continue
			}
			effects[issue] = t
		}
	}
	set(reopens, refs.Reopens)
	set(fixes, refs.Closes)
	return effects, nil
}

// revertedBy lists the commits that c reverts; for a merge, all that it brought in.
func (cs *commits) revertedBy(ctx context.Context, c forge.Commit, earlier map[string]forge.Commit) ([]forge.Commit, error) {
	var undone []forge.Commit
	shas := references.Reverted(c.Message)
	for _, sha := range shas {
		old, err := cs.get(ctx, sha)
		if err != nil {
			return nil, err
		}
		if old.SHA == "" && len(shas) == 1 { // rebased before it was pushed
			old = earlier[strings.TrimSuffix(strings.TrimPrefix(c.Subject(), `Revert "`), `"`)]
		}
		switch {
		case old.SHA == "":
		case len(old.Parents) < 2:
			undone = append(undone, old)
		default:
			mainline := old.Parents[0]
			if strings.Contains(c.Message, old.Parents[1]) { // "reversing changes made to" names it
				mainline = old.Parents[1]
			}
			merged, err := cs.code.Commits(ctx, forge.CommitQuery{Head: old.SHA, Not: mainline})
			if err != nil {
				return nil, err
			}
			undone = append(undone, merged...)
		}
	}
	return undone, nil
}
