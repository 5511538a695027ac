package release

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"landfall/internal/forge"
	"landfall/tags/internal/notes"
	"landfall/tags/internal/version"
)

// pulls is what a forge says of the pull requests that some commits came from. The zero value knows nothing.
type pulls struct {
	repo     forge.Repo
	byNumber map[int]forge.Pull
	// landed maps a commit to its pull request, where its message does not.
	landed map[string]int
}

// pulls returns what is known so far beside an error.
func (r *Repository) pulls(ctx context.Context, commits []forge.Commit) (pulls, error) {
	if r.opts.Forge == nil || len(commits) == 0 {
		return pulls{}, nil
	}
	repo, err := r.opts.Forge(ctx)
	if repo == nil {
		return pulls{}, err
	}
	p := pulls{repo: repo, byNumber: map[int]forge.Pull{}, landed: map[string]int{}}
	bySHA := map[string]forge.Commit{}
	since := commits[0].Committed
	for _, c := range commits {
		bySHA[c.SHA] = c
		if c.Committed.Before(since) {
			since = c.Committed
		}
	}
	listed, err := repo.Pulls(ctx, forge.PullQuery{Since: since.Add(-forge.MaxClockError)})
	if errors.Is(err, forge.ErrForbidden) { // a token may be allowed only issues, and a pull request is one
		return p, errors.Join(err, p.readNamed(ctx, commits))
	} else if err != nil {
		return p, err
	}
	for _, pull := range listed {
		if !pull.Open {
			p.byNumber[pull.Number] = pull
		}
		tip, within := bySHA[pull.MergeSHA]
		if !within || version.NoteOf(tip).Pull == pull.Number {
			continue
		}
		p.landed[tip.SHA] = pull.Number
		if len(tip.Parents) == 1 {
			if err := p.followRebase(ctx, pull, tip, bySHA); err != nil {
				return p, err
			}
		}
	}
	return p, p.readNamed(ctx, commits)
}

// readNamed reads the pull requests that subjects name and the listing lacks, such as one that was merged by hand.
func (p pulls) readNamed(ctx context.Context, commits []forge.Commit) error {
	var failures []error
	for _, c := range commits {
		number := version.NoteOf(c).Pull
		if _, known := p.byNumber[number]; known || number == 0 {
			continue
		}
		issue, err := p.repo.Issue(ctx, number)
		if forge.Passing(err) {
			return err
		}
		if issue.IsPull && !issue.Open {
			p.byNumber[number] = forge.Pull{
				Number: number, Title: issue.Title, Body: issue.Body, Author: issue.Author, Updated: issue.Updated, Closed: issue.Closed,
			}
		} else if !absent(err) && !errors.Is(err, forge.ErrNoTracker) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// followRebase finds the commits below a pull request's last one that have the messages of its own.
func (p pulls) followRebase(ctx context.Context, pull forge.Pull, tip forge.Commit, bySHA map[string]forge.Commit) error {
	own, err := p.repo.Commits(ctx, forge.CommitQuery{Head: pull.HeadSHA, Not: pull.BaseSHA})
	for _, c := range slices.Backward(own) {
		if len(c.Parents) > 1 { // a rebase drops merges
			continue
		}
		if len(tip.Parents) != 1 || tip.Subject() != c.Subject() {
			break
		}
		p.landed[tip.SHA], tip = pull.Number, bySHA[tip.Parents[0]]
	}
	return forge.Ignore(err, forge.ErrNotFound) // its branch is gone, so its commits stand for themselves
}

// of is the pull request that some work came from, or the zero value.
func (p pulls) of(w notes.Work) forge.Pull {
	last := w.Commits[len(w.Commits)-1]
	return p.byNumber[cmp.Or(w.Pull, p.landed[last.SHA], version.NoteOf(last).Pull)]
}

// title gives work the title of its pull request or its wave.
func (p pulls) title(ctx context.Context, w notes.Work) ([]notes.Work, error) {
	if pull, known := p.byNumber[w.Pull]; known {
		last := w.Commits[len(w.Commits)-1]
		// A squash's subject is what the person who merged it chose.
		if w.Title.Subject != "" && (p.landed[last.SHA] > 0 || len(last.Parents) > 1) {
			w.Retitle(version.ReadSubject(pull.Title))
		}
	}
	if w.Wave == 0 || w.Pull > 0 {
		return []notes.Work{w}, nil
	}
	if p.repo == nil {
		return w.Apart(), nil
	}
	issue, err := p.repo.Issue(ctx, w.Wave)
	if absent(err) || errors.Is(err, forge.ErrNoTracker) {
		return w.Apart(), nil
	}
	w.Retitle(version.ReadSubject(issue.Title))
	return []notes.Work{w}, err
}

// absent reports whether the forge has said that it has no such issue.
func absent(err error) bool {
	return errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrExternalTracker)
}
