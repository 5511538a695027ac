package github

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"landfall/internal/forge"
)

// branchRule is one rule of a ruleset, as it applies to a branch.
type branchRule struct {
	rule
	Parameters struct {
		Approvals int                        `json:"required_approving_review_count"`
		Checks    []struct{ Context string } `json:"required_status_checks"`
		UpToDate  bool                       `json:"strict_required_status_checks_policy"`
	} `json:"parameters"`
}

func (r *repo) branchRules(ctx context.Context, branch string) ([]branchRule, error) {
	path := r.path("/rules/branches/%s", url.PathEscape(branch))
	rules, err := list[branchRule](ctx, r.session, path, nil)
	err = r.dropIfNoEndpoint(ctx, err, path)                             // an old server has no rulesets
	if forge.Says(err, http.StatusForbidden, "to enable this feature") { // nor has every plan
		err = nil
	}
	return rules, err
}

func (r *repo) MergeRules(ctx context.Context, branch string) (forge.MergeRules, error) {
	rules, err := r.mergeRules(ctx, branch)
	return rules, forge.Wrap(err, "read the rules of %s in %s", branch, r.Name())
}

// mergeRules joins the rulesets with classic protection, of which a writer sees only the required checks.
func (r *repo) mergeRules(ctx context.Context, branch string) (forge.MergeRules, error) {
	var seen struct {
		Protected  bool
		Protection struct {
			Checks struct {
				Level    string `json:"enforcement_level"`
				Contexts []string
			} `json:"required_status_checks"`
		}
	}
	if err := r.get(ctx, r.path("/branches/%s", url.PathEscape(branch)), &seen); err != nil {
		return forge.MergeRules{}, err
	}
	rules, err := r.branchRules(ctx, branch)
	if err != nil {
		return forge.MergeRules{}, err
	}
	out := forge.MergeRules{Protected: seen.Protected || len(rules) > 0}
	if classic := seen.Protection.Checks; classic.Level != "off" {
		out.Checks = classic.Contexts
	}
	for _, rule := range rules {
		for _, check := range rule.Parameters.Checks {
			out.Checks = append(out.Checks, check.Context)
		}
		out.Approvals = max(out.Approvals, rule.Parameters.Approvals)
		out.UpToDate = out.UpToDate || rule.Parameters.UpToDate
		if !slices.Contains([]string{"update", "merge_queue", "pull_request"}, rule.Type) {
			continue
		}
		var set ruleset
		if err := r.get(ctx, r.path("/rulesets/%d", rule.Ruleset), &set); err != nil && !withheld(err) {
			return forge.MergeRules{}, err
		}
		out.NoPush = out.NoPush || set.CanBypass == "never" || set.CanBypass == "pull_requests_only"
		out.NoMerge = out.NoMerge || set.CanBypass == "never" && rule.Type != "pull_request"
	}
	slices.Sort(out.Checks)
	out.Checks = slices.Compact(out.Checks)
	return out, nil
}

// whyBlocked works out what GitHub does not say of a pull request whose state is "blocked".
func (r *repo) whyBlocked(ctx context.Context, base, sha string) error {
	rules, err := r.mergeRules(ctx, base)
	if err != nil {
		return err
	}
	if rules.NoMerge {
		return &forge.Error{Kind: forge.ErrMayNotMerge, Cause: "a rule keeps the token's user from merging into " + base}
	}
	var checks []forge.Check
	if len(rules.Checks) > 0 {
		checks, err = r.Checks(ctx, sha)
	}
	switch unmet, _ := rules.Unmet(checks); {
	case err != nil:
		return err
	case len(unmet) > 0:
		return &forge.Error{Kind: forge.ErrNeedsChecks, Cause: "required checks have not passed: " + strings.Join(unmet, ", ")}
	}
	return &forge.Error{Kind: forge.ErrNeedsReview, Cause: "it lacks a review, or breaks a rule that GitHub does not show"}
}

// refusalKind reads the words of a refused merge.
func refusalKind(err error) error {
	says := func(words ...string) bool { return forge.Says(err, http.StatusMethodNotAllowed, words...) }
	switch {
	case says("not authorized to push", "protected ref", "merge queue"):
		return forge.ErrMayNotMerge
	case says("out of date", "not up to date"):
		return forge.ErrBehind
	case says("status check"):
		return forge.ErrNeedsChecks
	case says("review"):
		return forge.ErrNeedsReview
	case says("not mergeable"): // it was a moment ago, and the next read tells why not
		return forge.ErrChecking
	}
	return forge.ErrBlocked
}
