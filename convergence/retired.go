package convergence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"landfall/internal/cursor"
	"landfall/internal/forge"
)

// retired remembers where a cursor stood when its branch was deleted or forced back, in case that history is pushed again. A name is
// "<branch>/<unix time>-<commit>": a ref that pointed at the commit would keep it alive.
const retired cursor.Family = "retired"

// maxRetired is how many are kept.
const maxRetired = 50

// retire deletes a branch's cursor. It leaves a record unless the default branch has all that it had.
func (r *run) retire(ctx context.Context, branch string) error {
	store, at := r.view.Cursors, r.cursor(branch)
	if at == "" {
		return nil
	}
	merged, err := r.reaches(ctx, cmp.Or(r.view.Head(), at), at)
	if err != nil {
		return err
	}
	if !merged {
		if err := r.recordCursor(ctx, branch); err != nil {
			return err
		}
	}
	return store.Move(ctx, r.apply, cursor.Move{
		Ref: CursorRef(branch), Action: "delete cursor", Subject: branch, Reason: "the branch is gone",
	})
}

func (r *run) recordCursor(ctx context.Context, branch string) error {
	store := r.view.Cursors
	names := store.Names(retired)
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(path.Base(b), path.Base(a)) })
	record := cursor.Move{
		Ref: fmt.Sprintf("%s/%d-%s", retired.Ref(branch), r.since().Unix(), r.cursor(branch)), To: store.Blank(),
		Action: "retire cursor", Subject: branch, Reason: "the commits up to it may be pushed again",
	}
	for _, name := range names[min(len(names), maxRetired-1):] {
		record.Drop = append(record.Drop, retired.Prefix()+name)
	}
	return store.Try(ctx, r.apply, record)
}

func retiredAt(ref string) string {
	_, sha, _ := strings.Cut(path.Base(ref), "-")
	return sha
}

// restored lists the commits of a range, oldest first, that the branch had before it was forced back.
func (r *run) restored(branch string, commits []forge.Commit) []forge.Commit {
	had := map[string]bool{}
	for _, ref := range r.retiredRefs(branch) {
		had[retiredAt(ref)] = true
	}
	var back []forge.Commit
	for _, c := range slices.Backward(commits) {
		if !had[c.SHA] {
			continue
		}
		back = append(back, c)
		for _, parent := range c.Parents {
			had[parent] = true
		}
	}
	return back
}

// retiredRefs lists a branch's records, oldest first.
func (r *run) retiredRefs(branch string) []string {
	var refs []string
	for _, name := range r.view.Refs.Under(retired.Ref(branch) + "/") {
		refs = append(refs, retired.Ref(branch)+"/"+name)
	}
	return refs
}

// resume takes out of a new branch's range what an earlier branch of that name had. If the forge has
// cleared that away, it takes out what is older than the adoption.
func (r *run) resume(ctx context.Context, branch string, s span) (span, error) {
	records := r.retiredRefs(branch)
	if len(records) == 0 || len(s.commits) == 0 {
		return s, nil
	}
	at := retiredAt(records[len(records)-1])
	since, err := r.between(ctx, at, s.cursor)
	if errors.Is(err, forge.ErrNotFound) {
		adoption, _ := r.view.Adopted()
		s.commits = slices.DeleteFunc(s.commits, func(c forge.Commit) bool { return c.Committed.Before(adoption.At) })
		return s, nil
	}
	if err != nil {
		return span{}, err
	}
	s.commits, s.start = common(s.commits, since), at
	s.dropped, err = r.droppedSince(ctx, at, s)
	return s, err
}
