package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"golang.org/x/sync/errgroup"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
	"landfall/internal/gitremote"
	"landfall/internal/lazy"
)

// withoutFiles leaves out what makes a commit 15 times slower to list.
const withoutFiles = "stat=false&files=false&verification=false"

// commit is the little that is needed of Gitea's 2 kB per commit.
type commit struct {
	SHA    string `json:"sha"`
	Commit struct {
		Message           string `json:"message"`
		Author, Committer struct{ Date time.Time }
	} `json:"commit"`
	Parents []struct{ SHA string } `json:"parents"`
}

func (c commit) neutral() forge.Commit {
	return forge.Commit{
		SHA:       c.SHA,
		Parents:   convert(c.Parents, func(p struct{ SHA string }) string { return p.SHA }),
		Message:   c.Commit.Message,
		Authored:  c.Commit.Author.Date,
		Committed: c.Commit.Committer.Date,
	}
}

func (r *repo) Refs(ctx context.Context) (map[string]string, error) {
	var listed []sdk.Reference
	if err := r.get(ctx, "/git/refs", &listed); err != nil {
		return nil, forge.Wrap(err, "list the refs of %s", r.Name())
	}
	refs := make(map[string]string, len(listed))
	for _, ref := range listed {
		if ref.Object != nil {
			refs[ref.Ref] = ref.Object.SHA
		}
	}
	return refs, nil
}

func (r *repo) Commit(ctx context.Context, rev string) (forge.Commit, error) {
	var c commit
	err := r.get(ctx, "/git/commits/"+url.PathEscape(rev)+"?"+withoutFiles, &c)
	if forge.Says(err, http.StatusUnprocessableEntity, "no valid ref or sha") {
		err = forge.Reclassify(err, forge.ErrNotFound, "")
	}
	return c.neutral(), forge.Wrap(err, "read commit %s of %s", rev, r.Name())
}

func (r *repo) Commits(ctx context.Context, q forge.CommitQuery) ([]forge.Commit, error) {
	newestFirst, err := r.commitPages(ctx, q)
	if forge.Says(err, http.StatusConflict, "is empty") {
		err = forge.Reclassify(err, forge.ErrNotFound, "")
	}
	if q.Not != "" && forge.StatusOf(err) == http.StatusInternalServerError {
		// Gitea answers 500 for an unknown `not`.
		if _, notErr := r.Commit(ctx, q.Not); forge.StatusOf(notErr) == http.StatusNotFound || errors.Is(notErr, forge.ErrNotFound) {
			return nil, notErr
		}
	}
	if err != nil {
		return nil, forge.Wrap(err, "list the commits of %s up to %s", r.Name(), q.Head)
	}
	return forge.ParentsFirst(newestFirst), nil
}

// commitPages reads the first page, which tells the total, and then the rest: by git, or side by side.
func (r *repo) commitPages(ctx context.Context, q forge.CommitQuery) ([]forge.Commit, error) {
	first, total, err := r.commitPage(ctx, q, 1)
	if err != nil || len(first) == 0 {
		return nil, err
	}
	if q.Limit > 0 {
		total = min(total, q.Limit)
	}
	if total > forge.MaxCommits {
		return nil, forge.TooManyCommits(total)
	}
	if total > 3*len(first) && q.Path == "" && q.Limit == 0 && (q.Not == "" || len(q.Not) == len(first[0].SHA)) {
		// For each page Gitea walks the whole range twice. Where git is served, one fetch has it all.
		if fetched, err := gitremote.New(r.Git()).Log(ctx, first[0].SHA, q.Not); err == nil && len(fetched) == total {
			return fetched, nil
		}
	}
	pages := make([][]forge.Commit, (total+len(first)-1)/len(first))
	pages[0] = first
	var mu sync.Mutex
	read := len(first)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for n := 1; n < len(pages); n++ {
		group.Go(func() (err error) {
			pages[n], _, err = r.commitPage(ctx, q, n+1)
			mu.Lock()
			defer mu.Unlock()
			read += len(pages[n])
			if q.Progress != nil {
				q.Progress(read, total)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	all := slices.Concat(pages...)
	if q.Limit > 0 {
		all = all[:min(len(all), q.Limit)]
	}
	return all, nil
}

func (r *repo) commitPage(ctx context.Context, q forge.CommitQuery, page int) ([]forge.Commit, int, error) {
	size := pageSize
	if q.Limit > 0 {
		size = min(size, q.Limit)
	}
	query := url.Values{"sha": {q.Head}, "not": {q.Not}, "path": {q.Path}, "page": {strconv.Itoa(page)}, "limit": {strconv.Itoa(size)}}
	var listed []commit
	header, err := r.call(ctx, http.MethodGet, "/commits?"+withoutFiles+"&"+query.Encode(), nil, &listed)
	if err != nil {
		return nil, 0, err
	}
	total, err := strconv.Atoi(header.Get("X-Total-Count"))
	if err != nil {
		return nil, 0, errors.New("the reply has no X-Total-Count header: let the proxy before the forge pass it on")
	}
	return convert(listed, commit.neutral), max(total, len(listed)), nil
}

var commitID = lazy.Compile(`^[0-9a-f]{40,64}$`)

// File waits out a repository's first push. Until its queue has taken that in, Gitea lists the commit
// among the refs and yet answers 404 for every file, which would pass for a missing config.
func (r *repo) File(ctx context.Context, rev, path string) ([]byte, error) {
	for looks := 1; ; looks++ {
		data, _, err := r.sdk(ctx).GetFile(r.owner, r.name, rev, path)
		early := errors.Is(err, forge.ErrNotFound) && commitID().MatchString(rev) && strings.Contains(err.Error(), "repository is empty")
		if early && looks < 25 {
			if err = transport.Sleep(ctx, 200*time.Millisecond); err == nil {
				continue
			}
		} else if early {
			err = &forge.Error{
				Kind: forge.ErrUnavailable, Cause: "the forge has not taken in the first push",
				Mend: "try again, or check the repository's git hooks",
			}
		}
		return data, forge.Wrap(err, "read %s at %s of %s", path, rev, r.Name())
	}
}

func (r *repo) MergedBy(ctx context.Context, sha string) (forge.Pull, error) {
	var found sdk.PullRequest
	err := r.get(ctx, "/commits/"+url.PathEscape(sha)+"/pull", &found)
	return pull(&found), forge.Wrap(err, "find the pull request of %s in %s", forge.Short(sha), r.Name())
}

// Pushes reads the activity feed, the only record that Gitea keeps of when a branch moved.
func (r *repo) Pushes(ctx context.Context, since time.Time) ([]forge.Push, error) {
	var pushes []forge.Push
	for page := 1; ; page++ {
		var feed []struct {
			Op      string    `json:"op_type"`
			Ref     string    `json:"ref_name"`
			Actor   *sdk.User `json:"act_user"`
			Created time.Time `json:"created"`
		}
		if err := r.get(ctx, fmt.Sprintf("/activities/feeds?limit=%d&page=%d", pageSize, page), &feed); err != nil {
			return nil, forge.Wrap(err, "read the activity of %s", r.Name())
		}
		for _, entry := range feed {
			if branch, ok := strings.CutPrefix(entry.Ref, "refs/heads/"); ok && entry.Op == "commit_repo" && !entry.Created.Before(since) {
				pushes = append(pushes, forge.Push{Branch: branch, Actor: login(entry.Actor), At: entry.Created})
			}
		}
		if len(feed) == 0 || feed[len(feed)-1].Created.Before(since) {
			return pushes, nil
		}
	}
}
