package forge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// The refusals of MergePull. One that is none of these and still ErrBlocked is another rule's: a draft,
// an open dependency, a protected file, a missing signature.
var (
	// ErrMergeConflict is an ErrConflict: the head and the base do not merge cleanly.
	ErrMergeConflict = fmt.Errorf("%w with the base", ErrConflict)
	// ErrHeadMoved is an ErrConflict: the head is no longer the given commit.
	ErrHeadMoved = fmt.Errorf("%w with a newer head", ErrConflict)
	// ErrMergePush is an ErrConflict: all rules are met, but Gitea does not let the merge through to the base,
	// because of a hook or because the token is a job's.
	ErrMergePush = fmt.Errorf("%w with a hook", ErrConflict)
	// ErrBehind is an ErrBlocked: the head must contain the base's tip.
	ErrBehind = fmt.Errorf("%w: the branch is behind its base", ErrBlocked)
	// ErrNeedsChecks is an ErrBlocked: a required check is red, running or absent.
	ErrNeedsChecks = fmt.Errorf("%w: required checks", ErrBlocked)
	// ErrNeedsReview is an ErrBlocked: approvals are lacking, a review rejects it, or a requested one is owed.
	ErrNeedsReview = fmt.Errorf("%w: reviews", ErrBlocked)
	// ErrMayNotMerge is an ErrBlocked: the token's user may merge nothing into this base.
	ErrMayNotMerge = fmt.Errorf("%w: this user may not merge", ErrBlocked)
	// ErrChecking is an ErrUnavailable: the forge has not yet worked out whether the pull request merges.
	ErrChecking = fmt.Errorf("%w while it tries the merge", ErrUnavailable)
)

// Mergeability is what the forge's own trial merge says of an open pull request.
type Mergeability int

// The results of a trial merge.
const (
	MergeUnknown   Mergeability = iota // GitHub has not tried yet, or the pull request came from its list
	MergeClean                         // which says nothing of the base's protection
	MergeDoubtful                      // Gitea's one word for a conflict, a trial under way or broken, and a draft
	MergeConflicts                     // only GitHub says so
)

// MergeRules is what a writer can learn of the rules for landing on a branch. The forge may have more.
type MergeRules struct {
	Protected bool
	// Checks are the required checks, to be matched with Check.Context. Gitea's rule that requires checks
	// and names none reads as "*": there must be a check, and all must pass.
	Checks []string
	// Patterns says that Checks are globs, as on Gitea, in which * also matches a slash.
	Patterns  bool
	Approvals int
	// UpToDate is set if a head is known to have to contain the branch's tip. Gitea tells only by refusing a merge.
	UpToDate bool
	// NoPush and NoMerge are set if the token's user is known to be refused.
	NoPush, NoMerge bool
}

// Requires reports whether a check must pass.
func (r MergeRules) Requires(check Check) bool {
	return slices.ContainsFunc(r.Checks, func(required string) bool { return r.matches(required, check.Context) })
}

// Unmet lists the required checks that are not satisfied, and those of them that nothing has reported.
func (r MergeRules) Unmet(checks []Check) (unmet, absent []string) {
	for _, required := range r.Checks {
		matching := slices.DeleteFunc(slices.Clone(checks), func(c Check) bool { return !r.matches(required, c.Context) })
		switch {
		case r.Patterns && !doublestar.ValidatePattern(required): // Gitea passes over it
		case len(matching) == 0:
			unmet = append(unmet, required)
			absent = append(absent, required)
		case slices.ContainsFunc(matching, func(c Check) bool { return c.State != Success }):
			unmet = append(unmet, required)
		}
	}
	return unmet, absent
}

func (r MergeRules) matches(required, name string) bool {
	if !r.Patterns {
		return required == name
	}
	flat := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	matched, _ := doublestar.Match(flat(required), flat(name)) // a malformed pattern matches nothing
	return matched
}
