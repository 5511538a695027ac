package observe

import (
	"context"
	"errors"
	"slices"

	"landfall/internal/config"
	"landfall/internal/forge"
	"landfall/internal/markdown"
	"landfall/internal/redact"
	"landfall/waves/internal/contract"
	"landfall/waves/internal/decide"
)

// Opinions reads what reviewers, checks and the base's protection say of finished work, each once in a pass.
type Opinions struct {
	*source
	secrets []string
	// reviews is by pull request, checks by commit, and rules by branch.
	reviews map[int][]forge.Review
	lines   map[int64][]contract.LineComment
	checks  map[string][]forge.Check
	rules   map[string]forge.MergeRules
}

func newOpinions(src *source, secrets []string) *Opinions {
	return &Opinions{
		source: src, secrets: secrets, reviews: map[int][]forge.Review{}, lines: map[int64][]contract.LineComment{},
		checks: map[string][]forge.Check{}, rules: map[string]forge.MergeRules{},
	}
}

// once reads a value unless a cache has it.
func once[K comparable, V any](cache map[K]V, key K, read func() (V, error)) (V, error) {
	if value, known := cache[key]; known {
		return value, nil
	}
	value, err := read()
	if err == nil {
		cache[key] = value
	}
	return value, err
}

// Reviews lists the writers' reviews of a wave's pull request.
func (o *Opinions) Reviews(ctx context.Context, w *contract.Contract, pull int) ([]decide.Review, error) {
	listed, err := o.byWriters(ctx, pull)
	if err != nil {
		return nil, err
	}
	var reviews []decide.Review
	for _, r := range listed {
		r.Body = redact.Text(r.Body, o.secrets...)
		reviews = append(reviews, decide.Review{Review: r})
	}
	for _, r := range decide.Unheeded(w.Wave(), reviews) {
		i := slices.IndexFunc(reviews, func(other decide.Review) bool { return other.ID == r.ID })
		reviews[i].Lines, err = once(o.lines, r.ID, func() ([]contract.LineComment, error) { return o.readLines(ctx, pull, r.ID) })
		if err != nil {
			return nil, err
		}
	}
	return reviews, nil
}

func (o *Opinions) byWriters(ctx context.Context, pull int) ([]forge.Review, error) {
	return once(o.reviews, pull, func() ([]forge.Review, error) {
		listed, err := o.view.Repo.Reviews(ctx, pull)
		var reviews []forge.Review
		for _, r := range listed {
			writer, err := o.view.Voice.IsWriter(ctx, r.Author)
			if err != nil {
				return nil, err
			}
			if writer {
				reviews = append(reviews, r)
			}
		}
		return reviews, err
	})
}

// readLines leaves out what others have replied under a writer's comments.
func (o *Opinions) readLines(ctx context.Context, pull int, review int64) ([]contract.LineComment, error) {
	const mostLines, longest = 100, 4000
	comments, err := o.view.Repo.ReviewComments(ctx, pull, review)
	clean := func(text string) string { return markdown.Clip(redact.Text(text, o.secrets...), longest) }
	var lines []contract.LineComment
	for _, c := range comments {
		writer, err := o.view.Voice.IsWriter(ctx, c.Author)
		if err != nil {
			return nil, err
		}
		if writer && len(lines) < mostLines {
			lines = append(lines, contract.LineComment{Path: c.Path, Line: c.Line, Code: clean(c.Code), Text: clean(c.Body)})
		}
	}
	return lines, err
}

// Checks lists a commit's checks. Where a person merges, a token that may not read them is no reason to stop.
func (o *Opinions) Checks(ctx context.Context, sha string) ([]forge.Check, error) {
	return once(o.checks, sha, func() ([]forge.Check, error) {
		checks, err := o.view.Repo.Checks(ctx, sha)
		if errors.Is(err, forge.ErrForbidden) && o.view.Config.Waves.Land != config.LandAuto {
			return nil, nil
		}
		for i := range checks {
			checks[i].Description = redact.Text(checks[i].Description, o.secrets...)
		}
		return checks, err
	})
}

// MergeRules reads what can be known of a base's protection.
func (o *Opinions) MergeRules(ctx context.Context, branch string) (forge.MergeRules, error) {
	return once(o.rules, branch, func() (forge.MergeRules, error) { return o.view.Repo.MergeRules(ctx, branch) })
}

// Changed reads the reviews and the checks once more, and reports whether they are no longer those that were decided on.
func (o *Opinions) Changed(ctx context.Context, pull int, head string) (bool, error) {
	reviews, checks := o.reviews[pull], o.checks[head]
	delete(o.checks, head)
	now, err := o.Checks(ctx, head)
	foreign := func(all []forge.Check) []forge.Check { return slices.DeleteFunc(slices.Clone(all), decide.IsOwnStatus) }
	sameState := func(a, b forge.Check) bool { return a.Context == b.Context && a.State == b.State }
	if changed := !slices.EqualFunc(foreign(now), foreign(checks), sameState); changed || err != nil || pull == 0 {
		return changed, err
	}
	delete(o.reviews, pull)
	latest, err := o.byWriters(ctx, pull)
	sameVerdict := func(a, b forge.Review) bool { return a.ID == b.ID && a.State == b.State && a.Dismissed == b.Dismissed }
	return !slices.EqualFunc(latest, reviews, sameVerdict), err
}
