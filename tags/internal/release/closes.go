package release

import (
	"context"
	"errors"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/provenance"
	"landfall/internal/references"
	"landfall/tags/internal/notes"
)

// closings works out which issues the work of one span has closed, by the rules that convergence has for whose words count.
// Upstreams and outsiders are known only to a repository that is read on its forge.
type closings struct {
	pulls
	project  *Project
	parser   *references.Parser
	imported map[string]string
	// upstream holds, by commit, what the upstream has been asked so far.
	upstream map[string]bool
}

func (r *Repository) closings(ctx context.Context, span []forge.Commit, known pulls) closings {
	return closings{
		pulls: known, project: r.opts.Project, parser: r.opts.parser(ctx), imported: provenance.Imported(span), upstream: map[string]bool{},
	}
}

func hasKeywords(refs references.Refs) bool { return len(refs.Closes)+len(refs.Reopens) > 0 }

func (c closings) pullRefs(w notes.Work) references.Refs {
	pull := c.of(w)
	return c.parser.Parse(pull.Title + "\n\n" + pull.Body)
}

// mayClose makes no request.
func (c closings) mayClose(commit forge.Commit) bool {
	return hasKeywords(c.parser.Parse(commit.Message)) || hasKeywords(c.pullRefs(notes.Work{Commits: []forge.Commit{commit}}))
}

// assign sets each work's Closes.
func (c closings) assign(ctx context.Context, work []notes.Work) (err error) {
	for i, w := range work {
		if work[i].Says, err = c.said(ctx, w); err != nil {
			return err
		}
	}
	notes.Close(work)
	return nil
}

func (c closings) said(ctx context.Context, w notes.Work) ([]references.Refs, error) {
	var said []references.Refs
	if refs := c.pullRefs(w); hasKeywords(refs) {
		last := w.Commits[len(w.Commits)-1]
		foreign, err := c.isForeign(ctx, last) // its subject then names another project's pull request
		if err == nil && (!foreign || c.of(w).MergeSHA == last.SHA) {
			refs, err = c.dropEdits(ctx, c.of(w), refs)
			said = append(said, refs)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, commit := range w.Commits {
		refs := c.parser.Parse(commit.Message)
		if !hasKeywords(refs) {
			continue
		}
		foreign, err := c.isForeign(ctx, commit)
		if err != nil {
			return nil, err
		}
		if !foreign {
			said = append(said, refs)
		}
	}
	return said, nil
}

func (c closings) isForeign(ctx context.Context, commit forge.Commit) (bool, error) {
	if imported := c.imported[commit.SHA] != ""; imported || c.project.view == nil {
		return imported, nil
	}
	if has, asked := c.upstream[commit.SHA]; asked {
		return has, nil
	}
	has, err := c.project.repos.UpstreamHas(ctx, c.project.view.Refs.Default, commit.SHA)
	if err == nil {
		c.upstream[commit.SHA] = has
	}
	return has, err
}

// dropEdits keeps, of a text that an outsider may have edited after the merge, what the forge had read by then.
func (c closings) dropEdits(ctx context.Context, pull forge.Pull, refs references.Refs) (references.Refs, error) {
	if c.project.view == nil {
		return refs, nil
	}
	edited, err := provenance.MayBeEdited(ctx, c.project.view.Voice, pull)
	if !edited || err != nil {
		return refs, err
	}
	var kept references.Refs
	for _, number := range refs.Closes {
		timeline, err := c.repo.Timeline(ctx, number)
		if err != nil && !absent(err) && !errors.Is(err, forge.ErrNoTracker) {
			return kept, err
		}
		if provenance.ReadAtMerge(timeline, pull.Number, pull.Closed) {
			kept.Closes = append(kept.Closes, number)
		}
	}
	return kept, nil
}

// dropUnfinished keeps only the issues whose closing stands. A repository with its issues switched off has none.
func (c closings) dropUnfinished(ctx context.Context, work []notes.Work) error {
	if c.repo == nil {
		return nil
	}
	for i, w := range work {
		work[i].Closes = nil
		for _, number := range w.Closes {
			done, err := c.finished(ctx, number, w)
			if err != nil && !errors.Is(err, forge.ErrNoTracker) {
				return err
			}
			if done {
				work[i].Closes = append(work[i].Closes, number)
			}
		}
	}
	return nil
}

// finished is false for an issue that was reopened. One that was never closed counts, since a tag can come before the closing.
func (c closings) finished(ctx context.Context, number int, closer notes.Work) (bool, error) {
	issue, err := c.repo.Issue(ctx, number)
	switch {
	case absent(err):
		return false, nil
	case err != nil, issue.IsPull:
		return false, err
	case provenance.Predates(closer.Commits[len(closer.Commits)-1].Committed, issue) && provenance.Predates(c.of(closer).Closed, issue):
		return false, nil
	case !issue.Open:
		return true, nil
	}
	timeline, err := c.repo.Timeline(ctx, number)
	return err == nil && !slices.ContainsFunc(timeline, func(e forge.TimelineEvent) bool { return e.Kind == forge.Reopened }), err
}
