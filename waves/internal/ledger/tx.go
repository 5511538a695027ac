package ledger

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"landfall/internal/change"
	"landfall/internal/config"
	"landfall/internal/gitremote"
	"landfall/internal/lazy"
	"landfall/internal/markdown"
)

// maxFile is the largest file that is written.
const maxFile = 16 << 20

// Tx is one transition while it is being decided.
type Tx struct {
	snapshot
	// written holds nil for a deleted file.
	written map[string][]byte
	steps   []change.Change
}

// Write creates or replaces a file.
func (tx *Tx) Write(path string, data []byte) { tx.set(path, own(data)) }

// Delete removes a file, if there is one.
func (tx *Tx) Delete(path string) { tx.set(path, nil) }

func (tx *Tx) set(path string, data []byte) { tx.overlay[path], tx.written[path] = data, data }

// Describe words the transition, for the commit and the list of changes. Further calls add steps to it.
func (tx *Tx) Describe(action, subject, reason string) {
	tx.steps = append(tx.steps, change.Change{Action: action, Subject: subject, Reason: reason})
}

// dropUnchanged checks the writes, and drops those that change nothing.
func (tx *Tx) dropUnchanged(ctx context.Context, before *snapshot) error {
	paths := slices.Sorted(maps.Keys(tx.written))
	for _, path := range paths {
		if !fs.ValidPath(path) || path == "." || strings.ContainsRune(path, 0) {
			return fmt.Errorf("write the ledger: %q is not a file's path", path)
		}
		if len(tx.written[path]) > maxFile {
			return fmt.Errorf("write the ledger: %s would be larger than %d MB", path, maxFile>>20)
		}
	}
	files, err := before.ReadFiles(ctx, paths...)
	old := map[string][]byte{}
	for _, file := range files {
		old[file.Path] = file.Data
	}
	maps.DeleteFunc(tx.written, func(path string, data []byte) bool {
		return (data == nil) == (old[path] == nil) && bytes.Equal(data, old[path])
	})
	return err
}

// changes lists the steps, of which there is at least one. The first one's Do is left to the caller,
// and makes the commit for all.
func (tx *Tx) changes() []change.Change {
	steps := slices.Clone(tx.steps)
	if len(steps) == 0 {
		paths := strings.Join(slices.Sorted(maps.Keys(tx.written)), ", ")
		steps = []change.Change{{Action: "update", Subject: config.LedgerBranch, Reason: paths}}
	}
	for i := range steps {
		steps[i].Do = func(context.Context) error { return nil }
	}
	return steps
}

// summary is the first step, with the others in its reason.
func (tx *Tx) summary() change.Change {
	steps := tx.changes()
	first := steps[0]
	for _, step := range steps[1:] {
		first.Reason += "; " + step.String()
	}
	return first
}

// A forge notes a commit on each issue that its message refers to, and notifies whom it mentions.
var (
	numbered = lazy.Compile(`(?i)(?:[#!]|\bGH-)(\d)`)
	linked   = lazy.Compile(`://|@`)
)

func defuse(text string, most int) string {
	text = numbered().ReplaceAllString(markdown.Clip(markdown.Line(text), most), " issue $1")
	return markdown.Line(strings.ReplaceAll(linked().ReplaceAllString(text, " "), "wave  issue", "wave"))
}

// build returns the new blobs and trees, and last the commit.
func (tx *Tx) build(ctx context.Context, now time.Time) ([]gitremote.Object, error) {
	root, err := tx.root(ctx)
	if err != nil {
		return nil, err
	}
	var objects []gitremote.Object
	tree, err := tx.rewrite(ctx, root, tx.written, &objects)
	if err != nil {
		return nil, err
	}
	text := "tree " + tree.ID + "\n"
	if tx.head != "" {
		text += "parent " + tx.head + "\n"
	}
	// The random trailer keeps two racers that decide alike from making one commit and both winning.
	who, c := fmt.Sprintf("Landfall <landfall@landfall.invalid> %d +0000", now.Unix()), tx.summary()
	text += fmt.Sprintf("author %s\ncommitter %s\n\n%s\n\n%s\n\nTransition: %s\n",
		who, who, defuse(c.Action+" "+c.Subject, 100), defuse(c.Reason, 2000), rand.Text())
	return append(objects, tree, tx.format.Object(plumbing.CommitObject, []byte(text))), nil
}

// rewrite returns a tree with files, named from it, changed. It adds what is new below it to objects.
func (tx *Tx) rewrite(ctx context.Context, tree string, files map[string][]byte, objects *[]gitremote.Object) (gitremote.Object, error) {
	entries, err := tx.entries(ctx, tree)
	if err != nil {
		return gitremote.Object{}, err
	}
	replace := func(name, mode string, o gitremote.Object, keep bool) {
		entries = slices.DeleteFunc(entries, func(e gitremote.Entry) bool { return e.Name == name })
		if !keep {
			return
		}
		entries = append(entries, gitremote.Entry{Mode: mode, Name: name, ID: o.ID})
		if !slices.ContainsFunc(*objects, func(other gitremote.Object) bool { return other.ID == o.ID }) {
			*objects = append(*objects, o)
		}
	}
	folders := map[string]map[string][]byte{}
	for path, data := range files {
		name, rest, nested := strings.Cut(path, "/")
		switch {
		case !nested:
			replace(name, gitremote.ModeFile, tx.format.Object(plumbing.BlobObject, data), data != nil)
		case folders[name] == nil:
			folders[name] = map[string][]byte{rest: data}
		default:
			folders[name][rest] = data
		}
	}
	for name, inside := range folders {
		old := ""
		if i := slices.IndexFunc(entries, func(e gitremote.Entry) bool { return e.Name == name && e.Mode == gitremote.ModeFolder }); i >= 0 {
			old = entries[i].ID
		}
		folder, err := tx.rewrite(ctx, old, inside, objects)
		if err != nil {
			return gitremote.Object{}, err
		}
		replace(name, gitremote.ModeFolder, folder, len(folder.Data) > 0)
	}
	return tx.format.Tree(entries), nil
}
