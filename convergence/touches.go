package convergence

import (
	"context"
	"slices"
	"sync"
	"time"

	"landfall/internal/forge"
	"landfall/internal/provenance"
	"landfall/internal/references"
	"landfall/internal/view"
)

type verb int

const (
	mentions verb = iota
	denies        // a negated keyword
	fixes
	reopens
	reverts // it reverts a fix
)

// touch is what one commit does to one issue.
type touch struct {
	commit
	verb verb
	// named is false where only a reverted commit names the issue.
	named bool
	// forgeReadsFix says that the forge's own, simpler grammar reads the message as a fix.
	forgeReadsFix bool
	// undoes lists the fixes that it reverts.
	undoes []commit
	// made is the committer date, or the time of the merge for a pull request's text.
	made time.Time
	// foreign, if set, says why the commit cannot mean this repository's issue. Its fix then counts as a denial.
	foreign string
	// rewritten says that the branch had the same commit before its history was rewritten.
	rewritten bool
	// maybeEdited says that it comes from a text that an outsider may have changed since its merge.
	maybeEdited bool
}

func anyDoes(touches []touch, verbs ...verb) bool {
	return slices.ContainsFunc(touches, func(t touch) bool { return slices.Contains(verbs, t.verb) })
}

// reading works out what the commits of one range do.
type reading struct {
	view    *view.View
	commits *commits
	parser  *references.Parser
	// pulls holds the pull requests whose texts matter, by their merge commits.
	pulls map[string]mergedPull
	// bySubject holds the commits of the range that have been read.
	bySubject map[string]forge.Commit
}

// touches sorts a range by the issues that it touches. refused is told of a message past the limits.
func (rd *reading) touches(ctx context.Context, s span, refused func(sha, why string)) (map[int][]touch, error) {
	byIssue := map[int][]touch{}
	imported, before := provenance.Imported(s.commits), newRewrite(rd.parser, s.dropped)
	for _, c := range s.commits {
		refs := rd.parser.Parse(c.Message)
		if refs.Refused != "" {
			refused(c.SHA, refs.Refused)
		}
		effects, err := rd.effects(ctx, c, refs, 0)
		if err != nil {
			return nil, err
		}
		forgeCloses := sync.OnceValue(func() map[int]bool { return forgeWouldClose(c.Message) })
		for issue, t := range effects {
			t.forgeReadsFix = t.verb != mentions && forgeCloses()[issue]
			t.foreign, t.rewritten = imported[c.SHA], before.had(c, refs)
			byIssue[issue] = append(byIssue[issue], t)
		}
		rd.bySubject[c.Subject()] = c
	}
	for issue, touches := range byIssue {
		byIssue[issue] = rd.foldPulls(touches)
	}
	return byIssue, nil
}

// effects lists what a commit does to each issue. Its own keywords win over its pull request's, and those
// over what it reverts.
func (rd *reading) effects(ctx context.Context, c forge.Commit, refs references.Refs, depth int) (map[int]touch, error) {
	effects := map[int]touch{}
	own := sync.OnceValue(func() touch { return touch{commit: commitOf(c), made: c.Committed} })
	set := func(as func() touch, v verb, issues []int) {
		for _, issue := range issues {
			t := as()
			t.verb, t.named = v, true
			effects[issue] = t
		}
	}
	pull := rd.pulls[c.SHA]
	inPull := rd.parser.Parse(textOf(pull.Pull))
	byPull := func() touch { return pull.attribute(own()) }

	set(own, mentions, refs.Mentions)
	set(own, denies, refs.Negated)
	set(byPull, denies, inPull.Negated)
	if err := rd.addReverts(ctx, c, effects, depth); err != nil {
		return nil, err
	}
	if !pull.maybeEdited {
		set(byPull, reopens, inPull.Reopens)
	}
	set(byPull, fixes, inPull.Closes)
	set(own, reopens, refs.Reopens)
	set(own, fixes, refs.Closes)
	// The forge closes for the pull request, whichever of the two has the keyword.
	for _, issue := range inPull.Closes {
		t := effects[issue]
		t.merged = pull.merge()
		effects[issue] = t
	}
	return effects, nil
}
