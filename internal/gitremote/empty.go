package gitremote

import (
	"context"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
)

// PushEmpty puts a commit that changes nothing on a branch that stands at head, and returns it. Pushed
// with a user's token, it starts the workflows that a job's push does not. The commit depends only on
// the arguments, so racers and repeats make the same one. It is ErrStale if the branch is anywhere else.
func (r *Remote) PushEmpty(ctx context.Context, branch, head, message string) (string, error) {
	objects, err := r.Fetch(ctx, Want{IDs: []string{head}, Depth: 1})
	if err != nil {
		return "", err
	}
	parent := objects[head]
	at := signedAt(parent.Header("committer")).Unix()
	who := fmt.Sprintf("Landfall <landfall@landfall.invalid> %d +0000", at+1)
	text := fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\n%s\n", parent.Header("tree"), head, who, message)
	format := FormatOf(head)
	commit := format.Object(plumbing.CommitObject, []byte(text))
	return commit.ID, r.Push(ctx, Update{Ref: "refs/heads/" + branch, Old: head, New: commit.ID}, format.Pack([]Object{commit}))
}
