package gitremote

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/text/encoding/ianaindex"

	"landfall/internal/forge"
)

// Log lists the commits that head reaches and not does not, newest first, in one request however many
// they are. Both are ids, and not may be empty. It fails where the remote would send their files too.
// A remote ignores a not that it does not have, so the caller must know that it does.
func (r *Remote) Log(ctx context.Context, head, not string) ([]forge.Commit, error) {
	objects, err := r.fetch(ctx, Want{IDs: []string{head}, Have: not}, true)
	if err != nil {
		return nil, forge.Wrap(err, "fetch the commits up to %s from %s", head, r.url)
	}
	commits := make([]forge.Commit, 0, len(objects))
	for _, o := range objects {
		if o.Type == plumbing.CommitObject {
			commits = append(commits, o.commit())
		}
	}
	slices.SortFunc(commits, func(a, b forge.Commit) int {
		return cmp.Or(b.Committed.Compare(a.Committed), strings.Compare(a.SHA, b.SHA))
	})
	return commits, nil
}

// Reaches reports whether a commit that the remote has leads to another, which it need not have.
func (r *Remote) Reaches(ctx context.Context, head, commit string) (bool, error) {
	beyond, err := r.Fetch(ctx, Want{IDs: []string{commit}, Have: head})
	if errors.Is(err, errNoPack) && strings.Contains(err.Error(), "not our ref") {
		return false, nil
	}
	_, sent := beyond[commit]
	return err == nil && !sent, err
}

func (o Object) commit() forge.Commit {
	headers, message, _ := strings.Cut(string(o.Data), "\n\n")
	c := forge.Commit{SHA: o.ID, Parents: []string{}, Message: message}
	for line := range strings.SplitSeq(headers, "\n") {
		switch name, value, _ := strings.Cut(line, " "); name {
		case "parent":
			c.Parents = append(c.Parents, value)
		case "author":
			c.Authored = signedAt(value)
		case "committer":
			c.Committed = signedAt(value)
		case "encoding":
			if charset, _ := ianaindex.IANA.Encoding(value); charset != nil {
				c.Message, _ = charset.NewDecoder().String(message) // a decoder replaces what it cannot read
			}
		}
	}
	return c
}

// signedAt reads the time of "Name <address> 1700000000 +0100".
func signedAt(signature string) time.Time {
	seconds, _, _ := strings.Cut(strings.TrimSpace(signature[strings.LastIndexByte(signature, '>')+1:]), " ")
	n, _ := strconv.ParseInt(seconds, 10, 64)
	return time.Unix(n, 0)
}
