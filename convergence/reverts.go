package convergence

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"landfall/internal/forge"
	"landfall/internal/references"
)

// maxRevertChain bounds how many reverts of reverts are followed.
const maxRevertChain = 16

// addReverts turns around what the commits that c reverts have done.
func (rd *reading) addReverts(ctx context.Context, c forge.Commit, effects map[int]touch, depth int) error {
	if depth == maxRevertChain {
		return nil
	}
	undone, err := rd.revertedBy(ctx, c, depth)
	if err != nil {
		return err
	}
	for _, old := range undone {
		did, err := rd.effects(ctx, old, rd.parser.Parse(old.Message), depth+1)
		if err != nil {
			return err
		}
		for _, issue := range slices.Sorted(maps.Keys(did)) {
			t := effects[issue]
			switch did[issue].verb {
			case fixes:
				t.verb = reverts
				t.undoes = append(t.undoes, did[issue].commit)
			case reverts:
				t.verb = fixes
			default:
				continue
			}
			t.commit, t.made, t.maybeEdited = commitOf(c), c.Committed, false
			effects[issue] = t
		}
	}
	return nil
}

// revertedBy lists the commits that c reverts, by their ids or by their pull request's number.
func (rd *reading) revertedBy(ctx context.Context, c forge.Commit, depth int) ([]forge.Commit, error) {
	var undone []forge.Commit
	shas := references.Reverted(c.Message)
	for _, sha := range shas {
		old, err := rd.commits.get(ctx, sha)
		if err != nil {
			return nil, err
		}
		if old.SHA == "" && len(shas) == 1 && depth == 0 { // rebased before it was pushed
			old = rd.bySubject[strings.TrimSuffix(strings.TrimPrefix(c.Subject(), `Revert "`), `"`)]
		}
		if old.SHA == "" {
			continue
		}
		if err := rd.findPull(ctx, old.SHA); err != nil {
			return nil, err
		}
		brought, err := rd.broughtBy(ctx, old, c.Message)
		if err != nil {
			return nil, err
		}
		merges, err := rd.mergesOfOnly(ctx, old)
		if err != nil {
			return nil, err
		}
		undone = slices.Concat(undone, brought, merges)
	}
	numbers := rd.parser.RevertedPulls(c.Message)
	// Nobody can edit the commit, whose message has the title that was merged.
	if pull := rd.pulls[c.SHA]; !pull.maybeEdited || strings.Contains(strings.ToLower(c.Message), "revert") {
		numbers = append(numbers, rd.parser.RevertedPulls(textOf(pull.Pull))...)
	}
	for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		landed, err := rd.landedBy(ctx, number)
		if err != nil {
			return nil, err
		}
		undone = append(undone, slices.DeleteFunc(landed, func(old forge.Commit) bool {
			return old.SHA == c.SHA || slices.ContainsFunc(undone, func(known forge.Commit) bool { return known.SHA == old.SHA })
		})...)
	}
	return undone, nil
}

// broughtBy lists a commit, and for a merge all that it brought in. revert is the message that undoes it.
func (rd *reading) broughtBy(ctx context.Context, old forge.Commit, revert string) ([]forge.Commit, error) {
	if len(old.Parents) < 2 {
		return []forge.Commit{old}, nil
	}
	mainline := old.Parents[0]
	if strings.Contains(revert, old.Parents[1]) { // "reversing changes made to" names it
		mainline = old.Parents[1]
	}
	return rd.view.Repo.Commits(ctx, forge.CommitQuery{Head: old.SHA, Not: mainline})
}

// mergesOfOnly finds the merge commit of a pull request that had no commit but this one.
func (rd *reading) mergesOfOnly(ctx context.Context, only forge.Commit) ([]forge.Commit, error) {
	for ref, sha := range rd.view.Refs.Targets {
		var number int
		if sha != only.SHA {
			continue
		}
		if _, err := fmt.Sscanf(ref, "refs/pull/%d/head", &number); err != nil {
			continue
		}
		landed, err := rd.landedBy(ctx, number)
		if err != nil {
			return nil, err
		}
		if len(landed) == 2 && landed[0].SHA == only.SHA {
			return landed[1:], nil
		}
	}
	return nil, nil
}

// landedBy lists what a pull request landed. After a rebase its own commits stand in for their twins.
func (rd *reading) landedBy(ctx context.Context, number int) ([]forge.Commit, error) {
	pull, err := readPull(ctx, rd.view, number)
	if err != nil || !pull.Merged {
		return nil, err
	}
	tip, err := rd.commits.get(ctx, pull.MergeSHA)
	if err != nil || tip.SHA == "" {
		return nil, err
	}
	rd.pulls[tip.SHA] = pull
	switch last := len(pull.own) - 1; {
	case len(tip.Parents) > 1:
		return rd.broughtBy(ctx, tip, "")
	case last >= 0 && commitOf(pull.own[last]).twin == commitOf(tip).twin:
		return append(slices.Clone(pull.own[:last]), tip), nil
	}
	return []forge.Commit{tip}, nil
}
