package convergence

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/internal/cursor"
	"landfall/internal/forge"
	"landfall/internal/references"
)

// droppedSince lists what a force push took off the branch: nothing, with no request, if the range carries on from start.
func (r *run) droppedSince(ctx context.Context, start string, s span) ([]forge.Commit, error) {
	if len(s.commits) == 0 || slices.ContainsFunc(s.commits, func(c forge.Commit) bool { return slices.Contains(c.Parents, start) }) {
		return nil, nil
	}
	return r.between(ctx, s.cursor, start)
}

// rewrite recognises the copies of the commits that a force push dropped. A copy has the same references, and
// either the same twin key or, if its subject was rewritten too, the same author and committer dates.
type rewrite map[string]bool

func newRewrite(parser *references.Parser, dropped []forge.Commit) rewrite {
	known := rewrite{}
	for _, c := range dropped {
		for _, key := range rewriteKeys(c, parser.Parse(c.Message)) {
			known[key] = true
		}
	}
	return known
}

func rewriteKeys(c forge.Commit, refs references.Refs) []string {
	says := fmt.Sprint(refs, len(references.Reverted(c.Message)))
	return []string{commitOf(c).twin + says, fmt.Sprint(c.Authored.Unix(), c.Committed.Unix(), says)}
}

func (known rewrite) had(c forge.Commit, refs references.Refs) bool {
	return len(known) > 0 && slices.ContainsFunc(rewriteKeys(c, refs), func(key string) bool { return known[key] })
}

// unpinHistory moves the bot's refs off history that the default branch no longer has, since a force
// push is how a secret is taken out of a repository.
func (r *run) unpinHistory(ctx context.Context) error {
	store := r.view.Cursors
	var moves []cursor.Move
	for _, family := range []cursor.Family{cursor.Commands, cursor.Failures} { // earlier releases pointed these at the head
		for _, name := range store.Names(family) {
			moves = append(moves, cursor.Move{Ref: family.Prefix() + name, To: store.Blank()})
		}
	}
	for _, name := range store.Names(cursor.Adopted) {
		ref := cursor.Adopted.Prefix() + name
		successor, err := r.successor(ctx, store.At(ref))
		if err != nil {
			return err
		}
		moves = append(moves, cursor.Move{Ref: ref, To: successor})
	}
	for _, move := range moves {
		move.Action, move.Subject, move.Reason = "move ref", move.Ref, "it must not keep rewritten history alive"
		if err := store.Try(ctx, r.apply, move); err != nil {
			return err
		}
	}
	return nil
}

// successor is the commit itself while the default branch reaches it. Otherwise it is its twin in the
// new history, or else the last commit there that was written no later, or else where the two histories part.
func (r *run) successor(ctx context.Context, sha string) (string, error) {
	head := r.view.Head()
	if kept, err := r.reaches(ctx, head, sha); kept || err != nil {
		return sha, err
	}
	old, getErr := r.commits.get(ctx, sha)
	replacing, err := r.between(ctx, sha, head)
	err = errors.Join(getErr, err)
	if err != nil || len(replacing) == 0 {
		return head, err
	}
	for _, c := range slices.Backward(replacing) {
		if commitOf(c).twin == commitOf(old).twin {
			return c.SHA, nil
		}
	}
	for _, c := range slices.Backward(replacing) {
		if !c.Authored.After(old.Authored) {
			return c.SHA, nil
		}
	}
	if parents := replacing[0].Parents; len(parents) > 0 {
		return parents[0], nil
	}
	return replacing[0].SHA, nil
}
