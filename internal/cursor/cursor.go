// Package cursor keeps the bot's positions in a repository: refs below refs/landfall/, which fire no
// webhook and are not cloned.
package cursor

import (
	"context"
	"net/url"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"landfall/internal/change"
	"landfall/internal/forge"
	"landfall/internal/gitremote"
)

// Family is one folder of refs, such as "converged".
type Family string

// Prefix starts the names of the family's refs.
func (f Family) Prefix() string { return "refs/landfall/" + string(f) + "/" }

// Ref names a branch's ref. A slash is escaped, since git cannot hold both "release" and "release/1", and so is the escape.
func (f Family) Ref(branch string) string {
	return f.Prefix() + strings.NewReplacer("%", "%25", "/", "%2F").Replace(branch)
}

// Store reads positions from one listing of the refs, and keeps that listing in step with its writes.
// It is not safe for concurrent use.
type Store struct {
	git  *gitremote.Remote
	refs *gitremote.Refs
}

// NewStore makes no request.
func NewStore(git *gitremote.Remote, refs *gitremote.Refs) Store { return Store{git: git, refs: refs} }

// At returns a ref's target, or "".
func (s Store) At(ref string) string { return s.refs.Targets[ref] }

// Names lists a family's refs, sorted and without its prefix.
func (s Store) Names(f Family) []string { return s.refs.Under(f.Prefix()) }

// Branches lists the branches that have a ref in a family, whether or not they still exist.
func (s Store) Branches(f Family) []string {
	var branches []string
	for _, name := range s.Names(f) {
		if branch, err := url.PathUnescape(name); err == nil {
			branches = append(branches, branch)
		}
	}
	return branches
}

// Blank is the target for a ref that keeps its data in its name: a commit with no parent and no files, which
// keeps no history alive. It is "" in an empty repository.
func (s Store) Blank() string {
	if objects := s.blank(); len(objects) > 0 {
		return objects[0].ID
	}
	return ""
}

func (s Store) blank() []gitremote.Object {
	head := s.refs.Branch(s.refs.Default)
	if head == "" {
		return nil
	}
	const signature = "Landfall <landfall@localhost> 1700000000 +0000"
	format := gitremote.FormatOf(head)
	tree := format.Tree(nil)
	text := "tree " + tree.ID + "\nauthor " + signature + "\ncommitter " + signature +
		"\n\nLandfall's refs point here when their names say all\n"
	return []gitremote.Object{format.Object(plumbing.CommitObject, []byte(text)), tree}
}

// Move is one write.
type Move struct {
	// To is a commit, or Blank. An empty one deletes the ref.
	Ref, To string
	// Drop lists refs to delete in the same request, if they have not moved.
	Drop []string
	// Action, Subject and Reason word the change.
	Action, Subject, Reason string
}

// Move is a compare-and-swap from where the ref was listed. It is gitremote.ErrStale if someone else was
// first, and gitremote.ErrRefused if the token may not write it.
func (s Store) Move(ctx context.Context, apply *change.Applier, m Move) error {
	update := gitremote.Update{Ref: m.Ref, Old: s.At(m.Ref), New: m.To}
	if update.Old == update.New {
		return nil
	}
	var pack []byte
	if m.To != "" && m.To == s.Blank() {
		pack = gitremote.FormatOf(m.To).Pack(s.blank())
	}
	var drops []gitremote.Update
	for _, ref := range m.Drop {
		drops = append(drops, gitremote.Update{Ref: ref, Old: s.At(ref)})
	}
	err := apply.Apply(ctx, change.Change{
		Action: m.Action, Subject: m.Subject, Reason: m.Reason,
		Do: func(ctx context.Context) error { return s.git.Push(ctx, update, pack, drops...) },
	})
	if err != nil {
		return err
	}
	s.refs.Targets[m.Ref] = m.To
	if m.To == "" {
		delete(s.refs.Targets, m.Ref)
	}
	for _, ref := range m.Drop {
		delete(s.refs.Targets, ref)
	}
	return nil
}

// Try is Move for an optional write: losing a race, or lacking the right to push, is no error.
func (s Store) Try(ctx context.Context, apply *change.Applier, m Move) error {
	return forge.Ignore(s.Move(ctx, apply, m), gitremote.ErrStale, gitremote.ErrRefused)
}
