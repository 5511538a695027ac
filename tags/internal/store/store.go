// Package store reads history and writes tags, alike in a checkout and on a forge. Its reads take
// batches, so that a checkout answers each with one git process.
package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"landfall/internal/forge"
	"landfall/internal/lazy"
)

// BackupPrefix is where a tag's old target is saved before the tag is moved or deleted.
const BackupPrefix = "refs/landfall/tag-backup/"

// MaxFile is the largest file, in bytes, that is read.
const MaxFile = 16 << 20

// ErrShallow means that the answer lies in history that the checkout lacks.
var ErrShallow = errors.New("this checkout is shallow, and the answer lies in history that it lacks: " +
	"run `git fetch --unshallow --tags` (in a workflow, check out with fetch-depth: 0), or give --repo to work on the forge")

// ErrLacking means that the checkout knows of a commit only by its remote's tag.
var ErrLacking = errors.New("a tag of the remote is on a commit that this checkout lacks: run `git fetch --tags`")

// Tag is a tag's ref.
type Tag struct {
	Name string
	// Object is what the ref holds, and Commit what that leads to.
	Object, Commit string
	// Unpublished tags are in a checkout whose tags are to be pushed, and not on its remote.
	Unpublished bool
}

// At is a file in a commit.
type At struct{ Commit, Path string }

// Span is the commits that Head reaches and Not, which is optional, does not.
type Span struct{ Head, Not string }

// Write sets a tag, provided that it still stands at Old.
type Write struct {
	Name string
	// Old is zero for a new tag.
	Old Tag
	// Commit is empty to delete the tag.
	Commit, Message string
	// Object, if set, takes the place of those two. It is what the ref Source holds.
	Object, Source string
	// Backup is the ref that must hold Old's object before the tag changes.
	Backup string
}

// Store is a repository.
type Store interface {
	// Names lists the tags' names, which may cost less than Tags. wanted tells whether a list has what is
	// looked for; if not, the list is checked against the remote's.
	Names(ctx context.Context, wanted func(names []string) bool) ([]string, error)
	// Tags maps each name to its tag.
	Tags(ctx context.Context) (map[string]Tag, error)
	// Reread makes the next read see what others have written.
	Reread(ctx context.Context) error
	// Messages maps the names of annotated tags to their messages.
	Messages(ctx context.Context, tags []Tag) (map[string]string, error)
	// Backups maps the refs under BackupPrefix to their objects.
	Backups(ctx context.Context) (map[string]string, error)
	// Released lists the tags that have a release.
	Released(ctx context.Context) ([]string, error)

	// Resolve finds the commit of a sha, branch or tag; "" is the head. An unknown one is forge.ErrNotFound.
	Resolve(ctx context.Context, rev string) (forge.Commit, error)
	// Watched lists the heads of the branches whose commits count as landed.
	Watched(ctx context.Context) ([]string, error)
	// Branches maps the name of each branch to its head.
	Branches(ctx context.Context) (map[string]string, error)
	// Before finds the newest first-parent commit that is older than a time, or "".
	Before(ctx context.Context, head string, t time.Time) (string, error)
	// Edits lists the first-parent commits that change a file, oldest first. Where a shallow checkout
	// cuts the span short, it returns those that are certain, with ErrShallow.
	Edits(ctx context.Context, span Span, path string) ([]string, error)
	// Log lists a span's commits, oldest first.
	Log(ctx context.Context, span Span) ([]forge.Commit, error)
	// Reached picks the commits that some head reaches.
	Reached(ctx context.Context, heads, commits []string) (map[string]bool, error)
	// Touched maps commits to the files that they change against their first parents.
	Touched(ctx context.Context, commits []string) (map[string][]string, error)
	// List names what a folder holds, which is nothing if it is not there. The root is ".".
	List(ctx context.Context, folder At) ([]string, error)
	// Files gives each file that exists to a function, one at a time, which must not keep the data.
	Files(ctx context.Context, files []At, each func(file At, data []byte)) error

	// Write is forge.ErrForbidden for a protected tag. After any error the tag must be reread.
	Write(ctx context.Context, w Write) error
	// Put gives an object that exists a name that is free. An Unpublished tag stays in the checkout.
	Put(ctx context.Context, tag Tag) error
}

var needsWorkflows = lazy.Compile("without `workflows?` (permission|scope)")

// refused explains why the forge has turned a push of a tag down.
func refused(name string, cause error) error {
	if needsWorkflows().MatchString(cause.Error()) {
		return &forge.Error{Kind: forge.ErrForbidden, Cause: "GitHub refuses the ref (" + cause.Error() + ")", Mend: forge.WorkflowsAdvice}
	}
	return &forge.Error{
		Kind:  forge.ErrForbidden,
		Cause: "the tag " + name + " is protected, or this user may not write it (" + cause.Error() + ")",
		Mend:  "allow the user in the repository's tag settings, or ask someone who is allowed",
	}
}

// tagObject is the text of an annotated tag. tagger is "Name <address> seconds zone".
func tagObject(w Write, tagger string) string {
	return "object " + w.Commit + "\ntype commit\ntag " + w.Name + "\ntagger " + tagger + "\n\n" + w.Message + "\n"
}

func defaultTagger(at time.Time) string {
	return fmt.Sprintf("Landfall <landfall@noreply.localhost> %d +0000", at.Unix())
}

// TooLarge refuses a file past MaxFile.
func TooLarge(name string) error {
	return fmt.Errorf("%s is %w: a version file or a surface may have %d MB; name a smaller file in the config",
		name, forge.ErrTooLarge, MaxFile>>20)
}
